// Vector types, and loads and stores that convert. Included once for each of Highway's targets.
#if defined(NNSL_PLUGINS_ONEDNN_SIMD_VECTORS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NNSL_PLUGINS_ONEDNN_SIMD_VECTORS_INL_H_
#undef NNSL_PLUGINS_ONEDNN_SIMD_VECTORS_INL_H_
#else
#define NNSL_PLUGINS_ONEDNN_SIMD_VECTORS_INL_H_
#endif

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "hwy/highway.h"

// Loops over accumulators must vanish, or the accumulators live in memory.
#define NNSL_UNROLL _Pragma("GCC unroll 32")
#define NNSL_INLINE_LAMBDA __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Only targets with vectors of a fixed size are built, since kernels keep arrays of them.
inline constexpr hn::ScalableTag<float> kFloat;
inline constexpr hn::ScalableTag<int32_t> kInt;
inline constexpr hn::ScalableTag<int16_t> kShort;
inline constexpr hn::ScalableTag<uint8_t> kByte;
inline constexpr size_t kLanes = hn::MaxLanes(kFloat);
inline constexpr int kRegisters = HWY_REGISTERS;

// Whether the target has no exact dot product of bytes, but a fast one of words, and one of pairs
// of bytes that saturates. SSE2, whose speed hardly matters, emulates the exact one, so that every
// x86 processor can test both forms.
inline constexpr bool kPairsOnly = (HWY_TARGET & (HWY_AVX2 | HWY_AVX3)) != 0;

using Floats = hn::Vec<decltype(kFloat)>;
using Ints = hn::Vec<decltype(kInt)>;
using Bytes = hn::Vec<decltype(kByte)>;

// The count of a whole vector. Unlike a size_t, it selects unmasked code at compile time.
using Whole = std::integral_constant<size_t, kLanes>;

// Calls body(first, count) for each vector's worth of [0, size), with a Whole count where it can.
template <typename Body>
HWY_INLINE void ForEachVector(size_t size, const Body& body) {
  size_t first = 0;
  for (; first + kLanes <= size; first += kLanes) body(first, Whole());
  if (first < size) body(first, size - first);
}

// Calls body(first) for whole vectors that cover [0, size). The last may overlap the one before,
// and reaches beyond `size` if that is less than a vector.
template <size_t kWidth = kLanes, typename Body>
HWY_INLINE void ForEachWholeVector(size_t size, const Body& body) {
  const size_t last = size > kWidth ? size - kWidth : 0;
  for (size_t first = 0; first < size; first += kWidth) body(HWY_MIN(first, last));
}

// The first `count` lanes, which are at most all of them.
#if HWY_MEM_OPS_MIGHT_FAULT
// Without masked loads and stores these are long, and too rare to be worth inlining.
template <typename Tag>
HWY_NOINLINE hn::Vec<Tag> LoadPart(Tag tag, const hn::TFromD<Tag>* from, size_t count) {
  return hn::LoadN(tag, from, count);
}

template <typename Vector>
HWY_NOINLINE void StorePart(Vector lanes, hn::TFromV<Vector>* to, size_t count) {
  hn::StoreN(lanes, hn::DFromV<Vector>(), to, count);
}
#else
// A count that is known to be small makes its mask without a branch.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> LoadPart(Tag tag, const hn::TFromD<Tag>* from, uint8_t count) {
  return hn::MaskedLoad(hn::FirstN(tag, count), tag, from);
}

template <typename Vector>
HWY_INLINE void StorePart(Vector lanes, hn::TFromV<Vector>* to, uint8_t count) {
  constexpr hn::DFromV<Vector> kTag;
  hn::BlendedStore(lanes, hn::FirstN(kTag, count), kTag, to);
}
#endif

// These touch exactly `count` elements. Lanes beyond those load as zero.
template <typename Element, typename Count>
HWY_INLINE auto LoadLanes(const Element* from, Count count) {
  constexpr hn::Rebind<Element, decltype(kFloat)> kTag;
  if constexpr (std::is_same_v<Count, Whole>) {
    return hn::LoadU(kTag, from);
  } else {
    return LoadPart(kTag, from, count);
  }
}

