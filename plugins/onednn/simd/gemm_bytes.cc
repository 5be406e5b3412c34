#include "plugins/onednn/simd/gemm.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/gemm_bytes.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/gemm-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

// Stores the bytes of the first kVectors arguments of a BytePacker, or as many as are columns.
template <int kVectors, bool kFull>
HWY_INLINE void StoreRow(Bytes bytes, uint8_t* to, size_t columns) {
  constexpr hn::Half<decltype(kByte)> kHalf;
  if constexpr (kVectors == 4 && kFull) {
    hn::StoreU(bytes, kByte, to);
  } else if constexpr (kVectors == 1 && kFull) {
    StoreLanes(Quarter<0>(bytes), to, Whole());
  } else if constexpr (kVectors == 1) {
    StoreLanes(Quarter<0>(bytes), to, columns);
  } else if constexpr (kFull) {
    hn::StoreU(hn::LowerHalf(kHalf, bytes), kHalf, to);
    if constexpr (kVectors == 3) StoreLanes(Quarter<2>(bytes), to + 2 * kLanes, Whole());
  } else if constexpr (kVectors == 2) {
    StorePart(hn::LowerHalf(kHalf, bytes), to, columns);
  } else {
    StorePart(bytes, to, columns);
  }
}

struct ByteGemm : ByteProducts {
  static constexpr int kHeaderVectors = 2;

  template <bool kFull, int kRows, int kVectors>
  static HWY_INLINE void Store(Ints (&sums)[kRows][kVectors], const Sweep& sweep, int64_t first) {
    const Destination to = sweep.destination;
    const Panel panel = sweep.panel;
    const auto for_each = [&](const auto& body) NNSL_INLINE_LAMBDA {
      NNSL_UNROLL
      for (int r = 0; r < kRows; ++r) {
        ForEachColumnVector<kVectors, kFull>(
            panel, [&](int v, auto count) NNSL_INLINE_LAMBDA { body(r, v, count); });
      }
    };
    if (const int32_t* terms = sweep.rows.terms) {
      for_each([&](int r, int v, auto) NNSL_INLINE_LAMBDA {
        sums[r][v] = hn::Add(sums[r][v], hn::Set(kInt, terms[first + r]));
      });
    }
    if (to.stage == nullptr) {
      int32_t* output = static_cast<int32_t*>(to.output) + first * to.output_pitch;
      return for_each([&](int r, int v, auto count) NNSL_INLINE_LAMBDA {
        StoreLanes(sums[r][v], output + r * to.output_pitch + v * kLanes, count);
      });
    }

    const float* factors = reinterpret_cast<const float*>(panel.weights) + kVectors * kLanes;
    if (to.residual == nullptr) {
      const ByteScaler scale(*to.stage);
      for_each([&](int r, int v, auto) NNSL_INLINE_LAMBDA {
        sums[r][v] = scale(sums[r][v], hn::Load(kFloat, factors + v * kLanes));
      });
    } else {
      const ByteResidual add(*to.stage);
      const auto* residual = static_cast<const uint8_t*>(to.residual) + first * to.residual_pitch;
      for_each([&](int r, int v, auto count) NNSL_INLINE_LAMBDA {
        sums[r][v] = add(sums[r][v], hn::Load(kFloat, factors + v * kLanes),
                         residual + r * to.residual_pitch + v * kLanes, count);
      });
    }
    const ByteFinisher finish(*to.stage);
    uint8_t* output = static_cast<uint8_t*>(to.output) + first * to.output_pitch;
    NNSL_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Ints* row = sums[r];
      // Repeating the first pair saves packing a second one.
      const Bytes bytes = finish(row[0], row[1 % kVectors], row[2 % kVectors], row[3 % kVectors]);
      StoreRow<kVectors, kFull>(bytes, output + r * to.output_pitch, panel.columns);
    }
  }
};

// Two rows share a reduction, in the halves of 64-bit lanes.
template <typename Tag>
HWY_INLINE void SumRowsWith(Tag tag, const Rows& rows, const uint32_t* offsets, int runs,
                            size_t length, int32_t factor, int32_t* terms) {
  constexpr hn::Repartition<uint64_t, Tag> kWide;
  constexpr size_t kWidth = hn::MaxLanes(Tag());
  const size_t last = (length - 1) / kWidth * kWidth;
  const auto last_mask = hn::VecFromMask(tag, hn::FirstN(tag, length - last));
  const auto sum = [&](const std::byte* row) NNSL_INLINE_LAMBDA {
    auto total = hn::Zero(kWide);
    for (int run = 0; run < runs; ++run) {
      const auto* bytes = reinterpret_cast<const uint8_t*>(row) + offsets[run];
      for (size_t i = 0; i < last; i += kWidth) {
        total = hn::Add(total, hn::SumsOf8(hn::LoadU(tag, bytes + i)));
      }
      total = hn::Add(total, hn::SumsOf8(hn::And(hn::LoadU(tag, bytes + last), last_mask)));
    }
    return total;
  };
  const Rows local = rows;
  RowCursor cursor = {local.data};
  for (int64_t i = 0; i < local.count; i += 2) {
    const std::byte* even = cursor.Take(local);
    const std::byte* odd = i + 1 < local.count ? cursor.Take(local) : even;
    const uint64_t both = hn::ReduceSum(kWide, hn::Add(sum(even), hn::ShiftLeft<32>(sum(odd))));
    terms[i] = static_cast<int32_t>(both * factor);
    terms[i + 1] = static_cast<int32_t>((both >> 32) * factor);
  }
}

}  // namespace

void MultiplyBytePanel(const Rows& rows, const Panel& panel, const Destination& destination) {
  MultiplyPanel<ByteGemm>(rows, panel, destination);
}

void SumByteRows(const Rows& rows, const uint32_t* offsets, int runs, int length, int32_t factor,
                 int32_t* terms) {
  constexpr hn::Full128<uint8_t> kNarrow;
  if (length > 32) return SumRowsWith(kByte, rows, offsets, runs, length, factor, terms);
  if (runs > 1) return SumRowsWith(kNarrow, rows, offsets, runs, length, factor, terms);
  SumRowsWith(kNarrow, rows, offsets, 1, length, factor, terms);
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(MultiplyBytePanel);
HWY_EXPORT(SumByteRows);

void MultiplyBytes(const Rows& rows, const Panel& panel, const Destination& destination) {
  HWY_DYNAMIC_DISPATCH(MultiplyBytePanel)(rows, panel, destination);
}

void SumRows(const Rows& rows, const uint32_t* offsets, int runs, int length, int32_t factor,
             int32_t* terms) {
  HWY_DYNAMIC_DISPATCH(SumByteRows)(rows, offsets, runs, length, factor, terms);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
