#include "plugins/onednn/simd/spans.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "plugins/onednn/simd/functions.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/spans.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "hwy/contrib/math/math-inl.h"
#include "plugins/onednn/simd/in_place-inl.h"
#include "plugins/onednn/simd/opcodes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

using ir::Opcode;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <typename Element, typename Function>
HWY_INLINE void Map(const Element* from, size_t size, float* to, const Function& function) {
  StoreEach(size, to, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    return function(LoadFloats(from + i, count));
  });
}

template <typename Lane>
HWY_INLINE void Select(const Lane* condition, const Lane* yes, const Lane* no, size_t size,
                       Lane* to) {
  StoreEach(size, to, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    const auto otherwise =
        hn::Eq(LoadLanes(condition + i, count), hn::Zero(hn::ScalableTag<Lane>()));
    return hn::IfThenElse(otherwise, LoadLanes(no + i, count), LoadLanes(yes + i, count));
  });
}

template <typename Lane, typename Function>
HWY_INLINE void Map(const Lane* a, const Lane* b, size_t size, Lane* to, const Function& function) {
  StoreEach(size, to, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    return function(LoadLanes(a + i, count), LoadLanes(b + i, count));
  });
}

template <typename Element, typename Function>
HWY_INLINE void Narrow(const float* from, size_t size, void* to, const Function& function) {
  StoreEach(size, static_cast<Element*>(to), [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    return function(LoadLanes(from + i, count));
  });
}

// The C library alone gets these right for every argument.
void ApplyOneByOne(const ir::Instruction& instruction, const float* a, const float* b, size_t size,
                   float* to) {
  for (size_t i = 0; i < size; ++i) to[i] = ir::Evaluate(instruction, a[i], b[i]);
}

void RaiseEach(const float* a, const float* b, size_t size, float* to) {
  ApplyMostly(
      size, [&](size_t i) { return Power(a + i, b + i, size - i, to + i); },
      [&](size_t i, size_t count) {
        ApplyOneByOne({Opcode::kPower}, a + i, b + i, count, to + i);
      });
}

// Highway's sine and cosine take angles up to 39,000.
bool AreModestAngles(const float* angles, size_t size) {
  auto modest = hn::FirstN(kFloat, kLanes);
  ForEachVector(size, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    modest = hn::And(modest, hn::Le(hn::Abs(LoadLanes(angles + i, count)), Splat(39000)));
  });
  return hn::AllTrue(kFloat, modest);
}

HWY_INLINE Floats Truth(hn::Mask<decltype(kFloat)> mask) {
  return hn::IfThenElseZero(mask, Splat(1));
}
HWY_INLINE auto IsZero(Floats x) { return hn::Eq(x, Splat(0)); }

HWY_INLINE auto ToHalf(Floats x) {
  return hn::DemoteTo(hn::Rebind<hwy::float16_t, decltype(kFloat)>(), x);
}

// Highway's own functions are defined for only part of the range.
HWY_INLINE Floats WholeRangeExp(Floats x) {
  const Floats inside = hn::Exp(kFloat, Clamp(x, Splat(-104), Splat(89)));
  return hn::IfThenElse(hn::IsNaN(x), x, inside);
}

HWY_INLINE Floats WholeRangeLog(Floats x) {
  Floats result = hn::IfThenElse(hn::Lt(x, Splat(kInfinity)), hn::Log(kFloat, x), x);
  result = hn::IfThenElse(IsZero(x), Splat(-kInfinity), result);
  return hn::IfThenElse(hn::Lt(x, Splat(0)), hn::NaN(kFloat), result);
}

// For positive bounds, whose bits are in the order of their values.
HWY_INLINE bool AllBetween(float low, Floats x, float high) {
  constexpr hn::ScalableTag<uint32_t> kBits;
  const auto first = std::bit_cast<uint32_t>(low);
  const auto above = hn::Sub(hn::BitCast(kBits, x), hn::Set(kBits, first));
  return hn::AllFalse(kBits, hn::Ge(above, hn::Set(kBits, std::bit_cast<uint32_t>(high) - first)));
}

