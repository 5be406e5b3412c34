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

}  // namespace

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

void Multiply(const SmallProduct& product, int64_t rows, const float* left, const void* right,
              float* to) {
  HWY_DYNAMIC_DISPATCH(MultiplyUnpacked)(product, rows, left, right, to);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
