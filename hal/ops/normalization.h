// SOFTMAX, LOG_SOFTMAX, and the L2, local response and instance normalizations.
#ifndef NNSL_HAL_OPS_NORMALIZATION_H_
#define NNSL_HAL_OPS_NORMALIZATION_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"
#include "hal/ops/axis.h"
#include "hal/ops/image.h"

namespace nnsl {

struct SoftmaxParams {
  AxisView input;
  float beta = 1;  // Positive. It multiplies the input.
};

// Also for LOG_SOFTMAX.
absl::StatusOr<SoftmaxParams> DecodeSoftmax(Operation operation);

// x / max(norm of x along the axis, kL2NormalizationEpsilon).
absl::StatusOr<AxisView> DecodeL2Normalization(Operation operation);
inline constexpr float kL2NormalizationEpsilon = 1e-6F;

// x / (bias + alpha * sum of the squares within `radius` along the axis) ^ beta.
struct LocalResponseParams {
  AxisView input;
  int32_t radius = 0;
  float bias = 0;
  float alpha = 0;
  float beta = 0;
};

absl::StatusOr<LocalResponseParams> DecodeLocalResponse(Operation operation);

// (x - mean) * gamma / sqrt(variance + epsilon) + beta, over the pixels of each channel.
struct InstanceNormalizationParams {
  Image input;
  float gamma = 1;
  float beta = 0;
  float epsilon = 0;
};

absl::StatusOr<InstanceNormalizationParams> DecodeInstanceNormalization(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_NORMALIZATION_H_
