// An OutputStage in vector registers. Included once for each of Highway's targets.
#if defined(NNSL_PLUGINS_ONEDNN_SIMD_OUTPUT_STAGE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NNSL_PLUGINS_ONEDNN_SIMD_OUTPUT_STAGE_INL_H_
#undef NNSL_PLUGINS_ONEDNN_SIMD_OUTPUT_STAGE_INL_H_
#else
#define NNSL_PLUGINS_ONEDNN_SIMD_OUTPUT_STAGE_INL_H_
#endif

#include "plugins/onednn/simd/output_stage.h"
#include "plugins/onednn/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {

class VectorBounds {
 public:
  explicit VectorBounds(const Bounds& bounds)
      : low_(hn::Set(kFloat, bounds.low)), high_(hn::Set(kFloat, bounds.high)) {}

  HWY_INLINE Floats operator()(Floats x) const { return Clamp(x, low_, high_); }

 private:
  Floats low_;
  Floats high_;
};

// Clamps the vectors that for_each(function) maps, with no work for a bound that is infinite.
template <typename ForEach>
HWY_INLINE void ClampEach(const Bounds& bounds, const ForEach& for_each) {
  if (bounds.low > Bounds().low) {
    for_each([low = hn::Set(kFloat, bounds.low)](Floats x)
                 NNSL_INLINE_LAMBDA { return hn::Max(low, x); });
  }
  if (bounds.high < Bounds().high) {
    for_each([high = hn::Set(kFloat, bounds.high)](Floats x)
                 NNSL_INLINE_LAMBDA { return hn::Min(high, x); });
  }
}

// The part of the float32 stage that only a residual needs.
class FloatResidual {
 public:
  explicit FloatResidual(const OutputStage& stage) : first_(stage.first) {}

  HWY_INLINE Floats operator()(Floats sum, const float* residual) const {
    return hn::Add(first_(sum), hn::LoadU(kFloat, residual));
  }

 private:
  VectorBounds first_;
};

// Conversion truncates, which is rounding down for all that does not saturate to 0 anyway.
class ByteScaler {
 public:
  explicit ByteScaler(const OutputStage& stage) : offset_(hn::Set(kFloat, stage.offset)) {}

  HWY_INLINE Ints operator()(Ints sum, Floats factor) const {
    return hn::ConvertInRangeTo(kInt, hn::MulAdd(hn::ConvertTo(kFloat, sum), factor, offset_));
  }

 private:
  Floats offset_;
};

class ByteResidual {
 public:
  explicit ByteResidual(const OutputStage& stage)
      : first_(stage.first),
        result_factor_(hn::Set(kFloat, stage.result_factor)),
        residual_factor_(hn::Set(kFloat, stage.residual_factor)),
        offset_(hn::Set(kFloat, stage.offset)) {}

  HWY_INLINE Ints operator()(Ints sum, Floats factor, const uint8_t* residual) const {
    const Floats result = hn::Round(first_(hn::Mul(hn::ConvertTo(kFloat, sum), factor)));
    const Floats rest = hn::MulAdd(LoadFloats(residual, Whole()), residual_factor_, offset_);
    return hn::ConvertInRangeTo(kInt, hn::MulAdd(result, result_factor_, rest));
  }

 private:
  VectorBounds first_;
  Floats result_factor_;
  Floats residual_factor_;
  Floats offset_;
};

// The end of either byte stage.
class ByteBounds {
 public:
  explicit ByteBounds(const OutputStage& stage)
      : low_(Repeat(stage.lowest)), high_(Repeat(stage.highest)) {}

  HWY_INLINE Bytes operator()(Bytes bytes) const { return hn::Min(high_, hn::Max(low_, bytes)); }

 private:
  static HWY_INLINE Bytes Repeat(uint32_t four) {
    return hn::BitCast(kByte, hn::Set(hn::ScalableTag<uint32_t>(), four));
  }

  Bytes low_;
  Bytes high_;
};

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_OUTPUT_STAGE_INL_H_
