#include "plugins/onednn/simd/lstm.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/lstm.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

// Each step waits for the one before, and this is ready sooner than Logistic.
HWY_INLINE Floats Sigmoid(Floats x) {
  return hn::MulAdd(Tanh(hn::Mul(x, Splat(0.5F))), Splat(0.5F), Splat(0.5F));
}

// The second loop waits for the first. Apart, the vectors of each are worked on at once.
template <bool kQuantized>
HWY_INLINE void Step(const LstmCell cell, const void* from_input, const void* from_hidden,
                     float* state, float* hidden) {
  for (size_t unit = 0; unit < cell.units; unit += kLanes) {
    const auto gate = [&](int index) NNSL_INLINE_LAMBDA {
      using Lane = std::conditional_t<kQuantized, int32_t, float>;
      const size_t at = index * cell.units + unit;
      const Floats x = LoadFloats(static_cast<const Lane*>(from_input) + at, Whole());
      const Floats h = LoadFloats(static_cast<const Lane*>(from_hidden) + at, Whole());
      if constexpr (!kQuantized) return hn::Add(x, h);
      const auto saturate = [](Floats value) { return Clamp(value, Splat(-8), Splat(8)); };
      return saturate(hn::MulAdd(h, Splat(cell.recurrent_scales[index]),
                                 saturate(hn::Mul(x, Splat(cell.input_scales[index])))));
    };
    Floats c = hn::MulAdd(Sigmoid(gate(0)), Tanh(gate(2)),
                          hn::Mul(Sigmoid(gate(1)), hn::Load(kFloat, state + unit)));
    c = Clamp(c, Splat(-cell.clip), Splat(cell.clip));
    if constexpr (kQuantized) {
      const Floats steps = hn::Round(hn::Mul(c, Splat(1 / cell.state_scale)));
      c = hn::Mul(Clamp(steps, Splat(INT16_MIN), Splat(INT16_MAX)), Splat(cell.state_scale));
    }
    hn::Store(c, kFloat, state + unit);
    hn::Store(Sigmoid(gate(3)), kFloat, hidden + unit);
  }
  for (size_t unit = 0; unit < cell.units; unit += kLanes) {
    hn::Store(hn::Mul(hn::Load(kFloat, hidden + unit), Tanh(hn::Load(kFloat, state + unit))),
              kFloat, hidden + unit);
  }
}

}  // namespace

void StepCell(const LstmCell& cell, const void* from_input, const void* from_hidden, float* state,
              float* hidden) {
  if (cell.quantized) return Step<true>(cell, from_input, from_hidden, state, hidden);
  Step<false>(cell, from_input, from_hidden, state, hidden);
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(StepCell);

void StepLstm(const LstmCell& cell, const void* from_input, const void* from_hidden, float* state,
              float* hidden) {
  HWY_DYNAMIC_DISPATCH(StepCell)(cell, from_input, from_hidden, state, hidden);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
