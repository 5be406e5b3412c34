// Kernels that look at the parts of feature maps which boxes mark.
#include "hal/ops/region.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "plugins/reference/box.h"
#include "plugins/reference/kernel.h"
#include "plugins/reference/pixel.h"

namespace nnsl::reference {
namespace {

// ---- ROI_ALIGN and ROI_POOLING ------------------------------------------------------------------

// One side of a box, in pixels of the feature map, divided into one bin for each output.
struct Side {
  float begin;
  float end;
  int32_t extent;  // Of the feature map.
  int32_t bins;

  // A pixel is allowed past the end, for coordinates that were rounded.
  bool is_valid() const {
    return begin >= 0 && begin <= end && end <= static_cast<float>(extent) + 1;
  }
};

struct Region {
  int32_t batch;
  Side y;
  Side x;
};

absl::StatusOr<std::vector<Region>> ReadRegions(const RegionParams& params, const Call& call) {
  std::vector<Region> regions;
  const float scale_y = 1 / params.stride_y;
  const float scale_x = 1 / params.stride_x;
  for (int32_t i = 0; i < params.output.batches; ++i) {
    NNSL_ASSIGN_OR_RETURN(const int32_t batch,
                          ReadBatchIndex(call.input(2), i, params.input.batches));
    const Box box = Box::Read(call.input(1), i);
    const Side y = {box.top * scale_y, box.bottom * scale_y, params.input.height,
                    params.output.height};
    const Side x = {box.left * scale_x, box.right * scale_x, params.input.width,
                    params.output.width};
    if (!y.is_valid() || !x.is_valid())
      return BadData("box ", i, " is not a part of the feature map");
    regions.push_back({batch, y, x});
  }
  return regions;
}

// Points spread evenly over a bin.
class Samples {
 public:
  Samples(const Side& side, int32_t bin, int32_t wanted) : last_(side.extent - 1) {
    const float size = std::max(side.end - side.begin, 1.0F) / static_cast<float>(side.bins);
    count_ = wanted > 0 ? wanted : static_cast<int64_t>(std::ceil(size));
    spacing_ = double{size} / static_cast<double>(count_);
    begin_ = side.begin + double{size} * bin;
  }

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

double MeanOfSamples(const RegionParams& params, const Plane& plane, const Region& region,
                     int32_t y, int32_t x) {
  const Samples rows(region.y, y, params.samples_y);
  const Samples columns(region.x, x, params.samples_x);
  double sum = 0;
  for (int64_t row = 0; row < rows.count(); ++row) {
    for (int64_t column = 0; column < columns.count(); ++column)
      sum += plane(rows[row], columns[column]);
  }
  return sum / static_cast<double>(rows.count() * columns.count());
}

// The whole pixels that a bin touches, where the box is rounded and includes its last pixel.
Range PixelsOf(const Side& side, int32_t bin) {
  const float begin = std::round(side.begin);
  const float size = (std::round(side.end) - begin + 1) / static_cast<float>(side.bins);
  const auto edge = [&](int32_t index) { return size * static_cast<float>(index) + begin; };
  return {static_cast<int64_t>(std::floor(edge(bin))),
          std::min<int64_t>(static_cast<int64_t>(std::ceil(edge(bin + 1))), side.extent)};
}

double GreatestPixel(const RegionParams&, const Plane& plane, const Region& region, int32_t y,
                     int32_t x) {
  const Range rows = PixelsOf(region.y, y);
  const Range columns = PixelsOf(region.x, x);
  return rows.size() > 0 && columns.size() > 0 ? Greatest(plane, rows, columns) : 0;
}

template <auto kBinValue>
absl::Status PoolRegions(const RegionParams& params, const Call& call) {
  NNSL_ASSIGN_OR_RETURN(const std::vector<Region> regions, ReadRegions(params, call));
  const Input input = call.input(0);
  Paint(call.output(), params.output, [&](int32_t box, int32_t y, int32_t x, int32_t channel) {
    const Region& region = regions[box];
    return kBinValue(params, Plane(input, params.input, region.batch, channel), region, y, x);
  });
  return absl::OkStatus();
}

// ---- HEATMAP_MAX_KEYPOINT -----------------------------------------------------------------------

struct Peak {
  double y, x;
  double score;
};

// The top of the quadratic that fits the 3 by 3 pixels around (y, x), with the edges mirrored.
Peak Refine(const Plane& plane, int32_t size, int32_t y, int32_t x) {
  constexpr double kFlat = 1e-5;
  constexpr double kLongestStep = 1.5;
  const auto mirror = [&](int32_t i) { return i < 0 ? 1 : i == size ? size - 2 : i; };
  const auto at = [&](int dy, int dx) { return plane(mirror(y + dy), mirror(x + dx)); };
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
  return {y + dy, x + dx,
          at(0, 0) + slope_x * dx + slope_y * dy +
              (xx * dx * dx + 2 * xy * dx * dy + yy * dy * dy) / 2};
}

Peak FindPeak(const Plane& plane, int32_t size) {
  Index best = {};
  ForEachIndex({size, size}, [&](int64_t, const Index& at) {
    if (plane(at[0], at[1]) > plane(best[0], best[1])) best = at;
  });
  return Refine(plane, size, best[0], best[1]);
}

void FindKeypoints(const Image& heatmaps, const Call& call) {
  const Input input = call.input(0);
  const int32_t size = heatmaps.width;
  ForEachIndex({heatmaps.batches, heatmaps.depth}, [&](int64_t keypoint, const Index& at) {
    const Box box = Box::Read(call.input(1), at[0]);
    const Peak peak = FindPeak(Plane(input, heatmaps, at[0], at[1]), size);
    call.output(0).Set(keypoint, peak.score);
    call.output(1).Write(2 * keypoint, {{box.left + (peak.x + 0.5) / size * box.width(),
                                         box.top + (peak.y + 0.5) / size * box.height()}});
  });
}

constexpr Kernel kRegionKernels[] = {
    {ANEURALNETWORKS_ROI_ALIGN, Decoded<DecodeRegion, PoolRegions<MeanOfSamples>>},
    {ANEURALNETWORKS_ROI_POOLING, Decoded<DecodeRegion, PoolRegions<GreatestPixel>>},
    {ANEURALNETWORKS_HEATMAP_MAX_KEYPOINT, Decoded<DecodeHeatmaps, FindKeypoints>},
};

}  // namespace

std::span<const Kernel> RegionKernels() { return kRegionKernels; }

}  // namespace nnsl::reference
