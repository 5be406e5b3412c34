// Fenced execution for a device that has no queue of its own.
#ifndef NNSL_HAL_SDK_THREAD_JOB_H_
#define NNSL_HAL_SDK_THREAD_JOB_H_

#include <cstdint>
#include <span>

#include "hal/sdk/driver.h"

namespace nnsl::sdk {

// Does what Program::Start must, given the graph that `program` was prepared from: a new thread
// waits for the dependencies, calls Execute, and signals the fence.
absl::StatusOr<StartedJob> StartOnThread(Program& program, Graph graph, const NnslRequest& request,
                                         std::span<const int32_t> dependencies, uint64_t timeout);

}  // namespace nnsl::sdk

#endif  // NNSL_HAL_SDK_THREAD_JOB_H_
