#include <array>
#include <bit>

#include "plugins/onednn/simd/gemm.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/gemm_bytes.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/gemm_integers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

struct WordGemm : IntegerGemm, WordProducts {
  static constexpr int kSpareRegisters = kRegisters == 16 ? 15 : kRegisters;

  template <int kRows, int kVectors>
  static HWY_INLINE void Store(Ints (&sums)[kRows][kVectors], const Sweep& sweep, int64_t first) {
    if constexpr (kPairsOnly) return IntegerGemm::Store(sums, sweep, first);
    StoreSums(sums, sweep, first);
  }
};

// The vector that says whether a sentinel follows it.
HWY_INLINE const int32_t* BehindSteps(const PanelView& panel) {
  return reinterpret_cast<const int32_t*>(panel.weights) +
         int64_t{2 + panel.steps} * panel.vectors * kLanes;
}

// Calls body(step, lowest) for each vector of each run of some rows, with the lowest of the rows'
// products with the sentinel for each pair from that step on.
template <typename Body>
HWY_INLINE void TrySentinel(const std::byte* const* rows, int count, const PanelView& panel,
                            const Body& body) {
  const int32_t* sentinel = BehindSteps(panel) + kLanes;
  for (int32_t run = 0; run < panel.steps; run += panel.run_steps) {
    for (int32_t step = run; step < run + panel.run_steps; step += kLanes, sentinel += kLanes) {
      const auto product = [&, offset = panel.offsets[step]](int r) NNSL_INLINE_LAMBDA {
        const Bytes x = hn::LoadU(kByte, reinterpret_cast<const uint8_t*>(rows[r]) + offset);
        return ByteProducts::Pairs(hn::BitCast(kInt, x), hn::Load(kInt, sentinel));
      };
      auto lowest = product(0);
      _Pragma("GCC unroll 8") for (int r = 1; r < count; ++r) lowest = hn::Min(lowest, product(r));
      body(step, lowest);
    }
  }
}

// Lanes that are not zero where either of their pairs has saturated.
HWY_INLINE Ints Saturated(hn::Vec<decltype(kShort)> lowest) {
  return hn::BitCast(kInt, hn::VecFromMask(kShort, hn::Eq(lowest, hn::Set(kShort, INT16_MIN))));
}

// Gives each row of a tile the biases, plus all that saturation will take from its sums. Each
// product alone fits 16 bits, and so does what a pair loses.
[[maybe_unused]] HWY_NOINLINE void MakeUpForSaturation(const std::byte* const* rows, int count,
                                                       const PanelView& panel, int32_t* sums) {
  const int64_t width = panel.vectors * kLanes;
  const auto* header = reinterpret_cast<const int32_t*>(panel.weights);
  for (int64_t i = 0; i < width; i += kLanes) {
    for (int r = 0; r < count; ++r)
      hn::Store(hn::Load(kInt, header + i), kInt, sums + r * width + i);
  }
  TrySentinel(rows, count, panel, [&](int32_t first, auto lowest) NNSL_INLINE_LAMBDA {
    uint64_t risky = LaneBits(kInt, hn::Ne(Saturated(lowest), hn::Zero(kInt)));
    for (; risky != 0; risky &= risky - 1) {
      const int32_t step = first + std::countr_zero(risky);
      for (int r = 0; r < count; ++r) {
        int32_t lane;
        std::memcpy(&lane, rows[r] + panel.offsets[step], sizeof lane);
        const Ints x = hn::Set(kInt, lane);
        const Ints even = hn::And(x, hn::Set(kInt, 0x00FF00FF));
        for (int64_t i = 0; i < width; i += kLanes) {
          const Ints weight = hn::Load(kInt, header + (2 + step) * width + i);
          const auto lost = hn::Sub(hn::Add(ByteProducts::Pairs(even, weight),
                                            ByteProducts::Pairs(hn::Xor(x, even), weight)),
                                    ByteProducts::Pairs(x, weight));
          int32_t* sum = sums + r * width + i;
          hn::Store(WordProducts::MulAdd(hn::BitCast(kInt, lost), hn::Set(kInt, 0x10001),
                                         hn::Load(kInt, sum)),
                    kInt, sum);
        }
      }
    }
  });
}

struct ByteGemm : IntegerGemm, ByteProducts {
  static constexpr int kSpareRegisters = kRegisters == 16 ? 14 : kRegisters;

  // A pair saturates only if large activations meet large weights, which is rare and quick to see.
  template <int kRows, int kVectors>
    requires kPairsOnly
  static HWY_INLINE void Begin(Ints (&sums)[kRows][kVectors], const std::byte* const (&rows)[kRows],
                               const PanelView& panel) {
    const auto* start = reinterpret_cast<const int32_t*>(panel.weights);
    int64_t stride = 0;
    HWY_ALIGN int32_t corrected[kRows * kVectors * kLanes];
    if (*BehindSteps(panel) != 0) {
      auto least = hn::Zero(kShort);
      TrySentinel(rows, kRows, panel,
                  [&](int32_t, auto lowest) NNSL_INLINE_LAMBDA { least = hn::Min(least, lowest); });
      if (HWY_UNLIKELY(!hn::AllBits0(kInt, Saturated(least)))) {
        // A copy, so that the originals stay in registers.
        MakeUpForSaturation(std::to_array(rows).data(), kRows, panel, corrected);
        start = corrected;
        stride = kVectors * kLanes;
      }
    }
    ForEachSum<kRows, kVectors>([&](int r, int v) NNSL_INLINE_LAMBDA {
      sums[r][v] = hn::Load(kInt, start + r * stride + v * kLanes);
    });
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

void MultiplyBytePanels(const Rows& rows, const Matrix& matrix, const Destination& destination) {
  MultiplyPanels<ByteGemm>(rows, matrix, destination);
}

void MultiplyWordPanels(const Rows& rows, const Matrix& matrix, const Destination& destination) {
  MultiplyPanels<WordGemm>(rows, matrix, destination);
}

void WidenByteRuns(const std::byte* from, int64_t stride, int64_t count, int64_t length,
                   int16_t* to) {
  constexpr hn::Half<decltype(kByte)> kHalf;
  for (; count > 0; --count, from += stride, to += length) {
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < length; i += 2 * kLanes) {
      hn::StoreU(
          hn::PromoteTo(kShort, hn::LoadU(kHalf, reinterpret_cast<const uint8_t*>(from) + i)),
          kShort, to + i);
    }
  }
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

HWY_EXPORT(MultiplyBytePanels);
HWY_EXPORT(MultiplyWordPanels);
HWY_EXPORT(WidenByteRuns);
HWY_EXPORT(SumByteRows);

void MultiplyBytes(const Rows& rows, const Matrix& matrix, const Destination& destination) {
  HWY_DYNAMIC_DISPATCH(MultiplyBytePanels)(rows, matrix, destination);
}

void MultiplyWords(const Rows& rows, const Matrix& matrix, const Destination& destination) {
  HWY_DYNAMIC_DISPATCH(MultiplyWordPanels)(rows, matrix, destination);
}

void WidenRuns(const std::byte* from, int64_t stride, int64_t count, int64_t length, int16_t* to) {
  HWY_DYNAMIC_DISPATCH(WidenByteRuns)(from, stride, count, length, to);
}

void SumRows(const Rows& rows, const uint32_t* offsets, int runs, int length, int32_t factor,
             int32_t* terms) {
  HWY_DYNAMIC_DISPATCH(SumByteRows)(rows, offsets, runs, length, factor, terms);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
