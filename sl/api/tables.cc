// The two tables of function pointers, filled from the lists that declare them.
#include <algorithm>
#include <array>

#include "android/NeuralNetworksSupportLibraryImpl.h"
#include "nnsl/runtime.h"
#include "sl/device/feature_level.h"

namespace {

#define NNSL_FILL_SLOT(function) .function = (function),

constexpr NnApiSLDriverImplFL8 TableOfLevel(FeatureLevelCode level) {
  return {.base = {.base = {level}, NNSL_LEVEL_5_FUNCTIONS(NNSL_FILL_SLOT)},
          NNSL_LEVEL_8_FUNCTIONS(NNSL_FILL_SLOT)};
}

// The table itself is new in level 5, so none says less. The API hands them out as mutable.
constexpr int kFirstLevel = 5;
constinit std::array tables = {
    TableOfLevel(ANEURALNETWORKS_FEATURE_LEVEL_5), TableOfLevel(ANEURALNETWORKS_FEATURE_LEVEL_6),
    TableOfLevel(ANEURALNETWORKS_FEATURE_LEVEL_7), TableOfLevel(ANEURALNETWORKS_FEATURE_LEVEL_8)};

constexpr NnslRuntime kRuntime = {.version = NNSL_RUNTIME_VERSION,
                                  NNSL_RUNTIME_FUNCTIONS(NNSL_FILL_SLOT)};

}  // namespace

NnApiSLDriverImpl* ANeuralNetworks_getSLDriverImpl() {
  const int level = nnsl::sl::LevelNumber(
      nnsl::sl::RequestedFeatureLevel().value_or(ANEURALNETWORKS_FEATURE_LEVEL_7));
  return &tables[std::max(level, kFirstLevel) - kFirstLevel].base.base;
}

const NnslRuntime* nnsl_get_runtime() { return &kRuntime; }
