// The opcodes of two float32 arguments that are an instruction or two. Included once for each of
// Highway's targets.
#if defined(NNSL_PLUGINS_ONEDNN_SIMD_OPCODES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NNSL_PLUGINS_ONEDNN_SIMD_OPCODES_INL_H_
#undef NNSL_PLUGINS_ONEDNN_SIMD_OPCODES_INL_H_
#else
#define NNSL_PLUGINS_ONEDNN_SIMD_OPCODES_INL_H_
#endif

#include "hal/sdk/compiler/expression.h"
#include "plugins/onednn/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {

// Calls map(a function of two vectors) or compare(one that gives a mask), for an opcode from kAdd
// to kLessEqual other than kPower.
template <typename Map, typename Compare>
HWY_INLINE void WithBinary(ir::Opcode opcode, const Map& map, const Compare& compare) {
  switch (opcode) {
    using enum ir::Opcode;
      // clang-format off
    case kAdd:       return map([](Floats x, Floats y) { return hn::Add(x, y); });
    case kSubtract:  return map([](Floats x, Floats y) { return hn::Sub(x, y); });
    case kMultiply:  return map([](Floats x, Floats y) { return hn::Mul(x, y); });
    case kDivide:    return map([](Floats x, Floats y) { return hn::Div(x, y); });
    case kMaximum:   return map([](Floats x, Floats y) { return hn::Max(y, x); });
    case kMinimum:   return map([](Floats x, Floats y) { return hn::Min(y, x); });
    case kEqual:     return compare([](Floats x, Floats y) { return hn::Eq(x, y); });
    case kNotEqual:  return compare([](Floats x, Floats y) { return hn::Not(hn::Eq(x, y)); });
    case kLess:      return compare([](Floats x, Floats y) { return hn::Lt(x, y); });
    case kLessEqual: return compare([](Floats x, Floats y) { return hn::Le(x, y); });
    // clang-format on
    default:
      return map(
          [](Floats x, Floats y) { return hn::IfThenElse(hn::Ge(x, Splat(0)), x, hn::Mul(x, y)); });
  }
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_OPCODES_INL_H_
