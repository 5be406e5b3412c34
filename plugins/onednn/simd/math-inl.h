// Activation functions on vectors, to within a few units in the last place of values near 1.
#if defined(NNSL_PLUGINS_ONEDNN_SIMD_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NNSL_PLUGINS_ONEDNN_SIMD_MATH_INL_H_
#undef NNSL_PLUGINS_ONEDNN_SIMD_MATH_INL_H_
#else
#define NNSL_PLUGINS_ONEDNN_SIMD_MATH_INL_H_
#endif

#include <numbers>

#include "plugins/onednn/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {

HWY_INLINE Floats Splat(float value) { return hn::Set(kFloat, value); }

// c0 + x * (c1 + x * ...).
template <typename... Rest>
HWY_INLINE Floats Polynomial(Floats x, float c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Splat(c0);
  } else {
    return hn::MulAdd(Polynomial(x, rest...), x, Splat(c0));
  }
}

HWY_INLINE Floats Within(float limit, Floats x) { return Clamp(x, Splat(-limit), Splat(limit)); }

// 2^(factor * x) as 2^n * 2^f, where n is the nearest integer to the exponent. That must be within
// [-126, 126].
struct SplitPower {
  HWY_INLINE SplitPower(float factor, Floats x) {
    // Adding 1.5 * 2^23 rounds the fraction away, and leaves the biased exponent in the low bits.
    const Floats shift = Splat(0x1.8p23F + 127);
    const Floats shifted = hn::MulAdd(x, Splat(factor), shift);
    f = hn::MulAdd(x, Splat(factor), hn::Sub(shift, shifted));
    whole = hn::BitCast(kFloat, hn::ShiftLeft<23>(hn::BitCast(kInt, shifted)));
  }

  // 2^f is a minimax polynomial.
  HWY_INLINE Floats Joined() const {
    return hn::Mul(
        whole, Polynomial(f, 1, 0.693147F, 0.24022242F, 0.055507337F, 0.009671513F, 0.0013264727F));
  }

  Floats whole;  // 2^n
  Floats f;
};

HWY_INLINE Floats Exp2(Floats x) { return SplitPower(1, Within(126, x)).Joined(); }

inline constexpr float kLog2E = std::numbers::log2e_v<float>;

// exp(-slope * x), for a product within the limit, as whole * above / below. Here 2^f is a minimax
// ratio, whose division the functions below need anyway.
class Decay {
 public:
  static constexpr float kLimit = 87;

  HWY_INLINE Decay(float slope, Floats x) {
    const SplitPower power(-slope * kLog2E, x);
    const Floats even = hn::MulAdd(power.f, power.f, Splat(25.039108F));
    const Floats odd = hn::Mul(power.f, Splat(8.677839F));
    whole_ = power.whole;
    above_ = hn::Add(even, odd);
    below_ = hn::Sub(even, odd);
  }

  // logistic(slope * x).
  HWY_INLINE Floats Logistic() const { return hn::Div(below_, hn::MulAdd(whole_, above_, below_)); }
  // tanh(slope * x / 2), for a product within half the limit. Its error does not shrink near 0.
  HWY_INLINE Floats Tanh() const {
    return hn::Div(hn::NegMulAdd(whole_, above_, below_), hn::MulAdd(whole_, above_, below_));
  }

 private:
  Floats whole_;
  Floats above_;
  Floats below_;
};

HWY_INLINE Floats Logistic(Floats x) { return Decay(1, Within(Decay::kLimit, x)).Logistic(); }

// numerator * logistic(x).
HWY_INLINE Floats Gate(Floats numerator, Floats x) { return hn::Mul(numerator, Logistic(x)); }

// Beyond this, tanh is within 3e-7 of 1.
inline constexpr float kTanhLimit = 7.9F;

// factor * tanh(x) for x within the limit, by the minimax ratio of polynomials for tanh(x) / x.
// Their halves are evaluated side by side, for a recurrent cell that waits for the result.
HWY_INLINE Floats ScaledTanh(Floats factor, Floats x) {
  const Floats s = hn::Mul(x, x);
  const Floats s2 = hn::Mul(s, s);
  const auto quartic = [&](float c1, float c2, float c3, float c4) NNSL_INLINE_LAMBDA {
    return hn::MulAdd(hn::MulAdd(s2, Splat(c4), Polynomial(s, c2, c3)), s2, Polynomial(s, 1, c1));
  };
  return hn::Div(hn::Mul(hn::Mul(factor, x),
                         quartic(0.134528582F, 3.58164271e-3F, 2.20669328e-5F, 1.54896197e-8F)),
                 quartic(0.46786188F, 0.0262023365F, 3.42798329e-4F, 8.62371327e-7F));
}

HWY_INLINE Floats Tanh(Floats x) { return ScaledTanh(Splat(1), Within(kTanhLimit, x)); }

HWY_INLINE Floats Elu(Floats alpha, Floats x) {
  const Floats power = SplitPower(kLog2E, hn::Max(Splat(-Decay::kLimit), x)).Joined();
  return hn::IfThenElse(hn::Gt(x, Splat(0)), x, hn::MulSub(alpha, power, alpha));
}

HWY_INLINE Floats HardSwish(Floats x) {
  return hn::Mul(x, Clamp(hn::MulAdd(x, Splat(1.F / 6), Splat(0.5F)), Splat(0), Splat(1)));
}

// max(x, 0) - |x| * erfc(|x| / sqrt(2)) / 2. By formula 26.2.19 of Abramowitz and Stegun, that
// last factor is half the -16th power of a polynomial, to within 1.5e-7.
HWY_INLINE Floats Gelu(Floats x) {
  const Floats magnitude = hn::Min(Splat(12), hn::Abs(x));
  Floats power = Polynomial(magnitude, 1, 0.0498673470F, 0.0211410061F, 0.0032776263F,
                            0.0000380036F, 0.0000488906F, 0.0000053830F);
  NNSL_UNROLL
  for (int i = 0; i < 4; ++i) power = hn::Mul(power, power);
  return hn::NegMulAdd(hn::Div(magnitude, power), Splat(0.5F), hn::Max(Splat(0), x));
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_MATH_INL_H_
