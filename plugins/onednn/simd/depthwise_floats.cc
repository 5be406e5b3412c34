#include "plugins/onednn/simd/depthwise_floats.h"

#include <algorithm>

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/depthwise_floats.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/output_stage-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

constexpr int kTile = 8;

// Where one vector of channels of one tile goes.
struct Spot {
  int64_t x;
  int outputs;  // Of the tile's, those that exist.
  size_t channel;
};

HWY_INLINE void StoreTile(const Floats (&sums)[kTile], const FloatRow& row, Spot spot) {
  const int64_t pitch = row.destination.output_pitch;
  float* output = static_cast<float*>(row.destination.output) + spot.x * pitch + spot.channel;
  const auto store = [&](auto count) NNSL_INLINE_LAMBDA {
    NNSL_UNROLL
    for (int i = 0; i < kTile; ++i, output += pitch) {
      if (i == spot.outputs) break;
      StoreLanes(sums[i], output, count);
    }
  };
  // Less than a vector of channels can be stored as a whole one if later outputs overwrite the
  // rest.
  const bool roomy =
      row.channels >= int64_t{kLanes} ||
      (pitch == row.channels && (row.outputs - spot.x - kTile + 1) * pitch >= int64_t{kLanes});
  return HWY_LIKELY(roomy) ? store(Whole()) : store(static_cast<size_t>(row.channels));
}

HWY_INLINE void ApplyStage(Floats (&sums)[kTile], const FloatRow& row, Spot spot) {
  const Destination& to = row.destination;
  if (to.residual != nullptr) {
    const FloatResidual add(*to.stage);
    const float* residual = static_cast<const float*>(to.residual) + spot.channel;
    NNSL_UNROLL
    for (int i = 0; i < kTile; ++i) {
      if (i < spot.outputs) sums[i] = add(sums[i], residual + (spot.x + i) * to.residual_pitch);
    }
  }
  ClampEach(to.stage->last, [&](const auto& clamp) NNSL_INLINE_LAMBDA {
    NNSL_UNROLL
    for (Floats& sum : sums) sum = clamp(sum);
  });
}

// Bits [begin, end) of the lowest `width`.
HWY_INLINE uint32_t Bits(int64_t begin, int64_t end, int64_t width) {
  const auto below = [width](int64_t bit) {
    return (1U << std::clamp<int64_t>(bit, 0, width)) - 1;
  };
  return below(end) & ~below(begin);
}

// Adds one line to a tile's sums. With kChecked, only the columns that are `present`.
template <int kTaps, int kStride, bool kChecked>
HWY_INLINE void Slide(const float* taps, uintptr_t column, int64_t column_bytes, uint32_t present,
                      Floats (&sums)[kTile]) {
  Floats weights[kTaps];
  NNSL_UNROLL
  for (int k = 0; k < kTaps; ++k) weights[k] = hn::Load(kFloat, taps + k * kLanes);
  NNSL_UNROLL
  for (int j = 0; j < (kTile - 1) * kStride + kTaps; ++j, column += column_bytes) {
    Hide(column);
    if (kChecked && HWY_UNLIKELY((present >> j & 1) == 0)) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): columns in the padding have no valid pointer.
    auto x = LoadLanes(reinterpret_cast<const float*>(column), Whole());
    if constexpr (kTaps > 1) Pin(x);
    NNSL_UNROLL
    for (int k = j % kStride; k < kTaps; k += kStride) {
      const int i = (j - k) / kStride;
      if (j >= k && i < kTile) sums[i] = hn::MulAdd(x, weights[k], sums[i]);
    }
  }
}

template <int kTaps, int kStride>
HWY_NOINLINE void ConvolveRow(const FloatRow& shared) {
  const FloatRow row = shared;
  const auto run_tile = [&](int64_t x, int outputs, auto checked) NNSL_INLINE_LAMBDA {
    const std::byte* weights = row.weights;
    ForEachWholeVector(row.channels, [&](size_t channel) NNSL_INLINE_LAMBDA {
      Floats sums[kTile];
      NNSL_UNROLL
      for (auto& sum : sums) sum = hn::Load(kFloat, reinterpret_cast<const float*>(weights));
      const uintptr_t offset = x * kStride * row.column_bytes + channel * sizeof(float);
      for (const Line& line : row.lines) {
        Slide<kTaps, kStride, checked>(reinterpret_cast<const float*>(weights + line.weights),
                                       line.column_zero + offset, row.column_bytes, line.present,
                                       sums);
      }
      ApplyStage(sums, row, {x, outputs, channel});
      StoreTile(sums, row, {x, outputs, channel});
      weights += row.weight_stride;
    });
  };

  Line common = {.end = INT64_MAX};  // The columns that every line has.
  for (const Line& line : row.lines) {
    common.begin = std::max(common.begin, line.begin);
    common.end = std::min(common.end, line.end);
  }
  for (int64_t x = 0; x < row.outputs; x += kTile) {
    const auto outputs = static_cast<int>(std::min<int64_t>(kTile, row.outputs - x));
    const int64_t first = x * kStride;
    const int64_t width = (outputs - 1) * kStride + kTaps;
    if (outputs == kTile && first >= common.begin && first + width <= common.end) {
      run_tile(x, kTile, std::false_type());
      continue;
    }
    for (Line& line : row.lines) line.present = Bits(line.begin - first, line.end - first, width);
    run_tile(x, outputs, std::true_type());
  }
}

}  // namespace

void ConvolveFloats(const FloatRow& row) {
  const bool strided = row.stride == 2;
  switch (row.taps) {
    case 3:
      return strided ? ConvolveRow<3, 2>(row) : ConvolveRow<3, 1>(row);
    case 5:
      return strided ? ConvolveRow<5, 2>(row) : ConvolveRow<5, 1>(row);
    case 7:
      return strided ? ConvolveRow<7, 2>(row) : ConvolveRow<7, 1>(row);
    default:
      return ConvolveRow<1, 1>(row);
  }
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(ConvolveFloats);

void ConvolveFloatRow(const FloatRow& row) { HWY_DYNAMIC_DISPATCH(ConvolveFloats)(row); }

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
