#include "plugins/vulkan/gpu/driver_use.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "hal/graph/status.h"

namespace nnsl::vulkan {
namespace {

constexpr std::chrono::seconds kExitPatience(5);

constinit std::atomic<bool> forked = false;
constinit std::atomic<bool> exiting = false;
constinit std::atomic<int> uses = 0;

void DrainAtExit() {
  exiting = true;
  const auto limit = std::chrono::steady_clock::now() + kExitPatience;
  while (!forked && uses > 0 && std::chrono::steady_clock::now() < limit) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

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

DriverUse::DriverUse() { ++uses; }

DriverUse::~DriverUse() {
  if (held_) --uses;
}

}  // namespace nnsl::vulkan
