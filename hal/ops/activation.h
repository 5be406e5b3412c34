// The activation that many operations apply to their result.
#ifndef NNSL_HAL_OPS_ACTIVATION_H_
#define NNSL_HAL_OPS_ACTIVATION_H_

#include <algorithm>
#include <limits>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"

namespace nnsl {

// Every FuseCode clamps the real value of the result to a range.
struct Activation {
  float lowest = -std::numeric_limits<float>::infinity();
  float highest = std::numeric_limits<float>::infinity();

  bool is_none() const { return *this == Activation{}; }
  // NaN stays NaN.
  template <typename Real>
  Real operator()(Real x) const {
    return std::clamp<Real>(x, lowest, highest);
  }

  friend bool operator==(const Activation&, const Activation&) = default;
};

inline constexpr Activation kRelu = {.lowest = 0};
inline constexpr Activation kRelu1 = {-1, 1};
inline constexpr Activation kRelu6 = {0, 6};

// The operation's fused activation: none, if it has no such input.
absl::StatusOr<Activation> DecodeActivation(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_ACTIVATION_H_
