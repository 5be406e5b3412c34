#include "plugins/onednn/simd/reductions.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/reductions.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

template <Fold kFold>
struct Folder {
  static constexpr bool kSelects = kFold == Fold::kMaximum || kFold == Fold::kMinimum;

  template <typename Vector>
  static HWY_INLINE Vector Combine(Vector a, Vector b) {
    if constexpr (kFold == Fold::kSum) return hn::Add(a, b);
    if constexpr (kFold == Fold::kProduct) return hn::Mul(a, b);
    if constexpr (kFold == Fold::kMaximum) return hn::Max(a, b);
    if constexpr (kFold == Fold::kMinimum) return hn::Min(a, b);
  }

  static HWY_INLINE Floats Identity() {
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    if constexpr (kSelects)
      return hn::Set(kFloat, kFold == Fold::kMaximum ? -kInfinity : kInfinity);
    return hn::Set(kFloat, kFold == Fold::kSum ? 0 : 1);
  }

  static HWY_INLINE float AcrossLanes(Floats lanes) {
    if constexpr (kFold == Fold::kSum) return hn::ReduceSum(kFloat, lanes);
    if constexpr (kFold == Fold::kMaximum) return hn::ReduceMax(kFloat, lanes);
    if constexpr (kFold == Fold::kMinimum) return hn::ReduceMin(kFloat, lanes);
    HWY_ALIGN float values[kLanes];
    hn::Store(lanes, kFloat, values);
    float product = 1;
    for (const float value : values) product *= value;
    return product;
  }

  // Of a row that fills a vector.
  static HWY_INLINE uint8_t ExtremeByte(const uint8_t* row, size_t length) {
    Bytes best = hn::LoadU(kByte, row + length - 4 * kLanes);
    for (size_t i = 0; i + 4 * kLanes < length; i += 4 * kLanes) {
      best = Combine(best, hn::LoadU(kByte, row + i));
    }
    return kFold == Fold::kMaximum ? hn::ReduceMax(kByte, best) : hn::ReduceMin(kByte, best);
  }

  template <typename Element>
  static HWY_INLINE float Along(const Element* row, size_t length) {
    if constexpr (kSelects && sizeof(Element) == 1) {
      if (length >= 4 * kLanes) return ExtremeByte(row, length);
    }
    Floats totals[4] = {Identity(), Identity(), Identity(), Identity()};
    size_t done = 0;
    for (; done + 4 * kLanes <= length; done += 4 * kLanes) {
      NNSL_UNROLL
      for (int i = 0; i < 4; ++i)
        totals[i] = Combine(totals[i], LoadFloats(row + done + i * kLanes, Whole()));
    }
    Floats total = Combine(Combine(totals[0], totals[1]), Combine(totals[2], totals[3]));
    if (length < kLanes) {
      return AcrossLanes(
          hn::IfThenElse(hn::FirstN(kFloat, length), LoadFloats(row, length), total));
    }
    for (; done + kLanes < length; done += kLanes)
      total = Combine(total, LoadFloats(row + done, Whole()));
    const Floats last = Combine(total, LoadFloats(row + length - kLanes, Whole()));
    return AcrossLanes(hn::IfThenElse(hn::FirstN(kFloat, done + kLanes - length), total, last));
  }

  // Calls store(i, finish(i, the fold of the rows' elements from i on)) for vectors that cover
  // [0, length), which is at least one. The last may overlap, and is finished before any is stored.
  template <typename Element, typename Tag, typename Finish, typename Store>
  static HWY_INLINE void AcrossVectors(Tag tag, std::span<const void* const> rows, size_t skip,
                                       size_t length, const Finish& finish, const Store& store) {
    constexpr size_t kWidth = hn::MaxLanes(Tag());
    constexpr int kAtOnce = 4;
    const auto load = [&](const void* row, size_t i) NNSL_INLINE_LAMBDA {
      const auto lanes =
          hn::LoadU(hn::Rebind<Element, Tag>(), static_cast<const Element*>(row) + (skip + i));
      if constexpr (std::is_same_v<Element, hn::TFromD<Tag>>) {
        return lanes;
      } else {
        return hn::PromoteTo(tag, lanes);
      }
    };
    const auto one = [&](size_t i) NNSL_INLINE_LAMBDA {
      auto folded = load(rows[0], i);
      for (const void* row : rows.subspan(1)) folded = Combine(folded, load(row, i));
      return finish(i, folded);
    };
    const bool has_tail = length % kWidth != 0;
    const auto tail = has_tail ? one(length - kWidth) : decltype(one(0))();
    size_t i = 0;
    for (; i + kAtOnce * kWidth <= length; i += kAtOnce * kWidth) {
      hn::Vec<Tag> folded[kAtOnce];
      NNSL_UNROLL
      for (int n = 0; n < kAtOnce; ++n) folded[n] = load(rows[0], i + n * kWidth);
      for (const void* row : rows.subspan(1)) {
        NNSL_UNROLL
        for (int n = 0; n < kAtOnce; ++n) folded[n] = Combine(folded[n], load(row, i + n * kWidth));
      }
      NNSL_UNROLL
      for (int n = 0; n < kAtOnce; ++n) store(i + n * kWidth, finish(i + n * kWidth, folded[n]));
    }
    for (; i + kWidth <= length; i += kWidth) store(i, one(i));
    if (has_tail) store(length - kWidth, tail);
  }

