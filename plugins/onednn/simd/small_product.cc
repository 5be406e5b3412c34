#include "plugins/onednn/simd/small_product.h"

#include <algorithm>

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/small_product.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

// Some columns of up to kRows rows. The last row stands in for those that are missing.
template <int64_t kRows, size_t kVectors, typename Element, typename Count>
HWY_INLINE void MultiplyStrip(const SmallProduct& product, int64_t rows, const float* left,
                              const Element* right, Count count, float* to) {
  const Floats zero = hn::Set(kFloat, static_cast<float>(product.right.zero_point));
  const auto for_each_sum = [&](const auto& body) NNSL_INLINE_LAMBDA {
    NNSL_UNROLL
    for (int64_t r = 0; r < kRows; ++r) {
      NNSL_UNROLL
      for (size_t v = 0; v < kVectors; ++v) body(r, v, r == 0 ? 0 : std::min(r, rows - 1));
    }
  };
  Floats sums[kRows][kVectors];
  for_each_sum([&](int64_t r, size_t v, int64_t)
                   NNSL_INLINE_LAMBDA { sums[r][v] = hn::Zero(kFloat); });
  for (int64_t k = 0; k < product.depth; ++k) {
    for_each_sum([&](int64_t r, size_t v, int64_t row) NNSL_INLINE_LAMBDA {
      const Floats stored = LoadFloats(right + k * product.columns + v * kLanes, count);
      sums[r][v] = hn::MulAdd(sizeof(Element) == 1 ? hn::Sub(stored, zero) : stored,
                              hn::Set(kFloat, left[row * product.depth + k]), sums[r][v]);
    });
  }
  for_each_sum([&](int64_t r, size_t v, int64_t row) NNSL_INLINE_LAMBDA {
    StoreLanes(hn::Mul(sums[r][v], hn::Set(kFloat, product.right.scale)),
               to + row * product.columns + v * kLanes, count);
  });
}

template <typename Element>
void MultiplyRows(const SmallProduct product, int64_t rows, const float* left, const void* matrix,
                  float* to) {
  constexpr size_t kAtOnce = 4;
  constexpr int64_t kTileRows = kRegisters / 8;
  const auto* right = static_cast<const Element*>(matrix);
  const size_t columns = product.columns;
  if (columns >= kAtOnce * kLanes) {
    ForEachWholeVector<kAtOnce * kLanes>(columns, [&](size_t i) NNSL_INLINE_LAMBDA {
      if (rows == 1) return MultiplyStrip<1, kAtOnce>(product, 1, left, right + i, Whole(), to + i);
      for (int64_t row = 0; row < rows; row += kTileRows) {
        MultiplyStrip<kTileRows, kAtOnce>(product, rows - row, left + row * product.depth,
                                          right + i, Whole(), to + row * columns + i);
      }
    });
    return;
  }
  for (int64_t row = 0; row < rows; ++row, left += product.depth, to += columns) {
    ForEachVector(columns, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
      MultiplyStrip<1, 1>(product, 1, left, right + i, count, to + i);
    });
  }
}

template <size_t kRows>
HWY_INLINE void DotSomeRows(const float* rows, size_t length, const float* vector, float* to) {
  Floats sums[kRows];
  NNSL_UNROLL
  for (Floats& sum : sums) sum = hn::Zero(kFloat);
  ForEachVector(length, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    const Floats factors = LoadLanes(vector + i, count);
    NNSL_UNROLL
    for (size_t row = 0; row < kRows; ++row) {
      sums[row] = hn::MulAdd(LoadLanes(rows + row * length + i, count), factors, sums[row]);
    }
  });
  NNSL_UNROLL
  for (size_t row = 0; row < kRows; ++row) to[row] = hn::ReduceSum(kFloat, sums[row]);
}

}  // namespace

void DotEachRow(const float* matrix, int64_t rows, int64_t length, const float* vector, float* to) {
  constexpr int64_t kAtOnce = 4;
  int64_t row = 0;
  for (; row + kAtOnce <= rows; row += kAtOnce)
    DotSomeRows<kAtOnce>(matrix + row * length, length, vector, to + row);
  for (; row < rows; ++row) DotSomeRows<1>(matrix + row * length, length, vector, to + row);
}

void MultiplyUnpacked(const SmallProduct& product, int64_t rows, const float* left,
                      const void* right, float* to) {
  const auto multiply = product.right.type == Type::kFloat32 ? MultiplyRows<float>
                        : product.right.type == Type::kInt8  ? MultiplyRows<int8_t>
                                                             : MultiplyRows<uint8_t>;
  multiply(product, rows, left, right, to);
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(MultiplyUnpacked);
HWY_EXPORT(DotEachRow);

void Multiply(const SmallProduct& product, int64_t rows, const float* left, const void* right,
              float* to) {
  HWY_DYNAMIC_DISPATCH(MultiplyUnpacked)(product, rows, left, right, to);
}

void DotRows(const float* matrix, int64_t rows, int64_t length, const float* vector, float* to) {
  HWY_DYNAMIC_DISPATCH(DotEachRow)(matrix, rows, length, vector, to);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
