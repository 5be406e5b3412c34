// Finds the devices to test.
#ifndef NNSL_TESTING_CONFORMANCE_DEVICES_H_
#define NNSL_TESTING_CONFORMANCE_DEVICES_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "nnsl/client.h"
#include "testing/conformance/supervisor.h"

namespace nnsl::conformance {

inline constexpr char kReferenceDriver[] = "reference";
inline constexpr char kReferenceDevice[] = "nnapi-reference";

struct DeviceEntry {
  std::string name;
  std::string plugin_file;
  bool isolated = false;
};

// The devices that Options::drivers asks for, as a child process lists them. It is an error if a
// driver of the list cannot be used.
absl::StatusOr<std::vector<DeviceEntry>> ChooseDevices(const client::Library& library,
                                                       const std::string& drivers,
                                                       const Supervision& supervision);

// Loads the drivers into this process.
absl::StatusOr<const ANeuralNetworksDevice*> OpenDevice(const client::Library& library,
                                                        const std::string& drivers,
                                                        std::string_view name);

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_DEVICES_H_