  // The results that are to go `to` there.
  template <typename Tag, typename Vector>
  static HWY_INLINE hn::Vec<Tag> Results(Tag tag, const RowFold& how, Vector folded,
                                         const hn::TFromD<Tag>* to) {
    hn::Vec<Tag> results;
    if constexpr (std::is_same_v<Vector, hn::Vec<Tag>>) {
      results = folded;
    } else {
      results = hn::ConvertTo(tag, folded);
    }
    if constexpr (kFold == Fold::kSum) results = hn::Mul(results, hn::Set(tag, how.factor));
    return how.accumulate ? Combine(results, hn::LoadU(tag, to)) : results;
  }

  // Bytes are summed as integers, and converted once. `tag` is that of the results.
  template <typename Element, typename Tag>
  static void Across(Tag tag, const RowFold how, std::span<const void* const> rows, size_t length,
                     hn::TFromD<Tag>* to) {
    if (length < hn::MaxLanes(tag)) {
      if constexpr (hn::MaxLanes(Tag()) > 1) {
        constexpr size_t kFewer = hn::MaxLanes(Tag()) > 4 ? hn::MaxLanes(Tag()) / 4 : 1;
        Across<Element>(hn::CappedTag<hn::TFromD<Tag>, kFewer>(), how, rows, length, to);
      }
      return;
    }
    constexpr bool kWidens = !std::is_same_v<Element, hn::TFromD<Tag>>;
    AcrossVectors<Element>(
        std::conditional_t<kWidens, hn::RebindToSigned<Tag>, Tag>(), rows, how.skip, length,
        [&](size_t i, auto folded) NNSL_INLINE_LAMBDA { return Results(tag, how, folded, to + i); },
        [&](size_t i, auto results) NNSL_INLINE_LAMBDA { hn::StoreU(results, tag, to + i); });
  }

  // Words take twice as many bytes at a time, and hold the sum of 128.
  template <typename Byte>
  static void SumBytes(const RowFold how, std::span<const void* const> rows, size_t length,
                       float* to) {
    if (length < 2 * kLanes || rows.size() > 128)
      return Across<Byte>(kFloat, how, rows, length, to);
    struct Halves {
      Floats lower;
      Floats upper;
    };
    const auto finish = [&](size_t i, auto sums) NNSL_INLINE_LAMBDA {
      return Halves{Results(kFloat, how, hn::PromoteLowerTo(kInt, sums), to + i),
                    Results(kFloat, how, hn::PromoteUpperTo(kInt, sums), to + i + kLanes)};
    };
    AcrossVectors<Byte>(kShort, rows, how.skip, length, finish,
                        [&](size_t i, Halves results) NNSL_INLINE_LAMBDA {
                          hn::StoreU(results.lower, kFloat, to + i);
                          hn::StoreU(results.upper, kFloat, to + i + kLanes);
                        });
  }

  template <typename Element>
  static void OverWindows(const PixelWindows windows, float factor, const Element* from,
                          Element* to) {
    constexpr hn::ScalableTag<Element> kTag;
    constexpr size_t kWidth = hn::MaxLanes(kTag);
    const size_t last = std::max(windows.channels, kWidth) - kWidth;
    const auto run = [&](auto taps) NNSL_INLINE_LAMBDA {
      for (size_t n = 0; n < windows.count; ++n, from += windows.stride, to += windows.pitch) {
        for (size_t first = 0; first < windows.channels; first += kWidth) {
          const size_t i = std::min(first, last);
          auto folded = hn::LoadU(kTag, from + i);
          for (size_t tap = 1; tap < taps; ++tap) {
            folded = Combine(folded, hn::LoadU(kTag, from + tap * windows.step + i));
          }
          if constexpr (kFold == Fold::kSum) folded = hn::Mul(folded, hn::Set(kTag, factor));
          hn::StoreU(folded, kTag, to + i);
        }
      }
    };
    if (windows.taps == 2) return run(std::integral_constant<size_t, 2>());
    if (windows.taps == 3) return run(std::integral_constant<size_t, 3>());
    run(windows.taps);
  }

