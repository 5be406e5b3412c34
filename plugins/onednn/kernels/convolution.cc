// Dense layers and convolutions, as products of rows with a packed filter.
#include <algorithm>
#include <cstring>

#include "plugins/onednn/kernels/filter_product.h"
#include "plugins/onednn/kernels/window.h"

namespace nnsl::cpu {
namespace {

// The units are the product's rows.
class Dense final : public Kernel {
 public:
  explicit Dense(const KernelSource& source)
      : product_(source, {.run_length = source.input(1).shape[1]}),
        row_bytes_(int64_t{source.input(1).shape[1]} * ElementBytes(source.input().type)) {
    SplitEvenly(source.graph, source.node,
                source.output().shape.count() / source.input(1).shape[0]);
    traits_.name = "dense";
    product_.Describe(traits_);
    ReserveScratch(product_.scratch_bytes({nullptr, product_.block_rows(), row_bytes_}));
  }

  bool Run(const Task& task) const override {
    const int64_t blocks = CeilDivide(task.units.size(), product_.block_rows());
    for (int64_t block = 0; block < blocks; ++block) {
      const Range rows = task.units.Piece(block, blocks);
      product_.Multiply(
          task, {task.Input<std::byte>(0) + rows.begin * row_bytes_, rows.size(), row_bytes_},
          rows.begin, task.Scratch<std::byte>());
    }
    return true;
  }

 private:
  FilterProduct product_;
  int64_t row_bytes_;
};

// Each output pixel's window is a row of the product, read where it lies. If windows reach into the
// padding, the lines that a band needs are first copied with their padding around them.
class Convolution final : public WindowKernel {
 public:
  explicit Convolution(const KernelSource& source)
      : WindowKernel(source, source.node.as<ir::Convolution>()->window),
        columns_(Cover(window_.x, {0, output_.width})),
        padded_(ReadsPadding(window_.x, output_.width, input_.width) ||
                ReadsPadding(window_.y, output_.height, input_.height)),
        pixel_bytes_(input_.channels * ElementBytes(source.input().type)),
        line_bytes_((padded_ ? columns_.size() : input_.width) * pixel_bytes_),
        line_step_(padded_ ? std::min<int64_t>(window_.y.stride, window_.y.span())
                           : window_.y.stride),
        product_(source, Layout()),
        band_rows_(std::min(CeilDivide(product_.block_rows(), output_.width), output_.height)) {
    traits_.name = "convolution";
    if (!padded_) traits_.access[0] = Access::kWhole;
    product_.Describe(traits_);
    ReserveScratch(product_.scratch_bytes(WindowsOf(nullptr, band_rows_)));
    if (padded_)
      band_ = ReserveScratch(((band_rows_ - 1) * line_step_ + window_.y.span()) * line_bytes_);
  }

  bool Run(const Task& task) const override {
    ForEachImage(task, [&](int64_t image, Range rows) {
      const int64_t bands = CeilDivide(rows.size(), band_rows_);
      for (int64_t band = 0; band < bands; ++band) RunBand(task, image, rows.Piece(band, bands));
    });
    return true;
  }

 private:
  static bool ReadsPadding(const ir::WindowAxis& axis, int64_t outputs, int64_t inputs) {
    return axis.padding > 0 || Cover(axis, {0, outputs}).end > inputs;
  }

  RowLayout Layout() const {
    // Without dilation, a row of the window is consecutive in memory.
    const int64_t run_pixels = window_.x.dilation == 1 ? window_.x.size : 1;
    RowLayout layout = {.run_length = run_pixels * input_.channels, .run_offsets = {}};
    for (int64_t y = 0; y < window_.y.size; ++y) {
      for (int64_t x = 0; x < window_.x.size; x += run_pixels) {
        layout.run_offsets.push_back(y * window_.y.dilation * line_bytes_ +
                                     x * window_.x.dilation * pixel_bytes_);
      }
    }
    return layout;
  }

  void RunBand(const Task& task, int64_t image, Range rows) const {
    const Range lines = Cover(window_.y, rows);
    const int64_t pixel = (image * output_.height + rows.begin) * output_.width;
    const std::byte* data = padded_
                                ? CopyPadded(task, image, lines, product_.ZeroAt(task, pixel))
                                : task.InputRow<std::byte>(0, image * input_.height + lines.begin);
    product_.Multiply(task, WindowsOf(data, rows.size()), pixel, task.Scratch<std::byte>());
  }

  simd::Rows WindowsOf(const std::byte* band, int64_t rows) const {
    return {.data = band,
            .count = rows * output_.width,
            .stride = window_.x.stride * pixel_bytes_,
            .width = output_.width,
            .line_stride = line_step_ * line_bytes_};
  }

  const std::byte* CopyPadded(const Task& task, int64_t image, Range lines, uint8_t zero) const {
    const int64_t before = std::min(-columns_.begin, columns_.size()) * pixel_bytes_;
    const int64_t inside = Clip(columns_, input_.width).size() * pixel_bytes_;
    auto* line = task.Scratch<std::byte>(band_);
    for (int64_t y = lines.begin, taken = 0; y < lines.end; ++y, ++taken, line += line_bytes_) {
      if (taken == line_step_) {  // Skips any lines that lie between two windows.
        y += window_.y.stride - line_step_;
        taken = 0;
      }
      if (y < 0 || y >= input_.height) {
        std::memset(line, zero, line_bytes_);
        continue;
      }
      std::memset(line, zero, before);
      std::memcpy(line + before, task.InputRow<std::byte>(0, image * input_.height + y), inside);
      std::memset(line + before + inside, zero, line_bytes_ - before - inside);
    }
    return task.Scratch<std::byte>(band_);
  }

  Range columns_;  // Of the input, that the windows cover.
  bool padded_;
  int64_t pixel_bytes_;
  int64_t line_bytes_;
  int64_t line_step_;  // The lines from one row's windows to the next row's.
  FilterProduct product_;
  int64_t band_rows_;
  size_t band_ = 0;
};

}  // namespace

KernelPointer MakeDense(const KernelSource& source) { return std::make_unique<Dense>(source); }

KernelPointer MakeConvolution(const KernelSource& source) {
  return std::make_unique<Convolution>(source);
}

}  // namespace nnsl::cpu
