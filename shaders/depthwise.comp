// ir::Depthwise. A thread computes several neighbouring pixels, and loads each input that their
// windows share once. 8-bit values are summed in float32 too: that is exact up to 256 taps, and
// GPUs multiply floats faster than integers.
#version 450

#include "expression.glsl"
#include "filter.glsl"
#include "image.glsl"

// The columns that a thread's windows cover. With several pixels, there is no dilation.
const uint kColumnsRead = (kPixelsPerThread - 1) * kStrideX + kWindowWidth;
// The part of the window that is unrolled.
const uint kColumnsAtOnce = kColumnsRead <= 12 ? kColumnsRead : 1;
const uint kRowsAtOnce = kWindowHeight * kColumnsRead <= 36 ? kWindowHeight : 1;

void main() {
  Site site;
  if (!ClaimSite(site)) return;
  const Tensor image = TensorAt(kInputSlot);
  const Tensor weights = TensorAt(kFilterSlot);
  const uvec4 channels = Lanes(site.channels);
  const uvec4 input_channels = channels / (kOutputChannels / kInputChannels);
  const vec4 bias = LoadUnscaled(TensorAt(kBiasSlot), channels);
  const vec4 scale = ScaleOfSums(channels);

  vec4 sums[kPixelsPerThread];
  [[unroll]] for (uint pixel = 0; pixel < kPixelsPerThread; ++pixel) sums[pixel] = vec4(0);
  // No load is behind a branch, so that all of a small window's can be under way together.
  for (uint band = 0; band < kWindowHeight; band += kRowsAtOnce) {
    for (uint strip = 0; strip < kColumnsRead; strip += kColumnsAtOnce) {
      [[unroll]] for (uint i = 0; i < kRowsAtOnce * kColumnsAtOnce; ++i) {
        const uint row = band + i / kColumnsAtOnce;
        const uint column = strip + i % kColumnsAtOnce;
        // A position before the edge wraps around, so one comparison finds padding at both ends.
        const uint y = site.y * kStrideY + row * kDilationY - kPaddingY;
        const uint x = site.x * kStrideX + column * kDilationX - kPaddingX;
        const bool inside = y < kInputHeight && x < kInputWidth;
        const uint source = inside ? InputPixel(site, y, x) : 0;
        const vec4 value = mix(vec4(0), LoadUnscaled(image, source + input_channels), bvec4(inside));
        [[unroll]] for (uint pixel = 0; pixel < kPixelsPerThread; ++pixel) {
          const uint tap = column - pixel * kStrideX;
          if (tap >= kWindowWidth) continue;
          const uint first = (row * kWindowWidth + tap) * kOutputChannels;
          sums[pixel] = fma(value, LoadUnscaled(weights, first + channels), sums[pixel]);
        }
      }
    }
  }

  [[unroll]] for (uint pixel = 0; pixel < kPixelsPerThread; ++pixel) {
    if (site.x + pixel < kOutputWidth) {
      Finish(OutputSpan(site, pixel), (sums[pixel] + bias) * scale);
    }
  }
}
