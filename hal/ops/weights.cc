#include "hal/ops/weights.h"

#include <cmath>

namespace nnsl {
namespace {

// Relative. It allows for a product that the client rounded differently.
constexpr float kScaleTolerance = 1e-5F;

float ProductScale(Operation operation) {
  return operation.input(0).scale() * operation.input(1).scale();
}

}  // namespace

absl::Status CheckBias(Operation operation, int32_t channels) {
  const Operand bias = operation.input(2);
  NNSL_RETURN_IF_ERROR(CheckShape("bias", bias.shape(), {channels}));
  const Type weights = operation.input(1).type();
  if (!IsQuantized(weights) || weights == Type::kInt8PerChannel) return absl::OkStatus();
  const float scale = ProductScale(operation);
  if (std::abs(bias.scale() - scale) <= kScaleTolerance * scale) return absl::OkStatus();
  return BadData("bias scale ", bias.scale(), " is not the product of the input's and the ",
                 "weights' scales, ", scale);
}

FeatureLevelCode LevelOfScales(Operation operation) {
  const Operand output = operation.output(0);
  return IsQuantized(output.type()) && output.scale() <= ProductScale(operation) ? kLevel3
                                                                                 : kLevel1;
}

}  // namespace nnsl
