#include "plugins/onednn/simd/interpolation.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/interpolation.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats Mix(Floats first, Floats second, Floats weight) {
  return hn::MulAdd(hn::Sub(second, first), weight, first);
}

template <typename Element>
HWY_INLINE void MixPixels(const Element* row, size_t channels, std::span<const Sample> samples,
                          float* to) {
  for (const Sample sample : samples) {
    const Element* first = row + sample.first * channels;
    const Element* second = row + sample.second * channels;
    const Floats weight = hn::Set(kFloat, sample.weight);
    ForEachVector(channels, [&](size_t c, auto count) NNSL_INLINE_LAMBDA {
      hn::StoreU(Mix(LoadFloats(first + c, count), LoadFloats(second + c, count), weight), kFloat,
                 to + c);
    });
    to += channels;
  }
}

}  // namespace

void MixAnyPixels(Type type, const void* row, size_t channels, std::span<const Sample> samples,
                  float* to) {
  if (type == Type::kFloat32)
    return MixPixels(static_cast<const float*>(row), channels, samples, to);
  MixPixels(static_cast<const uint8_t*>(row), channels, samples, to);
}

void MixRows(Type type, const float* first, const float* second, float weight, size_t length,
             void* to) {
  const auto mix = [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    return Mix(LoadLanes(first + i, count), LoadLanes(second + i, count), hn::Set(kFloat, weight));
  };
  if (type == Type::kFloat32) {
    return ForEachVector(length, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
      StoreLanes(mix(i, count), static_cast<float*>(to) + i, count);
    });
  }
  StoreBytes(length, 0, static_cast<uint8_t*>(to), [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    return hn::ConvertInRangeTo(kInt, hn::Add(mix(i, count), hn::Set(kFloat, 0.5F)));
  });
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(MixAnyPixels);
HWY_EXPORT(MixRows);

void InterpolatePixels(Type type, const void* row, size_t channels, std::span<const Sample> samples,
                       float* to) {
  HWY_DYNAMIC_DISPATCH(MixAnyPixels)(type, row, channels, samples, to);
}

void InterpolateRows(Type type, const float* first, const float* second, float weight,
                     size_t length, void* to) {
  HWY_DYNAMIC_DISPATCH(MixRows)(type, first, second, weight, length, to);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
