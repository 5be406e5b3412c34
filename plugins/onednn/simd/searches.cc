#include "plugins/onednn/simd/searches.h"

#include <algorithm>
#include <bit>
#include <cstring>

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/searches.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/folder-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

template <Fold kFold, typename Element>
HWY_INLINE int32_t FindInRow(const Element* row, size_t length) {
  if constexpr (sizeof(Element) == 1) {
    if (length >= 4 * kLanes) {
      const auto* found = std::memchr(row, Folder<kFold>::ExtremeByte(row, length), length);
      return found == nullptr ? 0 : static_cast<int32_t>(static_cast<const Element*>(found) - row);
    }
  }
  const Floats extreme = hn::Set(kFloat, Folder<kFold>::Along(row, length));
  const auto matches = [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    return LaneBits(
        kFloat, hn::And(hn::FirstN(kFloat, count), hn::Eq(LoadFloats(row + i, count), extreme)));
  };
  if (length < kLanes) return std::countr_zero(matches(0, length)) % 64;
  // Where the extreme lies is anyone's guess, so there is one branch for a whole word of bits.
  for (size_t next = 0; next < length; next += 64) {
    const size_t first = std::min(next, length - kLanes);
    uint64_t bits = 0;
    for (size_t i = first; i < std::min(first + 64, length); i += kLanes) {
      const size_t at = std::min(i, length - kLanes);
      bits |= matches(at, Whole()) << (at - first);
    }
    if (bits != 0) return static_cast<int32_t>(first + std::countr_zero(bits));
  }
  return 0;  // A NaN equals nothing.
}

template <Fold kFold>
int32_t FindInRow(const int32_t* row, size_t length) {
  return static_cast<int32_t>((kFold == Fold::kMaximum ? std::max_element(row, row + length)
                                                       : std::min_element(row, row + length)) -
                              row);
}

template <Fold kFold, typename Element>
void FindInWindows(const Windows windows, const Element* from, int32_t* to) {
  constexpr hn::ScalableTag<Element> kTag;
  constexpr hn::RebindToUnsigned<decltype(kTag)> kPosition;
  for (size_t n = 0; n < windows.count; ++n, from += windows.stride, to += windows.pitch) {
    ForEachWholeVector<hn::MaxLanes(kTag)>(windows.channels, [&](size_t i) NNSL_INLINE_LAMBDA {
      auto best = Folder<kFold>::Begin(hn::LoadU(kTag, from + i));
      auto where = hn::Zero(kPosition);
      auto position = where;
      for (size_t tap = 1; tap < windows.taps; ++tap) {
        const auto next = hn::LoadU(kTag, from + tap * windows.step + i);
        const auto wins = kFold == Fold::kMaximum ? hn::Gt(next, best) : hn::Lt(next, best);
        position = hn::Add(position, hn::Set(kPosition, 1));
        where = hn::IfThenElse(hn::RebindMask(kPosition, wins), position, where);
        best = Folder<kFold>::Combine(best, next);
      }
      if constexpr (sizeof(Element) == 1) {
        NNSL_UNROLL
        for (int part = 0; part < 4; ++part) {
          if (part * kLanes >= windows.channels) break;
          hn::StoreU(hn::PromoteTo(kInt, Quarter(where, part)), kInt, to + i + part * kLanes);
        }
      } else {
        hn::StoreU(hn::BitCast(kInt, where), kInt, to + i);
      }
    });
  }
}

// Integers that order as the elements do. The two zeros are equal, and NaN is the least.
template <typename Element>
HWY_INLINE Ints LoadOrders(const Element* from) {
  const auto lanes = LoadLanes(from, Whole());
  if constexpr (std::is_same_v<Element, float>) {
    const Ints bits = hn::BitCast(kInt, lanes);
    const Ints least = hn::Set(kInt, INT32_MIN);
    return hn::IfThenElse(hn::RebindMask(kInt, hn::IsNaN(lanes)), least,
                          hn::IfNegativeThenElse(bits, hn::Sub(least, bits), bits));
  } else if constexpr (sizeof(Element) == 1) {
    return hn::PromoteTo(kInt, lanes);
  } else {
    return lanes;
  }
}

// Each row sinks through the places in turn, and carries on with whichever it leaves behind.
template <typename Element>
void InsertRows(const ColumnRanking ranking, const Element* matrix, int32_t* orders, int32_t* to) {
  for (int64_t i = 0; i < ranking.columns; i += kLanes) {
    std::fill_n(orders, ranking.count * kLanes, INT32_MIN);
    for (int64_t row = 0; row < ranking.rows; ++row) {
      Ints order = LoadOrders(matrix + row * ranking.pitch + i);
      Ints position = hn::Set(kInt, static_cast<int32_t>(row));
      for (int64_t place = 0; place < std::min(row + 1, ranking.count); ++place) {
        int32_t* const where = to + place * ranking.pitch + i;
        const Ints held = hn::Load(kInt, orders + place * kLanes);
        const Ints held_position = hn::Load(kInt, where);
        const auto stays = hn::Gt(held, order);
        hn::Store(hn::Max(held, order), kInt, orders + place * kLanes);
        hn::Store(hn::IfThenElse(stays, held_position, position), kInt, where);
        order = hn::Min(held, order);
        position = hn::IfThenElse(stays, position, held_position);
      }
    }
  }
}

