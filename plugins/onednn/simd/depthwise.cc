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

class FloatDepthwise : public FloatProducts {
 public:
  explicit FloatDepthwise(const DepthwiseRow& row)
      : to_(row.destination), add_(*to_.stage), clamp_(to_.stage->last) {}

  static HWY_INLINE Floats Weights(const float* taps) { return hn::Load(kFloat, taps); }

  template <typename Count>
  HWY_INLINE void Store(Floats (&sums)[kTile], const float*, Spot spot, Count count) const {
    if (to_.residual != nullptr) {
      const float* residual = static_cast<const float*>(to_.residual) + spot.channel;
      NNSL_UNROLL
      for (int i = 0; i < kTile; ++i) {
        if (i < spot.outputs)
          sums[i] = add_(sums[i], residual + (spot.x + i) * to_.residual_pitch, count);
      }
    }
    float* output = static_cast<float*>(to_.output) + spot.x * to_.output_pitch + spot.channel;
    NNSL_UNROLL
    for (int i = 0; i < kTile; ++i, output += to_.output_pitch) {
      if (i == spot.outputs) break;
      StoreLanes(clamp_(sums[i]), output, count);
    }
  }

 private:
  Destination to_;
  FloatResidual add_;
  VectorBounds clamp_;
};

class ByteDepthwise : public ByteProducts {
 public:
  explicit ByteDepthwise(const DepthwiseRow& row)
      : to_(row.destination), scale_(*to_.stage), finish_(*to_.stage), shift_(row.lower ? 8 : 0) {}

  HWY_INLINE Ints Weights(const int32_t* taps) const {
    return hn::ShiftLeftSame(hn::Load(kInt, taps), shift_);
  }

  template <typename Count>
  HWY_INLINE void Store(Ints (&sums)[kTile], const int32_t* header, Spot spot, Count count) const {
    const Floats factor = hn::BitCast(kFloat, hn::Load(kInt, header + kLanes));
    const int64_t pitch = to_.output_pitch;
    uint8_t* output = static_cast<uint8_t*>(to_.output) + spot.x * pitch + spot.channel;
    NNSL_UNROLL
    for (int i = 0; i < kTile; i += 4, output += 4 * pitch) {
      if (i >= spot.outputs) break;
      const Bytes bytes = finish_(scale_(sums[i], factor), scale_(sums[i + 1], factor),
                                  scale_(sums[i + 2], factor), scale_(sums[i + 3], factor));
      StoreLanes(Quarter<0>(bytes), output, count);
      if (i + 1 < spot.outputs) StoreLanes(Quarter<1>(bytes), output + pitch, count);
      if (i + 2 < spot.outputs) StoreLanes(Quarter<2>(bytes), output + 2 * pitch, count);
      if (i + 3 < spot.outputs) StoreLanes(Quarter<3>(bytes), output + 3 * pitch, count);
    }
  }

 private:
  Destination to_;
  ByteScaler scale_;
  ByteFinisher finish_;
  int shift_;
};

// Bits [begin, end) of the lowest `width`.
HWY_INLINE uint32_t Bits(int64_t begin, int64_t end, int64_t width) {
  const auto below = [width](int64_t bit) {
    return (1U << std::clamp<int64_t>(bit, 0, width)) - 1;
  };
  return below(end) & ~below(begin);
}

// Adds one line to a tile's sums. With kChecked, only the columns that are `present`.
template <int kTaps, int kStride, bool kChecked, typename Product, typename Count>
HWY_INLINE void Slide(const Product& product, const typename Product::Lane* taps, uintptr_t column,
                      int64_t column_bytes, uint32_t present, Count count,
                      typename Product::Sums (&sums)[kTile]) {
  typename Product::Sums weights[kTaps];
  NNSL_UNROLL
  for (int k = 0; k < kTaps; ++k) weights[k] = product.Weights(taps + k * kLanes);
  NNSL_UNROLL
  for (int j = 0; j < (kTile - 1) * kStride + kTaps; ++j, column += column_bytes) {
    // Hiding the address stops the compiler from keeping, and spilling, an offset for each column.
    asm("" : "+r"(column));
    if (kChecked && HWY_UNLIKELY((present >> j & 1) == 0)) continue;
    auto x = LoadLanes(reinterpret_cast<const typename Product::Lane*>(column), count);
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
  const Product product(row);
  const auto run_tile = [&](int64_t x, int outputs, auto checked) NNSL_INLINE_LAMBDA {
    const std::byte* weights = row.weights;
    ForEachVector(row.channels, [&](size_t channel, auto count) NNSL_INLINE_LAMBDA {
      const auto* header = reinterpret_cast<const Lane*>(weights);
      typename Product::Sums sums[kTile];
      NNSL_UNROLL
      for (int i = 0; i < kTile; ++i) sums[i] = hn::Load(Product::kTag, header);
      const uintptr_t offset = x * kStride * row.column_bytes + channel * sizeof(Lane);
      for (const Line& line : row.lines) {
        Slide<kTaps, kStride, checked>(
            product, reinterpret_cast<const Lane*>(weights + line.weights),
            line.column_zero + offset, row.column_bytes, line.present, count, sums);
      }
      product.Store(sums, header, {x, outputs, channel}, count);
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
  const auto pad = [&](int64_t columns) {
    for (int64_t i = 0; i < columns * source.channels; i += kLanes) {
      hn::StoreU(hn::Set(kByte, source.padding), kByte, reinterpret_cast<uint8_t*>(line + i));
    }
    line += columns * source.channels;
  };
  pad(source.before);
  const bool consecutive = source.stride == source.channels;
  const int64_t length = consecutive ? source.inside * source.channels : source.channels;
  for (int64_t run = 0; run < (consecutive ? 1 : source.inside); ++run, line += length) {
    for (int64_t i = 0; i < length; i += 4 * kLanes) {
      const auto load = [&](int row) {
        return hn::LoadU(kByte, source.rows[row] + run * source.stride + i);
      };
      hn::StoreInterleaved4(load(0), load(1), load(2), load(3), kByte,
                            reinterpret_cast<uint8_t*>(line + i));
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
