// FULLY_CONNECTED and BATCH_MATMUL.
#ifndef NNSL_HAL_OPS_MATMUL_H_
#define NNSL_HAL_OPS_MATMUL_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"
#include "hal/ops/activation.h"

namespace nnsl {

// For each batch, input 0 as [rows, depth] times input 1 as [depth, columns].
struct MatmulParams {
  int64_t batches = 1;
  int32_t rows = 0;
  int32_t columns = 0;
  int32_t depth = 0;
  bool transpose_left = false;   // Input 0 is stored as [depth, rows].
  bool transpose_right = false;  // Input 1 is stored as [columns, depth].
  Activation activation;
  Shape output;
};

// One batch, with the right side transposed. Input 2 is a bias for each column.
absl::StatusOr<MatmulParams> DecodeFullyConnected(Operation operation);

// No bias and no activation.
absl::StatusOr<MatmulParams> DecodeBatchMatmul(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_MATMUL_H_
