// The two passes of bilinear resizing, on float32 or uint8 images.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_INTERPOLATION_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_INTERPOLATION_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "hal/graph/type.h"

namespace nnsl::cpu::simd {

// A point between two positions of an axis, `weight` of the way from the first to the second.
struct Sample {
  int32_t first;
  int32_t second;
  float weight;
};

// One pixel for each sample of the row. It may write up to a vector beyond them.
void InterpolatePixels(Type type, const void* row, size_t channels, std::span<const Sample> samples,
                       float* to);

void InterpolateRows(Type type, const float* first, const float* second, float weight,
                     size_t length, void* to);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_INTERPOLATION_H_
