// How every product of integers stores its sums. Included once for each of Highway's targets.
#if defined(NNSL_PLUGINS_ONEDNN_SIMD_GEMM_INTEGERS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NNSL_PLUGINS_ONEDNN_SIMD_GEMM_INTEGERS_INL_H_
#undef NNSL_PLUGINS_ONEDNN_SIMD_GEMM_INTEGERS_INL_H_
#else
#define NNSL_PLUGINS_ONEDNN_SIMD_GEMM_INTEGERS_INL_H_
#endif

#include <algorithm>

#include "plugins/onednn/simd/gemm-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {

struct IntegerGemm {
  static constexpr int kHeaderVectors = 2;

  template <int kRows, int kVectors>
  static HWY_INLINE void Store(Ints (&sums)[kRows][kVectors], const Sweep& sweep, int64_t first) {
    const Destination& to = sweep.destination;
    if (const int32_t* terms = sweep.rows.terms) {
      ForEachSum<kRows, kVectors>([&](int r, int v) NNSL_INLINE_LAMBDA {
        sums[r][v] = hn::Add(sums[r][v], hn::Set(kInt, terms[first + r]));
      });
    }
    if (to.stage == nullptr) return StoreSums(sums, sweep, first);

    const float* factors = reinterpret_cast<const float*>(sweep.panel.weights) + kVectors * kLanes;
    if (to.residual == nullptr) {
      const ByteScaler scale(*to.stage);
      ForEachSum<kRows, kVectors>([&](int r, int v) NNSL_INLINE_LAMBDA {
        sums[r][v] = scale(sums[r][v], hn::Load(kFloat, factors + v * kLanes));
      });
    } else {
      const TileColumns<kVectors> tile(sweep);
      const ByteResidual add(*to.stage);
      const auto* residual = static_cast<const uint8_t*>(to.residual) + first * to.residual_pitch;
      ForEachSum<kRows, kVectors>([&](int r, int v) NNSL_INLINE_LAMBDA {
        sums[r][v] = add(sums[r][v], hn::Load(kFloat, factors + v * kLanes),
                         residual + r * to.residual_pitch + tile.First(v));
      });
    }
    StoreAsBytes(sums, sweep, first);
  }

  template <int kRows, int kVectors>
  static HWY_INLINE void StoreSums(Ints (&sums)[kRows][kVectors], const Sweep& sweep,
                                   int64_t first) {
    StoreTile<kRows, kVectors, int32_t>(
        sweep, first, [&](int r, int v) NNSL_INLINE_LAMBDA { return sums[r][v]; });
  }

  template <int kRows, int kVectors>
  static HWY_INLINE void StoreAsBytes(Ints (&sums)[kRows][kVectors], const Sweep& sweep,
                                      int64_t first) {
    // As many rows as fit are packed into each vector of bytes.
    constexpr int kTogether = 4 / kVectors;
    const BytePacker pack;
    Bytes packed[(kRows + kTogether - 1) / kTogether];
    NNSL_UNROLL
    for (int r = 0; r < kRows; r += kTogether) {
      const auto sum = [&](int i) NNSL_INLINE_LAMBDA {
        return sums[std::min(r + i / kVectors % kTogether, kRows - 1)][i % kVectors];
      };
      packed[r / kTogether] = pack(sum(0), sum(1), sum(2), sum(3));
    }
    // Most rectifiers only repeat the limits of the bytes.
    if (const OutputStage& stage = *sweep.destination.stage; (stage.lowest | ~stage.highest) != 0) {
      const ByteBounds clamp(stage);
      NNSL_UNROLL
      for (Bytes& bytes : packed) bytes = clamp(bytes);
    }
    const int64_t pitch = sweep.destination.output_pitch;
    uint8_t* output = static_cast<uint8_t*>(sweep.destination.output) + first * pitch;
    if (kTogether > 1 && kRows % kTogether == 0 && pitch == kVectors * kLanes &&
        pitch == sweep.panel.columns) {
      NNSL_UNROLL
      for (int i = 0; i < kRows / kTogether; ++i)
        hn::StoreU(packed[i], kByte, output + i * 4 * kLanes);
      return;
    }
    if (kVectors == 1 || TileColumns<kVectors>(sweep).overlap()) {
      return StoreTile<kRows, kVectors, uint8_t>(
          sweep, first, [&](int r, int v) NNSL_INLINE_LAMBDA {
            return Quarter(packed[r / kTogether], r % kTogether * kVectors + v);
          });
    }
    constexpr hn::Half<decltype(kByte)> kHalf;
    NNSL_UNROLL
    for (int r = 0; r < kRows; ++r, output += pitch) {
      const Bytes bytes = packed[r / kTogether];
      if constexpr (kVectors == 4) {
        hn::StoreU(bytes, kByte, output);
      } else if constexpr (kVectors == 3 && !HWY_MEM_OPS_MIGHT_FAULT) {
        StorePart(bytes, output, 3 * kLanes);
      } else {
        hn::StoreU(r % kTogether == 0 ? hn::LowerHalf(kHalf, bytes) : hn::UpperHalf(kHalf, bytes),
                   kHalf, output);
        if constexpr (kVectors == 3) StoreLanes(Quarter(bytes, 2), output + 2 * kLanes, Whole());
      }
    }
  }
};

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_GEMM_INTEGERS_INL_H_
