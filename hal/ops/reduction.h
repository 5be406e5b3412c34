// MEAN, the REDUCE_ operations, NNSL_REDUCE, ARGMAX, ARGMIN and TOPK_V2.
#ifndef NNSL_HAL_OPS_REDUCTION_H_
#define NNSL_HAL_OPS_REDUCTION_H_

#include <bitset>
#include <cstdint>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"
#include "hal/ops/axis.h"
#include "nnsl/extension.h"

namespace nnsl {

struct ReductionParams {
  std::bitset<kMaxRank> axes;  // Those that are reduced.
  Shape kept;                  // The input's shape, with 1 for each of those.
  Shape output;                // The same elements, perhaps without those axes.
};

absl::StatusOr<ReductionParams> DecodeReduction(Operation operation);

struct IntegerReductionParams : ReductionParams {
  NnslFunction function = NNSL_FUNCTION_ADD;
};

absl::StatusOr<IntegerReductionParams> DecodeIntegerReduction(Operation operation);

// Of equal elements, the first wins.
struct ArgExtremeParams {
  AxisView input;  // Its extent is at least 1.
  Shape output;
};

absl::StatusOr<ArgExtremeParams> DecodeArgExtreme(Operation operation);

struct TopKParams {
  AxisView input;  // Along the last axis.
  int32_t k = 0;
  Shape output;  // Of the values, and of their indices.
};

absl::StatusOr<TopKParams> DecodeTopK(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_REDUCTION_H_
