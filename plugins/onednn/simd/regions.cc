#include "plugins/onednn/simd/regions.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/regions.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

template <size_t kVectors, typename Count>
HWY_INLINE void SumVectors(const float* image, std::span<const WeightedTap> rows,
                           std::span<const WeightedTap> columns, Count count, float* to) {
  Floats sums[kVectors];
  NNSL_UNROLL
  for (Floats& sum : sums) sum = hn::Zero(kFloat);
  for (const WeightedTap& row : rows) {
    for (const WeightedTap& column : columns) {
      const float* pixel = image + row.offset + column.offset;
      const Floats weight = hn::Set(kFloat, row.weight * column.weight);
      NNSL_UNROLL
      for (size_t i = 0; i < kVectors; ++i) {
        sums[i] = hn::MulAdd(LoadLanes(pixel + i * kLanes, count), weight, sums[i]);
      }
    }
  }
  NNSL_UNROLL
  for (size_t i = 0; i < kVectors; ++i) StoreLanes(sums[i], to + i * kLanes, count);
}

}  // namespace

void SumAllTaps(const float* image, std::span<const WeightedTap> rows,
                std::span<const WeightedTap> columns, size_t channels, float* to) {
  constexpr size_t kAtOnce = 8;
  size_t done = 0;
  for (; done + kAtOnce * kLanes <= channels; done += kAtOnce * kLanes) {
    SumVectors<kAtOnce>(image + done, rows, columns, Whole(), to + done);
  }
  ForEachVector(channels - done, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    SumVectors<1>(image + done + i, rows, columns, count, to + done + i);
  });
}

void AdjustToEach(const std::array<float, 4>& box, const std::array<float, 2>& image,
                  const float* deltas, size_t size, float* to) {
  const auto fours = [](float a, float b, float c, float d)
                         NNSL_INLINE_LAMBDA { return hn::Dup128VecFromValues(kFloat, a, b, c, d); };
  const Floats starts = fours(box[0], box[1], box[0], box[1]);
  const Floats ends = fours(box[2], box[3], box[2], box[3]);
  const Floats sizes = hn::Sub(ends, starts);
  const Floats centres = hn::Mul(hn::Add(starts, ends), Splat(0.5F));
  const Floats reaches = hn::Mul(sizes, fours(-0.5F, -0.5F, 0.5F, 0.5F));
  const Floats limits = fours(image[1], image[0], image[1], image[0]);
  const auto adjust = [&](Floats some) NNSL_INLINE_LAMBDA {
    const Floats moved = hn::MulAdd(hn::Per4LaneBlockShuffle<1, 0, 1, 0>(some), sizes, centres);
    const Floats factors = Exp2(hn::Mul(hn::Per4LaneBlockShuffle<3, 2, 3, 2>(some), Splat(kLog2E)));
    return Clamp(hn::MulAdd(factors, reaches, moved), Splat(0), limits);
  };
  size_t i = 0;
  for (; i + kLanes <= size; i += kLanes)
    hn::StoreU(adjust(hn::LoadU(kFloat, deltas + i)), kFloat, to + i);
  constexpr hn::Full128<float> kOne;
  for (; i < size; i += 4) {
    hn::StoreU(hn::ResizeBitCast(kOne, adjust(hn::LoadDup128(kFloat, deltas + i))), kOne, to + i);
  }
}

bool ReachesOverlap(const std::array<float, 4>& box, const float* others, size_t pitch,
                    size_t count, float threshold) {
  const Floats zero = hn::Zero(kFloat);
  const Floats area = hn::Set(kFloat, (box[2] - box[0]) * (box[3] - box[1]));
  for (size_t i = 0; i < count; i += kLanes) {
    const auto other = [&](size_t side) { return hn::LoadU(kFloat, others + side * pitch + i); };
    const auto shared = [&](size_t axis) {
      return hn::Sub(hn::Min(hn::Set(kFloat, box[2 + axis]), other(2 + axis)),
                     hn::Max(hn::Set(kFloat, box[axis]), other(axis)));
    };
    const Floats common = hn::Mul(shared(0), shared(1));
    const Floats areas =
        hn::Add(area, hn::Mul(hn::Sub(other(2), other(0)), hn::Sub(other(3), other(1))));
    const Floats overlap =
        hn::IfThenElseZero(hn::And(hn::Gt(shared(0), zero), hn::Gt(shared(1), zero)),
                           hn::Div(common, hn::Sub(areas, common)));
    const auto reaches = hn::And(hn::Ge(overlap, hn::Set(kFloat, threshold)),
                                 hn::FirstN(kFloat, HWY_MIN(count - i, kLanes)));
    if (!hn::AllFalse(kFloat, reaches)) return true;
  }
  return false;
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(SumAllTaps);
HWY_EXPORT(ReachesOverlap);
HWY_EXPORT(AdjustToEach);

void AdjustBox(const std::array<float, 4>& box, const std::array<float, 2>& image,
               const float* deltas, size_t count, float* to) {
  HWY_DYNAMIC_DISPATCH(AdjustToEach)(box, image, deltas, count, to);
}

void SumTaps(const float* image, std::span<const WeightedTap> rows,
             std::span<const WeightedTap> columns, size_t channels, float* to) {
  HWY_DYNAMIC_DISPATCH(SumAllTaps)(image, rows, columns, channels, to);
}

bool OverlapsAny(const std::array<float, 4>& box, const float* others, size_t pitch, size_t count,
                 float threshold) {
  return HWY_DYNAMIC_DISPATCH(ReachesOverlap)(box, others, pitch, count, threshold);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
