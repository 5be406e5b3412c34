// The geometry of a window that slides over a batch of images.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_WINDOW_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_WINDOW_H_

#include <algorithm>
#include <cstdint>

#include "plugins/onednn/kernel.h"

namespace nnsl::cpu {

struct Image {
  explicit Image(const Shape& shape) : height(shape[1]), width(shape[2]), channels(shape[3]) {}

  int64_t height;
  int64_t width;
  int64_t channels;
};

// The positions, padding included, that the windows of some outputs cover along an axis.
inline Range Cover(const ir::WindowAxis& axis, Range outputs) {
  return {outputs.begin * axis.stride - axis.padding,
          (outputs.end - 1) * axis.stride - axis.padding + axis.span()};
}

// The part of a range that lies within [0, size).
inline Range Clip(Range range, int64_t size) {
  return {std::clamp<int64_t>(range.begin, 0, size), std::clamp<int64_t>(range.end, 0, size)};
}

// Any of the three kinds of convolution, in the same terms.
struct ConvolutionLayout {
  explicit ConvolutionLayout(const KernelSource& source)
      : transposed(source.node.is<ir::TransposedConvolution>()),
        filter_stride(source.input(1).shape.Product(1, 4)),
        tap_stride(source.input(1).shape[3]) {
    if (const auto* depthwise = source.node.as<ir::Depthwise>()) {
      window = depthwise->window;
      groups = source.input().shape[3];
      filter_stride = 1;
    } else if (const auto* convolution = source.node.as<ir::Convolution>()) {
      window = convolution->window;
      groups = convolution->groups;
    } else {
      window = source.node.as<ir::TransposedConvolution>()->window;
    }
  }

  ir::Window window;
  int64_t groups = 1;
  bool transposed;
  // The weights from one output channel to the next, and from one tap to the next.
  int64_t filter_stride;
  int64_t tap_stride;
};

// A kernel whose units are the output's rows, and which reads a window of input 0's rows for each.
class WindowKernel : public Kernel {
 public:
  Range InputRows(Range rows) const override {
    const auto reach = [&](int64_t row) {
      const Range inside = Clip(Reach(row % output_.height), input_.height);
      const int64_t top = row / output_.height * input_.height;
      return Range{top + inside.begin, top + inside.end};
    };
    return {reach(rows.begin).begin, reach(rows.end - 1).end};
  }

 protected:
  WindowKernel(const KernelSource& source, const ir::Window& window)
      : window_(window), input_(source.input().shape), output_(source.output().shape) {
    traits_ = {
        .units = RowCount(source.output().shape), .by_rows = true, .access = {Access::kWindow}};
  }

  // The rows of one input image that a row of its output needs.
  virtual Range Reach(int64_t y) const { return Cover(window_.y, {y, y + 1}); }

  // Calls body(image, rows) for each image that the task touches, with rows within that image.
  template <typename Body>
  void ForEachImage(const Task& task, const Body& body) const {
    for (int64_t image = task.units.begin / output_.height; image * output_.height < task.units.end;
         ++image) {
      const int64_t top = image * output_.height;
      body(image, Clip({task.units.begin - top, task.units.end - top}, output_.height));
    }
  }

  ir::Window window_;
  Image input_;
  Image output_;
};

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_WINDOW_H_
