#include "hal/ops/image.h"

#include <algorithm>
#include <string_view>

#include "hal/graph/status.h"
#include "hal/ops/arguments.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

struct AxisNames {
  std::string_view size, stride, dilation, before, after;
};
constexpr AxisNames kVertical = {"height", "stride_y", "dilation_y", "pad_top", "pad_bottom"};
constexpr AxisNames kHorizontal = {"width", "stride_x", "dilation_x", "pad_left", "pad_right"};

absl::StatusOr<WindowAxis> DecodeAxis(const Arguments& arguments, const AxisNames& names,
                                      int32_t extent, int32_t size) {
  if (size < 1) return BadData("filter ", names.size, " is ", size, ", but must be at least 1");
  WindowAxis axis = {.size = size};
  NNSL_ASSIGN_OR_RETURN(axis.stride, arguments.IntAtLeast(names.stride, 1));
  NNSL_ASSIGN_OR_RETURN(axis.dilation, arguments.IntAtLeast(names.dilation, 1));
  NNSL_ASSIGN_OR_RETURN(axis.before, arguments.IntAtLeast(names.before, 0));
  NNSL_ASSIGN_OR_RETURN(axis.after, arguments.IntAtLeast(names.after, 0));
  if (axis.span() >= kExtentOverflow) {
    return BadData("the dilated filter's ", names.size, " of ", axis.span(), " is too large");
  }
  if (!arguments.Has("padding_scheme")) return axis;

  NNSL_ASSIGN_OR_RETURN(const int32_t scheme,
                        arguments.IntBetween("padding_scheme", ANEURALNETWORKS_PADDING_SAME,
                                             ANEURALNETWORKS_PADDING_VALID));
  if (scheme == ANEURALNETWORKS_PADDING_SAME) {
    const int64_t places = (int64_t{extent} + axis.stride - 1) / axis.stride;
    const int32_t total =
        ToExtent(std::max<int64_t>((places - 1) * axis.stride + axis.span() - extent, 0));
    axis.before = total / 2;
    axis.after = total - axis.before;
  }
  return axis;
}

// A step that is never taken may have any length, and a huge one would overflow a kernel's offsets.
void ShortenUnusedSteps(WindowAxis& axis, int32_t extent) {
  if (axis.size == 1) axis.dilation = 1;
  const int64_t padded = int64_t{extent} + axis.before + axis.after;
  axis.stride = static_cast<int32_t>(std::clamp<int64_t>(padded, 1, axis.stride));
}

absl::StatusOr<int32_t> CountPlaces(const WindowAxis& axis, int32_t extent, std::string_view name) {
  const int64_t padded = int64_t{extent} + axis.before + axis.after;
  if (padded < axis.span()) {
    return BadData("filter ", name, " ", axis.span(), " exceeds padded input ", name, " ", padded);
  }
  return ToExtent((padded - axis.span()) / axis.stride + 1);
}

}  // namespace

Image Image::Of(const Shape& shape, Layout layout) {
  if (layout == Layout::kNhwc) return {shape[0], shape[1], shape[2], shape[3], layout};
  return {shape[0], shape[2], shape[3], shape[1], layout};
}

Shape Image::shape() const {
  if (layout == Layout::kNhwc) return {batches, height, width, depth};
  return {batches, depth, height, width};
}

Image DecodeImage(Operation operation) {
  const bool nchw = Arguments(operation).Flag("nchw");
  return Image::Of(operation.input(0).shape(), nchw ? Layout::kNchw : Layout::kNhwc);
}

absl::StatusOr<Window> DecodeWindow(Operation operation, const Image& image, int32_t height,
                                    int32_t width) {
  const Arguments arguments(operation);
  Window window;
  NNSL_ASSIGN_OR_RETURN(window.y, DecodeAxis(arguments, kVertical, image.height, height));
  NNSL_ASSIGN_OR_RETURN(window.x, DecodeAxis(arguments, kHorizontal, image.width, width));
  // Here the stride spreads the image's pixels, and a second pixel is a step.
  const bool spreads =
      operation.code() == ANEURALNETWORKS_TRANSPOSE_CONV_2D && !arguments.Has("output_shape");
  if (!spreads || image.height == 1) ShortenUnusedSteps(window.y, image.height);
  if (!spreads || image.width == 1) ShortenUnusedSteps(window.x, image.width);
  return window;
}

absl::StatusOr<Image> SlideWindow(const Window& window, const Image& image, int32_t depth) {
  Image result = {.batches = image.batches, .depth = depth, .layout = image.layout};
  NNSL_ASSIGN_OR_RETURN(result.height, CountPlaces(window.y, image.height, kVertical.size));
  NNSL_ASSIGN_OR_RETURN(result.width, CountPlaces(window.x, image.width, kHorizontal.size));
  return result;
}

}  // namespace nnsl
