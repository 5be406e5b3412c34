#include "plugins/onednn/simd/lstm.h"

#include <algorithm>
#include <cstring>

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/lstm.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

// The products of one vector of units with the hidden values, for each gate.
template <typename Product>
HWY_INLINE void MultiplyPanel(const std::byte* panel, const void* hidden, int64_t depth,
                              typename Product::Sums (&sums)[kGates]) {
  using Lane = typename Product::Lane;
  constexpr auto kTag = Product::kTag;
  constexpr size_t kRow = kGates * kLanes;
  constexpr bool kIsFloat = std::is_same_v<Lane, float>;
  const auto* weights = reinterpret_cast<const Lane*>(panel);
  typename Product::Sums odd[kGates];  // They halve the wait for additions of float32.
  NNSL_UNROLL
  for (int gate = 0; gate < kGates; ++gate) {
    sums[gate] = hn::Load(kTag, weights + gate * kLanes);
    odd[gate] = hn::Zero(kTag);
  }
  weights += (kIsFloat ? 1 : 2) * kRow;
  const auto add = [&](int64_t k, auto& to) NNSL_INLINE_LAMBDA {
    Lane lane;
    std::memcpy(&lane, static_cast<const Lane*>(hidden) + k, sizeof lane);
    NNSL_UNROLL
    for (int gate = 0; gate < kGates; ++gate) {
      to[gate] =
          Product::MulAdd(hn::Set(kTag, lane), hn::Load(kTag, weights + gate * kLanes), to[gate]);
    }
    weights += kRow;
  };
  int64_t k = 0;
  for (; k + 2 <= depth; k += 2) {
    add(k, sums);
    add(k + 1, kIsFloat ? odd : sums);
  }
  if (k < depth) add(k, sums);
  NNSL_UNROLL
  for (int gate = 0; kIsFloat && gate < kGates; ++gate) sums[gate] = hn::Add(sums[gate], odd[gate]);
}

template <typename Product>
HWY_INLINE void Run(const LstmCell cell, const LstmSteps steps) {
  using Lane = typename Product::Lane;
  constexpr bool kQuantized = !std::is_same_v<Lane, float>;
  constexpr bool kWords = std::is_same_v<Product, WordProducts>;
  using Hidden = std::conditional_t<kQuantized, uint8_t, float>;
  constexpr hn::Rebind<int16_t, decltype(kInt)> kWord;
  constexpr hn::Rebind<uint8_t, decltype(kInt)> kStored;
  const size_t padded = hwy::RoundUpTo(cell.units, kLanes);
  float* const output_gates = steps.scratch;
  auto* const words = reinterpret_cast<int16_t*>(steps.scratch + padded);
  auto* hidden = reinterpret_cast<Hidden*>(steps.hidden);
  const auto* from_input = static_cast<const Lane*>(steps.from_input);
  if constexpr (kWords) {
    for (size_t unit = 0; unit < cell.units; unit += kLanes)
      hn::Store(hn::PromoteTo(kWord, LoadLanes(hidden + unit, Whole())), kWord, words + unit);
  }
  const float state_scale = kQuantized ? cell.state_scale : 1;
  const Floats state_steps = Splat(1 / state_scale);  // In a unit, as is the next.
  const Floats hidden_steps = Splat(kQuantized ? 1 / cell.hidden_scale : 1);
  const float clip = cell.clip / state_scale;
  const Floats lowest = Splat(kQuantized ? std::max<float>(-clip, INT16_MIN) : -clip);
  const Floats highest = Splat(kQuantized ? std::min<float>(clip, INT16_MAX) : clip);

  for (int64_t step = 0; step < steps.count; ++step, from_input += kGates * cell.units) {
    const std::byte* panel = steps.panels;
    for (size_t unit = 0; unit < cell.units; unit += kLanes, panel += steps.panel_bytes) {
      typename Product::Sums sums[kGates];
      MultiplyPanel<Product>(panel, kWords ? static_cast<void*>(words) : hidden, steps.depth, sums);
      const auto gate = [&](int index, float slope) NNSL_INLINE_LAMBDA {
        const Floats x = LoadFloats(from_input + index * cell.units + unit, Whole());
        if constexpr (kQuantized) {
          // Both sums saturate, as 16 bits with 12 behind the point do.
          const Floats sum =
              hn::MulAdd(hn::ConvertTo(kFloat, sums[index]), Splat(cell.recurrent_scales[index]),
                         Within(8, hn::Mul(x, Splat(cell.input_scales[index]))));
          return Decay(slope, Within(8, sum));
        } else {
          return Decay(slope, Within(Decay::kLimit / 4, hn::Add(sums[index], x)));
        }
      };
      const Floats kept = hn::Mul(gate(1, 1).Logistic(), hn::Load(kFloat, steps.state + unit));
      Floats c = hn::MulAdd(gate(0, 1).Logistic(), gate(2, 2).Tanh(), kept);
      Floats output = gate(3, 1).Logistic();
      if constexpr (kQuantized) {
        c = hn::Mul(hn::Round(Clamp(hn::Mul(c, state_steps), lowest, highest)), Splat(state_scale));
        output = hn::Mul(output, hidden_steps);
      } else {
        c = Clamp(c, lowest, highest);
      }
      hn::Store(c, kFloat, steps.state + unit);
      hn::Store(output, kFloat, output_gates + unit);
    }
    hidden += cell.units;
    for (size_t unit = 0; unit < cell.units; unit += kLanes) {
      const Floats value = ScaledTanh(hn::Load(kFloat, output_gates + unit),
                                      Within(kTanhLimit, hn::Load(kFloat, steps.state + unit)));
      if constexpr (kQuantized) {
        const Floats zero = Splat(static_cast<float>(cell.hidden_zero_point) + 0.5F);
        const Ints stored =
            hn::ConvertInRangeTo(kInt, Clamp(hn::Add(value, zero), Splat(0), Splat(UINT8_MAX)));
        if constexpr (kWords) hn::Store(hn::DemoteTo(kWord, stored), kWord, words + unit);
        StoreLanes(hn::DemoteTo(kStored, stored), hidden + unit, Whole());
      } else {
        StoreLanes(value, hidden + unit, Whole());
      }
    }
  }
}

}  // namespace

void RunCell(const LstmCell& cell, const LstmSteps& steps) {
  if (!cell.quantized) return Run<FloatProducts>(cell, steps);
  Run<std::conditional_t<kPairsOnly, WordProducts, ByteProducts>>(cell, steps);
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(RunCell);

void RunLstm(const LstmCell& cell, const LstmSteps& steps) {
  HWY_DYNAMIC_DISPATCH(RunCell)(cell, steps);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
