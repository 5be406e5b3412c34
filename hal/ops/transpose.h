// Operations that permute axes: TRANSPOSE, and those that do so between two reshapes.
#ifndef NNSL_HAL_OPS_TRANSPOSE_H_
#define NNSL_HAL_OPS_TRANSPOSE_H_

#include <array>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"
#include "hal/ops/image.h"

namespace nnsl {

// The input is seen with shape `input`, its axes are permuted, and the result is seen as `output`.
struct TransposeParams {
  Shape input;
  std::array<int, kMaxRank> permutation = {};  // The result's axis i is axis permutation[i].
  Shape output;
};

absl::StatusOr<TransposeParams> DecodeTranspose(Operation operation);
absl::StatusOr<TransposeParams> DecodeChannelShuffle(Operation operation);
absl::StatusOr<TransposeParams> DecodeDepthToSpace(Operation operation);
absl::StatusOr<TransposeParams> DecodeSpaceToDepth(Operation operation);
absl::StatusOr<TransposeParams> DecodeBatchToSpace(Operation operation);

// What SPACE_TO_BATCH_ND does once it has padded its input to `padded`.
absl::StatusOr<TransposeParams> DecodeSpaceToBatchBlocks(Operation operation, const Image& padded);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_TRANSPOSE_H_
