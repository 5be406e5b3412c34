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

  HWY_INLINE const Lane* At(size_t column) const { return row_ + (column & mask_); }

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
        const auto one = [&](size_t i) NNSL_INLINE_LAMBDA {
          hn::StoreU(function(hn::LoadU(kTag, x.At(i)), hn::LoadU(kTag, y.At(i))), kTag, row + i);
        };
        const size_t last = columns - kWidth;
        for (size_t i = 0; i < last; i += kWidth) one(i);
        one(last);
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

}  // namespace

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

void ApplyToRows(const Binary& how, Argument a, Argument b, int64_t rows, int64_t columns,
                 void* to) {
  HWY_DYNAMIC_DISPATCH(ApplyToEachRow)(how, a, b, rows, columns, to);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
