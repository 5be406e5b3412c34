// The clock of the HAL's deadlines and traces.
#ifndef NNSL_HAL_HOST_CLOCK_H_
#define NNSL_HAL_HOST_CLOCK_H_

#include <algorithm>
#include <cstdint>
#include <ctime>

#include "hal/graph/status.h"
#include "nnsl/hal.h"

namespace nnsl {

inline uint64_t NowNanoseconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<uint64_t>(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

// No deadline for a timeout of 0, or for one that would outlast the clock.
inline NnslDeadline DeadlineAfter(uint64_t nanoseconds) {
  if (nanoseconds == 0) return 0;
  const uint64_t now = NowNanoseconds();
  return nanoseconds > INT64_MAX - now ? 0 : now + nanoseconds;
}

inline NnslDeadline Earlier(NnslDeadline a, NnslDeadline b) {
  return a == 0 || (b != 0 && b < a) ? b : a;
}

inline bool HasPassed(NnslDeadline deadline) {
  return deadline != 0 && NowNanoseconds() >= deadline;
}

inline absl::Status CheckDeadline(NnslDeadline deadline) {
  if (!HasPassed(deadline)) return absl::OkStatus();
  return MakeError(ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT, "the deadline has passed");
}

inline timespec TimeUntil(NnslDeadline deadline) {
  const uint64_t left = deadline - std::min(deadline, NowNanoseconds());
  return {.tv_sec = static_cast<time_t>(left / 1'000'000'000),
          .tv_nsec = static_cast<int32_t>(left % 1'000'000'000)};
}

}  // namespace nnsl

#endif  // NNSL_HAL_HOST_CLOCK_H_
