// Operations about shapes alone. RESHAPE, SQUEEZE and EXPAND_DIMS copy their first input's bytes,
// RANK gives its rank, and FILL repeats one value.
#ifndef NNSL_HAL_OPS_RESHAPE_H_
#define NNSL_HAL_OPS_RESHAPE_H_

#include <cstddef>
#include <span>

#include "hal/graph/graph.h"

namespace nnsl {

// The bytes of one element of FILL's output. They live as long as the graph.
std::span<const std::byte> DecodeFillValue(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_RESHAPE_H_
