#include "plugins/onednn/simd/depthwise.h"

#include <algorithm>

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/depthwise.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/output_stage-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

constexpr int kTile = kDepthwiseTile;

// Where one vector of channels of one tile goes.
struct Spot {
  int64_t x;
  int outputs;  // Of the tile's, those that exist.
  size_t channel;
};

// Stores lanes(i) for each of a tile's outputs.
template <typename Element, typename Lanes>
HWY_INLINE void StoreTile(const DepthwiseRow& row, Spot spot, const Lanes& lanes) {
  const int64_t pitch = row.destination.output_pitch;
  Element* output = static_cast<Element*>(row.destination.output) + spot.x * pitch + spot.channel;
  const auto store = [&](auto count) NNSL_INLINE_LAMBDA {
    NNSL_UNROLL
    for (int i = 0; i < kTile; ++i, output += pitch) {
      if (i == spot.outputs) break;
      StoreLanes(lanes(i), output, count);
    }
  };
  // Less than a vector of channels can be stored as a whole one if later outputs overwrite the
  // rest.
  const bool roomy =
      row.channels >= int64_t{kLanes} ||
      (pitch == row.channels && (row.outputs - spot.x - kTile + 1) * pitch >= int64_t{kLanes});
  return HWY_LIKELY(roomy) ? store(Whole()) : store(static_cast<size_t>(row.channels));
}

struct FloatDepthwise : FloatProducts {
  static HWY_INLINE void Store(Floats (&sums)[kTile], const float*, const DepthwiseRow& row,
                               Spot spot) {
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
    StoreTile<float>(row, spot, [&](int i) NNSL_INLINE_LAMBDA { return sums[i]; });
  }
};

struct ByteDepthwise : std::conditional_t<kPairsOnly, WordProducts, ByteProducts> {
  static HWY_INLINE void Store(Ints (&sums)[kTile], const int32_t* header, const DepthwiseRow& row,
                               Spot spot) {
    const ByteScaler scale(*row.destination.stage);
    const ByteFinisher finish(*row.destination.stage);
    const Floats factor = hn::BitCast(kFloat, hn::Load(kInt, header + kLanes));
    Bytes packed[kTile / 4] = {};
    NNSL_UNROLL
    for (int i = 0; i < kTile; i += 4) {
      if (i >= spot.outputs) break;
      packed[i / 4] = finish(scale(sums[i], factor), scale(sums[i + 1], factor),
                             scale(sums[i + 2], factor), scale(sums[i + 3], factor));
    }
    StoreTile<uint8_t>(row, spot,
                       [&](int i) NNSL_INLINE_LAMBDA { return Quarter(packed[i / 4], i % 4); });
  }
};

// Bits [begin, end) of the lowest `width`.
HWY_INLINE uint32_t Bits(int64_t begin, int64_t end, int64_t width) {
  const auto below = [width](int64_t bit) {
    return (1U << std::clamp<int64_t>(bit, 0, width)) - 1;
  };
  return below(end) & ~below(begin);
}

// Adds one line to a tile's sums. With kChecked, only the columns that are `present`.
template <typename Product, int kTaps, int kStride, bool kChecked>
HWY_INLINE void Slide(const typename Product::Lane* taps, uintptr_t column, int64_t column_bytes,
                      uint32_t present, typename Product::Sums (&sums)[kTile]) {
  typename Product::Sums weights[kTaps];
  NNSL_UNROLL
  for (int k = 0; k < kTaps; ++k) weights[k] = hn::Load(Product::kTag, taps + k * kLanes);
  NNSL_UNROLL
  for (int j = 0; j < (kTile - 1) * kStride + kTaps; ++j, column += column_bytes) {
    // Hiding the address stops the compiler from keeping, and spilling, an offset for each column.
    asm("" : "+r"(column));
    if (kChecked && HWY_UNLIKELY((present >> j & 1) == 0)) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): columns in the padding have no valid pointer.
    auto x = LoadLanes(reinterpret_cast<const typename Product::Lane*>(column), Whole());
    if constexpr (kTaps > 1) Pin(x);
    NNSL_UNROLL
    for (int k = j % kStride; k < kTaps; k += kStride) {
      const int i = (j - k) / kStride;
      if (j >= k && i < kTile) sums[i] = Product::MulAdd(x, weights[k], sums[i]);
    }
  }
}

