#include "plugins/onednn/simd/conversions.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/conversions.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/elementwise-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

template <typename Element, typename Function>
HWY_INLINE void Narrow(const float* from, size_t size, void* to, const Function& function) {
  StoreEach(size, static_cast<Element*>(to), [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    return function(LoadLanes(from + i, count));
  });
}

// Signed bytes are encoded as unsigned ones 128 higher, whose top bit is then flipped.
void EncodeBytes(const Format& format, const float* from, size_t size, uint8_t* to) {
  const uint8_t flip = format.type == Type::kInt8 ? 0x80 : 0;
  const Floats factor = Splat(1 / format.scale);
  const Floats offset = Splat(static_cast<float>(format.zero_point + flip) + 0.5F);
  StoreBytes(size, flip, to, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    const Floats scaled = hn::MulAdd(NanToZero(LoadLanes(from + i, count)), factor, offset);
    return hn::ConvertInRangeTo(kInt, Clamp(scaled, Splat(0), Splat(255)));
  });
}

}  // namespace

void DecodeSpan(const Format& format, const void* from, size_t size, float* to) {
  const Floats zero = Splat(static_cast<float>(format.zero_point));
  const Floats scale = Splat(format.scale);
  const auto dequantize = [&](Floats q) { return hn::Mul(hn::Sub(q, zero), scale); };
  const auto keep = [](Floats x) { return x; };
  switch (format.type) {
    case Type::kFloat32:
      return Map(static_cast<const float*>(from), size, to, keep);
    case Type::kFloat16:
      return Map(static_cast<const hwy::float16_t*>(from), size, to, keep);
    case Type::kInt32:
      return Map(static_cast<const int32_t*>(from), size, to, keep);
    case Type::kInt16:
      return Map(static_cast<const int16_t*>(from), size, to, dequantize);
    case Type::kUint16:
      return Map(static_cast<const uint16_t*>(from), size, to, dequantize);
    case Type::kInt8:
      return Map(static_cast<const int8_t*>(from), size, to, dequantize);
    case Type::kBool:
      return Map(static_cast<const uint8_t*>(from), size, to,
                 [](Floats x) { return hn::Min(x, Splat(1)); });
    default:
      return Map(static_cast<const uint8_t*>(from), size, to, dequantize);
  }
}

void EncodeSpan(const Format& format, const float* from, size_t size, void* to) {
  switch (format.type) {
    case Type::kFloat32:
      return Narrow<float>(from, size, to, [](Floats x) { return x; });
    case Type::kFloat16:
      return Narrow<hwy::float16_t>(from, size, to, [](Floats x) { return ToHalf(x); });
    case Type::kInt32:
      return Narrow<int32_t>(from, size, to, [](Floats x) { return hn::NearestInt(NanToZero(x)); });
    case Type::kInt16:
      return Narrow<int16_t>(from, size, to, [factor = 1 / format.scale](Floats x) {
        return hn::DemoteTo(hn::Rebind<int16_t, decltype(kInt)>(),
                            hn::NearestInt(hn::Mul(NanToZero(x), Splat(factor))));
      });
    case Type::kUint16:
      return Narrow<uint16_t>(from, size, to, [factor = 1 / format.scale, &format](Floats x) {
        const Floats zero = Splat(static_cast<float>(format.zero_point) + 0.5F);
        const Floats scaled =
            Clamp(hn::MulAdd(NanToZero(x), Splat(factor), zero), Splat(0), Splat(65535));
        return hn::DemoteTo(hn::Rebind<uint16_t, decltype(kInt)>(),
                            hn::ConvertInRangeTo(kInt, scaled));
      });
    case Type::kBool:
      return StoreBytes(size, 0, static_cast<uint8_t*>(to), [&](size_t i, auto count) {
        const auto is_false = hn::RebindMask(kInt, IsZero(LoadLanes(from + i, count)));
        return hn::IfThenZeroElse(is_false, hn::Set(kInt, 1));
      });
    default:
      return EncodeBytes(format, from, size, static_cast<uint8_t*>(to));
  }
}

// An integer fits if its upper half repeats the sign of its lower one.
bool NarrowSpan(const int64_t* from, size_t size, int32_t* to) {
  constexpr hn::ScalableTag<int64_t> kWide;
  Ints excess = hn::Zero(kInt);
  size_t i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    const Ints first = hn::BitCast(kInt, hn::LoadU(kWide, from + i));
    const Ints second = hn::BitCast(kInt, hn::LoadU(kWide, from + i + kLanes / 2));
    const Ints lower = hn::ConcatEven(kInt, second, first);
    excess =
        hn::Or(excess, hn::Xor(hn::ConcatOdd(kInt, second, first), hn::BroadcastSignBit(lower)));
    hn::StoreU(lower, kInt, to + i);
  }
  bool fits = hn::AllTrue(kInt, hn::Eq(excess, hn::Zero(kInt)));
  for (; i < size; ++i) {
    to[i] = static_cast<int32_t>(from[i]);
    fits &= to[i] == from[i];
  }
  return fits;
}

void WidenSpan(const int32_t* from, size_t size, int64_t* to) {
  constexpr hn::ScalableTag<int64_t> kWide;
  constexpr hn::Half<decltype(kInt)> kNarrow;
  size_t i = 0;
  for (; i + kLanes / 2 <= size; i += kLanes / 2) {
    hn::StoreU(hn::PromoteTo(kWide, hn::LoadU(kNarrow, from + i)), kWide, to + i);
  }
  for (; i < size; ++i) to[i] = from[i];
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(DecodeSpan);
HWY_EXPORT(EncodeSpan);
HWY_EXPORT(NarrowSpan);
HWY_EXPORT(WidenSpan);

void Decode(const Format& format, const void* from, size_t count, float* to) {
  HWY_DYNAMIC_DISPATCH(DecodeSpan)(format, from, count, to);
}

void Encode(const Format& format, const float* from, size_t count, void* to) {
  HWY_DYNAMIC_DISPATCH(EncodeSpan)(format, from, count, to);
}

bool NarrowIntegers(const int64_t* from, size_t count, int32_t* to) {
  return HWY_DYNAMIC_DISPATCH(NarrowSpan)(from, count, to);
}

void WidenIntegers(const int32_t* from, size_t count, int64_t* to) {
  HWY_DYNAMIC_DISPATCH(WidenSpan)(from, count, to);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
