#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <optional>
#include <span>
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

// For a row of `length` elements, which is at least two vectors.
simd::NarrowSamples Narrowed(std::span<const simd::Sample> samples, int64_t channels,
                             int64_t length) {
  const int64_t lanes = ThisMachine().lanes;
  simd::NarrowSamples narrow;
  for (const simd::Sample& sample : samples) {
    for (int64_t channel = 0; channel < channels; ++channel) {
      const int64_t second = sample.second * channels + channel;
      if (narrow.pieces.empty() || narrow.pieces.back().length == lanes ||
          second >= narrow.pieces.back().window + 2 * lanes) {
        const int64_t window = std::min(sample.first * channels, length - 2 * lanes);
        narrow.pieces.push_back({static_cast<int32_t>(window), 0});
        narrow.first.resize(narrow.pieces.size() * lanes);
        narrow.second.resize(narrow.first.size());
        narrow.weights.resize(narrow.first.size());
      }
      simd::NarrowSamples::Piece& piece = narrow.pieces.back();
      const size_t lane = narrow.first.size() - lanes + piece.length++;
      narrow.first[lane] = static_cast<int32_t>(sample.first * channels + channel - piece.window);
      narrow.second[lane] = static_cast<int32_t>(second - piece.window);
      narrow.weights[lane] = sample.weight;
    }
  }
  return narrow;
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
    if (type_ == Type::kFloat32 && ResizesNarrowPixels(source.graph, source.node)) {
      narrow_ = Narrowed(columns_, input_.channels, input_.width * input_.channels);
    }
    rows_first_ = bilinear_ && type_ == Type::kFloat32 && input_.width <= output_.width &&
                  input_.channels % ThisMachine().lanes == 0;
    traits_.name = "resize";
    traits_.cycles = 3.0 * static_cast<double>(traits_.units * length_) / ThisMachine().lanes;
    for (size_t& line : lines_) line = ReserveScratch(bilinear_ ? length_ * sizeof(float) : 0);
  }

  bool Run(const Task& task) const override {
    ForEachImage(task, [&](int64_t image, Range rows) {
      if (rows_first_) return InterpolateRowsFirst(task, image, rows);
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
      if (std::exchange(held[y % 2], y) == y) return line;
      if (narrow_) {
        simd::InterpolateNarrowPixels(task.InputRow<float>(0, image * input_.height + y), *narrow_,
                                      static_cast<float*>(line));
      } else {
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

  // It keeps nothing from row to row, and so loses nothing when a chain calls it for few of them.
  void InterpolateRowsFirst(const Task& task, int64_t image, Range rows) const {
    const int64_t length = input_.width * input_.channels;
    const auto row = [&](int64_t y) { return task.InputRow<float>(0, image * input_.height + y); };
    auto* line = task.Scratch<void>(lines_[0]);
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      const simd::Sample& sample = rows_[y];
      simd::InterpolateRows(type_, row(sample.first), row(sample.second), sample.weight, length,
                            line);
      simd::InterpolatePixels(type_, line, length, input_.channels, columns_,
                              OutputRow(task, image, y));
    }
  }

  void Repeat(const Task& task, int64_t image, Range rows) const {
    const int64_t pixel_bytes = input_.channels * ElementBytes(type_);
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      std::byte* to = OutputRow(task, image, y);
      // Wide pixels come as quickly from the input's row, which is the likelier to be in the cache.
      if (y > rows.begin && rows_[y].first == rows_[y - 1].first && pixel_bytes < 128) {
        std::memcpy(to, OutputRow(task, image, y - 1), output_.width * pixel_bytes);
        continue;
      }
      const auto* from = task.InputRow<std::byte>(0, image * input_.height + rows_[y].first);
      simd::CopyPicks({pixel_bytes, nearest_}, from, to);
    }
  }

  Type type_;
  bool bilinear_;
  bool rows_first_;
  std::vector<simd::Sample> rows_;
  std::vector<simd::Sample> columns_;
  std::optional<simd::NarrowSamples> narrow_;
  std::vector<int32_t> nearest_;  // The first position of each of those.
  int64_t length_;                // Of an output row.
  std::array<size_t, 2> lines_;
};

}  // namespace

bool ResizesNarrowPixels(const ir::Graph& graph, const ir::Node& node) {
  const int64_t lanes = ThisMachine().lanes;
  const Shape& input = graph.input(node).shape;
  // A window should yield at least two pixels.
  const float step = std::max(node.as<ir::Resize>()->x.scale, 1.F);
  return node.as<ir::Resize>()->kind == ir::Resize::kBilinear && 2 * int64_t{input[3]} <= lanes &&
         (step + 2) * static_cast<float>(input[3]) <= static_cast<float>(2 * lanes) &&
         input.Product(2, 4) >= 2 * lanes;
}

KernelPointer MakeResize(const KernelSource& source) { return std::make_unique<Resize>(source); }

}  // namespace nnsl::cpu
