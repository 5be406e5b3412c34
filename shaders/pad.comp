// ir::Pad. The tables hold the output's and the input's extents and the padding, innermost first.
#version 450

#include "tensor.glsl"

void main() {
  Span span;
  if (!ClaimQuad(span)) return;
  uvec4 rest = Lanes(span);
  uvec4 indices = uvec4(0);
  uvec4 outside = uvec4(0);
  uint stride = 1;
  [[unroll]] for (uint axis = 0; axis < kRank; ++axis) {
    const int last = int(kAxisInputExtent[axis]) - 1;
    const ivec4 position = ivec4(rest % kAxisExtent[axis] - kAxisBefore[axis]);
    const ivec4 nearest = clamp(position, 0, last);
    const ivec4 excess = position - nearest;
    const ivec4 mirrored = nearest - excess + (kKind == kSymmetricPad ? sign(excess) : ivec4(0));
    indices += uvec4(kKind == kConstantPad ? nearest : clamp(mirrored, 0, last)) * stride;
    outside |= uvec4(excess);
    rest /= kAxisExtent[axis];
    stride *= kAxisInputExtent[axis];
  }
  uvec4 bits = LoadBits(TensorAt(0), indices);
  if (kKind == kConstantPad) bits = mix(bits, uvec4(kFillBits), notEqual(outside, uvec4(0)));
  StoreBits(span, bits);
}
