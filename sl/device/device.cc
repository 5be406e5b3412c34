#include "sl/device/device.h"

#include <algorithm>

#include "sl/device/feature_level.h"

namespace nnsl::sl {

int64_t Device::feature_level() const {
  return std::min<int64_t>(info_.feature_level, RuntimeFeatureLevel());
}

bool Device::HasExtension(std::string_view name) const {
  return std::ranges::any_of(extensions(), [&](const auto& one) { return one.name == name; });
}

NnslPerformance Device::PerformanceFor(Type type, bool relaxed) const {
  if (relaxed && type == Type::kFloat32) return info_.relaxed_performance;
  NnslPerformance performance = info_.performance;
  for (const auto& entry : std::span(info_.type_performance, info_.type_performance_count)) {
    if (Type{entry.operand_type} != type) continue;
    if (entry.performance.time != 0) performance.time = entry.performance.time;
    if (entry.performance.energy != 0) performance.energy = entry.performance.energy;
  }
  return performance;
}

}  // namespace nnsl::sl
