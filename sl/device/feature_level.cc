#include "sl/device/feature_level.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>

#include "absl/strings/numbers.h"
#include "hal/host/log.h"

namespace nnsl::sl {
namespace {

constexpr std::array kLevels = {
    ANEURALNETWORKS_FEATURE_LEVEL_1, ANEURALNETWORKS_FEATURE_LEVEL_2,
    ANEURALNETWORKS_FEATURE_LEVEL_3, ANEURALNETWORKS_FEATURE_LEVEL_4,
    ANEURALNETWORKS_FEATURE_LEVEL_5, ANEURALNETWORKS_FEATURE_LEVEL_6,
    ANEURALNETWORKS_FEATURE_LEVEL_7, ANEURALNETWORKS_FEATURE_LEVEL_8,
};

}  // namespace

std::optional<FeatureLevelCode> RequestedFeatureLevel() {
  const char* setting = secure_getenv("NNSL_FEATURE_LEVEL");
  if (setting == nullptr || *setting == '\0') return std::nullopt;
  size_t number = 0;
  if (absl::SimpleAtoi(setting, &number) && number >= 1 && number <= kLevels.size()) {
    return kLevels[number - 1];
  }
  static std::atomic_flag warned;
  if (!warned.test_and_set()) {
    Log(NNSL_LOG_WARNING, "NNSL_FEATURE_LEVEL=", setting, " is not a number from 1 to 8");
  }
  return std::nullopt;
}

int LevelNumber(int64_t level) {
  return static_cast<int>(std::ranges::count_if(kLevels, [&](int64_t l) { return l <= level; }));
}

}  // namespace nnsl::sl
