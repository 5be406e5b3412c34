// The device `nnapi-reference`: every operation, computed in the plainest way. It is the last
// resort of a compilation, and the oracle for every other driver.
#ifndef NNSL_PLUGINS_REFERENCE_DEVICE_H_
#define NNSL_PLUGINS_REFERENCE_DEVICE_H_

#include <memory>

#include "hal/sdk/driver.h"

namespace nnsl::reference {

// Its programs can profile themselves.
std::unique_ptr<sdk::Device> MakeDevice();

}  // namespace nnsl::reference

#endif  // NNSL_PLUGINS_REFERENCE_DEVICE_H_
