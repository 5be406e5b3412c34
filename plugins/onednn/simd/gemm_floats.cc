#include <algorithm>
#include <cstring>

#include "plugins/onednn/simd/gemm.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/gemm_floats.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/gemm-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

template <int kRows, int kVectors>
HWY_INLINE void ClampTile(const Bounds& bounds, Floats (&sums)[kRows][kVectors]) {
  ClampEach(bounds, [&](const auto& clamp) NNSL_INLINE_LAMBDA {
    ForEachSum<kRows, kVectors>([&](int r, int v)
                                    NNSL_INLINE_LAMBDA { sums[r][v] = clamp(sums[r][v]); });
  });
}

struct FloatGemm : FloatProducts {
  static constexpr int kHeaderVectors = 1;
  static constexpr int kSpareRegisters = kRegisters;

  template <int kRows, int kVectors>
  static HWY_INLINE void Store(Floats (&sums)[kRows][kVectors], const Sweep& sweep, int64_t first) {
    const Destination& to = sweep.destination;
    if (to.residual != nullptr) AddResidual(sums, sweep, first);
    if (to.stage != nullptr) ClampTile(to.stage->last, sums);
    StoreTile<kRows, kVectors, float>(sweep, first,
                                      [&](int r, int v) NNSL_INLINE_LAMBDA { return sums[r][v]; });
  }

  template <int kRows, int kVectors>
  static HWY_INLINE void AddResidual(Floats (&sums)[kRows][kVectors], const Sweep& sweep,
                                     int64_t first) {
    const Destination& to = sweep.destination;
    const TileColumns<kVectors> tile(sweep);
    const int64_t pitch = to.residual_pitch;
    const float* residual = static_cast<const float*>(to.residual) + first * pitch;
    ClampTile(to.stage->first, sums);
    NNSL_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const auto add = [&](const auto& load) NNSL_INLINE_LAMBDA {
        NNSL_UNROLL
        for (int r = 0; r < kRows; ++r)
          sums[r][v] = hn::Add(sums[r][v], load(residual + r * pitch + tile.First(v)));
      };
      const int64_t left = to.residual_columns - static_cast<int64_t>(tile.First(v));
      if (left >= int64_t{kLanes}) {
        add([](const float* lanes) NNSL_INLINE_LAMBDA { return LoadLanes(lanes, Whole()); });
      } else if (left > 0) {
        const auto present = hn::FirstN(kFloat, left);
        add([&](const float* lanes)
                NNSL_INLINE_LAMBDA { return hn::MaskedLoad(present, kFloat, lanes); });
      }
    }
  }
};

template <int kStack>
struct StackedGemm : FloatGemm {
  static constexpr int kMostVectors = MostStackedVectors(kStack);

  static HWY_INLINE Floats Broadcast(const std::byte* first, int step) {
    const float* elements = reinterpret_cast<const float*>(first) + step * kStack;
    if constexpr (kStack == 4) return hn::LoadDup128(kFloat, elements);
    double pair;
    std::memcpy(&pair, elements, sizeof pair);
    return hn::BitCast(kFloat, hn::Set(hn::ScalableTag<double>(), pair));
  }

  // The sums of neighbouring lanes, from both vectors in turn.
  static HWY_INLINE Floats AddPairs(Floats lower, Floats upper) {
    return hn::Add(hn::ConcatEven(kFloat, upper, lower), hn::ConcatOdd(kFloat, upper, lower));
  }

  template <int kRows, int kVectors>
  static HWY_INLINE void Store(Floats (&stacked)[kRows][kVectors], const Sweep& sweep,
                               int64_t first) {
    constexpr int kResults = (kVectors + 1) / 2;
    Floats sums[kRows][kResults];
    ForEachSum<kRows, kResults>([&](int r, int v) NNSL_INLINE_LAMBDA {
      sums[r][v] = AddPairs(stacked[r][v], stacked[r][std::min(v + 1, kVectors - 1)]);
      if constexpr (kStack == 4) sums[r][v] = AddPairs(sums[r][v], sums[r][v]);
    });
    FloatGemm::Store(sums, sweep, first);
  }
};

}  // namespace

void MultiplyFloatPanels(const Rows& rows, const Matrix& matrix, const Destination& destination) {
  if (matrix.stack == 2) return MultiplyPanels<StackedGemm<2>>(rows, matrix, destination);
  if (matrix.stack == 4) return MultiplyPanels<StackedGemm<4>>(rows, matrix, destination);
  MultiplyPanels<FloatGemm>(rows, matrix, destination);
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(MultiplyFloatPanels);

void MultiplyFloats(const Rows& rows, const Matrix& matrix, const Destination& destination) {
  HWY_DYNAMIC_DISPATCH(MultiplyFloatPanels)(rows, matrix, destination);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
