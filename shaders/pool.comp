// ir::Pool, whose window is never dilated.
#version 450

#include "expression.glsl"
#include "image.glsl"

void main() {
  Site site;
  if (!ClaimSite(site)) return;
  const Tensor image = TensorAt(0);
  const ivec2 corner = ivec2(site.x * kStrideX - kPaddingX, site.y * kStrideY - kPaddingY);
  const ivec2 begin = max(corner, 0);
  const ivec2 extent = ivec2(kInputWidth, kInputHeight);
  // The window is cut first, because its far edge may not fit an int.
  const uvec2 reach = min(uvec2(kWindowWidth, kWindowHeight), uvec2(extent - corner));
  const ivec2 end = min(corner + ivec2(reach), extent);

  vec4 result = vec4(kKind == kMaximumPool ? -kInfinity : 0);
  for (int y = begin.y; y < end.y; ++y) {
    for (int x = begin.x; x < end.x; ++x) {
      const vec4 value = LoadUnscaled(image, InputPixel(site, y, x) + Lanes(site.channels));
      if (kKind == kMaximumPool) {
        result = max(result, value);
      } else {
        result += kKind == kL2Pool ? value * value : value;
      }
    }
  }
  const ivec2 taps = max(end - begin, 1);
  if (kKind != kMaximumPool) result /= taps.x * taps.y;
  if (kKind == kL2Pool) result = sqrt(result);
  Finish(OutputSpan(site, 0), result * image.scale);
}
