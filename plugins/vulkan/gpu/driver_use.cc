#include "plugins/vulkan/gpu/driver_use.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "hal/graph/status.h"
#include "hal/host/background_thread.h"
#include "hal/host/fork.h"

namespace nnsl::vulkan {
namespace {

constexpr std::chrono::seconds kExitPatience(5);
// Only a destructor that is newer than this can run under the compiler.
constexpr std::chrono::microseconds kRenewalPeriod(200);

constinit std::atomic<bool> forked = false;
constinit std::atomic<bool> exiting = false;
constinit std::atomic<int> uses = 0;
constinit std::atomic<uint64_t> ended_uses = 0;
// A handler cannot be taken back, and costs 32 bytes. A compiler has its statics long before this.
constinit std::atomic<int> renewals_left = 10'000;

void DrainAtExit() {
  if (exiting.exchange(true)) return;
  const auto limit = std::chrono::steady_clock::now() + kExitPatience;
  while (!forked && uses > 0 && std::chrono::steady_clock::now() < limit) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// A fork waits for this, since glibc locks its list of handlers and a child's exit needs that lock.
constinit std::mutex renewal_mutex;

[[gnu::constructor]] void HoldForksBack() { MakeForksWaitFor<renewal_mutex>(); }

void RenewHandler() {
  const std::lock_guard lock(renewal_mutex);
  if (!forked && !exiting) std::atexit(DrainAtExit);
}

// Only the destructors of the exiting thread's own variables are sure to come before all of exit's
// handlers, and only in the main thread do they mean that the process is ending.
struct MainThreadWatch {
  ~MainThreadWatch() {
    if (syscall(SYS_gettid) == getpid()) DrainAtExit();
  }
};

}  // namespace

void DriverUse::WatchProcess() {
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
  RenewHandler();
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
  // Any call may have added handlers of the driver's, but ever more rarely.
  if (std::has_single_bit(++ended_uses)) RenewHandler();
  --uses;
}

ExitGuard::ExitGuard() {
  if (renewals_left <= 0) return;
  thread_ = StartBackgroundThread("nnsl-vk-exit", [ended = ended_.get_future().share()] {
    for (bool last = false; !last && renewals_left-- > 0; RenewHandler()) {
      last = ended.wait_for(kRenewalPeriod) == std::future_status::ready;
    }
  });
}

ExitGuard::~ExitGuard() {
  ended_.set_value();
  if (thread_.joinable()) thread_.join();
}

}  // namespace nnsl::vulkan
