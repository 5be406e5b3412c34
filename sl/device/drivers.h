// The drivers that the process has loaded. None is ever unloaded, so devices stay valid however
// the selection changes. Any thread may call these functions.
#ifndef NNSL_SL_DEVICE_DRIVERS_H_
#define NNSL_SL_DEVICE_DRIVERS_H_

#include <memory>
#include <string>
#include <vector>

#include "sl/device/device.h"

namespace nnsl::sl {

struct Driver {
  Origin origin;
  absl::Status status;  // Why it cannot be used.
  std::unique_ptr<Plugin> plugin;
  std::vector<Device> devices;
  const NnslDriver* dormant = nullptr;  // Its probe failed, so it starts only when it is named.
};

// Loads a plugin file, or finds what loading it gave before. A driver that NNSL_ISOLATE names is
// loaded in another process, behind a proxy. `named` says whether the user asked for it.
const Driver& LoadDriver(const std::string& file, bool named);

// Whether a client's handle is a device of any loaded driver.
bool IsDevice(const ANeuralNetworksDevice* handle);

}  // namespace nnsl::sl

#endif  // NNSL_SL_DEVICE_DRIVERS_H_
