#include "plugins/onednn/simd/gemm_packing.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/gemm_packing.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

// In vectors of that tag, then in narrower ones, and the last few one by one.
template <typename Tag>
HWY_INLINE uint32_t DecodeWith(Tag tag, std::span<const uint8_t> stored, uint8_t flip, int32_t zero,
                               hn::TFromD<Tag>* to) {
  using Integer = hn::TFromD<Tag>;
  constexpr size_t kWidth = hn::MaxLanes(Tag());
  constexpr hn::Rebind<uint8_t, Tag> kStored;
  constexpr hn::Repartition<uint64_t, decltype(kStored)> kWide;
  uint32_t sum = 0;
  if (stored.size() >= kWidth) {
    auto sums = hn::Zero(kWide);
    for (; stored.size() >= kWidth; stored = stored.subspan(kWidth), to += kWidth) {
      __builtin_prefetch(stored.data() + 2048);
      const auto bytes = hn::Xor(hn::LoadU(kStored, stored.data()), hn::Set(kStored, flip));
      sums = hn::Add(sums, hn::SumsOf8(bytes));
      const auto zeros = hn::Set(tag, static_cast<Integer>(zero));
      if constexpr (sizeof(Integer) == 1) {
        hn::StoreU(hn::Sub(hn::BitCast(tag, bytes), zeros), tag, to);
      } else {
        hn::StoreU(hn::Sub(hn::PromoteTo(tag, bytes), zeros), tag, to);
      }
    }
    sum = hn::ReduceSum(kWide, sums);
  }
  if constexpr (kWidth > 8) return sum + DecodeWith(hn::Half<Tag>(), stored, flip, zero, to);
  for (const uint8_t byte : stored) {
    sum += byte ^ flip;
    *to++ = static_cast<Integer>((byte ^ flip) - zero);
  }
  return sum;
}

}  // namespace

uint32_t DecodeToBytes(std::span<const uint8_t> stored, uint8_t flip, int32_t zero, int8_t* to) {
  return DecodeWith(hn::ScalableTag<int8_t>(), stored, flip, zero, to) - zero * stored.size();
}

uint32_t DecodeToWords(std::span<const uint8_t> stored, uint8_t flip, int32_t zero, int16_t* to) {
  return DecodeWith(kShort, stored, flip, zero, to) - zero * stored.size();
}

// Two weights can saturate only if their sum is beyond 128 either way. Those that are too high
// count as their opposites, of which neither is then -128.
void LowerEachPair(const int8_t* column, std::span<int16_t> sentinel) {
  constexpr hn::ScalableTag<int8_t> kSigned;
  for (size_t i = 0; i < sentinel.size(); i += 2 * kLanes) {
    const auto weights = hn::LoadU(kSigned, column + 2 * i);
    const auto sums = hn::SatWidenMulPairwiseAdd(kShort, hn::Set(kByte, 1), weights);
    const auto lows =
        hn::IfThenElseZero(hn::Lt(sums, hn::Set(kShort, -128)), hn::BitCast(kShort, weights));
    const auto pairs = hn::IfThenElse(hn::Gt(sums, hn::Set(kShort, 128)),
                                      hn::BitCast(kShort, hn::Neg(weights)), lows);
    const auto lowest = hn::Min(hn::BitCast(kSigned, hn::LoadU(kShort, sentinel.data() + i)),
                                hn::BitCast(kSigned, pairs));
    hn::StoreU(hn::BitCast(kShort, lowest), kShort, sentinel.data() + i);
  }
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(DecodeToBytes);
HWY_EXPORT(DecodeToWords);
HWY_EXPORT(LowerEachPair);

uint32_t DecodeWeights(std::span<const uint8_t> stored, uint8_t flip, int32_t zero, int8_t* to) {
  return HWY_DYNAMIC_DISPATCH(DecodeToBytes)(stored, flip, zero, to);
}

uint32_t DecodeWeights(std::span<const uint8_t> stored, uint8_t flip, int32_t zero, int16_t* to) {
  return HWY_DYNAMIC_DISPATCH(DecodeToWords)(stored, flip, zero, to);
}

void LowerSentinel(const int8_t* column, std::span<int16_t> sentinel) {
  HWY_DYNAMIC_DISPATCH(LowerEachPair)(column, sentinel);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
