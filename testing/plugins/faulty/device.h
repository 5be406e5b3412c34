// The device of the fault-injection plugin: the reference's kernels behind every optional table.
// It keeps the HAL's rules, except for the flaws that NNSL_FAULT names.
#ifndef NNSL_TESTING_PLUGINS_FAULTY_DEVICE_H_
#define NNSL_TESTING_PLUGINS_FAULTY_DEVICE_H_

#include "hal/sdk/driver.h"

namespace nnsl::faulty {

absl::StatusOr<sdk::Devices> ListDevices();

}  // namespace nnsl::faulty

#endif  // NNSL_TESTING_PLUGINS_FAULTY_DEVICE_H_
