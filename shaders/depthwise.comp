// ir::Depthwise. A thread computes several neighbouring pixels, and loads each input that their
// windows share once. 8-bit values are summed in float32 too: that is exact up to 256 taps, and
// GPUs multiply floats faster than integers.
#version 450

#include "expression.glsl"
#include "filter.glsl"
#include "image.glsl"

// The columns that a thread's windows cover. With several pixels, there is no dilation.
const uint kColumnsRead = (kPixelsPerThread - 1) * kStrideX + kWindowWidth;

void main() {
  Site site;
  if (!ClaimSite(site)) return;
  const Tensor image = TensorAt(kInputSlot);
  const Tensor weights = TensorAt(kFilterSlot);
  const uvec4 channels = Lanes(site.channels);
  const uvec4 input_channels = channels / (kOutputChannels / kInputChannels);

  vec4 sums[kPixelsPerThread];
  [[unroll]] for (uint pixel = 0; pixel < kPixelsPerThread; ++pixel) sums[pixel] = vec4(0);
  for (uint row = 0; row < kWindowHeight; ++row) {
    // A position before the edge wraps around, so one comparison finds padding at both ends.
    const uint y = site.y * kStrideY + row * kDilationY - kPaddingY;
    if (y >= kInputHeight) continue;
    for (uint column = 0; column < kColumnsRead; ++column) {
      const uint x = site.x * kStrideX + column * kDilationX - kPaddingX;
      const vec4 value =
          x < kInputWidth ? LoadUnscaled(image, InputPixel(site, y, x) + input_channels) : vec4(0);
      [[unroll]] for (uint pixel = 0; pixel < kPixelsPerThread; ++pixel) {
        const uint tap = column - pixel * kStrideX;
        if (tap >= kWindowWidth) continue;
        const uint first = (row * kWindowWidth + tap) * kOutputChannels;
        sums[pixel] += value * LoadUnscaled(weights, first + channels);
      }
    }
  }

  const vec4 bias = LoadUnscaled(TensorAt(kBiasSlot), channels);
  const vec4 scale = ScaleOfSums(channels);
  [[unroll]] for (uint pixel = 0; pixel < kPixelsPerThread; ++pixel) {
    if (site.x + pixel < kOutputWidth) {
      Finish(OutputSpan(site, pixel), (sums[pixel] + bias) * scale);
    }
  }
}
