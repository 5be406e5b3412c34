// Depthwise convolution on float32.
#include "plugins/onednn/simd/depthwise_floats.h"

#include <algorithm>

#include "plugins/onednn/kernels/epilogue.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/window.h"
#include "plugins/onednn/machine.h"

namespace nnsl::cpu {
namespace {

// The most taps that the kernel can slide along, in lines that make up a row of the window.
int TapsInLine(const ir::WindowAxis& x, int64_t outputs) {
  if (x.dilation > 1 && (x.stride > 1 || outputs < 4 * int64_t{x.dilation})) return 1;
  for (int taps = std::min(x.size, simd::kMostTapsInLine); taps > 1; --taps) {
    if (x.size % taps == 0 && simd::CanSlide(taps, x.stride)) return taps;
  }
  return 1;
}

// When it slides with dilation d, every d-th output reads every d-th input, so a row is computed in
// d phases. If it cannot slide, each tap is a line of its own, whose columns are a stride apart.
class FloatDepthwise final : public WindowKernel {
 public:
  explicit FloatDepthwise(const KernelSource& source)
      : WindowKernel(source, source.node.as<ir::Depthwise>()->window),
        epilogue_(source),
        taps_(TapsInLine(window_.x, output_.width)),
        stride_(slides() ? window_.x.stride : 1),
        phases_(slides() ? window_.x.dilation : 1),
        column_step_(slides() ? window_.x.dilation : window_.x.stride),
        splits_(window_.x.size / taps_),
        vector_bytes_(ThisMachine().lanes * int64_t{sizeof(float)}) {
    traits_.name = "depthwise";
    epilogue_.Describe(traits_);
    const int64_t taps = int64_t{window_.y.size} * window_.x.size;
    const int64_t vectors = CeilDivide(output_.channels, ThisMachine().lanes);
    weight_stride_ = (1 + taps) * vector_bytes_;
    traits_.constant_bytes = vectors * weight_stride_;
    traits_.cycles = static_cast<double>(traits_.units * output_.width * vectors) *
                     (2 + 0.6 * static_cast<double>(taps));
    weights_ = source.pool.Reserve(traits_.constant_bytes, [this, source, taps](std::byte* packed) {
      Pack(source.input(1).as<float>(), source.input(2).as<float>(), taps,
           reinterpret_cast<float*>(packed));
    });
    ReserveScratch(epilogue_.scratch_bytes());
    lines_ = ReserveScratch(taps / taps_ * sizeof(simd::Line));
  }

  bool Run(const Task& task) const override {
    ForEachImage(task, [&](int64_t image, Range rows) {
      for (int64_t y = rows.begin; y < rows.end; ++y) {
        for (int64_t phase = 0; phase < std::min(phases_, output_.width); ++phase)
          RunRow(task, image, y, phase);
        epilogue_.Finish(
            epilogue_.DestinationAt(task, (image * output_.height + y) * output_.width),
            output_.width, {0, output_.channels}, task.Scratch<std::byte>());
      }
    });
    return true;
  }

 private:
  bool slides() const { return taps_ > 1; }

  void Pack(const float* filter, const float* biases, int64_t taps, float* packed) const {
    const int64_t lanes = ThisMachine().lanes;
    for (int64_t next = 0; next < output_.channels; next += lanes) {
      const int64_t count = std::min(lanes, output_.channels);
      const int64_t first = std::min(next, output_.channels - count);
      std::copy_n(biases + first, count, packed);
      for (int64_t tap = 0; tap < taps; ++tap)
        std::copy_n(filter + tap * output_.channels + first, count, packed + (1 + tap) * lanes);
      packed += (1 + taps) * lanes;
    }
  }

  // The input position of a line's column 0, and the columns that lie inside the input.
  struct Columns {
    int64_t origin;
    Range inside;
  };
  Columns ColumnsOf(int64_t phase, int64_t split) const {
    const int64_t origin = phase + split * taps_ * window_.x.dilation - window_.x.padding;
    const auto first_at = [&](int64_t x) {
      const int64_t distance = std::max<int64_t>(x - origin, 0);
      return column_step_ == 1 ? distance : CeilDivide(distance, column_step_);
    };
    return {origin, {first_at(0), first_at(input_.width)}};
  }

  void RunRow(const Task& task, int64_t image, int64_t y, int64_t phase) const {
    const int64_t pixel_bytes = input_.channels * int64_t{sizeof(float)};
    auto* const lines = task.Scratch<simd::Line>(lines_);
    simd::Line* line = lines;
    for (int64_t split = 0; split < splits_; ++split) {
      const Columns columns = ColumnsOf(phase, split);
      for (int64_t k = 0; k < window_.y.size; ++k) {
        const int64_t source = y * window_.y.stride - window_.y.padding + k * window_.y.dilation;
        if (source < 0 || source >= input_.height) continue;
        const auto row =
            reinterpret_cast<uintptr_t>(task.InputRow<float>(0, image * input_.height + source));
        *line++ = {row + columns.origin * pixel_bytes, columns.inside.begin, columns.inside.end,
                   (1 + (k * splits_ + split) * taps_) * vector_bytes_};
      }
    }
    simd::FloatRow row = {
        .lines = {lines, line},
        .taps = taps_,
        .stride = stride_,
        .column_bytes = column_step_ * pixel_bytes,
        .outputs = phases_ == 1 ? output_.width : CeilDivide(output_.width - phase, phases_),
        .channels = output_.channels,
        .weights = task.Constant<std::byte>(weights_),
        .weight_stride = weight_stride_,
        .destination =
            epilogue_.DestinationAt(task, (image * output_.height + y) * output_.width + phase)};
    row.destination.output_pitch *= phases_;
    row.destination.residual_pitch *= phases_;
    simd::ConvolveFloatRow(row);
  }

  Epilogue epilogue_;
  int taps_;
  int stride_;
  int64_t phases_;
  int64_t column_step_;  // In pixels of the input.
  int64_t splits_;       // Lines for each row of the window.
  int64_t vector_bytes_;
  int64_t weight_stride_ = 0;
  size_t weights_ = 0;
  size_t lines_ = 0;
};

}  // namespace

KernelPointer MakeFloatDepthwise(const KernelSource& source) {
  return std::make_unique<FloatDepthwise>(source);
}

}  // namespace nnsl::cpu
