// Which pixels ROI_ALIGN, ROI_POOLING and HEATMAP_MAX_KEYPOINT read. The precision of each step is
// part of that.
#ifndef NNSL_HAL_OPS_REGION_GEOMETRY_H_
#define NNSL_HAL_OPS_REGION_GEOMETRY_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "hal/ops/region.h"
#include "hal/ops/resize.h"

namespace nnsl {

// Left, top, right and bottom.
using Corners = std::array<float, 4>;

// One side of a box, in pixels of the feature map, divided into one bin for each output.
struct RegionSide {
  float begin;
  float end;
  int32_t extent;  // Of the feature map.
  int32_t bins;

  // The whole pixels [first, second) that a bin touches, where the box is rounded and includes its
  // last pixel. They are all in the feature map, and there are none unless first < second.
  std::pair<int64_t, int64_t> PixelsOf(int32_t bin) const;
};

struct RegionSides {
  RegionSide y;
  RegionSide x;
};

// Nothing if the box is not a part of the feature map.
std::optional<RegionSides> SidesOf(const RegionParams& params, const Corners& box);

// Points spread evenly over a bin, in ascending order.
class BinSamples {
 public:
  BinSamples(const RegionSide& side, int32_t bin, int32_t wanted);

  int64_t count() const { return count_; }

  ResizeAxis::Blend operator[](int64_t sample) const {
    const double at =
        std::min<double>(begin_ + (static_cast<double>(sample) + 0.5) * spacing_, last_);
    const auto low = static_cast<int32_t>(at);
    return {low, std::min(low + 1, last_), static_cast<float>(at - low)};
  }

 private:
  int32_t last_;
  int64_t count_;
  double spacing_;
  double begin_;
};

struct Keypoint {
  double x, y;  // In the units of the box.
  double score;
};

// The same as below, from the 3 by 3 pixels around (y, x).
Keypoint FitKeypoint(const std::array<double, 9>& pixels, int32_t size, int32_t y, int32_t x,
                     const Corners& box);

// The top of the quadratic that fits heat(row, column) around its greatest pixel, which is (y, x).
// The heatmap spans the box, and its edges are mirrored.
template <typename Heat>
Keypoint LocateKeypoint(const Heat& heat, int32_t size, int32_t y, int32_t x, const Corners& box) {
  const auto mirror = [&](int32_t i) { return i < 0 ? 1 : i == size ? size - 2 : i; };
  std::array<double, 9> pixels;
  for (int i = 0; i < 9; ++i) pixels[i] = heat(mirror(y + i / 3 - 1), mirror(x + i % 3 - 1));
  return FitKeypoint(pixels, size, y, x, box);
}

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_REGION_GEOMETRY_H_
