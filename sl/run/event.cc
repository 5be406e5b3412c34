#include "sl/run/event.h"

#include <semaphore.h>

#include <utility>

#include "hal/graph/status.h"
#include "sl/run/background.h"

namespace nnsl::sl {
namespace {

class FenceEvent final : public Event {
 public:
  explicit FenceEvent(Work finish)
      : Event(/*has_execution=*/finish != nullptr, /*shows_fence=*/true),
        finish_(std::move(finish)) {}

  void set_fence(Descriptor fence) { fence_ = std::move(fence); }

  FenceState Poll() override { return PollFence(fence_.get()); }
  absl::StatusOr<int> Fence() override { return fence_.get(); }

 private:
  absl::Status Conclude() override {
    if (finish_ != nullptr) return std::exchange(finish_, nullptr)();
    if (WaitForFence(fence_.get()) == FenceState::kSucceeded) return absl::OkStatus();
    return OpFailed("the work behind a fence has failed");
  }

  Descriptor fence_;
  Work finish_;
};

class WorkEvent final : public Event, public BackgroundTask {
 public:
  WorkEvent(Work work, Completion complete, bool shows_fence)
      : Event(/*has_execution=*/true, shows_fence),
        work_(std::move(work)),
        complete_(std::move(complete)) {
    sem_init(&done_, 0, 0);
  }
  ~WorkEvent() override { sem_destroy(&done_); }

  FenceState Poll() override {
    const std::lock_guard lock(mutex_);
    if (!outcome_) return IsParents() ? FenceState::kFailed : FenceState::kPending;
    return outcome_->ok() ? FenceState::kSucceeded : FenceState::kFailed;
  }

  absl::StatusOr<int> Fence() override {
    const std::lock_guard lock(mutex_);
    if (!fence_.fence.valid()) {
      NNSL_ASSIGN_OR_RETURN(fence_, CreateFence());
      if (outcome_ || IsParents())
        SignalFence(std::move(fence_.signal), outcome_ && outcome_->ok());
    }
    return fence_.fence.get();
  }

  void Run() noexcept override {
    const absl::Status outcome = CatchExceptions(work_);
    work_ = nullptr;
    {
      const std::lock_guard lock(mutex_);
      outcome_ = outcome;
      if (fence_.fence.valid()) SignalFence(std::move(fence_.signal), outcome.ok());
    }
    sem_post(&done_);  // The last touch: the event may be freed at once.
  }

 private:
  absl::Status Conclude() override {
    if (Withdraw()) Run();
    while (sem_wait(&done_) != 0) continue;  // Only a signal interrupts it.
    absl::Status outcome = outcome_.value_or(absl::OkStatus());
    std::exchange(complete_, nullptr)(outcome);
    return outcome;
  }

  Work work_;
  Completion complete_;
  sem_t done_;
  Mutex mutex_;
  std::optional<absl::Status> outcome_;
  NewFence fence_;
};

}  // namespace

std::shared_ptr<Event> Event::OfFence(Descriptor fence) {
  auto event = std::make_shared<FenceEvent>(nullptr);
  event->set_fence(std::move(fence));
  return event;
}

absl::StatusOr<std::shared_ptr<Event>> Event::OfJob(
    absl::FunctionRef<absl::StatusOr<Descriptor>()> start, Work finish) {
  auto event = std::make_shared<FenceEvent>(std::move(finish));
  NNSL_ASSIGN_OR_RETURN(Descriptor fence, start());
  event->set_fence(std::move(fence));
  return event;
}

absl::StatusOr<std::shared_ptr<Event>> Event::OfWork(Work work, Completion complete,
                                                     bool shows_fence) {
  auto event = std::make_shared<WorkEvent>(std::move(work), std::move(complete), shows_fence);
  NNSL_RETURN_IF_ERROR(event->Post());
  return event;
}

absl::Status Event::Wait() {
  const std::lock_guard lock(mutex_);
  if (!result_) {
    if (IsParents()) return OpFailed("the execution was started before this process was forked");
    result_ = CatchExceptions([this] { return Conclude(); });
  }
  return *result_;
}

void Event::Settle() {
  if (has_execution_) Wait().IgnoreError();
}

}  // namespace nnsl::sl