// With AVX-512 the instruction takes three times as long as refining an estimate of 14 bits, which
// gives the same result for all numbers that are not near the ends of the range.
HWY_INLINE Floats Root(Floats x) {
  if (kLanes < 16 || HWY_UNLIKELY(!AllBetween(0x1p-100F, x, 0x1p127F))) return hn::Sqrt(x);
  const Floats estimate = hn::ApproximateReciprocalSqrt(x);
  Floats root = hn::Mul(x, estimate);
  Floats slope = hn::Mul(Splat(0.5F), estimate);
  const Floats error = hn::NegMulAdd(root, slope, Splat(0.5F));
  root = hn::MulAdd(root, error, root);
  slope = hn::MulAdd(slope, error, slope);
  return hn::MulAdd(hn::NegMulAdd(root, root, x), slope, root);
}

// Each of Newton's steps doubles the bits of the estimate, which only normal numbers have.
HWY_INLINE Floats ReciprocalRoot(Floats x) {
  if (HWY_UNLIKELY(!AllBetween(0x1p-126F, x, kInfinity))) return hn::Div(Splat(1), hn::Sqrt(x));
  Floats root = hn::ApproximateReciprocalSqrt(x);
  for (int step = 0; step < (HWY_ARCH_X86 ? 1 : 2); ++step) {
    const Floats error = hn::NegMulAdd(hn::Mul(x, root), root, Splat(1));
    root = hn::MulAdd(hn::Mul(root, Splat(0.5F)), error, root);
  }
  return root;
}

// No integer stands for a NaN, so it is stored as a real zero.
HWY_INLINE Floats NanToZero(Floats x) { return hn::IfThenZeroElse(hn::IsNaN(x), x); }

// Signed bytes are encoded as unsigned ones 128 higher, whose top bit is then flipped.
void EncodeBytes(const Format& format, const float* from, size_t size, uint8_t* to) {
  const uint8_t flip = format.type == Type::kInt8 ? 0x80 : 0;
  const Floats factor = Splat(1 / format.scale);
  const Floats offset = Splat(static_cast<float>(format.zero_point + flip) + 0.5F);
  StoreBytes(size, flip, to, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    const Floats scaled = hn::MulAdd(NanToZero(LoadLanes(from + i, count)), factor, offset);
    return hn::ConvertInRangeTo(kInt, hn::Min(scaled, Splat(255)));  // StoreBytes stops at 0.
  });
}

#if HWY_TARGET == HWY_AVX3_DL
// The table is four vectors, and two permute as one.
class ByteFunction {
 public:
  explicit ByteFunction(const uint8_t* table) {
    for (int i = 0; i < 4; ++i) parts_[i] = hn::LoadU(kByte, table + 64 * i);
  }

  HWY_INLINE Bytes operator()(Bytes keys) const {
    const auto lanes = hn::IndicesFromVec(kByte, hn::And(keys, hn::Set(kByte, 127)));
    return hn::IfThenElse(hn::Gt(keys, hn::Set(kByte, 127)),
                          hn::TwoTablesLookupLanes(kByte, parts_[2], parts_[3], lanes),
                          hn::TwoTablesLookupLanes(kByte, parts_[0], parts_[1], lanes));
  }

 private:
  Bytes parts_[4];
};
#elif HWY_TARGET == HWY_AVX3
// Only words permute across a vector here. So the table is four vectors of pairs: a key's upper
// seven bits find its pair, and its lowest bit chooses within that.
class ByteFunction {
 public:
  explicit ByteFunction(const uint8_t* table) {
    for (int i = 0; i < 4; ++i) parts_[i] = hn::BitCast(kWord, hn::LoadU(kByte, table + 64 * i));
  }

  HWY_INLINE Bytes operator()(Bytes keys) const {
    const Words words = hn::BitCast(kWord, keys);
    const auto pairs = [&](Words index, auto is_upper) NNSL_INLINE_LAMBDA {
      const auto lanes = hn::IndicesFromVec(kWord, hn::And(index, hn::Set(kWord, 63)));
      return hn::BitCast(
          kByte, hn::IfThenElse(hn::RebindMask(kWord, is_upper),
                                hn::TwoTablesLookupLanes(kWord, parts_[2], parts_[3], lanes),
                                hn::TwoTablesLookupLanes(kWord, parts_[0], parts_[1], lanes)));
    };
    const Bytes even = pairs(hn::ShiftRight<1>(words), hn::TestBit(words, hn::Set(kWord, 0x80)));
    const Bytes odd = pairs(hn::ShiftRight<9>(words), hn::IsNegative(hn::BitCast(kShort, keys)));
    const Bytes starts =
        hn::And(hn::Iota(kByte, 0), hn::Set(kByte, 14));  // Of the words in a block.
    const Bytes within = hn::OrAnd(starts, keys, hn::Set(kByte, 1));
    return hn::OddEven(hn::TableLookupBytes(odd, within), hn::TableLookupBytes(even, within));
  }