template <typename Vector, typename Element, typename Count>
HWY_INLINE void StoreLanes(Vector lanes, Element* to, Count count) {
  if constexpr (std::is_same_v<Count, Whole>) {
    hn::StoreU(lanes, hn::DFromV<Vector>(), to);
  } else {
    StorePart(lanes, to, count);
  }
}

// Elements of any type as float32, with no regard to quantization.
template <typename Element, typename Count>
HWY_INLINE Floats LoadFloats(const Element* from, Count count) {
  if constexpr (std::is_same_v<Element, float>) {
    return LoadLanes(from, count);
  } else if constexpr (std::is_same_v<Element, hwy::float16_t>) {
    return hn::PromoteTo(kFloat, LoadLanes(from, count));
  } else if constexpr (std::is_same_v<Element, int32_t>) {
    return hn::ConvertTo(kFloat, LoadLanes(from, count));
  } else {
    return hn::ConvertTo(kFloat, hn::PromoteTo(kInt, LoadLanes(from, count)));
  }
}

// On x86 this order of operands lets a NaN through.
HWY_INLINE Floats Clamp(Floats x, Floats low, Floats high) {
  return hn::Min(high, hn::Max(low, x));
}

// Four vectors of integers as one of bytes, saturated. Each 128-bit block of the result has that
// block of each argument.
HWY_INLINE Bytes NarrowInBlocks(Ints a, Ints b, Ints c, Ints d) {
  return hn::ReorderDemote2To(kByte, hn::ReorderDemote2To(kShort, a, b),
                              hn::ReorderDemote2To(kShort, c, d));
}

// The same in order, for which one permutation sorts the groups of four bytes.
class BytePacker {
 public:
  BytePacker() {
    const Ints lane = hn::Iota(kInt, 0);
    // Group g of argument v belongs in lane v * kBlocks + g, and is in lane 4 * g + v.
    const Ints source = hn::Add(hn::ShiftLeft<2>(hn::And(lane, hn::Set(kInt, kBlocks - 1))),
                                hn::ShiftRight<kBlocks / 2>(lane));
    order_ = hn::IndicesFromVec(kInt, source);
  }

  HWY_INLINE Bytes operator()(Ints a, Ints b, Ints c, Ints d) const {
    const Bytes bytes = NarrowInBlocks(a, b, c, d);
    if constexpr (kBlocks == 1) return bytes;
    return hn::BitCast(kByte, hn::TableLookupLanes(hn::BitCast(kInt, bytes), order_));
  }

 private:
  static constexpr int kBlocks = kLanes / 4;  // 1, 2 or 4, so half of it is its logarithm.
  decltype(hn::IndicesFromVec(kInt, Ints())) order_;
};

// The bytes that came from one argument of a BytePacker. `index` must be known when compiling.
HWY_INLINE auto Quarter(Bytes bytes, int index) {
  constexpr hn::Half<decltype(kByte)> kHalf;
  constexpr hn::Half<decltype(kHalf)> kQuarter;
  const auto half = index < 2 ? hn::LowerHalf(kHalf, bytes) : hn::UpperHalf(kHalf, bytes);
  return index % 2 == 0 ? hn::LowerHalf(kQuarter, half) : hn::UpperHalf(kQuarter, half);
}

// Stores `size` bytes: the saturated integers that lanes(first, count) gives, XOR `flip`.
template <typename Lanes>
HWY_INLINE void StoreBytes(size_t size, uint8_t flip, uint8_t* to, const Lanes& lanes) {
  const BytePacker pack;
  const Bytes flips = hn::Set(kByte, flip);
  size_t done = 0;
  for (; done + 4 * kLanes <= size; done += 4 * kLanes) {
    const Bytes bytes = pack(lanes(done, Whole()), lanes(done + kLanes, Whole()),
                             lanes(done + 2 * kLanes, Whole()), lanes(done + 3 * kLanes, Whole()));
    hn::StoreU(hn::Xor(bytes, flips), kByte, to + done);
  }
  ForEachVector(size - done, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    const Ints some = lanes(done + i, count);
    StoreLanes(Quarter(hn::Xor(pack(some, some, some, some), flips), 0), to + done + i, count);
  });
}

