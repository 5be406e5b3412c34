// CONCATENATION, PACK and SPLIT: a whole tensor, and its parts along one axis.
#ifndef NNSL_HAL_OPS_CONCATENATION_H_
#define NNSL_HAL_OPS_CONCATENATION_H_

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"

namespace nnsl {

struct ConcatenationParams {
  int first = 0;  // The parts are `count` inputs from this position on.
  int count = 0;
  int axis = 0;  // Of the output.
  Shape output;
};

// The parts may be empty, and each may have its own scale and zero point.
absl::StatusOr<ConcatenationParams> DecodeConcatenation(Operation operation);

// The parts lack the axis, and have one index of it each.
absl::StatusOr<ConcatenationParams> DecodePack(Operation operation);

struct SplitParams {
  int axis = 0;
  Shape output;  // Of every part.
};

absl::StatusOr<SplitParams> DecodeSplit(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_CONCATENATION_H_
