// What convolutions and FULLY_CONNECTED ask of their weights (input 1) and bias (input 2).
#ifndef NNSL_HAL_OPS_WEIGHTS_H_
#define NNSL_HAL_OPS_WEIGHTS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "hal/graph/graph.h"
#include "hal/ops/slots.h"

namespace nnsl {

inline constexpr Slot kBias = Tensor("bias", FloatOr<Type::kInt32>).Rank(1);

// Fails unless the bias has one element for each output channel, and the scale of the products.
absl::Status CheckBias(Operation operation, int32_t channels);

// Before level 3, an output's scale had to exceed that of the products.
FeatureLevelCode LevelOfScales(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_WEIGHTS_H_
