// The inner loops of the kernels on boxes and regions.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_REGIONS_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_REGIONS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace nnsl::cpu::simd {

struct WeightedTap {
  int64_t offset;  // In elements.
  float weight;
};

// The weighted sum of the pixels where a row meets a column. Offsets add, and weights multiply.
void SumTaps(const float* image, std::span<const WeightedTap> rows,
             std::span<const WeightedTap> columns, size_t channels, float* to);

// For each four of `count` deltas, a box. The first two move the centre of the given box by
// multiples of its size, and the others are the logarithms of factors for that size. Results are
// clipped to an image whose height and width are given.
void AdjustBox(const std::array<float, 4>& box, const std::array<float, 2>& image,
               const float* deltas, size_t count, float* to);

// Whether the intersection over union of a box with one of `count` others reaches the threshold.
// Those are the columns of a matrix [4, pitch], which is read up to a vector beyond.
bool OverlapsAny(const std::array<float, 4>& box, const float* others, size_t pitch, size_t count,
                 float threshold);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_REGIONS_H_
