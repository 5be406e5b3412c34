// The slots of bounding boxes, which detection.cc and region.cc share.
#ifndef NNSL_HAL_OPS_BOX_SLOTS_H_
#define NNSL_HAL_OPS_BOX_SLOTS_H_

#include <string_view>

#include "hal/ops/slots.h"

namespace nnsl {

// A box is two corners, or a centre and a size.
inline constexpr int32_t kBoxLength = 4;

inline constexpr QuantizationRule kEighths = {
    "quantized in eighths", [](Quantization, Type) { return Quantization{0.125F, 0}; }};

// Coordinates in pixels. Beside 8-bit tensors they have 16 bits.
constexpr Slot Coordinates(std::string_view name) {
  return Tensor(name, FloatOr<Type::kUint16>).Rank(2).Quantized(kEighths);
}

// For each box, the image that it belongs to.
inline constexpr Slot kBatchIndices = IntTensor("batch_indices").Rank(1);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_BOX_SLOTS_H_
