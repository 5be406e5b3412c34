#include "plugins/onednn/simd/functions.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/functions.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "hwy/contrib/math/math-inl.h"
#include "plugins/onednn/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<double> kDouble;
using Doubles = hn::Vec<decltype(kDouble)>;

HWY_INLINE Doubles Wide(double value) { return hn::Set(kDouble, value); }

// Stores function(a, b), computed in lanes of `tag`, for as long as is_usual(a, b).
template <typename Tag, typename Element, typename Test, typename Function>
HWY_INLINE size_t MapUsual(Tag tag, const Element* a, const Element* b, size_t size, Element* to,
                           const Test& is_usual, const Function& function) {
  constexpr hn::Rebind<Element, Tag> kStored;
  constexpr bool kWidens = !std::is_same_v<Element, hn::TFromD<Tag>>;
  const auto load = [&](const Element* from) NNSL_INLINE_LAMBDA {
    if constexpr (kWidens) {
      return hn::PromoteTo(tag, hn::LoadU(kStored, from));
    } else {
      return hn::LoadU(kStored, from);
    }
  };
  size_t i = 0;
  for (; i + hn::MaxLanes(tag) <= size; i += hn::MaxLanes(tag)) {
    const auto x = load(a + i);
    const auto y = load(b + i);
    if (!hn::AllTrue(tag, is_usual(x, y))) break;
    if constexpr (kWidens) {
      hn::StoreU(hn::DemoteTo(kStored, function(x, y)), kStored, to + i);
    } else {
      hn::StoreU(function(x, y), kStored, to + i);
    }
  }
  return i;
}

// Of 32-bit numbers, a quotient that is small and not whole is too far from an integer for a double
// to round it to one. The remainder is then exact.
HWY_INLINE Doubles FloorModulo(Doubles a, Doubles b) {
  return hn::NegMulAdd(hn::Floor(hn::Div(a, b)), b, a);
}

}  // namespace

// In float32, the error of the logarithm would grow with the exponent.
size_t RaiseUsual(const float* a, const float* b, size_t size, float* to) {
  return MapUsual(
      kDouble, a, b, size, to,
      [](Doubles x, Doubles y) { return hn::And(hn::Gt(x, Wide(0)), hn::IsFinite(hn::Add(x, y))); },
      [](Doubles x, Doubles y) {
        return hn::Exp(kDouble, hn::Clamp(hn::Mul(hn::Log(kDouble, x), y), Wide(-200), Wide(200)));
      });
}

size_t ApplyToUsualFloats(NnslFunction function, const float* a, const float* b, size_t size,
                          float* to) {
  if (function == NNSL_FUNCTION_ATAN2) {
    return MapUsual(
        kFloat, a, b, size, to,
        [](Floats y, Floats x) { return hn::And(hn::IsFinite(x), hn::IsFinite(hn::Div(y, x))); },
        [](Floats y, Floats x) { return hn::Atan2(kFloat, y, x); });
  }
  return MapUsual(
      kDouble, a, b, size, to,
      [](Doubles x, Doubles y) {
        return hn::And(hn::Lt(hn::Abs(x), hn::Mul(hn::Abs(y), Wide(0x1p24))), hn::IsFinite(y));
      },
      [](Doubles x, Doubles y) { return FloorModulo(x, y); });
}

size_t ApplyToUsualInts(NnslFunction function, const int32_t* a, const int32_t* b, size_t size,
                        int32_t* to) {
  const auto always = [](Ints x, Ints) { return hn::Eq(x, x); };
  // A sum has wrapped if it differs in sign from both its terms.
  const auto is_sum = [](Ints sum, Ints x, Ints y) NNSL_INLINE_LAMBDA {
    return hn::Not(hn::IsNegative(hn::And(hn::Xor(sum, x), hn::Xor(sum, y))));
  };
  switch (function) {
    case NNSL_FUNCTION_ADD:
      return MapUsual(
          kInt, a, b, size, to, [&](Ints x, Ints y) { return is_sum(hn::Add(x, y), x, y); },
          [](Ints x, Ints y) { return hn::Add(x, y); });
    case NNSL_FUNCTION_SUBTRACT:
      return MapUsual(
          kInt, a, b, size, to,
          [&](Ints x, Ints y) { return is_sum(hn::Sub(x, y), x, hn::Not(y)); },
          [](Ints x, Ints y) { return hn::Sub(x, y); });
    case NNSL_FUNCTION_MULTIPLY:
      return MapUsual(
          kInt, a, b, size, to,
          [](Ints x, Ints y) {
            const Floats rough = hn::Mul(hn::ConvertTo(kFloat, x), hn::ConvertTo(kFloat, y));
            return hn::RebindMask(kInt, hn::Lt(hn::Abs(rough), hn::Set(kFloat, 0x1.fp30F)));
          },
          [](Ints x, Ints y) { return hn::Mul(x, y); });
    case NNSL_FUNCTION_XOR:
      return MapUsual(kInt, a, b, size, to, always, [](Ints x, Ints y) { return hn::Xor(x, y); });
    case NNSL_FUNCTION_SHIFT_RIGHT:
      return MapUsual(kInt, a, b, size, to, always, [](Ints x, Ints y) {
        return hn::Shr(x, hn::Clamp(y, hn::Zero(kInt), hn::Set(kInt, 31)));
      });
    default:
      break;
  }
  return MapUsual(
      kDouble, a, b, size, to,
      [](Doubles x, Doubles y) { return hn::And(hn::Ne(y, Wide(0)), hn::Gt(x, Wide(INT32_MIN))); },
      [function](Doubles x, Doubles y) {
        if (function == NNSL_FUNCTION_FLOOR_MODULO) return FloorModulo(x, y);
        // Narrowing rounds towards zero.
        return function == NNSL_FUNCTION_DIVIDE ? hn::Div(x, y) : hn::Floor(hn::Div(x, y));
      });
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(RaiseUsual);
HWY_EXPORT(ApplyToUsualFloats);
HWY_EXPORT(ApplyToUsualInts);

size_t Power(const float* a, const float* b, size_t count, float* to) {
  return HWY_DYNAMIC_DISPATCH(RaiseUsual)(a, b, count, to);
}

size_t ApplyFunction(NnslFunction function, const float* a, const float* b, size_t count,
                     float* to) {
  return HWY_DYNAMIC_DISPATCH(ApplyToUsualFloats)(function, a, b, count, to);
}

size_t ApplyFunction(NnslFunction function, const int32_t* a, const int32_t* b, size_t count,
                     int32_t* to) {
  return HWY_DYNAMIC_DISPATCH(ApplyToUsualInts)(function, a, b, count, to);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
