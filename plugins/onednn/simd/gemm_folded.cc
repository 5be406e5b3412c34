// Activations are folded about the middle of their range, into magnitudes and signs. For x < 0,
//
//   x * w = |x| * ~w + |x|,
//
// and the last term is the same for all columns. A magnitude is at most 128, so that a pair of
// products fits 16 bits whatever the weights.
#include "plugins/onednn/simd/gemm_folded.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/gemm_folded.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/gemm_integers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

constexpr int64_t kWidth = 4 * kLanes;

struct FoldedGemm : IntegerGemm, IntegerProducts {
  [[maybe_unused]] static constexpr int kSpareRegisters = 0;

  struct Step {
    Ints magnitudes;
    Ints signs;  // All the bits of each negative byte.
  };

  static HWY_INLINE Step Broadcast(const std::byte* first, int step) {
    const auto* lanes = reinterpret_cast<const int32_t*>(first) + ptrdiff_t{2} * step;
    return {hn::Set(kInt, lanes[0]), hn::Set(kInt, lanes[1])};
  }

  static HWY_INLINE Ints MulAdd(const Step& x, Ints weight, Ints sum) {
    return ByteProducts::MulAdd(x.magnitudes, hn::Xor(weight, x.signs), sum);
  }
};

// Returns the row's term.
[[maybe_unused]] int32_t FoldRow(const uint8_t* row, SignedRows how, int32_t* to) {
  constexpr hn::RebindToSigned<decltype(kByte)> kSigned;
  constexpr hn::Repartition<uint64_t, decltype(kByte)> kWide;
  auto all = hn::Zero(kWide);
  auto negative = all;
  for (int64_t i = 0; i < how.length; i += kWidth, to += 2 * kLanes) {
    const auto x = hn::IfThenElseZero(
        hn::FirstN(kSigned, std::min(how.length - i, kWidth)),
        hn::BitCast(kSigned, hn::Xor(hn::LoadU(kByte, row + i), hn::Set(kByte, 0x80))));
    const Bytes magnitudes = hn::BitCast(kByte, hn::Abs(x));
    const Bytes signs = hn::BitCast(kByte, hn::BroadcastSignBit(x));
    hn::StoreInterleaved2(hn::BitCast(kInt, magnitudes), hn::BitCast(kInt, signs), kInt, to);
    all = hn::Add(all, hn::SumsOf8(magnitudes));
    negative = hn::Add(negative, hn::SumsOf8(hn::And(magnitudes, signs)));
  }
  const uint64_t below = hn::ReduceSum(kWide, negative);
  return static_cast<int32_t>(below + (hn::ReduceSum(kWide, all) - 2 * below) * how.factor);
}

}  // namespace

void MultiplyFoldedPanels([[maybe_unused]] const Rows& rows, [[maybe_unused]] SignedRows how,
                          [[maybe_unused]] const Matrix& matrix,
                          [[maybe_unused]] const Destination& destination) {
  if constexpr (kPairsOnly) {
    const auto stride = static_cast<int64_t>(2 * hwy::RoundUpTo(how.length, kWidth));
    auto* const terms = reinterpret_cast<int32_t*>(how.scratch + rows.count * stride);
    RowCursor cursor = {rows.data};
    for (int64_t i = 0; i < rows.count; ++i) {
      terms[i] = FoldRow(reinterpret_cast<const uint8_t*>(cursor.Take(rows)), how,
                         reinterpret_cast<int32_t*>(how.scratch + i * stride));
    }
    MultiplyPanels<FoldedGemm>(
        {.data = how.scratch, .count = rows.count, .stride = stride, .terms = terms}, matrix,
        destination);
  }
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(MultiplyFoldedPanels);

void MultiplyFolded(const Rows& rows, SignedRows how, const Matrix& matrix,
                    const Destination& destination) {
  HWY_DYNAMIC_DISPATCH(MultiplyFoldedPanels)(rows, how, matrix, destination);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