 private:
  static constexpr hn::ScalableTag<uint16_t> kWord = {};
  using Words = hn::Vec<decltype(kWord)>;

  Words parts_[4];
};
#else
// A key's low four bits look up each sixteenth of the table, and its other bits choose among the
// results. The top one does so for free, since it makes a lookup give zero.
class ByteFunction {
 public:
  explicit ByteFunction(const uint8_t* table) : table_(table) {}

  HWY_INLINE Bytes operator()(Bytes keys) const {
    const Bytes low = hn::And(keys, hn::Set(kByte, 0x8F));
    const Bytes high = hn::Xor(low, hn::Set(kByte, 0x80));
    const auto part = [&](int index) NNSL_INLINE_LAMBDA {
      return hn::Or(
          hn::TableLookupBytesOr0(hn::LoadDup128(kByte, table_ + 16 * index), low),
          hn::TableLookupBytesOr0(hn::LoadDup128(kByte, table_ + 128 + 16 * index), high));
    };
    const Bytes bit6 = hn::Add(keys, keys);
    const Bytes bit5 = hn::Add(bit6, bit6);
    const Bytes bit4 = hn::Add(bit5, bit5);
    const auto quarter = [&](int first) NNSL_INLINE_LAMBDA {
      return Choose(bit5, Choose(bit4, part(first), part(first + 1)),
                    Choose(bit4, part(first + 2), part(first + 3)));
    };
    return Choose(bit6, quarter(0), quarter(4));
  }

 private:
  static HWY_INLINE Bytes Choose(Bytes top_bit, Bytes clear, Bytes set) {
    constexpr hn::ScalableTag<int8_t> kSigned;
    return hn::BitCast(
        kByte, hn::IfNegativeThenElse(hn::BitCast(kSigned, top_bit), hn::BitCast(kSigned, set),
                                      hn::BitCast(kSigned, clear)));
  }

  const uint8_t* table_;
};
#endif

int32_t FloorDivide(int32_t a, int32_t b) {
  if (b == 0) return 0;
  // A quotient that is not whole is too far from an integer for a double to round it to one.
  const double exact = static_cast<double>(a) / b;
  const auto towards_zero = static_cast<int64_t>(exact);
  return static_cast<int32_t>(towards_zero - (exact < static_cast<double>(towards_zero) ? 1 : 0));
}

}  // namespace

Target DescribeTarget() { return {hwy::TargetName(HWY_TARGET), kLanes, kRegisters, kPairsOnly}; }

void DecodeSpan(const Format& format, const void* from, size_t size, float* to) {
  const Floats zero = Splat(static_cast<float>(format.zero_point));
  const Floats scale = Splat(format.scale);
  const auto dequantize = [&](Floats q) { return hn::Mul(hn::Sub(q, zero), scale); };
  const auto keep = [](Floats x) { return x; };
  switch (format.type) {
    case Type::kFloat32:
      return Map(static_cast<const float*>(from), size, to, keep);
    case Type::kFloat16:
      return Map(static_cast<const hwy::float16_t*>(from), size, to, keep);
    case Type::kInt32:
      return Map(static_cast<const int32_t*>(from), size, to, keep);
    case Type::kInt16:
      return Map(static_cast<const int16_t*>(from), size, to, dequantize);
    case Type::kUint16:
      return Map(static_cast<const uint16_t*>(from), size, to, dequantize);
    case Type::kInt8:
      return Map(static_cast<const int8_t*>(from), size, to, dequantize);
    case Type::kBool:
      return Map(static_cast<const uint8_t*>(from), size, to,
                 [](Floats x) { return hn::Min(x, Splat(1)); });
    default:
      return Map(static_cast<const uint8_t*>(from), size, to, dequantize);
  }
}

