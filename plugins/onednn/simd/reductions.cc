#include "plugins/onednn/simd/reductions.h"

#include <algorithm>

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/reductions.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/folder-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

// Bytes are summed as integers, and converted once.
template <typename Element, typename ResultTag>
using FoldedTag = std::conditional_t<std::is_same_v<Element, hn::TFromD<ResultTag>>, ResultTag,
                                     hn::RebindToSigned<ResultTag>>;

template <typename Tag, typename Element>
HWY_INLINE hn::Vec<Tag> LoadAs(Tag tag, const Element* from) {
  const auto lanes = hn::LoadU(hn::Rebind<Element, Tag>(), from);
  if constexpr (std::is_same_v<Element, hn::TFromD<Tag>>) {
    return lanes;
  } else {
    return hn::PromoteTo(tag, lanes);
  }
}

template <Fold kFold>
struct Reducer : Folder<kFold> {
  using Folder<kFold>::Begin;
  using Folder<kFold>::Combine;

  template <typename Element>
  using Result = std::conditional_t<Folder<kFold>::kSelects, Element, float>;

  // Calls store(i, finish(i, the fold of the rows' elements from i on)) for vectors that cover
  // [0, length), which is at least one. The last may overlap, and is finished before any is stored.
  template <typename Element, typename Tag, typename Finish, typename Store>
  static HWY_INLINE void AcrossVectors(Tag tag, std::span<const void* const> rows, size_t skip,
                                       size_t length, const Finish& finish, const Store& store) {
    constexpr size_t kWidth = hn::MaxLanes(Tag());
    constexpr int kAtOnce = 4;
    const auto load = [&](const void* row, size_t i) NNSL_INLINE_LAMBDA {
      return LoadAs(tag, static_cast<const Element*>(row) + (skip + i));
    };
    const auto one = [&](size_t i) NNSL_INLINE_LAMBDA {
      auto folded = Begin(load(rows[0], i));
      for (const void* row : rows.subspan(1)) folded = Combine(folded, load(row, i));
      return finish(i, folded);
    };
    const bool has_tail = length % kWidth != 0;
    const auto tail = has_tail ? one(length - kWidth) : decltype(one(0))();
    size_t i = 0;
    for (; i + kAtOnce * kWidth <= length; i += kAtOnce * kWidth) {
      hn::Vec<Tag> folded[kAtOnce];
      NNSL_UNROLL
      for (int n = 0; n < kAtOnce; ++n) folded[n] = Begin(load(rows[0], i + n * kWidth));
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
    return how.accumulate ? Combine(hn::LoadU(tag, to), results) : results;
  }

  // `tag` is that of the results.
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
    AcrossVectors<Element>(
        FoldedTag<Element, Tag>(), rows, how.skip, length,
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
  static void OverRows(const RowFold& how, std::span<const void* const> rows, size_t length,
                       void* to) {
    auto* results = static_cast<Result<Element>*>(to);
    if constexpr (std::is_same_v<Element, Result<Element>>) {
      Across<Element>(hn::ScalableTag<Element>(), how, rows, length, results);
    } else {
      SumBytes<Element>(how, rows, length, results);
    }
  }

  template <typename Element>
  static void OverWindows(float factor, const Windows windows, const Element* from,
                          Result<Element>* to) {
    constexpr hn::ScalableTag<Result<Element>> kTag;
    constexpr FoldedTag<Element, hn::ScalableTag<Result<Element>>> kFolded;
    const RowFold how = {.factor = factor};
    const auto run = [&](auto taps) NNSL_INLINE_LAMBDA {
      for (size_t n = 0; n < windows.count; ++n, from += windows.stride, to += windows.pitch) {
        ForEachWholeVector<hn::MaxLanes(kTag)>(windows.channels, [&](size_t i) NNSL_INLINE_LAMBDA {
          auto folded = Begin(LoadAs(kFolded, from + i));
          for (size_t tap = 1; tap < taps; ++tap) {
            folded = Combine(folded, LoadAs(kFolded, from + tap * windows.step + i));
          }
          hn::StoreU(Results(kTag, how, folded, to + i), kTag, to + i);
        });
      }
    };
    if (windows.taps == 2) return run(std::integral_constant<size_t, 2>());
    if (windows.taps == 3) return run(std::integral_constant<size_t, 3>());
    run(windows.taps);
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

// Calls body(reducer, elements).
template <typename Body>
HWY_INLINE void WithReducer(Fold fold, Type type, const void* data, const Body& body) {
  if (fold == Fold::kProduct)
    return body(Reducer<Fold::kProduct>(), static_cast<const float*>(data));
  WithElements(type, data, [&](const auto* elements) NNSL_INLINE_LAMBDA {
    if (fold == Fold::kSum) return body(Reducer<Fold::kSum>(), elements);
    if (fold == Fold::kMaximum) return body(Reducer<Fold::kMaximum>(), elements);
    body(Reducer<Fold::kMinimum>(), elements);
  });
}

}  // namespace

void FoldAcross(const RowFold& how, std::span<const void* const> rows, size_t length, void* to) {
  WithReducer(how.fold, how.type, rows[0], [&]<typename R, typename Element>(R, const Element*) {
    R::template OverRows<Element>(how, rows, length, to);
  });
}

void FoldOverWindows(const RowFold& how, const Windows& windows, const void* from, void* to) {
  WithReducer(how.fold, how.type, from, [&]<typename R, typename Element>(R, const Element* first) {
    R::OverWindows(how.factor, windows, first, static_cast<R::template Result<Element>*>(to));
  });
}

void FoldAlong(Fold fold, Type type, const void* rows, size_t count, size_t length, float* to) {
  WithReducer(fold, type, rows, [&]<typename R, typename Element>(R, const Element* row) {
    for (size_t i = 0; i < count; ++i, row += length) {
      if constexpr (sizeof(Element) == 1 && !R::kSelects) {
        constexpr uint8_t kFlip = std::is_signed_v<Element> ? 0x80 : 0;
        const uint64_t sum = SumOfBytes(reinterpret_cast<const uint8_t*>(row), length, kFlip);
        to[i] = static_cast<float>(static_cast<int64_t>(sum - kFlip * length));
      } else {
        to[i] = R::Along(row, length);
      }
    }
  });
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(FoldAcross);
HWY_EXPORT(FoldOverWindows);
HWY_EXPORT(FoldAlong);

void FoldRows(const RowFold& how, std::span<const void* const> rows, size_t length, void* to) {
  HWY_DYNAMIC_DISPATCH(FoldAcross)(how, rows, length, to);
}

void FoldWindows(const RowFold& how, const Windows& windows, const void* from, void* to) {
  HWY_DYNAMIC_DISPATCH(FoldOverWindows)(how, windows, from, to);
}

void FoldEachRow(Fold fold, Type type, const void* rows, size_t count, size_t length, float* to) {
  HWY_DYNAMIC_DISPATCH(FoldAlong)(fold, type, rows, count, length, to);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
