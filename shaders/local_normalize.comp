// ir::Normalize, of the kind that takes each element's neighbours.
#version 450

#include "expression.glsl"

void main() {
  Span span;
  if (!ClaimQuad(span)) return;
  const Tensor tensor = TensorAt(0);
  const uvec4 indices = Lanes(span);
  const uvec4 positions = indices / kInner % kExtent;
  vec4 squares = vec4(0);
  for (uint tap = 0; tap <= 2 * kRadius; ++tap) {
    const uint shift = tap - kRadius;  // It wraps around, as do the sums below.
    const bvec4 inside = lessThan(positions + shift, uvec4(kExtent));
    const vec4 values = LoadReals(tensor, mix(indices, indices + shift * kInner, inside));
    squares += mix(vec4(0), values * values, inside);
  }
  Finish(span, LoadReals(tensor, indices) * Power(kEpsilon + kAlpha * squares, vec4(-kBeta)));
}
