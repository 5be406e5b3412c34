// Operations that make each element of the output from one element of each input: arithmetic,
// activations, comparisons, logic, SELECT, and conversions between types. Quantized operands stand
// for their real values, except in CAST.
#ifndef NNSL_HAL_OPS_ELEMENTWISE_H_
#define NNSL_HAL_OPS_ELEMENTWISE_H_

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"
#include "hal/ops/activation.h"

namespace nnsl {

struct BinaryParams {
  Activation activation;  // None, but for ADD, SUB, MUL and DIV.
  Shape output;           // Both inputs broadcast to it, aligned at their last axes.
};

// For every operation of two tensors.
absl::StatusOr<BinaryParams> DecodeBinary(Operation operation);

float DecodeEluAlpha(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_ELEMENTWISE_H_