// Stops the compiler from deriving, and spilling, a variable for each use of an address or offset.
template <typename Scalar>
HWY_INLINE void Hide(Scalar& scalar) {
  asm("" : "+r"(scalar));
}

// A bit for each 32-bit lane. Left to widen AVX-512's 16 bits itself, GCC 12 may spill them and
// reload 64.
template <typename Tag>
HWY_INLINE uint64_t LaneBits(Tag tag, hn::Mask<Tag> mask) {
  static_assert(sizeof(hn::TFromD<Tag>) == 4);
  auto bits = static_cast<uint16_t>(hn::BitsFromMask(tag, mask));
  Hide(bits);
  return bits;
}

// Keeps a vector in one register. Without it, GCC gives an integer accumulator a second register
// for each type that Highway casts it to, and spills.
template <typename Vector>
HWY_INLINE void Pin([[maybe_unused]] Vector& vector) {
#if HWY_ARCH_X86
  asm("" : "+v"(vector.raw));
#endif
}

// Keeps two vectors in two registers, so that their sum can replace the second without a move.
template <typename Vector>
HWY_INLINE void Pin([[maybe_unused]] Vector& first, [[maybe_unused]] Vector& second) {
#if HWY_ARCH_X86
  asm("" : "+v"(first.raw), "+v"(second.raw));
#endif
}

// The kinds of product that convolutions are made of. All work on 32-bit lanes, which hold one
// float32, two words or four bytes. Activations are unsigned bytes, and weights signed ones.
struct FloatProducts {
  using Sums = Floats;
  using Lane = float;
  static constexpr auto kTag = kFloat;
  static HWY_INLINE Floats MulAdd(Floats x, Floats weight, Floats sum) {
    return hn::MulAdd(x, weight, sum);
  }
};

struct IntegerProducts {
  using Sums = Ints;
  using Lane = int32_t;
  static constexpr auto kTag = kInt;
};

struct WordProducts : IntegerProducts {
  static HWY_INLINE Ints MulAdd(Ints x, Ints weight, Ints sum) {
    const auto words = hn::BitCast(kShort, x);
#if HWY_TARGET == HWY_AVX3_DL
    Ints unused;  // It is one instruction here, and keeps the lanes in order.
    sum = hn::ReorderWidenMulAccumulate(kInt, words, hn::BitCast(kShort, weight), sum, unused);
#else
    Ints products = hn::WidenMulPairwiseAdd(kInt, words, hn::BitCast(kShort, weight));
    Pin(products, sum);
    sum = hn::Add(sum, products);
#endif
    Pin(sum);
    return sum;
  }
};

// With kPairsOnly, the sum of each half of a lane saturates at 16 bits.
struct ByteProducts : IntegerProducts {
  static HWY_INLINE auto Pairs(Ints x, Ints weight) {
    return hn::SatWidenMulPairwiseAdd(kShort, hn::BitCast(kByte, x),
                                      hn::BitCast(hn::ScalableTag<int8_t>(), weight));
  }

  static HWY_INLINE Ints MulAdd(Ints x, Ints weight, Ints sum) {
    if constexpr (kPairsOnly) {
      return WordProducts::MulAdd(hn::BitCast(kInt, Pairs(x, weight)), hn::Set(kInt, 0x10001), sum);
    }
    sum = hn::SumOfMulQuadAccumulate(kInt, hn::BitCast(kByte, x),
                                     hn::BitCast(hn::ScalableTag<int8_t>(), weight), sum);
    Pin(sum);
    return sum;
  }
};

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_VECTORS_INL_H_
