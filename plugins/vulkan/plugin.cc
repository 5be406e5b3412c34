// The entry point of vulkan.so.
#include <memory>
#include <utility>
#include <vector>

#include "hal/sdk/driver.h"
#include "plugins/vulkan/device.h"

namespace nnsl::vulkan {
namespace {

absl::StatusOr<sdk::Devices> ListDevices() {
  NNSL_ASSIGN_OR_RETURN(std::vector<Adapter> adapters, FindAdapters());
  sdk::Devices devices;
  for (Adapter& adapter : adapters) {
    devices.push_back(
        std::make_unique<Device>(absl::StrCat("nnsl-vulkan", devices.size()), std::move(adapter)));
  }
  return devices;
}

}  // namespace
}  // namespace nnsl::vulkan

const NnslDriver* nnsl_driver_entry(const NnslHost* host) {
  return nnsl::sdk::MakeDriver(host, nnsl::vulkan::ListDevices, nnsl::vulkan::kFeatures);
}
