#include "plugins/vulkan/scheduler.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <future>
#include <memory>
#include <utility>
#include <vector>

#include "hal/host/background_thread.h"
#include "hal/host/clock.h"
#include "hal/host/fence.h"

namespace nnsl::vulkan {
namespace {

// The outcome of a task is the hardware's time.
using Outcome = absl::StatusOr<uint64_t>;

class Job : public sdk::Job {
 public:
  explicit Job(std::future<Outcome> outcome) : outcome_(std::move(outcome)) {}

  absl::Status Finish(NnslReport& report) override {
    if (DriverUse::Forked()) return DriverUse::Begin().status();
    NNSL_ASSIGN_OR_RETURN(report.hardware_nanoseconds, outcome_.get());
    return absl::OkStatus();
  }

 private:
  std::future<Outcome> outcome_;
};

}  // namespace

class Scheduler::Task {
 public:
  enum State { kWaiting, kSubmitted, kEnded };

  Task(FramePool& frames, const NnslRequest& request, std::span<const int32_t> dependencies,
       uint64_t timeout)
      : frames_(frames),
        request_(request),
        pending_(dependencies.begin(), dependencies.end()),
        timeout_(timeout) {}

  // The fence is signalled by End, which must therefore follow if this succeeds.
  absl::StatusOr<sdk::StartedJob> CreateJob() {
    sdk::StartedJob started = {.job = std::make_unique<Job>(outcome_.get_future())};
    const NnslResult result = sdk::Host().create_fence(&started.fence, &signal_);
    NNSL_RETURN_IF_ERROR(FromResult(result, {"no fence could be made"}));
    return started;
  }

  std::span<const int> pending() const { return pending_; }
  NnslDeadline deadline() const { return request_.deadline; }

  State Advance() {
    const absl::Status status = CatchExceptions([&] { return SubmitIfReady(); });
    if (status.ok()) return pending_.empty() ? kSubmitted : kWaiting;
    End(status);
    return kEnded;
  }

  void Complete() {
    NnslReport report = {.hardware_nanoseconds = NNSL_NOT_MEASURED};
    const absl::Status status = CatchExceptions([&] { return frame_->Finish(report); });
    End(status.ok() ? Outcome(report.hardware_nanoseconds) : status);
  }

  // From here on the request and the program may be gone.
  void End(Outcome outcome) {
    frame_.reset();
    sdk::Host().signal_fence(signal_, outcome.ok());
    outcome_.set_value(std::move(outcome));
  }

 private:
  absl::Status SubmitIfReady() {
    bool failed = false;
    std::erase_if(pending_, [&](int fence) {
      const FenceState state = PollFence(fence);
      failed = failed || state == FenceState::kFailed;
      return state == FenceState::kSucceeded;
    });
    if (failed) return OpFailed("a dependency failed");
    if (!pending_.empty()) return CheckDeadline(deadline());
    NNSL_ASSIGN_OR_RETURN(frame_, frames_.Take());
    return frame_->Start(request_, Earlier(deadline(), DeadlineAfter(timeout_)));
  }

  FramePool& frames_;
  const NnslRequest& request_;
  std::vector<int> pending_;
  uint64_t timeout_;
  FramePool::Lease frame_;  // Taken late, so that a long queue holds no arenas.
  NnslFenceSignal* signal_ = nullptr;
  std::promise<Outcome> outcome_;
};

Scheduler::Scheduler() = default;
Scheduler::~Scheduler() = default;

absl::StatusOr<sdk::StartedJob> Scheduler::Start(FramePool& frames, const NnslRequest& request,
                                                 std::span<const int32_t> dependencies,
                                                 uint64_t timeout) {
  NNSL_ASSIGN_OR_RETURN(const DriverUse use, DriverUse::Begin());
  NNSL_RETURN_IF_ERROR(StartThreads());
  Tasks tasks;
  NNSL_ASSIGN_OR_RETURN(sdk::StartedJob started,
                        tasks.emplace_back(frames, request, dependencies, timeout).CreateJob());
  Advance(tasks);
  if (!tasks.empty()) {
    const std::lock_guard lock(mutex_);
    arrived_.splice(arrived_.end(), tasks);
    eventfd_write(wake_.get(), 1);
  }
  return started;
}

absl::Status Scheduler::StartThreads() {
  const std::lock_guard lock(mutex_);
  if (!wake_.valid()) wake_ = Descriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!wake_.valid()) return OpFailed("eventfd: ", ErrnoText());
  // Starting a thread can throw. The next job then starts only those that are missing.
  if (threads_ == 0) {
    StartBackgroundThread("nnsl-vk-fences", [this] { WatchDependencies(); }).detach();
    ++threads_;
  }
  if (threads_ == 1) {
    StartBackgroundThread("nnsl-vk-device", [this] { WatchDevice(); }).detach();
    ++threads_;
  }
  return absl::OkStatus();
}

void Scheduler::Advance(Tasks& tasks) {
  for (auto next = tasks.begin(); next != tasks.end();) {
    const auto task = next++;
    const Task::State state = task->Advance();
    if (state == Task::kEnded) {
      tasks.erase(task);
    } else if (state == Task::kSubmitted) {
      const std::lock_guard lock(mutex_);
      submitted_.splice(submitted_.end(), tasks, task);
      has_submitted_.notify_one();
    }
  }
}

// Returns when a task has arrived, or one of `tasks` may be able to advance.
absl::Status Scheduler::Sleep(const Tasks& tasks) const {
  std::vector<pollfd> watched = {{.fd = wake_.get(), .events = POLLIN}};
  NnslDeadline deadline = 0;
  for (const Task& task : tasks) {
    for (const int fence : task.pending()) watched.push_back({.fd = fence, .events = POLLIN});
    deadline = Earlier(deadline, task.deadline());
  }
  const timespec patience = TimeUntil(deadline);
  if (ppoll(watched.data(), watched.size(), deadline == 0 ? nullptr : &patience, nullptr) < 0 &&
      errno != EINTR) {
    return OpFailed("the dependencies cannot be polled: ", ErrnoText());
  }
  eventfd_t ignored = 0;
  eventfd_read(wake_.get(), &ignored);
  return absl::OkStatus();
}

void Scheduler::WatchDependencies() {
  Tasks waiting;
  while (true) {
    if (const absl::Status slept = CatchExceptions([&] { return Sleep(waiting); }); !slept.ok()) {
      for (Task& task : waiting) task.End(slept);
      waiting.clear();
    }
    {
      const std::lock_guard lock(mutex_);
      waiting.splice(waiting.end(), arrived_);
    }
    Advance(waiting);
  }
}

void Scheduler::WatchDevice() {
  while (true) {
    Tasks running;
    {
      std::unique_lock lock(mutex_);
      has_submitted_.wait(lock, [&] { return !submitted_.empty(); });
      running.swap(submitted_);
    }
    for (Task& task : running) task.Complete();
  }
}

}  // namespace nnsl::vulkan
