#include "plugins/vulkan/gpu/driver_use.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <thread>

#include "hal/graph/status.h"

namespace nnsl::vulkan {
namespace {

constexpr std::chrono::seconds kExitPatience(5);

constinit std::atomic<bool> forked = false;
constinit std::atomic<bool> exiting = false;
constinit std::atomic<int> uses = 0;
constinit std::atomic<uint64_t> ended_uses = 0;

void DrainAtExit() {
  if (exiting.exchange(true)) return;
  const auto limit = std::chrono::steady_clock::now() + kExitPatience;
  while (!forked && uses > 0 && std::chrono::steady_clock::now() < limit) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// Exit runs its handlers newest first, and a driver's shader compiler adds to them as it works.
// Only the destructors of the exiting thread's own variables are sure to come before all of those,
// and only in the main thread do they mean that the process is ending.
struct MainThreadWatch {
  ~MainThreadWatch() {
    if (syscall(SYS_gettid) == getpid()) DrainAtExit();
  }
};

}  // namespace

void DriverUse::WatchProcess() {
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
  std::atexit(DrainAtExit);
}

absl::StatusOr<DriverUse> DriverUse::Begin() {
  DriverUse use;  // Counted before the test, so that exit either sees it or is seen.
  if (forked) return MakeError(ANEURALNETWORKS_UNAVAILABLE_DEVICE, "Vulkan does not survive fork");
  if (exiting) return MakeError(ANEURALNETWORKS_UNAVAILABLE_DEVICE, "the process is exiting");
  return use;
}

bool DriverUse::Forked() { return forked; }

DriverUse::DriverUse() {
  thread_local const MainThreadWatch watch;
  ++uses;
}

DriverUse::~DriverUse() {
  if (!held_) return;
  // For an exit from another thread, get ahead of the driver's new handlers, ever more rarely.
  if (std::has_single_bit(++ended_uses) && !forked && !exiting) std::atexit(DrainAtExit);
  --uses;
}

}  // namespace nnsl::vulkan
