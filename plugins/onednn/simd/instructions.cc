#include "plugins/onednn/simd/instructions.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "plugins/onednn/simd/functions.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/instructions.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "hwy/contrib/math/math-inl.h"
#include "plugins/onednn/simd/elementwise-inl.h"
#include "plugins/onednn/simd/opcodes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

using ir::Opcode;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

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

int32_t FloorDivide(int32_t a, int32_t b) {
  if (b == 0) return 0;
  // A quotient that is not whole is too far from an integer for a double to round it to one.
  const double exact = static_cast<double>(a) / b;
  const auto towards_zero = static_cast<int64_t>(exact);
  return static_cast<int32_t>(towards_zero - (exact < static_cast<double>(towards_zero) ? 1 : 0));
}

}  // namespace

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

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(ApplyToFloats);
HWY_EXPORT(ApplyToInts);
HWY_EXPORT(ApplyIdiom);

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

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
