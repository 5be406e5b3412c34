#include "plugins/onednn/simd/normalizations.h"

#include <algorithm>
#include <cmath>
#include <limits>

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/normalizations.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "hwy/contrib/math/math-inl.h"
#include "plugins/onednn/simd/elementwise-inl.h"
#include "plugins/onednn/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

// The formulas below work on a group, which is either of these. Each of its results is a vector.

// One row, whose results are the same in every lane.
struct Row {
  template <typename Term>
  HWY_INLINE Floats Sum(const float* from, const Term& term) const {
    const auto add = [](Floats a, Floats b) NNSL_INLINE_LAMBDA { return hn::Add(a, b); };
    return hn::SumOfLanes(kFloat, Fold(Splat(0), add, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
                            return term(LoadLanes(from + i, count));
                          }));
  }

  HWY_INLINE Floats Maximum(const float* from) const {
    const auto max = [](Floats a, Floats b) NNSL_INLINE_LAMBDA { return hn::Max(a, b); };
    return hn::MaxOfLanes(kFloat,
                          Fold(Splat(from[0]), max, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
                            return LoadLanes(from + i, count);
                          }));
  }

  // Map, which also gives the sum of what it stores.
  template <typename Function>
  HWY_INLINE Floats MapAndSum(const float* from, float* to, const Function& function) const {
    if (length < kLanes) {
      Map(from, to, function);
      return Sum(to, [](Floats x) { return x; });
    }
    const Floats tail = function(LoadLanes(from + length - kLanes, Whole()));
    Floats total = Splat(0);
    size_t i = 0;
#pragma GCC unroll 2
    for (; i + kLanes < length; i += kLanes) {
      // The arithmetic leaves time to fetch the next row.
      __builtin_prefetch(from + length + i);
      const Floats values = function(LoadLanes(from + i, Whole()));
      StoreLanes(values, to + i, Whole());
      total = hn::Add(total, values);
    }
    StoreLanes(tail, to + length - kLanes, Whole());
    return hn::SumOfLanes(kFloat, hn::Add(total, hn::IfThenZeroElse(Repeated(i), tail)));
  }

  template <typename Function>
  HWY_INLINE void Map(const float* from, float* to, const Function& function) const {
    StoreEach(length, to, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
      return function(LoadLanes(from + i, count));
    });
  }

  // Four chains, so that none waits for the instruction before.
  template <typename Combine, typename Lanes>
  HWY_INLINE Floats Fold(Floats neutral, const Combine& combine, const Lanes& lanes) const {
    if (length < kLanes)
      return hn::IfThenElse(hn::FirstN(kFloat, length), lanes(0, length), neutral);
    Floats totals[4] = {neutral, neutral, neutral, neutral};
    size_t i = 0;
    for (; i + 4 * kLanes < length; i += 4 * kLanes) {
      NNSL_UNROLL
      for (size_t n = 0; n < 4; ++n) totals[n] = combine(totals[n], lanes(i + n * kLanes, Whole()));
    }
    for (; i + kLanes < length; i += kLanes) totals[0] = combine(totals[0], lanes(i, Whole()));
    const Floats tail = hn::IfThenElse(Repeated(i), neutral, lanes(length - kLanes, Whole()));
    return combine(combine(combine(totals[1], totals[2]), combine(totals[3], tail)), totals[0]);
  }

  // The last vector overlaps the one before. These of its lanes are among the first `done`.
  HWY_INLINE hn::Mask<decltype(kFloat)> Repeated(size_t done) const {
    return hn::FirstN(kFloat, done + kLanes - length);
  }

  size_t length;
};

// A vector's worth of columns, with a lane for each.
struct Columns {
  template <typename Term>
  HWY_INLINE Floats Sum(const float* from, const Term& term) const {
    Floats total = hn::Zero(kFloat);
    for (size_t i = 0; i < length; ++i) total = hn::Add(total, term(At(from, i)));
    return total;
  }

  HWY_INLINE Floats Maximum(const float* from) const {
    Floats peaks = At(from, 0);
    for (size_t i = 1; i < length; ++i) peaks = hn::Max(peaks, At(from, i));
    return peaks;
  }

  template <typename Function>
  HWY_INLINE void Map(const float* from, float* to, const Function& function) const {
    for (size_t i = 0; i < length; ++i) hn::StoreU(function(At(from, i)), kFloat, to + i * pitch);
  }

  template <typename Function>
  HWY_INLINE Floats MapAndSum(const float* from, float* to, const Function& function) const {
    Floats total = hn::Zero(kFloat);
    Map(from, to, [&](Floats x) NNSL_INLINE_LAMBDA {
      const Floats values = function(x);
      total = hn::Add(total, values);
      return values;
    });
    return total;
  }

  HWY_INLINE Floats At(const float* from, size_t i) const {
    return hn::LoadU(kFloat, from + i * pitch);
  }

  size_t length;
  size_t pitch;
};

template <typename Group>
HWY_INLINE Floats SquaredDistance(const Group& group, const float* from, Floats origin) {
  return group.Sum(from, [&](Floats x) NNSL_INLINE_LAMBDA {
    const Floats difference = hn::Sub(x, origin);
    return hn::Mul(difference, difference);
  });
}

// to = (from - origin) * factor + offset.
template <typename Group>
HWY_INLINE void Stretch(const Group& group, const float* from, Floats origin, Floats factor,
                        Floats offset, float* to) {
  group.Map(from, to, [&](Floats x) NNSL_INLINE_LAMBDA {
    return hn::MulAdd(hn::Sub(x, origin), factor, offset);
  });
}

