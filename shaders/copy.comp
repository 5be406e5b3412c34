// ir::Copy. The tables hold the extents and the strides, innermost first. A negative stride wraps.
#version 450

#include "tensor.glsl"

void main() {
  Span span;
  if (!ClaimQuad(span)) return;
  uvec4 rest = Lanes(span);
  uvec4 indices = uvec4(kOffset);
  [[unroll]] for (uint axis = 0; axis < kRank; ++axis) {
    indices += rest % kAxisExtent[axis] * kAxisStride[axis];
    rest /= kAxisExtent[axis];
  }
  StoreBits(span, LoadBits(TensorAt(0), indices));
}
