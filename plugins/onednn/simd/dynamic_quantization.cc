#include "plugins/onednn/simd/dynamic_quantization.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/dynamic_quantization.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {

Bounds FindBounds(const float* values, size_t size) {
  Floats low = hn::Zero(kFloat);
  Floats high = low;
  ForEachVector(size, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    const Floats lanes = LoadLanes(values + i, count);
    low = hn::Min(lanes, low);
    high = hn::Max(lanes, high);
  });
  return {hn::ReduceMin(kFloat, low), hn::ReduceMax(kFloat, high)};
}

void RescaleSums(float scale, int32_t zero_point, const int32_t* weight_sums, const float* scales,
                 const float* biases, size_t size, float* values) {
  ForEachVector(size, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    const Ints sums = hn::NegMulAdd(hn::Set(kInt, zero_point), LoadLanes(weight_sums + i, count),
                                    hn::BitCast(kInt, LoadLanes(values + i, count)));
    const Floats factors = hn::Mul(hn::Set(kFloat, scale), LoadLanes(scales + i, count));
    StoreLanes(hn::MulAdd(hn::ConvertTo(kFloat, sums), factors, LoadLanes(biases + i, count)),
               values + i, count);
  });
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(FindBounds);
HWY_EXPORT(RescaleSums);

Bounds BoundsOf(const float* values, size_t count) {
  return HWY_DYNAMIC_DISPATCH(FindBounds)(values, count);
}

void Rescale(float scale, int32_t zero_point, const int32_t* weight_sums, const float* scales,
             const float* biases, size_t count, float* values) {
  HWY_DYNAMIC_DISPATCH(RescaleSums)(scale, zero_point, weight_sums, scales, biases, count, values);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