void EncodeSpan(const Format& format, const float* from, size_t size, void* to) {
  switch (format.type) {
    case Type::kFloat32:
      return Narrow<float>(from, size, to, [](Floats x) { return x; });
    case Type::kFloat16:
      return Narrow<hwy::float16_t>(from, size, to, [](Floats x) { return ToHalf(x); });
    case Type::kInt32:
      return Narrow<int32_t>(from, size, to, [](Floats x) { return hn::NearestInt(NanToZero(x)); });
    case Type::kInt16:
      return Narrow<int16_t>(from, size, to, [factor = 1 / format.scale](Floats x) {
        return hn::DemoteTo(hn::Rebind<int16_t, decltype(kInt)>(),
                            hn::NearestInt(hn::Mul(NanToZero(x), Splat(factor))));
      });
    case Type::kUint16:
      return Narrow<uint16_t>(from, size, to, [factor = 1 / format.scale, &format](Floats x) {
        const Floats zero = Splat(static_cast<float>(format.zero_point) + 0.5F);
        const Floats scaled =
            Clamp(hn::MulAdd(NanToZero(x), Splat(factor), zero), Splat(0), Splat(65535));
        return hn::DemoteTo(hn::Rebind<uint16_t, decltype(kInt)>(),
                            hn::ConvertInRangeTo(kInt, scaled));
      });
    case Type::kBool:
      return StoreBytes(size, 0, static_cast<uint8_t*>(to), [&](size_t i, auto count) {
        const auto is_false = hn::RebindMask(kInt, IsZero(LoadLanes(from + i, count)));
        return hn::IfThenZeroElse(is_false, hn::Set(kInt, 1));
      });
    default:
      return EncodeBytes(format, from, size, static_cast<uint8_t*>(to));
  }
}

void ApplyToFloats(const ir::Instruction& instruction, const float* a, const float* b,
                   const float* c, size_t size, float* to) {
  const Floats p = Splat(instruction.p);
  const Floats q = Splat(instruction.q);
  const Floats r = Splat(instruction.r);
  const auto unary = [&](const auto& function) NNSL_INLINE_LAMBDA { Map(a, size, to, function); };
  const auto binary = [&](const auto& function)
                          NNSL_INLINE_LAMBDA { Map(a, b, size, to, function); };
  switch (instruction.opcode) {
    using enum Opcode;
      // clang-format off
    case kClamp:       return unary([&](Floats x) { return Clamp(x, p, q); });
    case kRoundToHalf: return unary([](Floats x) { return hn::PromoteTo(kFloat, ToHalf(x)); });
    case kTruncate:    return unary([](Floats x) { return hn::Trunc(x); });
    case kFloor:       return unary([](Floats x) { return hn::Floor(x); });
    case kRound:       return unary([](Floats x) { return hn::Round(x); });
    case kNegate:      return unary([](Floats x) { return hn::Neg(x); });
    case kAbs:         return unary([](Floats x) { return hn::Abs(x); });
    case kNot:         return unary([](Floats x) { return Truth(IsZero(x)); });
    case kExp:         return unary([](Floats x) { return WholeRangeExp(x); });
    case kLog:         return unary([](Floats x) { return WholeRangeLog(x); });
    case kSqrt:        return unary([](Floats x) { return Root(x); });
    case kRsqrt:       return unary([](Floats x) { return ReciprocalRoot(x); });
    case kLogistic:    return unary([](Floats x) { return Logistic(x); });
    case kTanh:        return unary([](Floats x) { return Tanh(x); });
    case kSwish:       return unary([](Floats x) { return Gate(x, x); });
    case kHardSwish:   return unary([](Floats x) { return HardSwish(x); });
    case kGelu:        return unary([](Floats x) { return Gelu(x); });
    // clang-format on
    case kAnd:
      return binary(
          [](Floats x, Floats y) { return Truth(hn::Not(hn::Or(IsZero(x), IsZero(y)))); });
    case kOr:
      return binary(
          [](Floats x, Floats y) { return Truth(hn::Not(hn::And(IsZero(x), IsZero(y)))); });
    case kQuantize:
      return unary([&, inverse = Splat(1 / instruction.r)](Floats x) {
        return hn::Mul(hn::Round(Clamp(hn::Mul(NanToZero(x), inverse), p, q)), r);
      });
    case kElu:
      return unary([&](Floats x) { return Elu(p, x); });
    case kGeluTanh:
      return unary([](Floats x) {
        const Floats slope =
            Polynomial(hn::Mul(x, x), ir::kGeluTanhScale, ir::kGeluTanhScale * ir::kGeluTanhCubic);
        return Gate(x, hn::Mul(x, slope));
      });
    case kSelect:
      return Select(a, b, c, size, to);
    case kSin:
      if (!AreModestAngles(a, size)) break;
      return unary([](Floats x) { return hn::CallSin(kFloat, x); });
    case kCos:
      if (!AreModestAngles(a, size)) break;
      return unary([](Floats x) { return hn::CallCos(kFloat, x); });
    case kPower:
      return RaiseEach(a, b, size, to);
    default:
      return WithBinary(instruction.opcode, binary, [&](const auto test) NNSL_INLINE_LAMBDA {
        binary([=](Floats x, Floats y) NNSL_INLINE_LAMBDA { return Truth(test(x, y)); });
      });
  }
  ApplyOneByOne(instruction, a, b, size, to);
}

