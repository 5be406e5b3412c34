#include "plugins/onednn/simd/interpolation.h"

#include <algorithm>

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/interpolation.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/elementwise-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

using Shorts = hn::Vec<decltype(kShort)>;

// Between the passes, bytes have this many bits of fraction.
constexpr int kFractionBits = 7;

HWY_INLINE Floats Mix(Floats first, Floats second, Floats weight) {
  return hn::MulAdd(hn::Sub(second, first), weight, first);
}
HWY_INLINE Shorts Mix(Shorts first, Shorts second, Shorts weight) {
  return hn::Add(first, hn::MulFixedPoint15(hn::Sub(second, first), weight));
}

HWY_INLINE Floats WeightAs(const float*, float weight) { return hn::Set(kFloat, weight); }
HWY_INLINE Shorts WeightAs(const int16_t*, float weight) {
  return hn::Set(kShort, static_cast<int16_t>(std::min(weight * 32768, 32767.F)));
}

HWY_INLINE Floats Widen(Floats lanes) { return lanes; }
template <typename HalfOfBytes>
HWY_INLINE Shorts Widen(HalfOfBytes lanes) {
  return hn::ShiftLeft<kFractionBits>(hn::PromoteTo(kShort, lanes));
}

// A pixel's last vector overlaps the one before. If it is the only one it reaches into the next
// pixel, or is cut short at the row's end.
template <typename Element, typename Count, typename Lane>
HWY_INLINE void MixPixels(const Element* row, size_t length, Count channels,
                          std::span<const Sample> samples, Lane* to) {
  constexpr hn::ScalableTag<Lane> kTag;
  constexpr hn::Rebind<Element, decltype(kTag)> kStored;
  constexpr size_t kWidth = hn::MaxLanes(kTag);
  const size_t last = std::max<size_t>(channels, kWidth) - kWidth;
  for (const Sample sample : samples) {
    const size_t first = sample.first * channels;
    const size_t second = sample.second * channels;
    const auto weight = WeightAs(to, sample.weight);
    const auto mix = [&](const auto& load) NNSL_INLINE_LAMBDA {
      const auto one = [&](size_t c) NNSL_INLINE_LAMBDA {
        hn::StoreU(Mix(Widen(load(first + c)), Widen(load(second + c)), weight), kTag, to + c);
      };
      for (size_t c = 0; c + kWidth < channels; c += kWidth) one(c);
      one(last);
    };
    if (second + last + kWidth <= length) [[likely]] {
      mix([&](size_t at) NNSL_INLINE_LAMBDA { return hn::LoadU(kStored, row + at); });
    } else {
      mix([&](size_t at) { return LoadPart(kStored, row + at, std::min(kWidth, length - at)); });
    }
    to += channels;
  }
}

template <typename Byte>
void MixByteRows(const int16_t* first, const int16_t* second, float weight, size_t length,
                 Byte* to) {
  constexpr hn::ScalableTag<Byte> kTag;
  constexpr size_t kWidth = 4 * kLanes;
  const Shorts fraction = WeightAs(first, weight);
  const auto half = [&](size_t i) NNSL_INLINE_LAMBDA {
    const Shorts mixed = Mix(hn::LoadU(kShort, first + i), hn::LoadU(kShort, second + i), fraction);
    return hn::MulFixedPoint15(mixed, hn::Set(kShort, 1 << (15 - kFractionBits)));
  };
  const auto bytes = [&](size_t i) NNSL_INLINE_LAMBDA {
    return hn::OrderedDemote2To(kTag, half(i), half(i + kWidth / 2));
  };
  if (length < kWidth) return StorePart(bytes(0), to, length);
  for (size_t i = 0; i + kWidth < length; i += kWidth) hn::StoreU(bytes(i), kTag, to + i);
  hn::StoreU(bytes(length - kWidth), kTag, to + length - kWidth);
}

}  // namespace

void MixAnyPixels(Type type, const void* row, size_t length, size_t channels,
                  std::span<const Sample> samples, void* to) {
  if (type == Type::kFloat32 && channels == kLanes) {
    MixPixels(static_cast<const float*>(row), length, Whole(), samples, static_cast<float*>(to));
  } else if (type == Type::kFloat32) {
    MixPixels(static_cast<const float*>(row), length, channels, samples, static_cast<float*>(to));
  } else if (type == Type::kInt8) {
    MixPixels(static_cast<const int8_t*>(row), length, channels, samples,
              static_cast<int16_t*>(to));
  } else {
    MixPixels(static_cast<const uint8_t*>(row), length, channels, samples,
              static_cast<int16_t*>(to));
  }
}

void MixNarrowPixels(const float* row, const NarrowSamples& samples, float* to) {
  const int32_t* first = samples.first.data();
  const int32_t* second = samples.second.data();
  const float* weights = samples.weights.data();
  size_t i = 0;
  for (const NarrowSamples::Piece piece : samples.pieces) {
    const Floats low = hn::LoadU(kFloat, row + piece.window);
    const Floats high = hn::LoadU(kFloat, row + piece.window + kLanes);
    const auto pick = [&](const int32_t* positions) NNSL_INLINE_LAMBDA {
      return hn::TwoTablesLookupLanes(kFloat, low, high, hn::SetTableIndices(kFloat, positions));
    };
    hn::StoreU(Mix(pick(first + i), pick(second + i), hn::LoadU(kFloat, weights + i)), kFloat, to);
    to += piece.length;
    i += kLanes;
  }
}

void MixRows(Type type, const void* first, const void* second, float weight, size_t length,
             void* to) {
  const auto mix_bytes = [&](auto* bytes) {
    MixByteRows(static_cast<const int16_t*>(first), static_cast<const int16_t*>(second), weight,
                length, bytes);
  };
  if (type == Type::kInt8) return mix_bytes(static_cast<int8_t*>(to));
  if (type == Type::kUint8) return mix_bytes(static_cast<uint8_t*>(to));
  StoreEach(length, static_cast<float*>(to), [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    return Mix(LoadLanes(static_cast<const float*>(first) + i, count),
               LoadLanes(static_cast<const float*>(second) + i, count), hn::Set(kFloat, weight));
  });
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(MixAnyPixels);
HWY_EXPORT(MixNarrowPixels);
HWY_EXPORT(MixRows);

void InterpolatePixels(Type type, const void* row, size_t length, size_t channels,
                       std::span<const Sample> samples, void* to) {
  HWY_DYNAMIC_DISPATCH(MixAnyPixels)(type, row, length, channels, samples, to);
}

void InterpolateNarrowPixels(const float* row, const NarrowSamples& samples, float* to) {
  HWY_DYNAMIC_DISPATCH(MixNarrowPixels)(row, samples, to);
}

void InterpolateRows(Type type, const void* first, const void* second, float weight, size_t length,
                     void* to) {
  HWY_DYNAMIC_DISPATCH(MixRows)(type, first, second, weight, length, to);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