constexpr size_t kWord = 64;

// A bit for each of a word's worth of values.
template <typename Value>
HWY_INLINE uint64_t BitsAbove(const Value* values, Value bar) {
  constexpr hn::ScalableTag<Value> kTag;
  uint64_t bits = 0;
  NNSL_UNROLL
  for (size_t i = 0; i < kWord; i += hn::MaxLanes(kTag)) {
    const auto above = hn::Gt(hn::LoadU(kTag, values + i), hn::Set(kTag, bar));
    if constexpr (sizeof(Value) == 1) {
      bits |= hn::BitsFromMask(kTag, above) << i;
    } else {
      bits |= LaneBits(kTag, above) << i;
    }
  }
  return bits;
}

// A branch for each word or each bit would be a guess. So the words that have any are listed first,
// and then two bits are taken at a time, whether there are that many or not.
template <typename Value>
size_t ListAbove(std::span<const Value> values, Value bar, int32_t* positions) {
  uint64_t words[kMostToSearch / kWord];
  uint32_t firsts[kMostToSearch / kWord];
  size_t count = 0;
  size_t first = 0;
  const size_t whole = values.size() - values.size() % kWord;
#pragma GCC unroll 4
  for (; first < whole; first += kWord) {
    const uint64_t bits = BitsAbove(&values[first], bar);
    words[count] = bits;
    firsts[count] = first;
    count += bits != 0 ? 1 : 0;
  }
  size_t found = 0;
  for (size_t word = 0; word < count; ++word) {
    uint64_t bits = words[word];
    int32_t* next = positions + found;
    found += hwy::PopCount(bits);
    do {
      NNSL_UNROLL
      for (int i = 0; i < 2; ++i, bits &= bits - 1) {
        *next++ = static_cast<int32_t>(firsts[word] + std::countr_zero(bits));
      }
    } while (bits != 0);
  }
  for (; first < values.size(); ++first) {
    positions[found] = static_cast<int32_t>(first);
    found += values[first] > bar ? 1 : 0;
  }
  return found;
}

template <typename Body>
HWY_INLINE auto WithValues(Type type, const void* data, const Body& body) {
  if (type == Type::kInt32) return body(static_cast<const int32_t*>(data));
  return WithElements(type, data, body);
}

}  // namespace

void FindAlong(Fold fold, Type type, const void* rows, size_t count, size_t length, int32_t* to) {
  WithValues(type, rows, [&](const auto* row) {
    for (size_t i = 0; i < count; ++i, row += length) {
      to[i] = fold == Fold::kMaximum ? FindInRow<Fold::kMaximum>(row, length)
                                     : FindInRow<Fold::kMinimum>(row, length);
    }
  });
}

void FindDown(Fold fold, Type type, const Windows& windows, const void* from, int32_t* to) {
  WithValues(type, from, [&](const auto* first) {
    if (fold == Fold::kMaximum) return FindInWindows<Fold::kMaximum>(windows, first, to);
    FindInWindows<Fold::kMinimum>(windows, first, to);
  });
}

void RankDown(const ColumnRanking& ranking, const void* matrix, int32_t* scratch, int32_t* to) {
  WithValues(ranking.type, matrix,
             [&](const auto* first) { InsertRows(ranking, first, scratch, to); });
}

size_t ListValuesAbove(Type type, const void* values, size_t count, const void* bar,
                       int32_t* positions) {
  return WithValues(type, values, [&]<typename Value>(const Value* first) {
    return ListAbove(std::span(first, count), *static_cast<const Value*>(bar), positions);
  });
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(FindAlong);
HWY_EXPORT(FindDown);
HWY_EXPORT(RankDown);
HWY_EXPORT(ListValuesAbove);

void FindExtremes(Fold fold, Type type, const void* rows, size_t count, size_t length,
                  int32_t* to) {
  HWY_DYNAMIC_DISPATCH(FindAlong)(fold, type, rows, count, length, to);
}

void FindExtremesOfWindows(Fold fold, Type type, const Windows& windows, const void* from,
                           int32_t* to) {
  HWY_DYNAMIC_DISPATCH(FindDown)(fold, type, windows, from, to);
}

void RankColumns(const ColumnRanking& ranking, const void* matrix, int32_t* scratch, int32_t* to) {
  HWY_DYNAMIC_DISPATCH(RankDown)(ranking, matrix, scratch, to);
}

size_t FindAbove(Type type, const void* values, size_t count, const void* bar, int32_t* positions) {
  return HWY_DYNAMIC_DISPATCH(ListValuesAbove)(type, values, count, bar, positions);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
