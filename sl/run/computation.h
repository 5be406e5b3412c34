// What the steps of one computation share.
#ifndef NNSL_SL_RUN_COMPUTATION_H_
#define NNSL_SL_RUN_COMPUTATION_H_

#include <cstdint>
#include <optional>
#include <span>

#include "nnsl/runtime.h"
#include "sl/plan/device_step.h"

namespace nnsl::sl {

inline constexpr uint64_t kDefaultLoopTimeout = 2'000'000'000;
inline constexpr uint64_t kMaximumLoopTimeout = 15'000'000'000;

struct Computation {
  // What the client asks for.
  NnslDeadline deadline = 0;
  std::optional<uint64_t> loop_timeout;
  bool measure = false;
  std::span<const NnslAttribute> attributes;
  const NnslProfiler* profiler = nullptr;
  // Requests will be the same until Frame::Unbind, so drivers may bind them.
  bool bind = false;

  // What the steps report.
  uint64_t hardware_nanoseconds = 0;   // Their sum, or NNSL_NOT_MEASURED if any was not.
  uint64_t preparing_nanoseconds = 0;  // For shapes that were not known before.
  Culprit culprit = nullptr;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_RUN_COMPUTATION_H_
