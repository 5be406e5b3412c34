#include "plugins/onednn/simd/binary.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/binary.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/opcodes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

// The rows of an argument. One that repeats is a single vector, which every column reads.
template <typename Lane>
class RowReader {
 public:
  explicit RowReader(const Argument& argument)
      : next_(static_cast<const Lane*>(argument.data)),
        step_(argument.row_step),
        mask_(argument.repeats ? 0 : SIZE_MAX) {}

  HWY_INLINE void Advance() {
    row_ = next_;
    next_ += step_;
    if (mask_ != 0) return;
    hn::Store(hn::Set(kTag, *row_), kTag, repeated_);
    row_ = repeated_;
  }

  HWY_INLINE size_t StepFor(size_t columns) const { return columns & mask_; }
  HWY_INLINE const Lane* At(size_t column) const { return row_ + StepFor(column); }

 private:
  static constexpr hn::ScalableTag<Lane> kTag = {};

  HWY_ALIGN Lane repeated_[hn::MaxLanes(kTag)];
  const Lane* row_ = nullptr;
  const Lane* next_;
  int64_t step_;
  size_t mask_;
};

// Calls body(a's row, b's row, the output's row).
template <typename Lane, typename Result, typename Body>
HWY_INLINE void ForEachRow(Argument a, Argument b, int64_t rows, size_t columns, void* to,
                           const Body& body) {
  RowReader<Lane> left(a);
  RowReader<Lane> right(b);
  for (int64_t row = 0; row < rows; ++row) {
    left.Advance();
    right.Advance();
    body(left, right, static_cast<Result*>(to) + row * columns);
  }
}

template <typename Lane, typename Function>
HWY_INLINE void MapRows(Argument a, Argument b, int64_t rows, size_t columns, void* to,
                        const Function function) {
  static constexpr hn::ScalableTag<Lane> kTag;
  constexpr size_t kWidth = hn::MaxLanes(kTag);
  ForEachRow<Lane, Lane>(
      a, b, rows, columns, to, [&](const auto& x, const auto& y, Lane* row) NNSL_INLINE_LAMBDA {
        if (columns < kWidth) [[unlikely]] {
          return StorePart(
              function(LoadPart(kTag, x.At(0), columns), LoadPart(kTag, y.At(0), columns)), row,
              columns);
        }
        const auto one = [&](const Lane* left, const Lane* right, Lane* result) NNSL_INLINE_LAMBDA {
          hn::StoreU(function(hn::LoadU(kTag, left), hn::LoadU(kTag, right)), kTag, result);
        };
        // Addresses without an index take fewer slots in the processor.
        const size_t last = columns - kWidth;
        const Lane* left = x.At(0);
        const Lane* right = y.At(0);
        for (Lane* result = row; result < row + last; result += kWidth) {
          one(left, right, result);
          left += x.StepFor(kWidth);
          right += y.StepFor(kWidth);
        }
        one(x.At(last), y.At(last), row + last);
      });
}

template <typename Test>
HWY_INLINE void CompareRows(Argument a, Argument b, int64_t rows, size_t columns, void* to,
                            const Test test) {
  ForEachRow<float, uint8_t>(
      a, b, rows, columns, to, [&](const auto& x, const auto& y, uint8_t* row) NNSL_INLINE_LAMBDA {
        StoreBytes(columns, 0, row, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
          const auto holds = test(LoadLanes(x.At(i), count), LoadLanes(y.At(i), count));
          return hn::IfThenElseZero(hn::RebindMask(kInt, holds), hn::Set(kInt, 1));
        });
      });
}

template <typename Lane>
void ChooseBytes(bool greater, Argument a, Argument b, int64_t rows, size_t columns, void* to) {
  using Vector = hn::Vec<hn::ScalableTag<Lane>>;
  if (greater) {
    MapRows<Lane>(a, b, rows, columns, to, [](Vector x, Vector y) { return hn::Max(x, y); });
  } else {
    MapRows<Lane>(a, b, rows, columns, to, [](Vector x, Vector y) { return hn::Min(x, y); });
  }
}

