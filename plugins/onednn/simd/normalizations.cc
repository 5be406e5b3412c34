#include "plugins/onednn/simd/normalizations.h"

#include <algorithm>
#include <cmath>

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/normalizations.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

// The sum of term(x) over a row.
template <typename Term>
HWY_INLINE float Sum(const float* row, size_t length, const Term& term) {
  Floats total = hn::Zero(kFloat);
  ForEachVector(length, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    total = hn::Add(total, hn::IfThenElseZero(hn::FirstN(kFloat, count),
                                              term(LoadLanes(row + i, count), i, count)));
  });
  return hn::ReduceSum(kFloat, total);
}

// to = (from - origin) * factor + offset.
HWY_INLINE void Stretch(const float* from, size_t length, float origin, float factor, float offset,
                        float* to) {
  ForEachVector(length, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    const Floats shifted = hn::Sub(LoadLanes(from + i, count), Splat(origin));
    StoreLanes(hn::MulAdd(shifted, Splat(factor), Splat(offset)), to + i, count);
  });
}

HWY_INLINE float SquaredDistance(const float* row, size_t length, float origin) {
  return Sum(row, length, [&](Floats x, size_t, auto) NNSL_INLINE_LAMBDA {
    const Floats difference = hn::Sub(x, Splat(origin));
    return hn::Mul(difference, difference);
  });
}

void NormalizeLocally(const ir::Normalize& how, const float* from, size_t length, float* to) {
  const auto radius = static_cast<size_t>(how.radius);
  for (size_t i = 0; i < length; ++i) {
    const size_t first = i - std::min(i, radius);
    const float squares =
        SquaredDistance(from + first, std::min(length, i + radius + 1) - first, 0);
    to[i] = from[i] * std::pow(how.epsilon + how.alpha * squares, -how.beta);
  }
}

}  // namespace

void Softmax(const ir::Softmax& how, const float* from, size_t rows, size_t length, float* to) {
  const Floats rate = Splat(how.beta * kLog2E);
  for (size_t row = 0; row < rows; ++row, from += length, to += length) {
    // Measured from the element with the largest exponent, no exponential can overflow.
    Floats peaks = Splat(from[0]);
    ForEachVector(length, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
      peaks = hn::MaskedMaxOr(peaks, hn::FirstN(kFloat, count), peaks, LoadLanes(from + i, count));
    });
    const float peak = hn::ReduceMax(kFloat, peaks);
    const float total = Sum(from, length, [&](Floats x, size_t i, auto count) NNSL_INLINE_LAMBDA {
      const Floats exponent = hn::Mul(hn::Sub(x, Splat(peak)), rate);
      // Far smaller values would be denormal once divided by the total, and slow.
      const Floats power = hn::IfThenZeroElse(hn::Lt(exponent, Splat(-100)), Exp2(exponent));
      StoreLanes(power, to + i, count);
      return power;
    });
    if (how.logarithm) {
      Stretch(from, length, peak, how.beta, -std::log(total), to);
    } else {
      Stretch(to, length, 0, 1 / total, 0, to);
    }
  }
}

void Normalize(const ir::Normalize& how, const float* from, size_t rows, size_t length, float* to) {
  const auto count = static_cast<float>(length);
  for (size_t row = 0; row < rows; ++row, from += length, to += length) {
    if (how.kind == ir::Normalize::kLocal) {
      NormalizeLocally(how, from, length, to);
    } else if (how.kind == ir::Normalize::kL2) {
      const float norm = std::sqrt(SquaredDistance(from, length, 0));
      Stretch(from, length, 0, 1 / std::max(norm, how.epsilon), 0, to);
    } else {
      const float mean = Sum(from, length, [](Floats x, size_t, auto) { return x; }) / count;
      const float variance = SquaredDistance(from, length, mean) / count;
      Stretch(from, length, mean, how.alpha / std::sqrt(variance + how.epsilon), how.beta, to);
    }
  }
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(Softmax);
HWY_EXPORT(Normalize);

void SoftmaxRows(const ir::Softmax& softmax, const float* from, size_t count, size_t length,
                 float* to) {
  HWY_DYNAMIC_DISPATCH(Softmax)(softmax, from, count, length, to);
}

void NormalizeRows(const ir::Normalize& normalize, const float* from, size_t count, size_t length,
                   float* to) {
  HWY_DYNAMIC_DISPATCH(Normalize)(normalize, from, count, length, to);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
