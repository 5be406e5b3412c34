#include "plugins/onednn/simd/binary.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/binary.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/opcodes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

// A row of an argument, as whole vectors and as a last, short one.
template <typename Lane>
class Consecutive {
 public:
  HWY_INLINE explicit Consecutive(const Lane* row) : row_(row) {}

  HWY_INLINE auto At(size_t i, Whole = {}) const { return hn::LoadU(kTag, row_ + i); }
  HWY_INLINE auto At(size_t i, size_t count) const { return LoadPart(kTag, row_ + i, count); }

 private:
  static constexpr hn::ScalableTag<Lane> kTag = {};
  const Lane* row_;
};

template <typename Lane>
class Repeated {
 public:
  HWY_INLINE explicit Repeated(const Lane* row) : lanes_(hn::Set(hn::ScalableTag<Lane>(), *row)) {}

  HWY_INLINE auto At(size_t, size_t = 0) const { return lanes_; }

 private:
  hn::Vec<hn::ScalableTag<Lane>> lanes_;
};

template <typename Left, typename Right, typename Lane, typename Result, typename Body>
HWY_INLINE void ForEachRowAs(const Argument a, const Argument b, const Extents extents, Result* to,
                             const Body& body) {
  for (int64_t plane = 0; plane < extents.planes; ++plane) {
    const Lane* left = static_cast<const Lane*>(a.data) + plane * a.plane_step;
    const Lane* right = static_cast<const Lane*>(b.data) + plane * b.plane_step;
    for (int64_t row = 0; row < extents.rows; ++row) {
      body(Left(left), Right(right), to);
      left += a.row_step;
      right += b.row_step;
      to += extents.columns;
    }
  }
}

// Calls body(a's row, b's row, the output's row).
template <typename Lane, typename Result, typename Body>
HWY_INLINE void ForEachRow(const Argument& a, const Argument& b, const Extents& extents, Result* to,
                           const Body& body) {
  using Many = Consecutive<Lane>;
  using One = Repeated<Lane>;
  if (a.repeats) return ForEachRowAs<One, Many, Lane>(a, b, extents, to, body);
  if (b.repeats) return ForEachRowAs<Many, One, Lane>(a, b, extents, to, body);
  ForEachRowAs<Many, Many, Lane>(a, b, extents, to, body);
}

template <typename Lane, typename Function>
HWY_INLINE void MapRows(const Argument& a, const Argument& b, const Extents& extents, void* to,
                        const Function function) {
  static constexpr hn::ScalableTag<Lane> kTag;
  constexpr size_t kWidth = hn::MaxLanes(kTag);
  constexpr size_t kAhead = 1024 / sizeof(Lane);
  const size_t columns = extents.columns;
  const auto map = [&](const auto x, const auto y, Lane* row) NNSL_INLINE_LAMBDA {
    if (columns < kWidth) [[unlikely]] {
      return StorePart(function(x.At(0, columns), y.At(0, columns)), row, columns);
    }
    // A store that spans two cache lines is slow unless both have arrived.
    if (columns % kWidth != 0) {
      __builtin_prefetch(row + kAhead, 1);
      __builtin_prefetch(row + kAhead + columns / 2, 1);
    }
    const size_t last = columns - kWidth;
    const auto store = [&](size_t i) NNSL_INLINE_LAMBDA {
      hn::StoreU(function(x.At(i), y.At(i)), kTag, row + i);
    };
#pragma GCC unroll 2
    for (size_t i = 0; i < last; i += kWidth) store(i);
    store(last);
  };
  ForEachRow<Lane>(a, b, extents, static_cast<Lane*>(to), map);
}

template <typename Test>
HWY_INLINE void CompareRows(const Argument& a, const Argument& b, const Extents& extents, void* to,
                            const Test test) {
  const size_t columns = extents.columns;
  const auto compare = [&](const auto x, const auto y, uint8_t* row) NNSL_INLINE_LAMBDA {
    StoreBytes(columns, 0, row, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
      const auto holds = test(x.At(i, count), y.At(i, count));
      return hn::IfThenElseZero(hn::RebindMask(kInt, holds), hn::Set(kInt, 1));
    });
  };
  ForEachRow<float>(a, b, extents, static_cast<uint8_t*>(to), compare);
}

template <typename Lane>
void ChooseBytes(bool greater, const Argument& a, const Argument& b, const Extents& extents,
                 void* to) {
  using Vector = hn::Vec<hn::ScalableTag<Lane>>;
  if (greater) {
    MapRows<Lane>(a, b, extents, to, [](Vector x, Vector y) { return hn::Max(x, y); });
  } else {
    MapRows<Lane>(a, b, extents, to, [](Vector x, Vector y) { return hn::Min(x, y); });
  }
}

// combine(a, b) is the polynomial on unsigned bytes, saturated.
template <typename Combine>
HWY_INLINE void MapBytes(const BytePolynomial& polynomial, const Argument& a, const Argument& b,
                         const Extents& extents, void* to, const Combine combine) {
  const Bytes flip_a = hn::Set(kByte, polynomial.flips[0]);
  const Bytes flip_b = hn::Set(kByte, polynomial.flips[1]);
  const Bytes flip_result = hn::Set(kByte, polynomial.flips[2]);
  const Bytes low = hn::Set(kByte, polynomial.low);
  const Bytes high = hn::Set(kByte, polynomial.high);
  MapRows<uint8_t>(a, b, extents, to, [=](Bytes xs, Bytes ys) NNSL_INLINE_LAMBDA {
    return hn::Xor(hn::Clamp(combine(hn::Xor(xs, flip_a), hn::Xor(ys, flip_b)), low, high),
                   flip_result);
  });
}