// combine(a, b) is the polynomial on unsigned bytes, saturated.
template <typename Combine>
HWY_INLINE void MapBytes(const BytePolynomial& polynomial, Argument a, Argument b, int64_t rows,
                         int64_t columns, void* to, const Combine combine) {
  const Bytes flip_a = hn::Set(kByte, polynomial.flips[0]);
  const Bytes flip_b = hn::Set(kByte, polynomial.flips[1]);
  const Bytes flip_result = hn::Set(kByte, polynomial.flips[2]);
  const Bytes low = hn::Set(kByte, polynomial.low);
  const Bytes high = hn::Set(kByte, polynomial.high);
  MapRows<uint8_t>(a, b, rows, columns, to, [=](Bytes xs, Bytes ys) NNSL_INLINE_LAMBDA {
    return hn::Xor(hn::Clamp(combine(hn::Xor(xs, flip_a), hn::Xor(ys, flip_b)), low, high),
                   flip_result);
  });
}

void EvaluateInFloats(const BytePolynomial& polynomial, Argument a, Argument b, int64_t rows,
                      int64_t columns, void* to) {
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
  MapBytes(polynomial, a, b, rows, columns, to, [=](Bytes xs, Bytes ys) NNSL_INLINE_LAMBDA {
    return hn::TableLookupBytes(NarrowInBlocks(quarter(0, xs, ys), quarter(8, xs, ys),
                                               quarter(16, xs, ys), quarter(24, xs, ys)),
                                order);
  });
}

// With a and b as the two words of a lane, one product of pairs weighs and adds them.
void EvaluateInWords(const BytePolynomial& polynomial, Argument a, Argument b, int64_t rows,
                     int64_t columns, void* to) {
  const auto [one, of_a, of_b] = polynomial.fixed->terms;
  const auto factors = hn::OddEven(hn::Set(kShort, static_cast<int16_t>(of_b)),
                                   hn::Set(kShort, static_cast<int16_t>(of_a)));
  const Ints offset = hn::Set(kInt, one);
  const int shift = polynomial.fixed->shift;
  const auto quarter = [=](Bytes words) NNSL_INLINE_LAMBDA {
    const Ints sums = hn::WidenMulPairwiseAdd(kInt, hn::BitCast(kShort, words), factors);
    return hn::ShiftRightSame(hn::Add(sums, offset), shift);
  };
  MapBytes(polynomial, a, b, rows, columns, to, [=](Bytes xs, Bytes ys) NNSL_INLINE_LAMBDA {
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

void EvaluateOnBytes(const BytePolynomial& polynomial, Argument a, Argument b, int64_t rows,
                     int64_t columns, void* to) {
  (polynomial.fixed ? EvaluateInWords : EvaluateInFloats)(polynomial, a, b, rows, columns, to);
}

void ApplyToEachRow(const Binary& how, Argument a, Argument b, int64_t rows, int64_t columns,
                    void* to) {
  using enum ir::Opcode;
  if (how.type != Type::kFloat32) {
    const auto choose = how.type == Type::kInt8 ? ChooseBytes<int8_t> : ChooseBytes<uint8_t>;
    return choose(how.opcode == kMaximum, a, b, rows, columns, to);
  }
  const Floats low = Splat(how.clamp.low);
  const Floats high = Splat(how.clamp.high);
  WithBinary(
      how.opcode,
      [&](const auto function) NNSL_INLINE_LAMBDA {
        MapRows<float>(a, b, rows, columns, to, [=](Floats x, Floats y) NNSL_INLINE_LAMBDA {
          return Clamp(function(x, y), low, high);
        });
      },
      [&](const auto test) NNSL_INLINE_LAMBDA { CompareRows(a, b, rows, columns, to, test); });
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(ApplyToEachRow);
HWY_EXPORT(EvaluateOnBytes);

void ApplyToRows(const BytePolynomial& polynomial, Argument a, Argument b, int64_t rows,
                 int64_t columns, void* to) {
  HWY_DYNAMIC_DISPATCH(EvaluateOnBytes)(polynomial, a, b, rows, columns, to);
}

void ApplyToRows(const Binary& how, Argument a, Argument b, int64_t rows, int64_t columns,
                 void* to) {
  HWY_DYNAMIC_DISPATCH(ApplyToEachRow)(how, a, b, rows, columns, to);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
