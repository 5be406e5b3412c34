// The arithmetic of each Fold. Included once for each of Highway's targets.
#if defined(NNSL_PLUGINS_ONEDNN_SIMD_FOLDER_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NNSL_PLUGINS_ONEDNN_SIMD_FOLDER_INL_H_
#undef NNSL_PLUGINS_ONEDNN_SIMD_FOLDER_INL_H_
#else
#define NNSL_PLUGINS_ONEDNN_SIMD_FOLDER_INL_H_
#endif

#include <limits>

#include "plugins/onednn/simd/reductions.h"
#include "plugins/onednn/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {

template <Fold kFold>
struct Folder {
  static constexpr bool kSelects = kFold == Fold::kMaximum || kFold == Fold::kMinimum;
  static constexpr float kInfinity = std::numeric_limits<float>::infinity();
  static constexpr float kIdentity =
      kSelects ? (kFold == Fold::kMaximum ? -kInfinity : kInfinity) : (kFold == Fold::kSum ? 0 : 1);

  // An extreme passes over a NaN in `next`. In the other order on x86, a NaN would replace the
  // total, and be replaced in its turn.
  template <typename Vector>
  static HWY_INLINE Vector Combine(Vector total, Vector next) {
    if constexpr (kFold == Fold::kSum) return hn::Add(total, next);
    if constexpr (kFold == Fold::kProduct) return hn::Mul(total, next);
    if constexpr (kFold == Fold::kMaximum) return hn::Max(next, total);
    if constexpr (kFold == Fold::kMinimum) return hn::Min(next, total);
  }

  // The total of one vector.
  template <typename Vector>
  static HWY_INLINE Vector Begin(Vector first) {
    if constexpr (kSelects && std::is_same_v<hn::TFromV<Vector>, float>) {
      return Combine(hn::Set(hn::DFromV<Vector>(), kIdentity), first);
    }
    return first;
  }

  static HWY_INLINE float AcrossLanes(Floats lanes) {
    if constexpr (kFold == Fold::kSum) return hn::ReduceSum(kFloat, lanes);
    if constexpr (kFold == Fold::kMaximum) return hn::ReduceMax(kFloat, lanes);
    if constexpr (kFold == Fold::kMinimum) return hn::ReduceMin(kFloat, lanes);
    HWY_ALIGN float values[kLanes];
    hn::Store(lanes, kFloat, values);
    float product = 1;
    for (const float value : values) product *= value;
    return product;
  }

  // Of a row that fills a vector.
  template <typename Byte>
  static HWY_INLINE Byte ExtremeByte(const Byte* row, size_t length) {
    constexpr hn::ScalableTag<Byte> kTag;
    auto best = hn::LoadU(kTag, row + length - 4 * kLanes);
    for (size_t i = 0; i + 4 * kLanes < length; i += 4 * kLanes) {
      best = Combine(best, hn::LoadU(kTag, row + i));
    }
    return kFold == Fold::kMaximum ? hn::ReduceMax(kTag, best) : hn::ReduceMin(kTag, best);
  }

  template <typename Element>
  static HWY_INLINE float Along(const Element* row, size_t length) {
    if constexpr (kSelects && sizeof(Element) == 1) {
      if (length >= 4 * kLanes) return ExtremeByte(row, length);
    }
    const Floats identity = hn::Set(kFloat, kIdentity);
    Floats totals[4] = {identity, identity, identity, identity};
    size_t done = 0;
    for (; done + 4 * kLanes <= length; done += 4 * kLanes) {
      NNSL_UNROLL
      for (int i = 0; i < 4; ++i)
        totals[i] = Combine(totals[i], LoadFloats(row + done + i * kLanes, Whole()));
    }
    Floats total = Combine(Combine(totals[0], totals[1]), Combine(totals[2], totals[3]));
    if (length < kLanes) {
      return AcrossLanes(
          hn::IfThenElse(hn::FirstN(kFloat, length), Begin(LoadFloats(row, length)), total));
    }
    for (; done + kLanes < length; done += kLanes)
      total = Combine(total, LoadFloats(row + done, Whole()));
    const Floats last = Combine(total, LoadFloats(row + length - kLanes, Whole()));
    return AcrossLanes(hn::IfThenElse(hn::FirstN(kFloat, done + kLanes - length), total, last));
  }
};

// Calls `body` with `data` as a pointer to float32 or to bytes.
template <typename Body>
HWY_INLINE auto WithElements(Type type, const void* data, const Body& body) {
  if (type == Type::kInt8) return body(static_cast<const int8_t*>(data));
  if (type == Type::kUint8) return body(static_cast<const uint8_t*>(data));
  return body(static_cast<const float*>(data));
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_FOLDER_INL_H_