  template <typename Element>
  static void FindInColumns(const Element* matrix, size_t rows, size_t columns, size_t pitch,
                            int32_t* to) {
    constexpr hn::ScalableTag<Element> kTag;
    constexpr hn::RebindToUnsigned<decltype(kTag)> kPosition;
    ForEachWholeVector<hn::MaxLanes(kTag)>(columns, [&](size_t i) NNSL_INLINE_LAMBDA {
      auto best = hn::LoadU(kTag, matrix + i);
      auto where = hn::Zero(kPosition);
      auto position = where;
      for (size_t row = 1; row < rows; ++row) {
        const auto next = hn::LoadU(kTag, matrix + row * pitch + i);
        const auto wins = kFold == Fold::kMaximum ? hn::Gt(next, best) : hn::Lt(next, best);
        position = hn::Add(position, hn::Set(kPosition, 1));
        where = hn::IfThenElse(hn::RebindMask(kPosition, wins), position, where);
        best = Combine(next, best);
      }
      if constexpr (sizeof(Element) == 1) {
        NNSL_UNROLL
        for (int n = 0; n < 4; ++n) {
          hn::StoreU(hn::PromoteTo(kInt, Quarter(where, n)), kInt, to + i + n * kLanes);
        }
      } else {
        hn::StoreU(hn::BitCast(kInt, where), kInt, to + i);
      }
    });
  }

  template <typename Element>
  static HWY_INLINE int32_t Find(const Element* row, size_t length) {
    if constexpr (sizeof(Element) == 1) {
      if (length >= 4 * kLanes) {
        const auto* found = std::memchr(row, ExtremeByte(row, length), length);
        return found == nullptr ? 0
                                : static_cast<int32_t>(static_cast<const uint8_t*>(found) - row);
      }
    }
    const Floats extreme = hn::Set(kFloat, Along(row, length));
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

  static void FindAll(Type type, const void* rows, size_t count, size_t length, int32_t* to) {
    for (size_t i = 0; i < count; ++i) {
      if (type == Type::kInt32) {
        const int32_t* row = static_cast<const int32_t*>(rows) + i * length;
        to[i] =
            static_cast<int32_t>((kFold == Fold::kMaximum ? std::max_element(row, row + length)
                                                          : std::min_element(row, row + length)) -
                                 row);
      } else {
        to[i] = type == Type::kUint8 ? Find(static_cast<const uint8_t*>(rows) + i * length, length)
                                     : Find(static_cast<const float*>(rows) + i * length, length);
      }
    }
  }
};

// The sum of the bytes XOR `flip`, as unsigned ones.
uint64_t SumOfBytes(const uint8_t* row, size_t length, uint8_t flip) {
  constexpr hn::ScalableTag<uint64_t> kWide;
  constexpr size_t kWidth = 4 * kLanes;
  const Bytes flips = hn::Set(kByte, flip);
  auto sums = hn::Zero(kWide);
  size_t i = 0;
#pragma GCC unroll 2
  for (; i + kWidth <= length; i += kWidth) {
    sums = hn::Add(sums, hn::SumsOf8(hn::Xor(hn::LoadU(kByte, row + i), flips)));
  }
  const Bytes rest = hn::Xor(LoadPart(kByte, row + i, length - i), flips);
  return hn::ReduceSum(
      kWide, hn::Add(sums, hn::SumsOf8(hn::IfThenElseZero(hn::FirstN(kByte, length - i), rest))));
}

template <typename Body>
HWY_INLINE void WithFolder(Fold fold, const Body& body) {
  switch (fold) {
    case Fold::kSum:
      return body(Folder<Fold::kSum>());
    case Fold::kProduct:
      return body(Folder<Fold::kProduct>());
    case Fold::kMaximum:
      return body(Folder<Fold::kMaximum>());
    case Fold::kMinimum:
      return body(Folder<Fold::kMinimum>());
  }
}

}  // namespace

