#include "sl/run/background.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>

#include "hal/graph/status.h"
#include "hal/host/background_thread.h"

namespace nnsl::sl {
namespace {

constexpr std::chrono::seconds kIdleLifetime(1);

struct Crew {
  std::mutex mutex;
  std::condition_variable posted;
  std::deque<BackgroundTask*> tasks;
  size_t idle = 0;  // Never fewer than the tasks.
};

// Never destroyed, since its threads are detached. A forked child has none of them, and starts
// over.
Crew& TheCrew() {
  static Crew* const crew = [] {
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(&TheCrew()); });
    return new Crew;
  }();
  return *crew;
}

void Work() {
  Crew& crew = TheCrew();
  std::unique_lock lock(crew.mutex);
  while (crew.posted.wait_for(lock, kIdleLifetime, [&] { return !crew.tasks.empty(); })) {
    // This thread may have displaced a caller that is about to wait, and would do the task sooner
    // itself: its caches are warm, and nobody would have to wake it.
    lock.unlock();
    std::this_thread::yield();
    lock.lock();
    if (crew.tasks.empty()) continue;
    BackgroundTask* task = crew.tasks.front();
    crew.tasks.pop_front();
    --crew.idle;
    lock.unlock();
    task->Run();
    lock.lock();
    ++crew.idle;
  }
  --crew.idle;
}

absl::Status Hire() try {
  StartBackgroundThread("nnsl-execute", Work).detach();
  return absl::OkStatus();
} catch (const std::system_error& error) {
  return MakeError(ANEURALNETWORKS_OUT_OF_MEMORY,
                   absl::StrCat("cannot start a thread: ", error.what()));
}

}  // namespace

absl::Status BackgroundTask::Post() {
  Crew& crew = TheCrew();
  {
    const std::lock_guard lock(crew.mutex);
    if (crew.idle == crew.tasks.size()) {
      NNSL_RETURN_IF_ERROR(Hire());
      ++crew.idle;
    }
    crew.tasks.push_back(this);
  }
  crew.posted.notify_one();
  return absl::OkStatus();
}

bool BackgroundTask::Withdraw() {
  Crew& crew = TheCrew();
  const std::lock_guard lock(crew.mutex);
  return std::erase(crew.tasks, this) > 0;
}

}  // namespace nnsl::sl
