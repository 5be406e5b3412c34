// The table that this process offers to its drivers.
#ifndef NNSL_HAL_HOST_HOST_H_
#define NNSL_HAL_HOST_HOST_H_

#include "nnsl/hal.h"

namespace nnsl {

// It lives as long as the process, and starts no thread before the first parallel_for. A forked
// child gets a pool of its own.
const NnslHost& Host();

}  // namespace nnsl

#endif  // NNSL_HAL_HOST_HOST_H_
