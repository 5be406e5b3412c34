// ir::Resize.
#version 450

#include "expression.glsl"
#include "image.glsl"

vec4 Sample(Site site, vec2 position) {
  // The validation layer folds arithmetic on a vector of specialization constants into bad code.
  const uvec2 inside = min(uvec2(max(position, 0)), uvec2(kInputWidth - 1, kInputHeight - 1));
  return LoadUnscaled(TensorAt(0), InputPixel(site, inside.y, inside.x) + Lanes(site.channels));
}

void main() {
  Site site;
  if (!ClaimSite(site)) return;
  // Fusing the product and the sum would move some positions across a whole number.
  precise const vec2 position = (vec2(site.x, site.y) + vec2(kBeforeX, kBeforeY)) *
                                    vec2(kScaleX, kScaleY) + vec2(kAfterX, kAfterY);
  const vec2 corner = floor(position);
  vec4 result = vec4(0);
  if (kKind == kNearestResize) {
    result = Sample(site, corner);
  } else {
    [[unroll]] for (uint neighbour = 0; neighbour < 4; ++neighbour) {
      const bvec2 beyond = bvec2(neighbour & 1, neighbour & 2);
      const vec2 weight = mix(1 - (position - corner), position - corner, beyond);
      result += weight.x * weight.y * Sample(site, corner + vec2(beyond));
    }
  }
  Finish(OutputSpan(site, 0), result * kTensorScale[0]);
}