template <typename Group>
HWY_INLINE void Apply(const ir::Softmax& how, const Group group, const float* from, float* to) {
  // Measured from the element with the largest exponent, no exponential can overflow.
  const Floats peak = group.Maximum(from);
  const float rate = how.beta * kLog2E;
  // Far smaller values would be denormal once divided by the total, and slow.
  const Floats least = Splat(std::max(-100 / rate, std::numeric_limits<float>::lowest()));
  const auto power = [&](Floats x) NNSL_INLINE_LAMBDA {
    const Floats distance = hn::Sub(x, peak);
    return hn::IfThenZeroElse(hn::Lt(distance, least), SplitPower(rate, distance).Joined());
  };
  if (how.logarithm) {
    const Floats total = group.Sum(from, power);
    const Floats logarithm = hn::IfThenElse(hn::IsNaN(total), total, hn::CallLog(kFloat, total));
    return Stretch(group, from, peak, Splat(how.beta), hn::Neg(logarithm), to);
  }
  const Floats share = hn::Div(Splat(1), group.MapAndSum(from, to, power));
  group.Map(to, to, [&](Floats x) NNSL_INLINE_LAMBDA { return hn::Mul(x, share); });
}

// base^exponent. Highway's logarithm takes only normal, positive numbers.
Floats Raise(Floats base, float exponent) {
  const auto is_normal = hn::And(hn::Ge(base, Splat(0x1p-126F)), hn::IsFinite(base));
  if (hn::AllTrue(kFloat, is_normal)) {
    return hn::CallExp(
        kFloat, Clamp(hn::Mul(hn::CallLog(kFloat, base), Splat(exponent)), Splat(-104), Splat(89)));
  }
  HWY_ALIGN float lanes[kLanes];
  hn::Store(base, kFloat, lanes);
  for (float& lane : lanes) lane = std::pow(lane, exponent);
  return hn::Load(kFloat, lanes);
}

void NormalizeLocally(const ir::Normalize& how, const Columns columns, const float* from,
                      float* to) {
  const auto radius = static_cast<size_t>(how.radius);
  for (size_t i = 0; i < columns.length; ++i) {
    const size_t first = i - std::min(i, radius);
    const Columns near = {std::min(columns.length, i + radius + 1) - first, columns.pitch};
    const Floats squares = SquaredDistance(near, from + first * columns.pitch, Splat(0));
    const Floats factor =
        Raise(hn::MulAdd(squares, Splat(how.alpha), Splat(how.epsilon)), -how.beta);
    hn::StoreU(hn::Mul(columns.At(from, i), factor), kFloat, to + i * columns.pitch);
  }
}

template <typename Group>
HWY_INLINE void Apply(const ir::Normalize& how, const Group group, const float* from, float* to) {
  const Floats zero = Splat(0);
  if (how.kind == ir::Normalize::kL2) {
    const Floats norm = hn::Sqrt(SquaredDistance(group, from, zero));
    return Stretch(group, from, zero, hn::Div(Splat(1), hn::Max(Splat(how.epsilon), norm)), zero,
                   to);
  }
  const Floats count = Splat(static_cast<float>(group.length));
  const Floats mean = hn::Div(group.Sum(from, [](Floats x) { return x; }), count);
  const Floats variance = hn::Div(SquaredDistance(group, from, mean), count);
  const Floats factor = hn::Div(Splat(how.alpha), hn::Sqrt(hn::Add(variance, Splat(how.epsilon))));
  Stretch(group, from, mean, factor, Splat(how.beta), to);
}

}  // namespace

void SoftmaxAlong(const ir::Softmax& how, const float* from, size_t rows, size_t length,
                  float* to) {
  for (size_t i = 0; i < rows; ++i) Apply(how, Row{length}, from + i * length, to + i * length);
}

void NormalizeAlong(const ir::Normalize& how, const float* from, size_t rows, size_t length,
                    float* to) {
  for (size_t i = 0; i < rows; ++i) Apply(how, Row{length}, from + i * length, to + i * length);
}

void SoftmaxDown(const ir::Softmax& how, const float* from, size_t count, size_t length,
                 size_t pitch, float* to) {
  for (size_t i = 0; i < count; i += kLanes) Apply(how, Columns{length, pitch}, from + i, to + i);
}

void NormalizeDown(const ir::Normalize& how, const float* from, size_t count, size_t length,
                   size_t pitch, float* to) {
  for (size_t i = 0; i < count; i += kLanes) {
    if (how.kind == ir::Normalize::kLocal) {
      NormalizeLocally(how, {length, pitch}, from + i, to + i);
    } else {
      Apply(how, Columns{length, pitch}, from + i, to + i);
    }
  }
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(SoftmaxAlong);
HWY_EXPORT(NormalizeAlong);
HWY_EXPORT(SoftmaxDown);
HWY_EXPORT(NormalizeDown);

void SoftmaxRows(const ir::Softmax& softmax, const float* from, size_t count, size_t length,
                 float* to) {
  HWY_DYNAMIC_DISPATCH(SoftmaxAlong)(softmax, from, count, length, to);
}

void NormalizeRows(const ir::Normalize& normalize, const float* from, size_t count, size_t length,
                   float* to) {
  HWY_DYNAMIC_DISPATCH(NormalizeAlong)(normalize, from, count, length, to);
}

void SoftmaxColumns(const ir::Softmax& softmax, const float* from, size_t count, size_t length,
                    size_t pitch, float* to) {
  HWY_DYNAMIC_DISPATCH(SoftmaxDown)(softmax, from, count, length, pitch, to);
}

void NormalizeColumns(const ir::Normalize& normalize, const float* from, size_t count,
                      size_t length, size_t pitch, float* to) {
  HWY_DYNAMIC_DISPATCH(NormalizeDown)(normalize, from, count, length, pitch, to);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
