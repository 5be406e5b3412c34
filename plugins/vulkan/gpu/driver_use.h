// Keeps the plugin out of the Vulkan driver when calling it would hang or crash: in the child of a
// fork, where the driver's threads are gone, and once exit has begun to run its destructors.
#ifndef NNSL_PLUGINS_VULKAN_GPU_DRIVER_USE_H_
#define NNSL_PLUGINS_VULKAN_GPU_DRIVER_USE_H_

#include <future>
#include <thread>
#include <utility>

#include "absl/status/statusor.h"

namespace nnsl::vulkan {

// Permission to call the driver. While one is held, exit waits, for a few seconds at most.
class DriverUse {
 public:
  // Starts to watch for fork and exit. Call it after the drivers have loaded, so that its exit
  // handler runs before theirs.
  static void WatchProcess();

  // Never blocks.
  static absl::StatusOr<DriverUse> Begin();

  // Whether this process is a child, where other threads' work will never end.
  static bool Forked();

  DriverUse(DriverUse&& other) noexcept : held_(std::exchange(other.held_, false)) {}
  DriverUse& operator=(DriverUse&&) = delete;
  ~DriverUse();

 private:
  DriverUse();

  bool held_ = true;
};

// Exit runs its handlers newest first, and a driver's shader compiler adds the destructors of its
// statics as it first needs them. While one of these lives, a thread keeps adding the handler that
// waits for uses, so that it is still the first when any thread exits.
class ExitGuard {
 public:
  ExitGuard();
  ExitGuard(const ExitGuard&) = delete;
  ExitGuard& operator=(const ExitGuard&) = delete;
  ~ExitGuard();

 private:
  std::promise<void> ended_;
  std::thread thread_;
};

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_GPU_DRIVER_USE_H_
