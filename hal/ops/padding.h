// PAD, PAD_V2, MIRROR_PAD and SPACE_TO_BATCH_ND.
#ifndef NNSL_HAL_OPS_PADDING_H_
#define NNSL_HAL_OPS_PADDING_H_

#include <array>
#include <cstdint>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"
#include "hal/ops/transpose.h"

namespace nnsl {

enum class PadMode {
  kConstant,
  kReflect,    // 1 2 3 continues as 2 1.
  kSymmetric,  // 1 2 3 continues as 3 2 1.
};

struct PadParams {
  std::array<int32_t, kMaxRank> before = {};
  std::array<int32_t, kMaxRank> after = {};
  PadMode mode = PadMode::kConstant;
  float value = 0;  // For kConstant, as it is stored: a quantized zero is the zero point.
  Shape output;
};

// For all three kinds of padding.
absl::StatusOr<PadParams> DecodePad(Operation operation);

// The one and then the other.
struct SpaceToBatchParams {
  PadParams pad;
  TransposeParams transpose;
};

absl::StatusOr<SpaceToBatchParams> DecodeSpaceToBatch(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_PADDING_H_
