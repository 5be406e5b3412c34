// Some of the inputs of an ir::Concatenate. Input i is [kOuter, kAxisExtent[i]], and there are kRank
// of them. Together they fill kExtent columns from kOffset on, in rows of kOutputRowStride.
#version 450

#include "tensor.glsl"

void main() {
  const uint quads = (kExtent + 3) / 4;
  const uint row = ThreadIndex() / quads;
  if (row >= kOuter) return;
  const uint column = ThreadIndex() % quads * 4;
  const uint count = CountBelow(column, kExtent);
  uvec4 columns = Lanes(Span(column, count));
  uvec4 bits = uvec4(0);
  [[unroll]] for (uint slot = 0; slot < kRank; ++slot) {
    const uint width = kAxisExtent[slot];
    const bvec4 inside = lessThan(columns, uvec4(width));
    if (any(inside)) {
      bits = mix(bits, LoadBits(TensorAt(slot), row * width + min(columns, width - 1)), inside);
    }
    columns -= width;  // Those that are done wrap around, and stay outside.
  }
  StoreBits(Span(row * kOutputRowStride + kOffset + column, count), bits);
}
