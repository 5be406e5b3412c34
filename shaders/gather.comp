// ir::Gather. kAxisExtent holds the extents of the kRank indexed axes, outermost first.
#version 450

#include "tensor.glsl"

void main() {
  Span span;
  if (!ClaimQuad(span)) return;
  const uvec4 elements = Lanes(span);
  const uvec4 position = elements / kInner % kPositions;
  uvec4 row = elements / kInner / kPositions;
  [[unroll]] for (uint axis = 0; axis < kRank; ++axis) {
    const uint extent = kAxisExtent[axis];
    const uvec4 index = LoadBits(TensorAt(1), position * kRank + axis);
    if (any(greaterThanEqual(index, uvec4(extent)))) atomicOr(fault, kBadIndexFault);
    row = row * extent + min(index, extent - 1);
  }
  StoreBits(span, LoadBits(TensorAt(0), row * kInner + elements % kInner));
}
