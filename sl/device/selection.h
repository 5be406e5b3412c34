// From a driver list to devices. Any thread may call these functions.
#ifndef NNSL_SL_DEVICE_SELECTION_H_
#define NNSL_SL_DEVICE_SELECTION_H_

#include <string>
#include <vector>

#include "sl/device/device.h"

namespace nnsl::sl {

struct SkippedPlugin {
  std::string driver;
  std::string file;
  std::string reason;
  bool requested = false;
};

struct Selection {
  std::vector<const Device*> devices;
  std::vector<SkippedPlugin> skipped;
  bool ordered = false;  // The user gave an order of preference, which overrides the cost model.

  // Fails with the first driver that was asked for and skipped.
  absl::Status CheckComplete() const;
  // For callers that go on regardless. Warns once of each problem in the life of the process.
  void WarnIfIncomplete() const;
};

// Loads what a list asks for. Null stands for the list of SetDrivers, or else for NNSL_DRIVERS.
Selection SelectDrivers(const char* list = nullptr);

// As nnsl_set_drivers.
absl::Status SetDrivers(const char* list);

}  // namespace nnsl::sl

#endif  // NNSL_SL_DEVICE_SELECTION_H_
