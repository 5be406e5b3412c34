// Products of bytes that lie near the middle of their range, on a machine that has only pairs.
//
// The roles are swapped: weights are unsigned, and activations are signed, 128 below their stored
// values. A pair then saturates only if its two activations add up to more than 128 either way,
// whatever the weights. So the rows are searched once for all panels, and the second of each such
// pair is set aside and multiplied alone.
#include "plugins/onednn/simd/gemm_centered.h"

#include <bit>
#include <cstring>

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/gemm_centered.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/gemm_integers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

constexpr int64_t kStartLanes = kWidestPanel * kLanes;

struct CenteredGemm : IntegerGemm, IntegerProducts {
  [[maybe_unused]] static constexpr int kSpareRegisters = kRegisters == 16 ? 14 : kRegisters;

  static HWY_INLINE Ints MulAdd(Ints x, Ints weight, Ints sum) {
    return ByteProducts::MulAdd(weight, x, sum);  // NOLINT(readability-suspicious-call-argument)
  }

  template <int kRows, int kVectors>
  static HWY_INLINE void Begin(Ints (&sums)[kRows][kVectors], const std::byte* const (&rows)[kRows],
                               const PanelView&) {
    ForEachSum<kRows, kVectors>([&](int r, int v) NNSL_INLINE_LAMBDA {
      const auto* head = reinterpret_cast<const CenteredHead*>(rows[r]) - 1;
      sums[r][v] = hn::Add(hn::Set(kInt, head->term), hn::Load(kInt, head->start + v * kLanes));
    });
  }
};

// Rows in the form that CenteredGemm takes, and what has been set aside from them.
class CenteredRows {
 public:
  CenteredRows(int64_t count, int64_t length, std::byte* scratch)
      : length_(length),
        starts_(reinterpret_cast<int32_t*>(scratch)),
        starts_end_(starts_ + kStartLanes),
        rows_{scratch + (count + 1) * kStartLanes * sizeof(int32_t) + sizeof(CenteredHead), count,
              CenteredStride(length)},
        outliers_(reinterpret_cast<Outlier*>(const_cast<std::byte*>(rows_.data) +
                                             count * rows_.stride + kWidth)),
        outliers_end_(outliers_) {}

  const Rows& rows() const { return rows_; }

  HWY_INLINE void Fill(const Rows from, int32_t factor) {
    const int64_t last = (length_ - 1) / kWidth * kWidth;
    const Bytes last_mask = hn::VecFromMask(kByte, hn::FirstN(kByte, length_ - last));
    const int64_t stride = rows_.stride;
    auto* to = reinterpret_cast<uint8_t*>(const_cast<std::byte*>(rows_.data));
    for (RowCursor cursor = {from.data}; cursor.index < from.count; to += stride) {
      const auto* row = reinterpret_cast<const uint8_t*>(cursor.Take(from));
      const auto load = [&](int64_t i) NNSL_INLINE_LAMBDA {
        return hn::Xor(hn::LoadU(kByte, row + i), hn::Set(kByte, 0x80));
      };
      Ints total = hn::Zero(kInt);
      auto largest = hn::Zero(kShort);
      const auto store = [&](Bytes centered, int64_t i) NNSL_INLINE_LAMBDA {
        hn::StoreU(centered, kByte, to + i);
        const auto sums = PairSums(centered);
        largest = hn::Max(largest, hn::Abs(sums));
        total = WordProducts::MulAdd(hn::BitCast(kInt, sums), hn::Set(kInt, 0x10001), total);
      };
      for (int64_t i = 0; i < last; i += kWidth) store(load(i), i);
      store(hn::And(load(last), last_mask), last);
      const bool has_outliers = !hn::AllFalse(kShort, hn::Gt(largest, hn::Set(kShort, 128)));
      reinterpret_cast<CenteredHead*>(to)[-1] = {
          HWY_UNLIKELY(has_outliers) ? SetAside(to) : starts_,
          static_cast<int32_t>(static_cast<uint32_t>(hn::ReduceSum(kInt, total)) * factor)};
    }
  }

  // Gives every start the panel's biases, and the products of its row's outliers.
  HWY_INLINE void BeginPanel(const PanelView& panel) const {
    const int64_t width = panel.vectors * kLanes;
    const auto* header = reinterpret_cast<const int32_t*>(panel.weights);
    for (int64_t i = 0; i < width; i += kLanes) {
      const Ints biases = hn::Load(kInt, header + i);
      hn::Store(biases, kInt, starts_ + i);
      for (const Outlier& outlier : std::span(outliers_, outliers_end_)) {
        int32_t* const start = outlier.start + i;
        const Ints weights = hn::Load(kInt, header + (2 + outlier.step) * width + i);
        const Ints sum = hn::Load(kInt, outlier.is_first ? header + i : start);
        hn::Store(CenteredGemm::MulAdd(hn::Set(kInt, outlier.lane), weights, sum), kInt, start);
      }
    }
  }

 private:
  static constexpr int64_t kWidth = 4 * kLanes;

  static HWY_INLINE hn::Vec<decltype(kShort)> PairSums(Bytes centered) {
    return ByteProducts::Pairs(hn::Set(kInt, 0x01010101), hn::BitCast(kInt, centered));
  }

  // Returns the row's own start.
  HWY_NOINLINE int32_t* SetAside(uint8_t* row) {
    const Outlier* const first = outliers_end_;
    for (int64_t i = 0; i < length_; i += kWidth) {
      const Bytes centered = hn::LoadU(kByte, row + i);
      const auto risky = hn::Gt(hn::Abs(PairSums(centered)), hn::Set(kShort, 128));
      const Bytes aside =
          hn::And(centered, hn::BitCast(kByte, hn::IfThenElseZero(risky, hn::Set(kShort, -256))));
      hn::StoreU(hn::Xor(centered, aside), kByte, row + i);
      HWY_ALIGN int32_t lanes[kLanes];
      hn::Store(hn::BitCast(kInt, aside), kInt, lanes);
      uint64_t steps = LaneBits(kInt, hn::Ne(hn::BitCast(kInt, aside), hn::Zero(kInt)));
      for (; steps != 0; steps &= steps - 1, ++outliers_end_) {
        const int lane = std::countr_zero(steps);
        *outliers_end_ = {starts_end_, lanes[lane], static_cast<uint32_t>(i / 4 + lane),
                          outliers_end_ == first};
      }
    }
    return std::exchange(starts_end_, starts_end_ + kStartLanes);
  }

  int64_t length_;
  int32_t* starts_;  // The first is for all the rows that have no outliers.
  int32_t* starts_end_;
  Rows rows_;
  Outlier* outliers_;
  Outlier* outliers_end_;
};

}  // namespace

void MultiplyCenteredPanels([[maybe_unused]] const Rows& rows, [[maybe_unused]] SignedRows how,
                            [[maybe_unused]] const Matrix& matrix,
                            [[maybe_unused]] const Destination& destination) {
  if constexpr (kPairsOnly) {
    CenteredRows centered(rows.count, how.length, how.scratch);
    centered.Fill(rows, how.factor);
    MultiplyPanels<CenteredGemm>(centered.rows(), matrix, destination,
                                 [&](const PanelView& panel)
                                     NNSL_INLINE_LAMBDA { centered.BeginPanel(panel); });
  }
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(MultiplyCenteredPanels);

void MultiplyCentered(const Rows& rows, SignedRows how, const Matrix& matrix,
                      const Destination& destination) {
  HWY_DYNAMIC_DISPATCH(MultiplyCenteredPanels)(rows, how, matrix, destination);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
