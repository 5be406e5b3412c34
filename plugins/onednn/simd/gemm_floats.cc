#include "plugins/onednn/simd/gemm.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/gemm_floats.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/gemm-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

struct FloatGemm : FloatProducts {
  static constexpr int kHeaderVectors = 1;

  template <bool kFull, int kRows, int kVectors>
  static HWY_INLINE void Store(Floats (&sums)[kRows][kVectors], const Sweep& sweep, int64_t first) {
    const Destination to = sweep.destination;
    const Panel panel = sweep.panel;
    const auto for_each = [&](const auto& body) NNSL_INLINE_LAMBDA {
      NNSL_UNROLL
      for (int r = 0; r < kRows; ++r) {
        ForEachColumnVector<kVectors, kFull>(
            panel, [&](int v, auto count) NNSL_INLINE_LAMBDA { body(r, v, count); });
      }
    };
    if (to.residual != nullptr) {
      const FloatResidual add(*to.stage);
      const float* residual = static_cast<const float*>(to.residual) + first * to.residual_pitch;
      for_each([&](int r, int v, auto) NNSL_INLINE_LAMBDA {
        const float* lanes = residual + r * to.residual_pitch + v * kLanes;
        if constexpr (kFull) {
          sums[r][v] = add(sums[r][v], lanes, Whole());
        } else {
          const int64_t left = to.residual_columns - v * int64_t{kLanes};
          sums[r][v] = add(sums[r][v], lanes, static_cast<size_t>(std::clamp<int64_t>(left, 0, kLanes)));
        }
      });
    }
    if (to.stage != nullptr) {
      const VectorBounds clamp(to.stage->last);
      for_each([&](int r, int v, auto) NNSL_INLINE_LAMBDA { sums[r][v] = clamp(sums[r][v]); });
    }
    float* output = static_cast<float*>(to.output) + first * to.output_pitch;
    for_each([&](int r, int v, auto count) NNSL_INLINE_LAMBDA {
      StoreLanes(sums[r][v], output + r * to.output_pitch + v * kLanes, count);
    });
  }
};

}  // namespace

void MultiplyFloatPanel(const Rows& rows, const Panel& panel, const Destination& destination) {
  MultiplyPanel<FloatGemm>(rows, panel, destination);
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(MultiplyFloatPanel);

void MultiplyFloats(const Rows& rows, const Panel& panel, const Destination& destination) {
  HWY_DYNAMIC_DISPATCH(MultiplyFloatPanel)(rows, panel, destination);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
