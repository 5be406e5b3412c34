#include "hal/ops/region_geometry.h"

#include <cmath>

namespace nnsl {

std::pair<int64_t, int64_t> RegionSide::PixelsOf(int32_t bin) const {
  const float first = std::round(begin);
  const float size = (std::round(end) - first + 1) / static_cast<float>(bins);
  const auto edge = [&](int32_t index) { return size * static_cast<float>(index) + first; };
  return {static_cast<int64_t>(std::floor(edge(bin))),
          std::min<int64_t>(static_cast<int64_t>(std::ceil(edge(bin + 1))), extent)};
}

std::optional<RegionSides> SidesOf(const RegionParams& params, const Corners& box) {
  const float scale_y = 1 / params.stride_y;
  const float scale_x = 1 / params.stride_x;
  const RegionSides sides = {
      {box[1] * scale_y, box[3] * scale_y, params.input.height, params.output.height},
      {box[0] * scale_x, box[2] * scale_x, params.input.width, params.output.width}};
  // A pixel is allowed past the end, for coordinates that were rounded.
  const auto is_valid = [](const RegionSide& side) {
    return side.begin >= 0 && side.begin <= side.end &&
           side.end <= static_cast<float>(side.extent) + 1;
  };
  return is_valid(sides.y) && is_valid(sides.x) ? std::optional(sides) : std::nullopt;
}

BinSamples::BinSamples(const RegionSide& side, int32_t bin, int32_t wanted)
    : last_(side.extent - 1) {
  const float size = std::max(side.end - side.begin, 1.0F) / static_cast<float>(side.bins);
  count_ = wanted > 0 ? wanted : static_cast<int64_t>(std::ceil(size));
  spacing_ = double{size} / static_cast<double>(count_);
  begin_ = side.begin + double{size} * bin;
}

Keypoint FitKeypoint(const std::array<double, 9>& pixels, int32_t size, int32_t y, int32_t x,
                     const Corners& box) {
  constexpr double kFlat = 1e-5;
  constexpr double kLongestStep = 1.5;
  const auto at = [&](int dy, int dx) { return pixels[4 + 3 * dy + dx]; };
  const double slope_x = (at(0, 1) - at(0, -1)) / 2;
  const double slope_y = (at(1, 0) - at(-1, 0)) / 2;
  const double xx = at(0, -1) - 2 * at(0, 0) + at(0, 1);
  const double yy = at(-1, 0) - 2 * at(0, 0) + at(1, 0);
  const double xy = (at(1, 1) - at(1, -1) - at(-1, 1) + at(-1, -1)) / 4;
  const double determinant = xx * yy - xy * xy;
  double dx = 0;
  double dy = 0;
  if (std::abs(determinant) >= kFlat * (1 + xx * yy)) {
    dx = (xy * slope_y - yy * slope_x) / determinant;
    dy = (xy * slope_x - xx * slope_y) / determinant;
    const double excess = std::max({std::abs(dx), std::abs(dy), kLongestStep}) / kLongestStep;
    dx /= excess;
    dy /= excess;
  }
  return {box[0] + (x + dx + 0.5) / size * (box[2] - box[0]),
          box[1] + (y + dy + 0.5) / size * (box[3] - box[1]),
          at(0, 0) + slope_x * dx + slope_y * dy +
              (xx * dx * dx + 2 * xy * dx * dy + yy * dy * dy) / 2};
}

}  // namespace nnsl
