#include "plugins/onednn/simd/target.h"

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/target.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {

Target DescribeTarget() { return {hwy::TargetName(HWY_TARGET), kLanes, kRegisters, kPairsOnly}; }

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(DescribeTarget);

Target ChosenTarget() { return HWY_DYNAMIC_DISPATCH(DescribeTarget)(); }

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