void FoldAcross(const RowFold& how, std::span<const void* const> rows, size_t length, void* to) {
  WithFolder(how.fold, [&]<typename F>(F) {
    if (how.type == Type::kFloat32) {
      F::template Across<float>(kFloat, how, rows, length, static_cast<float*>(to));
    } else if constexpr (F::kSelects) {
      F::template Across<uint8_t>(kByte, how, rows, length, static_cast<uint8_t*>(to));
    } else if constexpr (std::is_same_v<F, Folder<Fold::kSum>>) {
      using Sums = Folder<Fold::kSum>;
      const auto sum = how.type == Type::kInt8 ? Sums::SumBytes<int8_t> : Sums::SumBytes<uint8_t>;
      sum(how, rows, length, static_cast<float*>(to));
    }
  });
}

void FoldOverWindows(const RowFold& how, const PixelWindows& windows, const void* from, void* to) {
  if (how.type == Type::kUint8) {
    return Folder<Fold::kMaximum>::OverWindows(windows, 1, static_cast<const uint8_t*>(from),
                                               static_cast<uint8_t*>(to));
  }
  const auto fold = how.fold == Fold::kSum ? Folder<Fold::kSum>::OverWindows<float>
                                           : Folder<Fold::kMaximum>::OverWindows<float>;
  fold(windows, how.factor, static_cast<const float*>(from), static_cast<float*>(to));
}

void FindDown(Fold fold, Type type, const void* matrix, size_t rows, size_t columns, size_t pitch,
              int32_t* to) {
  const auto find = [&](const auto* typed) {
    if (fold == Fold::kMaximum) {
      Folder<Fold::kMaximum>::FindInColumns(typed, rows, columns, pitch, to);
    } else {
      Folder<Fold::kMinimum>::FindInColumns(typed, rows, columns, pitch, to);
    }
  };
  if (type == Type::kUint8) return find(static_cast<const uint8_t*>(matrix));
  if (type == Type::kInt32) return find(static_cast<const int32_t*>(matrix));
  find(static_cast<const float*>(matrix));
}

void FoldAlong(Fold fold, Type type, const void* rows, size_t count, size_t length, float* to) {
  if (fold == Fold::kSum && type != Type::kFloat32) {
    const uint8_t flip = type == Type::kInt8 ? 0x80 : 0;
    for (size_t i = 0; i < count; ++i) {
      const uint64_t sum = SumOfBytes(static_cast<const uint8_t*>(rows) + i * length, length, flip);
      to[i] = static_cast<float>(static_cast<int64_t>(sum - flip * length));
    }
    return;
  }
  WithFolder(fold, [&]<typename F>(F) {
    for (size_t i = 0; i < count; ++i) {
      to[i] = type == Type::kFloat32
                  ? F::Along(static_cast<const float*>(rows) + i * length, length)
                  : F::Along(static_cast<const uint8_t*>(rows) + i * length, length);
    }
  });
}

void FindAlong(Fold fold, Type type, const void* rows, size_t count, size_t length, int32_t* to) {
  if (fold == Fold::kMaximum) return Folder<Fold::kMaximum>::FindAll(type, rows, count, length, to);
  Folder<Fold::kMinimum>::FindAll(type, rows, count, length, to);
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(FoldAcross);
HWY_EXPORT(FoldOverWindows);
HWY_EXPORT(FindDown);
HWY_EXPORT(FoldAlong);
HWY_EXPORT(FindAlong);

void FoldRows(const RowFold& how, std::span<const void* const> rows, size_t length, void* to) {
  HWY_DYNAMIC_DISPATCH(FoldAcross)(how, rows, length, to);
}

void FoldWindows(const RowFold& how, const PixelWindows& windows, const void* from, void* to) {
  HWY_DYNAMIC_DISPATCH(FoldOverWindows)(how, windows, from, to);
}

void FindExtremesOfColumns(Fold fold, Type type, const void* matrix, size_t rows, size_t columns,
                           size_t pitch, int32_t* to) {
  HWY_DYNAMIC_DISPATCH(FindDown)(fold, type, matrix, rows, columns, pitch, to);
}

void FoldEachRow(Fold fold, Type type, const void* rows, size_t count, size_t length, float* to) {
  HWY_DYNAMIC_DISPATCH(FoldAlong)(fold, type, rows, count, length, to);
}

void FindExtremes(Fold fold, Type type, const void* rows, size_t count, size_t length,
                  int32_t* to) {
  HWY_DYNAMIC_DISPATCH(FindAlong)(fold, type, rows, count, length, to);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