void ApplyToInts(const ir::Instruction& instruction, const int32_t* a, const int32_t* b,
                 const int32_t* c, size_t size, int32_t* to) {
  const auto map = [&](const auto& function) NNSL_INLINE_LAMBDA { Map(a, b, size, to, function); };
  const auto truth = [](auto mask) { return hn::IfThenElseZero(mask, hn::Set(kInt, 1)); };
  const auto is_true = [](Ints x) { return hn::Ne(x, hn::Zero(kInt)); };
  switch (instruction.opcode) {
    using enum Opcode;
      // clang-format off
    case kNegate:    return map([](Ints x, Ints) { return hn::Neg(x); });
    case kAbs:       return map([](Ints x, Ints) { return hn::Abs(x); });
    case kNot:       return map([&](Ints x, Ints) { return truth(hn::Not(is_true(x))); });
    case kAdd:       return map([](Ints x, Ints y) { return hn::Add(x, y); });
    case kSubtract:  return map([](Ints x, Ints y) { return hn::Sub(x, y); });
    case kMultiply:  return map([](Ints x, Ints y) { return hn::Mul(x, y); });
    case kMaximum:   return map([](Ints x, Ints y) { return hn::Max(x, y); });
    case kMinimum:   return map([](Ints x, Ints y) { return hn::Min(x, y); });
    case kEqual:     return map([&](Ints x, Ints y) { return truth(hn::Eq(x, y)); });
    case kNotEqual:  return map([&](Ints x, Ints y) { return truth(hn::Ne(x, y)); });
    case kLess:      return map([&](Ints x, Ints y) { return truth(hn::Lt(x, y)); });
    case kLessEqual: return map([&](Ints x, Ints y) { return truth(hn::Le(x, y)); });
    case kAnd:       return map([&](Ints x, Ints y) { return truth(hn::And(is_true(x), is_true(y))); });
    case kOr:        return map([&](Ints x, Ints y) { return truth(is_true(hn::Or(x, y))); });
    // clang-format on
    case kDivide:
      return static_cast<void>(std::transform(a, a + size, b, to, FloorDivide));
    default:
      return Select(a, b, c, size, to);
  }
}

void ApplyIdiom(Idiom idiom, const float* a, const float* b, size_t size, float* to) {
  switch (idiom) {
    case Idiom::kCeiling:
      return Map(a, size, to, [](Floats x) { return hn::Ceil(x); });
    case Idiom::kOrder:
      return Map(a, b, size, to, [](Floats x, Floats y) {
        return hn::Sub(Truth(hn::Lt(x, y)), Truth(hn::Lt(y, x)));
      });
    case Idiom::kSquaredDifference:
      return Map(a, b, size, to, [](Floats x, Floats y) {
        const Floats difference = hn::Sub(x, y);
        return hn::Mul(difference, difference);
      });
  }
}

// An integer fits if its upper half repeats the sign of its lower one.
bool NarrowSpan(const int64_t* from, size_t size, int32_t* to) {
  constexpr hn::ScalableTag<int64_t> kWide;
  Ints excess = hn::Zero(kInt);
  size_t i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    const Ints first = hn::BitCast(kInt, hn::LoadU(kWide, from + i));
    const Ints second = hn::BitCast(kInt, hn::LoadU(kWide, from + i + kLanes / 2));
    const Ints lower = hn::ConcatEven(kInt, second, first);
    excess =
        hn::Or(excess, hn::Xor(hn::ConcatOdd(kInt, second, first), hn::BroadcastSignBit(lower)));
    hn::StoreU(lower, kInt, to + i);
  }
  bool fits = hn::AllTrue(kInt, hn::Eq(excess, hn::Zero(kInt)));
  for (; i < size; ++i) {
    to[i] = static_cast<int32_t>(from[i]);
    fits &= to[i] == from[i];
  }
  return fits;
}

