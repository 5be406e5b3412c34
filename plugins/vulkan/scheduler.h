// Fenced executions: queued before their inputs are ready, and finished in the background.
#ifndef NNSL_PLUGINS_VULKAN_SCHEDULER_H_
#define NNSL_PLUGINS_VULKAN_SCHEDULER_H_

#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>
#include <span>

#include "hal/host/descriptor.h"
#include "hal/sdk/driver.h"
#include "plugins/vulkan/frame.h"

namespace nnsl::vulkan {

// Two threads serve any number of jobs: one polls the dependencies of all that wait, and one waits
// for the device. A job whose dependencies have already succeeded is submitted by the caller.
//
// The host does the waiting, not a Vulkan semaphore, because a semaphore cannot fail, only takes
// the kernel's sync files, and would hold up every other model on the queue.
//
// The threads start with the first job and never end, so a Scheduler must never be destroyed.
class Scheduler {
 public:
  Scheduler();
  ~Scheduler();

  // As NnslFencedTable.start.
  absl::StatusOr<sdk::StartedJob> Start(FramePool& frames, const NnslRequest& request,
                                        std::span<const int32_t> dependencies, uint64_t timeout);

 private:
  class Task;
  using Tasks = std::list<Task>;  // Tasks move between lists without allocating.

  absl::Status StartThreads();
  // Submits those that are ready and ends those that cannot be. Only waiting ones stay in `tasks`.
  void Advance(Tasks& tasks);
  absl::Status Sleep(const Tasks& tasks) const;
  [[noreturn]] void WatchDependencies();
  [[noreturn]] void WatchDevice();

  std::mutex mutex_;
  int threads_ = 0;
  Tasks arrived_;  // For WatchDependencies, which `wake_` wakes.
  Descriptor wake_;
  Tasks submitted_;  // For WatchDevice.
  std::condition_variable has_submitted_;
};

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_SCHEDULER_H_
