// Kernels that look at the parts of feature maps which boxes mark.
#include "plugins/onednn/simd/regions.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "hal/ops/region_geometry.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/conversions.h"
#include "plugins/onednn/simd/reductions.h"

namespace nnsl::cpu {
namespace {

Corners CornersAt(const Task& task, int64_t box) {
  Corners corners;
  std::copy_n(task.Input<float>(1) + 4 * box, 4, corners.begin());
  return corners;
}

// The units are the output's rows.
class Regions final : public Kernel {
 public:
  explicit Regions(const KernelSource& source)
      : kind_(source.node.as<ir::Regions>()->kind),
        params_(source.node.as<ir::Regions>()->params),
        type_(source.input().type),
        zero_point_(source.input().zero_point),
        pixel_bytes_(int64_t{params_.input.depth} * ElementBytes(type_)) {
    traits_ = {
        .name = "regions",
        .units = RowCount(source.output().shape),
        .by_rows = true,
        .access = std::vector(3, Access::kWhole),
        .cycles = 16.0 * static_cast<double>(source.output().shape.count()) / ThisMachine().lanes,
        .failure = "a box is not a part of a feature map"};
    ReserveScratch(params_.input.height * sizeof(simd::WeightedTap));
    columns_ = ReserveScratch(params_.input.width * sizeof(simd::WeightedTap));
  }

  bool Run(const Task& task) const override {
    const nnsl::Image& input = params_.input;
    for (int64_t row = task.units.begin; row < task.units.end; ++row) {
      const int64_t box = row / params_.output.height;
      const auto y = static_cast<int32_t>(row % params_.output.height);
      const int64_t batch = task.Input<int32_t>(2)[box];
      const std::optional<RegionSides> sides = SidesOf(params_, CornersAt(task, box));
      if (!sides || batch < 0 || batch >= input.batches) return false;
      const std::byte* image =
          task.Input<std::byte>(0) + batch * input.height * input.width * pixel_bytes_;
      std::byte* to = task.Output<std::byte>() + row * params_.output.width * pixel_bytes_;
      if (kind_ == ir::Regions::kMean) {
        Align(task, reinterpret_cast<const float*>(image), *sides, y, reinterpret_cast<float*>(to));
      } else {
        Pool(image, *sides, y, to);
      }
    }
    return true;
  }

 private:
  // What each pixel along one axis adds to the mean of the samples. Pixels are `step` apart.
  static std::span<const simd::WeightedTap> TapsOf(const BinSamples& samples, int64_t step,
                                                   simd::WeightedTap* taps) {
    const float share = 1 / static_cast<float>(samples.count());
    size_t count = 0;
    const auto add = [&](int64_t pixel, float weight) {
      // The samples ascend, so a pixel that is not new is one of the last two.
      if (count == 0 || pixel * step > taps[count - 1].offset) taps[count++] = {pixel * step, 0};
      taps[count - (taps[count - 1].offset == pixel * step ? 1 : 2)].weight += weight * share;
    };
    for (int64_t i = 0; i < samples.count(); ++i) {
      const ResizeAxis::Blend blend = samples[i];
      add(blend.low, 1 - blend.fraction);
      add(blend.high, blend.fraction);
    }
    return {taps, count};
  }

  void Align(const Task& task, const float* image, const RegionSides& sides, int32_t y,
             float* to) const {
    const int64_t depth = params_.input.depth;
    const std::span rows = TapsOf({sides.y, y, params_.samples_y}, params_.input.width * depth,
                                  task.Scratch<simd::WeightedTap>());
    for (int32_t x = 0; x < params_.output.width; ++x, to += depth) {
      const std::span columns =
          TapsOf({sides.x, x, params_.samples_x}, depth, task.Scratch<simd::WeightedTap>(columns_));
      simd::SumTaps(image, rows, columns, depth, to);
    }
  }

  void Pool(const std::byte* image, const RegionSides& sides, int32_t y, std::byte* to) const {
    const auto [top, bottom] = sides.y.PixelsOf(y);
    for (int32_t x = 0; x < params_.output.width; ++x, to += pixel_bytes_) {
      const auto [left, right] = sides.x.PixelsOf(x);
      if (top >= bottom || left >= right) std::memset(to, zero_point_, pixel_bytes_);
      simd::RowFold fold = {simd::Fold::kMaximum, type_};
      std::array<const void*, 64> pixels;
      size_t count = 0;
      for (int64_t row = top; row < bottom; ++row) {
        for (int64_t column = left; column < right; ++column) {
          pixels[count++] = image + (row * params_.input.width + column) * pixel_bytes_;
          if (count < pixels.size() && (row + 1 < bottom || column + 1 < right)) continue;
          simd::FoldRows(fold, std::span(pixels).first(count), params_.input.depth, to);
          fold.accumulate = true;
          count = 0;
        }
      }
    }
  }

  ir::Regions::Kind kind_;
  RegionParams params_;
  Type type_;
  int32_t zero_point_;
  int64_t pixel_bytes_;
  size_t columns_;
};

// The units are the keypoints of all boxes.
class Keypoints final : public Kernel {
 public:
  explicit Keypoints(const KernelSource& source)
      : heatmaps_(source.node.as<ir::Keypoints>()->heatmaps),
        format_(simd::Format::Of(source.input())) {
    traits_ = {.name = "keypoints",
               .units = source.output().shape.count(),
               .access = std::vector(3, Access::kWhole),
               .cycles = 200.0 * static_cast<double>(source.output().shape.count())};
  }

  bool Run(const Task& task) const override {
    const int32_t size = heatmaps_.width;
    for (int64_t unit = task.units.begin; unit < task.units.end; ++unit) {
      const int64_t box = unit / heatmaps_.depth;
      const auto heat = [&](int32_t y, int32_t x) {
        const int64_t at = heatmaps_.Offset(box, y, x, unit % heatmaps_.depth);
        if (format_.type == Type::kFloat32) return task.Input<float>(0)[at];
        return static_cast<float>(task.Input<uint8_t>(0)[at] - format_.zero_point) * format_.scale;
      };
      const int32_t peak = task.Input<int32_t>(2)[unit];
      const Keypoint found =
          LocateKeypoint(heat, size, peak / size, peak % size, CornersAt(task, box));
      task.Output<float>(0)[unit] = static_cast<float>(found.score);
      task.Output<float>(1)[2 * unit] = static_cast<float>(found.x);
      task.Output<float>(1)[2 * unit + 1] = static_cast<float>(found.y);
    }
    return true;
  }

 private:
  nnsl::Image heatmaps_;
  simd::Format format_;
};

}  // namespace

KernelPointer MakeRegions(const KernelSource& source) { return std::make_unique<Regions>(source); }

KernelPointer MakeKeypoints(const KernelSource& source) {
  return std::make_unique<Keypoints>(source);
}

}  // namespace nnsl::cpu
