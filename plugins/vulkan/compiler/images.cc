// Nodes that treat each channel of an image alone. See shaders/image.glsl.
#include <algorithm>
#include <utility>

#include "plugins/vulkan/compiler/factors.h"
#include "plugins/vulkan/compiler/nodes.h"

namespace nnsl::vulkan {
namespace {

using shader::Variant;

constexpr int kHeight = 1;
constexpr int kWidth = 2;
constexpr int kChannels = 3;

int64_t CountSites(const Shape& output, int64_t pixels_per_thread) {
  return output.Product(0, kWidth) * CeilDivide(output[kWidth], pixels_per_thread) *
         CeilDivide(output[kChannels], 4);
}

// More pixels in a thread share more loads, provided that their windows overlap and that enough
// threads are left.
int64_t ChoosePixelsPerThread(const ir::WindowAxis& x, const Shape& output,
                              const Capabilities& device) {
  if (x.dilation != 1 || x.stride >= x.size) return 1;
  const int64_t enough = int64_t{device.max_threads} * device.cores;
  for (const int64_t pixels : {4, 2}) {
    if (pixels <= output[kWidth] && CountSites(output, pixels) >= enough) return pixels;
  }
  return 1;
}

// For pooling and resizing, which read nothing but the image.
absl::Status LaunchSites(DispatchBuilder& dispatch, Variant variant, int64_t taps) {
  const Shape& output = dispatch.output().shape;
  const bool aligned = output[kChannels] % 4 == 0;
  dispatch.Read(0, aligned);
  dispatch.Write(aligned);
  return dispatch.LaunchThreads(variant, CountSites(output, 1), taps);
}

}  // namespace

void SetGeometry(DispatchBuilder& dispatch, const ir::Window& window) {
  const Shape& input = dispatch.input().shape;
  const Shape& output = dispatch.output().shape;
  dispatch.Set(shader::kInputHeight, input[kHeight]);
  dispatch.Set(shader::kInputWidth, input[kWidth]);
  dispatch.Set(shader::kInputChannels, input[kChannels]);
  dispatch.Set(shader::kOutputHeight, output[kHeight]);
  dispatch.Set(shader::kOutputWidth, output[kWidth]);
  dispatch.Set(shader::kOutputChannels, output[kChannels]);
  dispatch.Set(shader::kWindowHeight, window.y.size);
  dispatch.Set(shader::kWindowWidth, window.x.size);
  dispatch.Set(shader::kStrideY, window.y.stride);
  dispatch.Set(shader::kStrideX, window.x.stride);
  dispatch.Set(shader::kDilationY, window.y.dilation);
  dispatch.Set(shader::kDilationX, window.x.dilation);
  dispatch.Set(shader::kPaddingY, window.y.padding);
  dispatch.Set(shader::kPaddingX, window.x.padding);
}

absl::Status PlanNode(const ir::Depthwise& depthwise, DispatchBuilder dispatch) {
  const ir::Window& window = depthwise.window;
  const Shape& output = dispatch.output().shape;
  const int64_t pixels = ChoosePixelsPerThread(window.x, output, dispatch.device());
  SetGeometry(dispatch, window);
  dispatch.Set(shader::kPixelsPerThread, pixels);

  // NNAPI's layout of the filter is already the best one, so it is not packed.
  const bool aligned = output[kChannels] % 4 == 0;
  dispatch.Read(0, aligned && dispatch.input().shape[kChannels] == output[kChannels]);
  dispatch.Read(1, aligned);
  dispatch.Read(2, aligned);
  ReadChannelScales(dispatch, aligned);
  dispatch.Write(aligned);
  return dispatch.LaunchThreads(Variant::kDepthwise, CountSites(output, pixels),
                                pixels * window.y.size * window.x.size);
}

absl::Status PlanNode(const ir::Pool& pool, DispatchBuilder dispatch) {
  const Shape& input = dispatch.input().shape;
  const auto covers = [&](const ir::WindowAxis& axis, int position) {
    return dispatch.output().shape[position] == 1 && axis.padding >= 0 &&
           axis.size - axis.padding >= input[position];
  };
  // One window over the whole image would leave a single thread to walk it.
  if (pool.kind != ir::Pool::kL2 && covers(pool.window.y, kHeight) &&
      covers(pool.window.x, kWidth)) {
    const auto kind = pool.kind == ir::Pool::kAverage ? ir::Reduce::kMean : ir::Reduce::kMaximum;
    return PlanNode(ir::Reduce{kind, {kHeight, kChannels}}, std::move(dispatch));
  }
  SetGeometry(dispatch, pool.window);
  dispatch.Set(shader::kKind, pool.kind);
  return LaunchSites(dispatch, Variant::kPool,
                     int64_t{std::min(pool.window.y.size, input[kHeight])} *
                         std::min(pool.window.x.size, input[kWidth]));
}

absl::Status PlanNode(const ir::Resize& resize, DispatchBuilder dispatch) {
  SetGeometry(dispatch, {});
  dispatch.Set(shader::kKind, resize.kind);
  dispatch.Set(shader::kScaleY, resize.y.scale);
  dispatch.Set(shader::kScaleX, resize.x.scale);
  dispatch.Set(shader::kBeforeY, resize.y.before);
  dispatch.Set(shader::kBeforeX, resize.x.before);
  dispatch.Set(shader::kAfterY, resize.y.after);
  dispatch.Set(shader::kAfterX, resize.x.after);
  return LaunchSites(dispatch, Variant::kResize, resize.kind == ir::Resize::kBilinear ? 4 : 1);
}

}  // namespace nnsl::vulkan
