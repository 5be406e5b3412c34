// Passes what a driver says about one run of a program to the client's profiler and to the trace.
#ifndef NNSL_SL_RUN_PROFILE_H_
#define NNSL_SL_RUN_PROFILE_H_

#include <cstdint>
#include <span>

#include "nnsl/runtime.h"
#include "sl/device/device.h"

namespace nnsl::sl {

class ProfileRecorder {
 public:
  // Made just before the run. The profiler may be null.
  ProfileRecorder(const Device& device, uint32_t model, const NnslProfiler* profiler);

  NnslProfileWriter writer() { return {this, RecordStep, RecordCounter}; }

  // For a driver that cannot profile: all the time so far, as one step.
  void RecordWhole(std::span<const NnslOperation> operations);

 private:
  static void RecordStep(void* context, const char* name, const uint32_t* operations,
                         uint32_t operation_count, uint64_t nanoseconds);
  static void RecordCounter(void* context, const char* name, uint64_t value);

  const Device& device_;
  uint32_t model_;
  NnslProfiler profiler_;
  uint64_t next_begin_;  // A driver tells only durations, so the trace puts its steps end to end.
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_RUN_PROFILE_H_
