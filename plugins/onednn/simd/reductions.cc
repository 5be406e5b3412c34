#include "plugins/onednn/simd/reductions.h"

#include <algorithm>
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

  template <typename Element>
  static HWY_INLINE float Along(const Element* row, size_t length) {
    Floats totals[4] = {Identity(), Identity(), Identity(), Identity()};
    size_t done = 0;
    for (; done + 4 * kLanes <= length; done += 4 * kLanes) {
      NNSL_UNROLL
      for (int i = 0; i < 4; ++i)
        totals[i] = Combine(totals[i], LoadFloats(row + done + i * kLanes, Whole()));
    }
    Floats total = Combine(Combine(totals[0], totals[1]), Combine(totals[2], totals[3]));
    ForEachVector(length - done, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
      total = hn::IfThenElse(hn::FirstN(kFloat, count),
                             Combine(total, LoadFloats(row + done + i, count)), total);
    });
    return AcrossLanes(total);
  }

  // Bytes are summed as integers, and converted once.
  template <typename Element>
  static void Across(const RowFold& how, std::span<const void* const> rows, size_t length,
                     float* to) {
    const Floats factor = hn::Set(kFloat, how.factor);
    const bool accumulate = how.accumulate;
    ForEachVector(length, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
      const auto load = [&](const void* row) NNSL_INLINE_LAMBDA {
        const auto lanes = LoadLanes(static_cast<const Element*>(row) + i, count);
        if constexpr (std::is_same_v<Element, float>) {
          return lanes;
        } else {
          return hn::PromoteTo(kInt, lanes);
        }
      };
      auto folded = load(rows[0]);
      for (const void* row : rows.subspan(1)) folded = Combine(folded, load(row));
      Floats result;
      if constexpr (std::is_same_v<Element, float>) {
        result = folded;
      } else {
        result = hn::ConvertTo(kFloat, folded);
      }
      if constexpr (kFold == Fold::kSum) result = hn::Mul(result, factor);
      StoreLanes(accumulate ? Combine(result, LoadLanes(to + i, count)) : result, to + i, count);
    });
  }

  static void AcrossBytes(bool accumulate, std::span<const void* const> rows, size_t length,
                          uint8_t* to) {
    for (size_t i = 0; i < length; i += 4 * kLanes) {
      const auto load = [&](const void* row) NNSL_INLINE_LAMBDA {
        return hn::LoadN(kByte, static_cast<const uint8_t*>(row) + i, length - i);
      };
      Bytes folded = load(accumulate ? to : rows[0]);
      for (const void* row : rows) folded = Combine(folded, load(row));
      hn::StoreN(folded, kByte, to + i, length - i);
    }
  }

  template <typename Element>
  static HWY_INLINE int32_t Find(const Element* row, size_t length) {
    const Floats extreme = hn::Set(kFloat, Along(row, length));
    for (size_t i = 0; i < length; i += kLanes) {
      const intptr_t lane =
          hn::FindFirstTrue(kFloat, hn::Eq(LoadFloats(row + i, std::min(kLanes, length - i)), extreme));
      if (lane >= 0 && i + lane < length) return static_cast<int32_t>(i + lane);
    }
    return 0;  // A NaN equals nothing.
  }

  // A short row of bytes needs one reduction, of keys that rank by value and then by position.
  static void FindInShortRows(const uint8_t* rows, size_t count, size_t length, int32_t* to) {
    constexpr hn::ScalableTag<uint16_t> kKey;
    constexpr hn::Rebind<uint8_t, decltype(kKey)> kNarrow;
    const auto flip = hn::Set(kKey, kFold == Fold::kMaximum ? 0xFF00 : 0);
    const auto absent = hn::VecFromMask(kKey, hn::Not(hn::FirstN(kKey, length)));
    const auto positions = hn::Or(hn::Iota(kKey, 0), absent);
    for (size_t row = 0; row < count; ++row) {
      const auto values = hn::PromoteTo(kKey, hn::LoadN(kNarrow, rows + row * length, length));
      to[row] =
          hn::ReduceMin(kKey, hn::Or(hn::Xor(hn::ShiftLeft<8>(values), flip), positions)) & 0xFF;
    }
  }

  static void FindAll(Type type, const void* rows, size_t count, size_t length, int32_t* to) {
    if (type == Type::kUint8 && length <= 2 * kLanes) {
      return FindInShortRows(static_cast<const uint8_t*>(rows), count, length, to);
    }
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
      F::template Across<float>(how, rows, length, static_cast<float*>(to));
    } else if constexpr (F::kSelects) {
      F::AcrossBytes(how.accumulate, rows, length, static_cast<uint8_t*>(to));
    } else {
      F::template Across<uint8_t>(how, rows, length, static_cast<float*>(to));
    }
  });
}

void FoldAlong(Fold fold, Type type, const void* rows, size_t count, size_t length, float* to) {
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
HWY_EXPORT(FoldAlong);
HWY_EXPORT(FindAlong);

void FoldRows(const RowFold& how, std::span<const void* const> rows, size_t length, void* to) {
  HWY_DYNAMIC_DISPATCH(FoldAcross)(how, rows, length, to);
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
