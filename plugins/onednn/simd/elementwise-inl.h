// What instructions and conversions share. Included once for each of Highway's targets.
#if defined(NNSL_PLUGINS_ONEDNN_SIMD_ELEMENTWISE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NNSL_PLUGINS_ONEDNN_SIMD_ELEMENTWISE_INL_H_
#undef NNSL_PLUGINS_ONEDNN_SIMD_ELEMENTWISE_INL_H_
#else
#define NNSL_PLUGINS_ONEDNN_SIMD_ELEMENTWISE_INL_H_
#endif

#include "plugins/onednn/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {

// Stores lanes(first, count) over [0, size). The last vector overlaps the one before and is
// computed first, so `to` may be what they read.
template <typename Element, typename Lanes>
HWY_INLINE void StoreEach(size_t size, Element* to, const Lanes& lanes) {
  if (size < kLanes) return size == 0 ? void() : StoreLanes(lanes(0, size), to, size);
  const size_t last = size - kLanes;
  const auto tail = lanes(last, Whole());
#pragma GCC unroll 2
  for (size_t i = 0; i < last; i += kLanes) StoreLanes(lanes(i, Whole()), to + i, Whole());
  StoreLanes(tail, to + last, Whole());
}

template <typename Element, typename Function>
HWY_INLINE void Map(const Element* from, size_t size, float* to, const Function& function) {
  StoreEach(size, to, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    return function(LoadFloats(from + i, count));
  });
}

HWY_INLINE auto IsZero(Floats x) { return hn::Eq(x, Splat(0)); }

HWY_INLINE auto ToHalf(Floats x) {
  return hn::DemoteTo(hn::Rebind<hwy::float16_t, decltype(kFloat)>(), x);
}

// No integer stands for a NaN, so it is stored as a real zero.
HWY_INLINE Floats NanToZero(Floats x) { return hn::IfThenZeroElse(hn::IsNaN(x), x); }

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_ELEMENTWISE_INL_H_
