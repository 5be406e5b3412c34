// Tensors of rank 4 seen as batches of images, and windows that slide over them.
#ifndef NNSL_HAL_OPS_IMAGE_H_
#define NNSL_HAL_OPS_IMAGE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"

namespace nnsl {

enum class Layout { kNhwc, kNchw };

struct Image {
  int32_t batches = 0;
  int32_t height = 0;
  int32_t width = 0;
  int32_t depth = 0;
  Layout layout = Layout::kNhwc;

  static Image Of(const Shape& shape, Layout layout);

  // In the order of the layout.
  Shape shape() const;

  // The index of an element in the tensor.
  int64_t Offset(int64_t batch, int64_t y, int64_t x, int64_t channel) const {
    return layout == Layout::kNhwc ? ((batch * height + y) * width + x) * depth + channel
                                   : ((batch * depth + channel) * height + y) * width + x;
  }
};

// Along one axis, tap t of output o meets input o * stride + t * dilation - before. For a
// transposed convolution, "input" and "output" change places.
struct WindowAxis {
  int32_t size = 1;
  int32_t stride = 1;
  int32_t dilation = 1;
  int32_t before = 0;  // Padding. Implicit schemes are resolved.
  int32_t after = 0;

  // How many inputs lie from the first tap to the last.
  int64_t span() const { return int64_t{size - 1} * dilation + 1; }
};

struct Window {
  WindowAxis y;
  WindowAxis x;
};

// The operation's first input, in the layout that its parameters give.
Image DecodeImage(Operation operation);

// The strides, dilations and padding of a window of that size which slides over `image`.
absl::StatusOr<Window> DecodeWindow(Operation operation, const Image& image, int32_t height,
                                    int32_t width);

// An image with one pixel of `depth` channels for each place where the window fits.
absl::StatusOr<Image> SlideWindow(const Window& window, const Image& image, int32_t depth);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_IMAGE_H_
