#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>
#include <vector>

#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/window.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/interpolation.h"
#include "plugins/onednn/simd/movement.h"

namespace nnsl::cpu {
namespace {

std::vector<simd::Sample> SamplesOf(const ir::Resize::Axis& axis, int64_t inputs, int64_t outputs) {
  const auto clamp = [inputs](float position) {
    return static_cast<int32_t>(std::clamp<double>(position, 0, static_cast<double>(inputs - 1)));
  };
  std::vector<simd::Sample> samples(outputs);
  for (int64_t i = 0; i < outputs; ++i) {
    const float position = (static_cast<float>(i) + axis.before) * axis.scale + axis.after;
    const float below = std::floor(position);
    samples[i] = {clamp(below), clamp(std::ceil(position)), position - below};
  }
  return samples;
}

class Resize final : public WindowKernel {
 public:
  explicit Resize(const KernelSource& source)
      : WindowKernel(source, {}),
        type_(source.input().type),
        bilinear_(source.node.as<ir::Resize>()->kind == ir::Resize::kBilinear),
        rows_(SamplesOf(source.node.as<ir::Resize>()->y, input_.height, output_.height)),
        columns_(SamplesOf(source.node.as<ir::Resize>()->x, input_.width, output_.width)),
        length_(output_.width * output_.channels) {
    for (const simd::Sample& sample : columns_) nearest_.push_back(sample.first);
    traits_.name = "resize";
    traits_.cycles = 3.0 * static_cast<double>(traits_.units * length_) / ThisMachine().lanes;
    for (size_t& line : lines_) line = ReserveScratch(bilinear_ ? length_ * sizeof(float) : 0);
  }

  bool Run(const Task& task) const override {
    ForEachImage(task, [&](int64_t image, Range rows) {
      return bilinear_ ? Interpolate(task, image, rows) : Repeat(task, image, rows);
    });
    return true;
  }

 private:
  Range Reach(int64_t y) const override { return {rows_[y].first, rows_[y].second + 1}; }

  std::byte* OutputRow(const Task& task, int64_t image, int64_t y) const {
    return task.Output<std::byte>() + (image * output_.height + y) * length_ * ElementBytes(type_);
  }

  // Each input row is stretched once. Neighbouring rows differ in parity, so two lines are enough.
  void Interpolate(const Task& task, int64_t image, Range rows) const {
    std::array<int64_t, 2> held = {-1, -1};
    const auto stretched = [&](int64_t y) {
      auto* line = task.Scratch<void>(lines_[y % 2]);
      if (std::exchange(held[y % 2], y) != y) {
        simd::InterpolatePixels(type_, task.InputRow<std::byte>(0, image * input_.height + y),
                                input_.width * input_.channels, input_.channels, columns_, line);
      }
      return line;
    };
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      const simd::Sample& sample = rows_[y];
      simd::InterpolateRows(type_, stretched(sample.first), stretched(sample.second), sample.weight,
                            length_, OutputRow(task, image, y));
    }
  }

  void Repeat(const Task& task, int64_t image, Range rows) const {
    const int64_t pixel_bytes = input_.channels * ElementBytes(type_);
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      std::byte* to = OutputRow(task, image, y);
      if (y > rows.begin && rows_[y].first == rows_[y - 1].first) {
        std::memcpy(to, OutputRow(task, image, y - 1), output_.width * pixel_bytes);
        continue;
      }
      const auto* from = task.InputRow<std::byte>(0, image * input_.height + rows_[y].first);
      simd::CopyPicks({pixel_bytes, nearest_}, from, to);
    }
  }

  Type type_;
  bool bilinear_;
  std::vector<simd::Sample> rows_;
  std::vector<simd::Sample> columns_;
  std::vector<int32_t> nearest_;  // The first position of each of those.
  int64_t length_;                // Of an output row.
  std::array<size_t, 2> lines_;
};

}  // namespace

KernelPointer MakeResize(const KernelSource& source) { return std::make_unique<Resize>(source); }

}  // namespace nnsl::cpu
