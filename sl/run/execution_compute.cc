// The life of a computation: Begin, then Run on some thread or a job of a driver's, then Complete.
#include "absl/cleanup/cleanup.h"
#include "hal/host/trace.h"
#include "sl/run/execution.h"

namespace nnsl::sl {
namespace {

absl::Status DependencyFailed() {
  return OpFailed("an event that the execution depends on failed");
}

// The fences of those that have not succeeded yet.
absl::StatusOr<std::vector<int>> PendingFences(const Execution::Dependencies& dependencies) {
  std::vector<int> fences;
  for (const std::shared_ptr<Event>& event : dependencies) {
    if (event->Poll() == FenceState::kSucceeded) continue;
    NNSL_ASSIGN_OR_RETURN(const int fence, event->Fence());
    fences.push_back(fence);
  }
  return fences;
}

}  // namespace

absl::Status Execution::Compute(const NnslProfiler* profiler) {
  NNSL_RETURN_IF_ERROR(Begin(ANNDIAG_EXECUTION_MODE_SYNC));
  Computation computation = Describe();
  computation.profiler = profiler;
  absl::Status result = Run(computation, workspace_);
  Complete(result);
  return result;
}

absl::Status Execution::Compute(Burst& burst) {
  if (&burst.compilation() != compilation_.get()) {
    return BadData("the burst and the execution are of different compilations");
  }
  if (!burst.TryAcquire()) return BadState("the burst is in use by another execution");
  const absl::Cleanup release = [&] { burst.Release(); };
  NNSL_RETURN_IF_ERROR(Begin(ANNDIAG_EXECUTION_MODE_BURST));
  absl::Status result = CatchExceptions([&] {
    Computation computation = Describe();
    if (reusable_) return Run(computation, workspace_);
    computation.bind = burst.Repeats(arguments_, !measure_ && computation.attributes.empty());
    return Run(computation, burst.workspace());
  });
  Complete(result);
  return result;
}

absl::StatusOr<std::shared_ptr<Event>> Execution::Start() {
  NNSL_RETURN_IF_ERROR(Begin(ANNDIAG_EXECUTION_MODE_ASYNC));
  return Launch({}, 0);
}

absl::StatusOr<std::shared_ptr<Event>> Execution::StartAfter(Dependencies dependencies,
                                                             uint64_t timeout) {
  NNSL_RETURN_IF_ERROR(Begin(ANNDIAG_EXECUTION_MODE_ASYNC_WITH_DEPS));
  return Launch(std::move(dependencies), timeout);
}

// After a success, Complete must follow.
absl::Status Execution::Begin(Mode mode) {
  State before = state_.load(std::memory_order_relaxed);
  if (before == State::kComplete && !reusable_) {
    return BadState("the execution has been computed, and is not reusable");
  }
  if (before == State::kComputing || !state_.compare_exchange_strong(before, State::kComputing)) {
    return BadState("the execution is being computed");
  }
  mode_ = mode;
  deadline_ = DeadlineAfter(timeout_);
  times_ = {.started_at = RegisteredCallbacks().execution != nullptr ? NowNanoseconds() : 0};
  absl::Status status = CatchExceptions([this] { return CheckArguments(); });
  if (!status.ok()) Complete(status);
  return status;
}

absl::Status Execution::CheckArguments() const {
  for (size_t position = 0; position < arguments_.size(); ++position) {
    const Argument& argument = arguments_[position];
    if (argument.is_set && argument.memory == nullptr) continue;
    const Direction direction = position < input_count_ ? Direction::kInput : Direction::kOutput;
    const absl::Status status =
        argument.is_set ? argument.memory->CheckAccess(direction) : BadData("it has not been set");
    if (status.ok()) continue;
    const size_t index = direction == Direction::kInput ? position : position - input_count_;
    return Annotate(status, absl::StrCat(NameOf(direction), " ", index));
  }
  // A dependency may still be going to write them.
  return mode_ == ANNDIAG_EXECUTION_MODE_ASYNC_WITH_DEPS ? absl::OkStatus() : CheckInputsWritten();
}

absl::Status Execution::CheckInputsWritten() const {
  for (size_t index = 0; index < input_count_; ++index) {
    if (const auto& memory = arguments_[index].memory; memory != nullptr && !memory->has_value()) {
      return OpFailed("input ", index, ": its memory has not been written");
    }
  }
  return absl::OkStatus();
}

absl::Status Execution::CheckFenced(const Dependencies& dependencies, uint64_t timeout) {
  if (timeout != 0) NNSL_RETURN_IF_ERROR(compilation_->CheckSingleDevice());
  for (const Argument& output : outputs()) {
    if (output.tensor.omitted || output.tensor.shape.is_known()) continue;
    return BadData("a fenced execution needs outputs of known shape, not ", output.tensor.shape);
  }
  for (const std::shared_ptr<Event>& event : dependencies) {
    if (event->Poll() == FenceState::kFailed) return DependencyFailed();
  }
  return absl::OkStatus();
}

Computation Execution::Describe() const {
  return {.deadline = deadline_,
          .loop_timeout = loop_timeout_,
          .measure = measure_,
          .attributes = attributes_.list(),
          .bind = reusable_};
}

absl::Status Execution::Run(Computation computation, std::unique_ptr<Workspace>& workspace) {
  const TraceSpan span("execute");
  const uint64_t begin = measure_ ? NowNanoseconds() : 0;
  absl::Status result = CatchExceptions(
      [&] { return RunWithFallback(compilation_->plan(), computation, workspace); });
  if (measure_) {
    times_.in_driver = NowNanoseconds() - begin;
    times_.on_hardware = computation.hardware_nanoseconds;
  }
  MarkOutputs(result.ok());
  return result;
}

// No step writes to the inputs, so another plan can start over from them.
absl::Status Execution::RunWithFallback(const Plan& plan, Computation& computation,
                                        std::unique_ptr<Workspace>& workspace) {
  absl::Status result = WorkspaceFor(plan, workspace).Run(arguments_, computation);
  if (computation.culprit == nullptr) return result;
  const Device& culprit = *std::exchange(computation.culprit, nullptr);
  const Plan* fallback = compilation_->FindFallback(plan, culprit, result);
  if (fallback == nullptr) return result;

  absl::Status retried = RunWithFallback(*fallback, computation, workspace);
  // If every device fails, the cause is more likely in the data, and the first plan stays.
  if (retried.ok() || ToResultCode(retried) == ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE) {
    compilation_->Adopt(plan, workspace->plan(), result);
    return retried;
  }
  return result;
}

Workspace& Execution::WorkspaceFor(const Plan& plan, std::unique_ptr<Workspace>& workspace) {
  if (workspace == nullptr || &workspace->plan() != &plan) workspace = compilation_->Borrow(plan);
  return *workspace;
}

absl::Status Execution::RunAfter(const Dependencies& dependencies, uint64_t timeout) {
  NNSL_ASSIGN_OR_RETURN(const std::vector<int> fences, PendingFences(dependencies));
  const uint64_t begin = NowNanoseconds();
  const FenceState state = WaitForFences(fences, deadline_);
  times_.waiting = fences.empty() ? 0 : NowNanoseconds() - begin;
  if (state == FenceState::kFailed) return DependencyFailed();
  if (state == FenceState::kPending) {
    return MakeError(ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT,
                     "the execution's dependencies outlasted its timeout");
  }
  NNSL_RETURN_IF_ERROR(CheckInputsWritten());
  Computation computation = Describe();
  computation.deadline = Earlier(deadline_, DeadlineAfter(timeout));
  return Run(computation, workspace_);
}

absl::StatusOr<std::shared_ptr<Event>> Execution::Launch(Dependencies dependencies,
                                                         uint64_t timeout) {
  const bool fenced = mode_ == ANNDIAG_EXECUTION_MODE_ASYNC_WITH_DEPS;
  std::shared_ptr<Event> event;
  absl::Status status = CatchExceptions([&]() -> absl::Status {
    if (fenced) NNSL_RETURN_IF_ERROR(CheckFenced(dependencies, timeout));
    if (timeout != 0 && !compilation_->HasDeviceOfLevel(ANEURALNETWORKS_FEATURE_LEVEL_4))
      timeout = 0;
    // A driver's own fence would tell others of its failure before a fallback could mend it.
    if (fenced && compilation_->is_named() &&
        WorkspaceFor(compilation_->plan(), workspace_).CanStart(arguments_)) {
      NNSL_ASSIGN_OR_RETURN(event, LaunchJob(std::move(dependencies), timeout));
      return absl::OkStatus();
    }
    auto work = [this, dependencies = std::move(dependencies), timeout] {
      return RunAfter(dependencies, timeout);
    };
    auto complete = [self = shared_from_this()](const absl::Status& result) {
      self->Complete(result);
    };
    NNSL_ASSIGN_OR_RETURN(event, Event::OfWork(std::move(work), std::move(complete), fenced));
    return absl::OkStatus();
  });
  if (status.ok()) return event;
  Complete(status);
  return status;
}

absl::StatusOr<std::shared_ptr<Event>> Execution::LaunchJob(Dependencies dependencies,
                                                            uint64_t timeout) {
  const TraceSpan span("start fenced job");
  NNSL_ASSIGN_OR_RETURN(std::vector<int> fences, PendingFences(dependencies));
  if (fences.empty()) NNSL_RETURN_IF_ERROR(CheckInputsWritten());
  // What follows the job's fence may read them before anybody has waited for the job.
  MarkOutputs(true);
  Computation computation = Describe();
  const auto start = [&, waits = std::span(fences)] {
    return workspace_->Start(arguments_, waits, timeout, computation);
  };
  // The job may use the fences, and the array of them, until it is finished.
  return Event::OfJob(start, [self = shared_from_this(), computation,
                              dependencies = std::move(dependencies),
                              fences = std::move(fences)]() mutable {
    const TraceSpan wait("finish fenced job");
    absl::Status result = CatchExceptions([&] { return self->workspace_->Finish(computation); });
    if (self->measure_) self->times_.on_hardware = computation.hardware_nanoseconds;
    self->MarkOutputs(result.ok());
    self->Complete(result);
    return result;
  });
}

void Execution::MarkOutputs(bool written) {
  for (const Argument& output : outputs()) {
    if (output.memory != nullptr) output.memory->set_written(written);
  }
}

void Execution::Complete(const absl::Status& result) {
  if (!result.ok()) MarkOutputs(false);
  if (!reusable_) compilation_->GiveBack(std::move(workspace_));
  const ResultCode code = result_ = result.ok() ? ANEURALNETWORKS_NO_ERROR : ToResultCode(result);
  const Times times = times_;
  const Mode mode = mode_;
  state_.store(State::kComplete, std::memory_order_release);

  const DiagnosticCallbacks callbacks = RegisteredCallbacks();
  if (callbacks.execution == nullptr) return;
  const ANeuralNetworksDiagnosticExecutionInfo info = {
      compilation_->facts(),
      code,
      mode,
      times.started_at == 0 ? NNSL_NOT_MEASURED : NowNanoseconds() - times.started_at,
      times.in_driver,
      times.on_hardware};
  callbacks.execution(callbacks.context, &info);
}

}  // namespace nnsl::sl
