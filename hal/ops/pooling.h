// AVERAGE_POOL_2D, L2_POOL_2D and MAX_POOL_2D. Padding takes no part in a mean or a maximum.
#ifndef NNSL_HAL_OPS_POOLING_H_
#define NNSL_HAL_OPS_POOLING_H_

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"
#include "hal/ops/activation.h"
#include "hal/ops/image.h"

namespace nnsl {

struct PoolingParams {
  Image input;
  Image output;
  Window window;  // Never dilated. At every place it covers some of the input.
  Activation activation;
};

absl::StatusOr<PoolingParams> DecodePooling(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_POOLING_H_
