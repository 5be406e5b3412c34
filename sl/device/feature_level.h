// The edition of NNAPI that the library behaves as.
#ifndef NNSL_SL_DEVICE_FEATURE_LEVEL_H_
#define NNSL_SL_DEVICE_FEATURE_LEVEL_H_

#include <optional>

#include "android/NeuralNetworksTypes.h"

namespace nnsl::sl {

// What NNSL_FEATURE_LEVEL says now, if it is set.
std::optional<FeatureLevelCode> RequestedFeatureLevel();

inline FeatureLevelCode RuntimeFeatureLevel() {
  return RequestedFeatureLevel().value_or(ANEURALNETWORKS_FEATURE_LEVEL_8);
}

// From 1 to 8, as people call the levels.
int LevelNumber(int64_t level);

}  // namespace nnsl::sl

#endif  // NNSL_SL_DEVICE_FEATURE_LEVEL_H_
