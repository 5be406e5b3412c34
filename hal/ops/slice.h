// Operations that step through each axis of the input: SLICE, STRIDED_SLICE, REVERSE and TILE.
#ifndef NNSL_HAL_OPS_SLICE_H_
#define NNSL_HAL_OPS_SLICE_H_

#include <array>
#include <cstdint>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"

namespace nnsl {

// Takes the elements begin + i * stride for each i below count. All of them exist.
struct SliceAxis {
  int32_t begin = 0;
  int32_t stride = 1;
  int32_t count = 0;
};

struct SliceParams {
  std::array<SliceAxis, kMaxRank> axes;  // One for each axis of the input.
  Shape output;                          // The counts, without the axes that are shrunk.
};

absl::StatusOr<SliceParams> DecodeSlice(Operation operation);
absl::StatusOr<SliceParams> DecodeStridedSlice(Operation operation);
absl::StatusOr<SliceParams> DecodeReverse(Operation operation);

// Along each axis, output[i] is input[i % the input's extent].
struct TileParams {
  Shape multiples;
  Shape output;
};

absl::StatusOr<TileParams> DecodeTile(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_SLICE_H_
