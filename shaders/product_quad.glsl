// Part of product.comp: how each variant holds four channels (a Quad), and what it sums them in.

#ifdef EIGHT_BIT

// Four int8. Unsigned values are moved down by 128, together with their zero point.
#define Quad uint
#define Sum int
#define Sum4 ivec4

Quad ToSigned(Tensor tensor, uint bytes) {
  return tensor.format == kUint8 ? bytes ^ 0x80808080u : bytes;
}

Quad ZeroQuad(Tensor tensor) { return ToSigned(tensor, PackBytes(uvec4(tensor.zero_point))); }

Quad LoadQuad(Tensor tensor, uint first, uint stride, uint count) {
  if (tensor.aligned) return ToSigned(tensor, input_words[tensor.slot].at[first / 4]);
  const uvec4 bytes = LoadBits(tensor, first + stride * Lanes(Span(0, count)));
  return ToSigned(tensor,
                  PackBytes(mix(uvec4(tensor.zero_point), bytes, lessThan(kLane, uvec4(count)))));
}

Sum4 LoadSums(Tensor tensor, uvec4 indices) { return ivec4(LoadBits(tensor, indices)); }

Sum AddProducts(Sum sum, Quad a, Quad b) {
#ifdef PACKED_DOT
  return sum + dotPacked4x8EXT(int(a), int(b));
#else
  const uvec4 shift = 24 - 8 * kLane;
  const ivec4 products = (ivec4(uvec4(a) << shift) >> 24) * (ivec4(uvec4(b) << shift) >> 24);
  return sum + products.x + products.y + products.z + products.w;
#endif
}

#else

#define Sum float
#define Sum4 vec4

#ifdef COOPERATIVE
#define Quad uvec2  // Four float16.
Quad ToQuad(vec4 values) { return PackHalves(values); }
#else
#define Quad vec4
Quad ToQuad(vec4 values) { return values; }
Sum AddProducts(Sum sum, Quad a, Quad b) {
  return fma(a.w, b.w, fma(a.z, b.z, fma(a.y, b.y, fma(a.x, b.x, sum))));
}
#endif

Quad ZeroQuad(Tensor tensor) { return Quad(0); }

Quad LoadQuad(Tensor tensor, uint first, uint stride, uint count) {
#ifdef COOPERATIVE
  if (tensor.aligned && tensor.format == kFloat16) return input_pairs[tensor.slot].at[first / 4];
#endif
  const vec4 values = LoadUnscaled(tensor, first + stride * Lanes(Span(0, count)));
  return ToQuad(mix(vec4(0), values, lessThan(kLane, uvec4(count))));
}

Sum4 LoadSums(Tensor tensor, uvec4 indices) { return LoadUnscaled(tensor, indices); }

#endif
