#include "plugins/onednn/simd/small_product.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/small_product.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

template <size_t kVectors, typename Element, typename Count>
HWY_INLINE void MultiplyStrip(const SmallProduct& product, const float* left, const Element* right,
                              Count count, float* to) {
  const Floats zero = hn::Set(kFloat, static_cast<float>(product.right.zero_point));
  Floats sums[kVectors];
  NNSL_UNROLL
  for (Floats& sum : sums) sum = hn::Zero(kFloat);
  for (int64_t k = 0; k < product.depth; ++k) {
    const Floats factor = hn::Set(kFloat, left[k]);
    NNSL_UNROLL
    for (size_t i = 0; i < kVectors; ++i) {
      const Floats stored = LoadFloats(right + k * product.columns + i * kLanes, count);
      sums[i] = hn::MulAdd(sizeof(Element) == 1 ? hn::Sub(stored, zero) : stored, factor, sums[i]);
    }
  }
  NNSL_UNROLL
  for (size_t i = 0; i < kVectors; ++i) {
    StoreLanes(hn::Mul(sums[i], hn::Set(kFloat, product.right.scale)), to + i * kLanes, count);
  }
}

template <typename Element>
void MultiplyRows(const SmallProduct product, int64_t rows, const float* left, const void* matrix,
                  float* to) {
  constexpr size_t kAtOnce = 4;
  const auto* right = static_cast<const Element*>(matrix);
  const size_t columns = product.columns;
  for (int64_t row = 0; row < rows; ++row, to += columns) {
    const float* factors = left + row * product.depth;
    if (columns >= kAtOnce * kLanes) {
      ForEachWholeVector<kAtOnce * kLanes>(columns, [&](size_t i) NNSL_INLINE_LAMBDA {
        MultiplyStrip<kAtOnce>(product, factors, right + i, Whole(), to + i);
      });
      continue;
    }
    ForEachVector(columns, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
      MultiplyStrip<1>(product, factors, right + i, count, to + i);
    });
  }
}

// The processor foresees no load in another page, so each row fetches the one that follows it here.
template <size_t kRows>
HWY_INLINE void DotSomeRows(const float* rows, size_t length, const float* vector, float* to) {
  Floats sums[kRows];
  NNSL_UNROLL
  for (Floats& sum : sums) sum = hn::Zero(kFloat);
  ForEachVector(length, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    const Floats factors = LoadLanes(vector + i, count);
    NNSL_UNROLL
    for (size_t row = 0; row < kRows; ++row) {
      __builtin_prefetch(rows + (row + kRows) * length + i, 0, 2);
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