void WidenSpan(const int32_t* from, size_t size, int64_t* to) {
  constexpr hn::ScalableTag<int64_t> kWide;
  constexpr hn::Half<decltype(kInt)> kNarrow;
  size_t i = 0;
  for (; i + kLanes / 2 <= size; i += kLanes / 2) {
    hn::StoreU(hn::PromoteTo(kWide, hn::LoadU(kNarrow, from + i)), kWide, to + i);
  }
  for (; i < size; ++i) to[i] = from[i];
}

void FlipSpan(uint8_t bits, const uint8_t* from, size_t size, uint8_t* to) {
  constexpr size_t kWidth = 4 * kLanes;
  const Bytes flip = hn::Set(kByte, bits);
  if (size < kWidth) return StorePart(hn::Xor(LoadPart(kByte, from, size), flip), to, size);
  ForEachWholeVector<kWidth>(size, [&](size_t i) NNSL_INLINE_LAMBDA {
    hn::StoreU(hn::Xor(hn::LoadU(kByte, from + i), flip), kByte, to + i);
  });
}

void LookUpSpan(const uint8_t* table, const uint8_t* from, size_t size, uint8_t* to) {
  constexpr size_t kWidth = 4 * kLanes;
  const ByteFunction look_up(table);
  size_t i = 0;
  for (; i + kWidth <= size; i += kWidth)
    hn::StoreU(look_up(hn::LoadU(kByte, from + i)), kByte, to + i);
  if constexpr (HWY_MEM_OPS_MIGHT_FAULT) {
    for (; i < size; ++i) to[i] = table[from[i]];
  } else if (i < size) {
    StorePart(look_up(LoadPart(kByte, from + i, size - i)), to + i, size - i);
  }
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(DescribeTarget);
HWY_EXPORT(DecodeSpan);
HWY_EXPORT(EncodeSpan);
HWY_EXPORT(ApplyToFloats);
HWY_EXPORT(ApplyToInts);
HWY_EXPORT(ApplyIdiom);
HWY_EXPORT(NarrowSpan);
HWY_EXPORT(WidenSpan);
HWY_EXPORT(FlipSpan);
HWY_EXPORT(LookUpSpan);

Target ChosenTarget() { return HWY_DYNAMIC_DISPATCH(DescribeTarget)(); }

void Decode(const Format& format, const void* from, size_t count, float* to) {
  HWY_DYNAMIC_DISPATCH(DecodeSpan)(format, from, count, to);
}

void Encode(const Format& format, const float* from, size_t count, void* to) {
  HWY_DYNAMIC_DISPATCH(EncodeSpan)(format, from, count, to);
}

void Apply(const ir::Instruction& instruction, const float* a, const float* b, const float* c,
           size_t count, float* to) {
  HWY_DYNAMIC_DISPATCH(ApplyToFloats)(instruction, a, b, c, count, to);
}

void Apply(const ir::Instruction& instruction, const int32_t* a, const int32_t* b, const int32_t* c,
           size_t count, int32_t* to) {
  HWY_DYNAMIC_DISPATCH(ApplyToInts)(instruction, a, b, c, count, to);
}

void Apply(Idiom idiom, const float* a, const float* b, size_t count, float* to) {
  HWY_DYNAMIC_DISPATCH(ApplyIdiom)(idiom, a, b, count, to);
}

bool NarrowIntegers(const int64_t* from, size_t count, int32_t* to) {
  return HWY_DYNAMIC_DISPATCH(NarrowSpan)(from, count, to);
}

void WidenIntegers(const int32_t* from, size_t count, int64_t* to) {
  HWY_DYNAMIC_DISPATCH(WidenSpan)(from, count, to);
}

void FlipBits(uint8_t bits, const uint8_t* from, size_t count, uint8_t* to) {
  HWY_DYNAMIC_DISPATCH(FlipSpan)(bits, from, count, to);
}

void LookUp(const uint8_t* table, const uint8_t* from, size_t count, uint8_t* to) {
  HWY_DYNAMIC_DISPATCH(LookUpSpan)(table, from, count, to);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
