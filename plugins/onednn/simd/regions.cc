#include "plugins/onednn/simd/regions.h"

#include <bit>

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/regions.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

template <size_t kVectors, typename Count>
HWY_INLINE void SumVectors(const float* image, std::span<const Tap> rows,
                           std::span<const Tap> columns, Count count, float* to) {
  Floats sums[kVectors];
  NNSL_UNROLL
  for (Floats& sum : sums) sum = hn::Zero(kFloat);
  for (const Tap& row : rows) {
    for (const Tap& column : columns) {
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

constexpr size_t kWord = 64;

// A bit for each of a word's worth of values.
HWY_INLINE uint64_t BitsAbove(const float* values, float bar) {
  uint64_t bits = 0;
  NNSL_UNROLL
  for (size_t i = 0; i < kWord; i += kLanes) {
    bits |= LaneBits(kFloat, hn::Gt(hn::LoadU(kFloat, values + i), Splat(bar))) << i;
  }
  return bits;
}

HWY_INLINE uint64_t BitsAbove(const uint8_t* values, uint8_t bar) {
  uint64_t bits = 0;
  NNSL_UNROLL
  for (size_t i = 0; i < kWord; i += 4 * kLanes) {
    bits |= hn::BitsFromMask(kByte, hn::Gt(hn::LoadU(kByte, values + i), hn::Set(kByte, bar))) << i;
  }
  return bits;
}

// A branch for each word or each bit would be a guess. So the words that have any are listed first,
// and then two bits are taken at a time, whether there are that many or not.
template <typename Value>
size_t ListAbove(std::span<const Value> values, Value bar, int32_t* positions) {
  uint64_t words[kMostToSearch / kWord];
  uint32_t firsts[kMostToSearch / kWord];
  size_t count = 0;
  size_t first = 0;
  const size_t whole = values.size() - values.size() % kWord;
#pragma GCC unroll 4
  for (; first < whole; first += kWord) {
    const uint64_t bits = BitsAbove(&values[first], bar);
    words[count] = bits;
    firsts[count] = first;
    count += bits != 0 ? 1 : 0;
  }
  size_t found = 0;
  for (size_t word = 0; word < count; ++word) {
    uint64_t bits = words[word];
    int32_t* next = positions + found;
    found += hwy::PopCount(bits);
    do {
      NNSL_UNROLL
      for (int i = 0; i < 2; ++i, bits &= bits - 1) {
        *next++ = static_cast<int32_t>(firsts[word] + std::countr_zero(bits));
      }
    } while (bits != 0);
  }
  for (; first < values.size(); ++first) {
    positions[found] = static_cast<int32_t>(first);
    found += values[first] > bar ? 1 : 0;
  }
  return found;
}

}  // namespace

void SumAllTaps(const float* image, std::span<const Tap> rows, std::span<const Tap> columns,
                size_t channels, float* to) {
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

size_t ListFloatsAbove(std::span<const float> values, float bar, int32_t* positions) {
  return ListAbove(values, bar, positions);
}

size_t ListBytesAbove(std::span<const uint8_t> values, uint8_t bar, int32_t* positions) {
  return ListAbove(values, bar, positions);
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(SumAllTaps);
HWY_EXPORT(ReachesOverlap);
HWY_EXPORT(ListFloatsAbove);
HWY_EXPORT(ListBytesAbove);
HWY_EXPORT(AdjustToEach);

void AdjustBox(const std::array<float, 4>& box, const std::array<float, 2>& image,
               const float* deltas, size_t count, float* to) {
  HWY_DYNAMIC_DISPATCH(AdjustToEach)(box, image, deltas, count, to);
}

void SumTaps(const float* image, std::span<const Tap> rows, std::span<const Tap> columns,
             size_t channels, float* to) {
  HWY_DYNAMIC_DISPATCH(SumAllTaps)(image, rows, columns, channels, to);
}

bool OverlapsAny(const std::array<float, 4>& box, const float* others, size_t pitch, size_t count,
                 float threshold) {
  return HWY_DYNAMIC_DISPATCH(ReachesOverlap)(box, others, pitch, count, threshold);
}

size_t FindAbove(std::span<const float> values, float bar, int32_t* positions) {
  return HWY_DYNAMIC_DISPATCH(ListFloatsAbove)(values, bar, positions);
}

size_t FindAbove(std::span<const uint8_t> values, uint8_t bar, int32_t* positions) {
  return HWY_DYNAMIC_DISPATCH(ListBytesAbove)(values, bar, positions);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
