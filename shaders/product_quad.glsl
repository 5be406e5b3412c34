// Part of product.comp: how each variant holds four channels (a Quad), and what it sums them in.
// ToQuad takes the words that LoadWords gave. Lanes from `count` on become a real zero.

#ifdef EIGHT_BIT

// Four int8. Unsigned values are moved down by 128, together with their zero point.
#define Quad uint
#define Sum int
#define Sum4 ivec4
#define AsSums floatBitsToInt
#define AsReals intBitsToFloat

Quad ToQuad(Tensor tensor, uvec4 words, uvec4 indices, uint count) {
  const uvec4 zero = uvec4(tensor.zero_point);
  const uint bytes =
      tensor.aligned
          ? (count == 0 ? PackBytes(zero) : words.x)
          : PackBytes(mix(zero, BitsIn(tensor, words, indices), lessThan(kLane, uvec4(count))));
  return tensor.format == kUint8 ? bytes ^ 0x80808080u : bytes;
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
#define AsSums vec4
#define AsReals vec4

vec4 ToFloats(Tensor tensor, uvec4 words, uvec4 indices, uint count) {
  return mix(vec4(0), Unscaled(tensor, BitsIn(tensor, words, indices)),
             tensor.aligned ? bvec4(count != 0) : lessThan(kLane, uvec4(count)));
}

#ifdef COOPERATIVE
#define Quad uvec2  // Four float16.
Quad ToQuad(Tensor tensor, uvec4 words, uvec4 indices, uint count) {
  if (tensor.aligned && tensor.format == kFloat16) return count == 0 ? Quad(0) : words.xz;
  return PackHalves(ToFloats(tensor, words, indices, count));
}
#else
#define Quad vec4
#define ToQuad ToFloats
Sum AddProducts(Sum sum, Quad a, Quad b) {
  return fma(a.w, b.w, fma(a.z, b.z, fma(a.y, b.y, fma(a.x, b.x, sum))));
}
#endif

Sum4 LoadSums(Tensor tensor, uvec4 indices) { return LoadUnscaled(tensor, indices); }

#endif