template <typename Product, int kTaps, int kStride>
HWY_NOINLINE void ConvolveRow(const DepthwiseRow& shared) {
  using Lane = typename Product::Lane;
  const DepthwiseRow row = shared;
  const auto run_tile = [&](int64_t x, int outputs, auto checked) NNSL_INLINE_LAMBDA {
    const std::byte* weights = row.weights;
    ForEachWholeVector(row.channels, [&](size_t channel) NNSL_INLINE_LAMBDA {
      const auto* header = reinterpret_cast<const Lane*>(weights);
      typename Product::Sums sums[kTile];
      NNSL_UNROLL
      for (auto& sum : sums) sum = hn::Load(Product::kTag, header);
      const uintptr_t offset = x * kStride * row.column_bytes + channel * sizeof(Lane);
      for (const Line& line : row.lines) {
        Slide<Product, kTaps, kStride, checked>(
            reinterpret_cast<const Lane*>(weights + line.weights), line.column_zero + offset,
            row.column_bytes, line.present, sums);
      }
      Product::Store(sums, header, row, {x, outputs, channel});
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

template <typename Product>
HWY_INLINE void ConvolveAnyRow(const DepthwiseRow& row) {
  const bool strided = row.stride == 2;
  switch (row.taps) {
    case 3:
      return strided ? ConvolveRow<Product, 3, 2>(row) : ConvolveRow<Product, 3, 1>(row);
    case 5:
      return strided ? ConvolveRow<Product, 5, 2>(row) : ConvolveRow<Product, 5, 1>(row);
    case 7:
      return strided ? ConvolveRow<Product, 7, 2>(row) : ConvolveRow<Product, 7, 1>(row);
    default:
      return ConvolveRow<Product, 1, 1>(row);
  }
}

}  // namespace

void ConvolveFloats(const DepthwiseRow& row) { ConvolveAnyRow<FloatDepthwise>(row); }

void ConvolveBytes(const DepthwiseRow& row) { ConvolveAnyRow<ByteDepthwise>(row); }

void Interleave(const Interleaving& shared, uint32_t* line) {
  const Interleaving source = shared;
  const Ints padding = hn::Set(kInt, source.padding * (kPairsOnly ? 0x00010001U : 0x01010101U));
  const auto pad = [&](int64_t columns) {
    for (int64_t i = 0; i < columns * source.channels; i += kLanes) {
      hn::StoreU(padding, kInt, reinterpret_cast<int32_t*>(line + i));
    }
    line += columns * source.channels;
  };
  pad(source.before);
  const bool consecutive = source.stride == source.channels;
  const int64_t length = consecutive ? source.inside * source.channels : source.channels;
  for (int64_t run = 0; run < (consecutive ? 1 : source.inside); ++run, line += length) {
    for (int64_t i = 0; i < length; i += 4 * kLanes) {
      const auto load = [&](int row) NNSL_INLINE_LAMBDA {
        return hn::LoadU(kByte, source.rows[row] + run * source.stride + i);
      };
      auto* to = reinterpret_cast<uint8_t*>(line + i);
      if constexpr (!kPairsOnly) {
        hn::StoreInterleaved4(load(0), load(1), load(2), load(3), kByte, to);
      } else {
        hn::StoreInterleaved4(load(0), hn::Zero(kByte), load(1), hn::Zero(kByte), kByte, to);
      }
    }
  }
  pad(source.after);
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(ConvolveFloats);
HWY_EXPORT(ConvolveBytes);
HWY_EXPORT(Interleave);

void ConvolveFloatRow(const DepthwiseRow& row) { HWY_DYNAMIC_DISPATCH(ConvolveFloats)(row); }

void ConvolveByteRow(const DepthwiseRow& row) { HWY_DYNAMIC_DISPATCH(ConvolveBytes)(row); }

void InterleaveRows(const Interleaving& source, uint32_t* line) {
  HWY_DYNAMIC_DISPATCH(Interleave)(source, line);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
