#include "hal/sdk/driver.h"
#include "plugins/reference/device.h"

namespace {

absl::StatusOr<nnsl::sdk::Devices> ListDevices() {
  nnsl::sdk::Devices devices;
  devices.push_back(nnsl::reference::MakeDevice());
  return devices;
}

}  // namespace

const NnslDriver* nnsl_driver_entry(const NnslHost* host) {
  return nnsl::sdk::MakeDriver(host, ListDevices, {.profiling = true});
}
