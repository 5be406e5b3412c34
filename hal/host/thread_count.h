// How many threads the process should compute on.
#ifndef NNSL_HAL_HOST_THREAD_COUNT_H_
#define NNSL_HAL_HOST_THREAD_COUNT_H_

#include <cstdint>
#include <string>

namespace nnsl {

inline constexpr uint32_t kMaxThreads = 256;

// NNSL_THREADS, or else the CPUs that the affinity mask and the cgroup's quota allow. Read once.
uint32_t ThreadCount();

// The CPUs' worth of time, rounded up, that a cgroup and its ancestors allow, or kMaxThreads.
// `root` is where cgroups are mounted, and `group` is a path such as "/user.slice/job".
uint32_t CgroupCpuLimit(const std::string& root, std::string group);

}  // namespace nnsl

#endif  // NNSL_HAL_HOST_THREAD_COUNT_H_
