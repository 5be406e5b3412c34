#include "plugins/onednn/simd/byte_tables.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/byte_tables.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_AVX3_DL
// The table is four vectors, and two permute as one.
class ByteFunction {
 public:
  explicit ByteFunction(const uint8_t* table) {
    for (int i = 0; i < 4; ++i) parts_[i] = hn::LoadU(kByte, table + 64 * i);
  }

  HWY_INLINE Bytes operator()(Bytes keys) const {
    const auto lanes = hn::IndicesFromVec(kByte, hn::And(keys, hn::Set(kByte, 127)));
    return hn::IfThenElse(hn::Gt(keys, hn::Set(kByte, 127)),
                          hn::TwoTablesLookupLanes(kByte, parts_[2], parts_[3], lanes),
                          hn::TwoTablesLookupLanes(kByte, parts_[0], parts_[1], lanes));
  }

 private:
  Bytes parts_[4];
};
#elif HWY_TARGET == HWY_AVX3
// Only words permute across a vector here. So the table is four vectors of pairs: a key's upper
// seven bits find its pair, and its lowest bit chooses within that.
class ByteFunction {
 public:
  explicit ByteFunction(const uint8_t* table) {
    for (int i = 0; i < 4; ++i) parts_[i] = hn::BitCast(kWord, hn::LoadU(kByte, table + 64 * i));
  }

  HWY_INLINE Bytes operator()(Bytes keys) const {
    const Words words = hn::BitCast(kWord, keys);
    const auto pairs = [&](Words index, auto is_upper) NNSL_INLINE_LAMBDA {
      const auto lanes = hn::IndicesFromVec(kWord, hn::And(index, hn::Set(kWord, 63)));
      return hn::BitCast(
          kByte, hn::IfThenElse(hn::RebindMask(kWord, is_upper),
                                hn::TwoTablesLookupLanes(kWord, parts_[2], parts_[3], lanes),
                                hn::TwoTablesLookupLanes(kWord, parts_[0], parts_[1], lanes)));
    };
    const Bytes even = pairs(hn::ShiftRight<1>(words), hn::TestBit(words, hn::Set(kWord, 0x80)));
    const Bytes odd = pairs(hn::ShiftRight<9>(words), hn::IsNegative(hn::BitCast(kShort, keys)));
    const Bytes word_starts = hn::And(hn::Iota(kByte, 0), hn::Set(kByte, 14));
    const Bytes within = hn::OrAnd(word_starts, keys, hn::Set(kByte, 1));
    return hn::OddEven(hn::TableLookupBytes(odd, within), hn::TableLookupBytes(even, within));
  }

 private:
  static constexpr hn::ScalableTag<uint16_t> kWord = {};
  using Words = hn::Vec<decltype(kWord)>;

  Words parts_[4];
};
#else
// A key's low four bits look up each sixteenth of the table, and its other bits choose among the
// results. The top one does so for free, since it makes a lookup give zero.
class ByteFunction {
 public:
  explicit ByteFunction(const uint8_t* table) : table_(table) {}

  HWY_INLINE Bytes operator()(Bytes keys) const {
    const Bytes low = hn::And(keys, hn::Set(kByte, 0x8F));
    const Bytes high = hn::Xor(low, hn::Set(kByte, 0x80));
    const auto part = [&](int index) NNSL_INLINE_LAMBDA {
      return hn::Or(
          hn::TableLookupBytesOr0(hn::LoadDup128(kByte, table_ + 16 * index), low),
          hn::TableLookupBytesOr0(hn::LoadDup128(kByte, table_ + 128 + 16 * index), high));
    };
    const Bytes bit6 = hn::Add(keys, keys);
    const Bytes bit5 = hn::Add(bit6, bit6);
    const Bytes bit4 = hn::Add(bit5, bit5);
    const auto quarter = [&](int first) NNSL_INLINE_LAMBDA {
      return Choose(bit5, Choose(bit4, part(first), part(first + 1)),
                    Choose(bit4, part(first + 2), part(first + 3)));
    };
    return Choose(bit6, quarter(0), quarter(4));
  }

 private:
  static HWY_INLINE Bytes Choose(Bytes top_bit, Bytes clear, Bytes set) {
    constexpr hn::ScalableTag<int8_t> kSigned;
    return hn::BitCast(
        kByte, hn::IfNegativeThenElse(hn::BitCast(kSigned, top_bit), hn::BitCast(kSigned, set),
                                      hn::BitCast(kSigned, clear)));
  }

  const uint8_t* table_;
};
#endif

}  // namespace

void FlipSpan(uint8_t bits, const uint8_t* from, size_t size, uint8_t* to) {
  constexpr size_t kWidth = 4 * kLanes;
  const Bytes flip = hn::Set(kByte, bits);
  if (size < kWidth) return StorePart(hn::Xor(LoadPart(kByte, from, size), flip), to, size);
  ForEachWholeVector<kWidth>(size, [&](size_t i) NNSL_INLINE_LAMBDA {
    hn::StoreU(hn::Xor(hn::LoadU(kByte, from + i), flip), kByte, to + i);
  });
}

void LookUpSpan(const uint8_t* table, const uint8_t* from, size_t size, uint8_t* to) {
  constexpr size_t kWidth = 4 * kLanes;
  const ByteFunction look_up(table);
  size_t i = 0;
  for (; i + kWidth <= size; i += kWidth)
    hn::StoreU(look_up(hn::LoadU(kByte, from + i)), kByte, to + i);
  if constexpr (HWY_MEM_OPS_MIGHT_FAULT) {
    for (; i < size; ++i) to[i] = table[from[i]];
  } else if (i < size) {
    StorePart(look_up(LoadPart(kByte, from + i, size - i)), to + i, size - i);
  }
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(FlipSpan);
HWY_EXPORT(LookUpSpan);

void FlipBits(uint8_t bits, const uint8_t* from, size_t count, uint8_t* to) {
  HWY_DYNAMIC_DISPATCH(FlipSpan)(bits, from, count, to);
}

void LookUp(const uint8_t* table, const uint8_t* from, size_t count, uint8_t* to) {
  HWY_DYNAMIC_DISPATCH(LookUpSpan)(table, from, count, to);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