void EvaluateInFloats(const BytePolynomial& polynomial, const Argument& a, const Argument& b,
                      const Extents& extents, void* to) {
  const Floats one = Splat(polynomial.terms[0]);
  const Floats of_a = Splat(polynomial.terms[1]);
  const Floats of_b = Splat(polynomial.terms[2]);
  const Floats of_both = Splat(polynomial.terms[3]);
  // Each quarter is every fourth byte, so that no lane crosses a block on the way in or out.
  const auto quarter = [=](int shift, Bytes xs, Bytes ys) NNSL_INLINE_LAMBDA {
    const auto widen = [shift](Bytes bytes) NNSL_INLINE_LAMBDA {
      const auto words = hn::ShiftRightSame(hn::BitCast(hn::ScalableTag<uint32_t>(), bytes), shift);
      const Ints ints = hn::BitCast(kInt, words);
      return hn::ConvertTo(kFloat, shift == 24 ? ints : hn::And(ints, hn::Set(kInt, 255)));
    };
    const Floats y = widen(ys);
    return hn::ConvertInRangeTo(
        kInt, hn::MulAdd(hn::MulAdd(y, of_both, of_a), widen(xs), hn::MulAdd(y, of_b, one)));
  };
  alignas(16) static constexpr uint8_t kOrder[] = {0, 4, 8,  12, 1, 5, 9,  13,
                                                   2, 6, 10, 14, 3, 7, 11, 15};
  const Bytes order = hn::LoadDup128(kByte, kOrder);
  MapBytes(polynomial, a, b, extents, to, [=](Bytes xs, Bytes ys) NNSL_INLINE_LAMBDA {
    return hn::TableLookupBytes(NarrowInBlocks(quarter(0, xs, ys), quarter(8, xs, ys),
                                               quarter(16, xs, ys), quarter(24, xs, ys)),
                                order);
  });
}

// With a and b as the two words of a lane, one product of pairs weighs and adds them.
void EvaluateInWords(const BytePolynomial& polynomial, const Argument& a, const Argument& b,
                     const Extents& extents, void* to) {
  const auto [one, of_a, of_b] = polynomial.fixed->terms;
  const auto factors = hn::OddEven(hn::Set(kShort, static_cast<int16_t>(of_b)),
                                   hn::Set(kShort, static_cast<int16_t>(of_a)));
  const Ints offset = hn::Set(kInt, one);
  const int shift = polynomial.fixed->shift;
  const auto quarter = [=](Bytes words) NNSL_INLINE_LAMBDA {
    const Ints sums = hn::WidenMulPairwiseAdd(kInt, hn::BitCast(kShort, words), factors);
    return hn::ShiftRightSame(hn::Add(sums, offset), shift);
  };
  MapBytes(polynomial, a, b, extents, to, [=](Bytes xs, Bytes ys) NNSL_INLINE_LAMBDA {
    const Bytes zero = hn::Zero(kByte);
    const Bytes lower = hn::InterleaveLower(kByte, xs, ys);
    const Bytes upper = hn::InterleaveUpper(kByte, xs, ys);
    return NarrowInBlocks(quarter(hn::InterleaveLower(kByte, lower, zero)),
                          quarter(hn::InterleaveUpper(kByte, lower, zero)),
                          quarter(hn::InterleaveLower(kByte, upper, zero)),
                          quarter(hn::InterleaveUpper(kByte, upper, zero)));
  });
}

}  // namespace

void EvaluateOnBytes(const BytePolynomial& polynomial, const Argument& a, const Argument& b,
                     const Extents& extents, void* to) {
  (polynomial.fixed ? EvaluateInWords : EvaluateInFloats)(polynomial, a, b, extents, to);
}

void ApplyToEachRow(const Binary& how, const Argument& a, const Argument& b, const Extents& extents,
                    void* to) {
  using enum ir::Opcode;
  if (how.type != Type::kFloat32) {
    const auto choose = how.type == Type::kInt8 ? ChooseBytes<int8_t> : ChooseBytes<uint8_t>;
    return choose(how.opcode == kMaximum, a, b, extents, to);
  }
  const Floats low = Splat(how.clamp.low);
  const Floats high = Splat(how.clamp.high);
  WithBinary(
      how.opcode,
      [&](const auto function) NNSL_INLINE_LAMBDA {
        MapRows<float>(a, b, extents, to, [=](Floats x, Floats y) NNSL_INLINE_LAMBDA {
          return Clamp(function(x, y), low, high);
        });
      },
      [&](const auto test) NNSL_INLINE_LAMBDA { CompareRows(a, b, extents, to, test); });
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(ApplyToEachRow);
HWY_EXPORT(EvaluateOnBytes);

void ApplyToRows(const BytePolynomial& polynomial, const Argument& a, const Argument& b,
                 const Extents& extents, void* to) {
  HWY_DYNAMIC_DISPATCH(EvaluateOnBytes)(polynomial, a, b, extents, to);
}

void ApplyToRows(const Binary& how, const Argument& a, const Argument& b, const Extents& extents,
                 void* to) {
  HWY_DYNAMIC_DISPATCH(ApplyToEachRow)(how, a, b, extents, to);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
