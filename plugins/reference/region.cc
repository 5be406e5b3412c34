// Kernels that look at the parts of feature maps which boxes mark.
#include <optional>
#include <vector>

#include "hal/ops/region_geometry.h"
#include "plugins/reference/box.h"
#include "plugins/reference/kernel.h"
#include "plugins/reference/pixel.h"

namespace nnsl::reference {
namespace {

Corners CornersOf(const Call& call, int64_t row) {
  const Box box = Box::Read(call.input(1), row);
  return {box.left, box.top, box.right, box.bottom};
}

// ---- ROI_ALIGN and ROI_POOLING ------------------------------------------------------------------

struct Region : RegionSides {
  int32_t batch;
};

absl::StatusOr<std::vector<Region>> ReadRegions(const RegionParams& params, const Call& call) {
  std::vector<Region> regions;
  for (int32_t i = 0; i < params.output.batches; ++i) {
    NNSL_ASSIGN_OR_RETURN(const int32_t batch,
                          ReadBatchIndex(call.input(2), i, params.input.batches));
    const std::optional<RegionSides> sides = SidesOf(params, CornersOf(call, i));
    if (!sides) return BadData("box ", i, " is not a part of the feature map");
    regions.push_back({*sides, batch});
  }
  return regions;
}

double MeanOfSamples(const RegionParams& params, const Plane& plane, const Region& region,
                     int32_t y, int32_t x) {
  const BinSamples rows(region.y, y, params.samples_y);
  const BinSamples columns(region.x, x, params.samples_x);
  double sum = 0;
  for (int64_t row = 0; row < rows.count(); ++row) {
    for (int64_t column = 0; column < columns.count(); ++column)
      sum += plane(rows[row], columns[column]);
  }
  return sum / static_cast<double>(rows.count() * columns.count());
}

double GreatestPixel(const RegionParams&, const Plane& plane, const Region& region, int32_t y,
                     int32_t x) {
  const auto [top, bottom] = region.y.PixelsOf(y);
  const auto [left, right] = region.x.PixelsOf(x);
  return top < bottom && left < right ? Greatest(plane, {top, bottom}, {left, right}) : 0;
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

void FindKeypoints(const Image& heatmaps, const Call& call) {
  const Input input = call.input(0);
  const int32_t size = heatmaps.width;
  ForEachIndex({heatmaps.batches, heatmaps.depth}, [&](int64_t keypoint, const Index& at) {
    const Plane plane(input, heatmaps, at[0], at[1]);
    Index best = {};
    ForEachIndex({size, size}, [&](int64_t, const Index& pixel) {
      if (plane(pixel[0], pixel[1]) > plane(best[0], best[1])) best = pixel;
    });
    const Keypoint found = LocateKeypoint(plane, size, best[0], best[1], CornersOf(call, at[0]));
    call.output(0).Set(keypoint, found.score);
    call.output(1).Write(2 * keypoint, {{found.x, found.y}});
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
