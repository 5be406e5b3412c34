#include "hal/sdk/thread_job.h"

#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

#include "hal/host/background_thread.h"
#include "hal/host/clock.h"
#include "hal/host/fence.h"

namespace nnsl::sdk {
namespace {

class ThreadJob : public Job {
 public:
  ThreadJob(Program& program, Graph graph, const NnslRequest& request,
            std::span<const int32_t> dependencies, uint64_t timeout, NnslFenceSignal signal) {
    for (const uint32_t output : graph.outputs()) shapes_.push_back(graph.operand(output).shape());
    report_.output_shapes = shapes_.data();
    thread_ = StartBackgroundThread(
        "nnsl-job", [=, this, &program, signal = std::move(signal)]() mutable {
          status_ = CatchExceptions([&] { return Run(program, request, dependencies, timeout); });
          SignalFence(std::move(signal), status_.ok());
        });
  }

  ~ThreadJob() override {
    if (thread_.joinable()) thread_.join();
  }

  absl::Status Finish(NnslReport& report) override {
    thread_.join();
    std::ranges::copy(shapes_, report.output_shapes);
    report.hardware_nanoseconds = report_.hardware_nanoseconds;
    return status_;
  }

 private:
  absl::Status Run(Program& program, NnslRequest request, std::span<const int32_t> dependencies,
                   uint64_t timeout) {
    const FenceState state = WaitForFences(dependencies, request.deadline);
    if (state == FenceState::kFailed) return OpFailed("a dependency of the execution failed");
    if (state == FenceState::kPending) {
      return MakeError(ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT,
                       "the deadline passed before the dependencies were ready");
    }
    request.deadline = Earlier(request.deadline, DeadlineAfter(timeout));
    return program.Execute(request, report_);
  }

  std::vector<NnslShape> shapes_;
  NnslReport report_ = {.size = sizeof(NnslReport), .hardware_nanoseconds = NNSL_NOT_MEASURED};
  absl::Status status_;
  std::thread thread_;
};

}  // namespace

absl::StatusOr<StartedJob> StartOnThread(Program& program, Graph graph, const NnslRequest& request,
                                         std::span<const int32_t> dependencies, uint64_t timeout) {
  NNSL_ASSIGN_OR_RETURN(NewFence created, CreateFence());
  auto job = std::make_unique<ThreadJob>(program, graph, request, dependencies, timeout,
                                         std::move(created.signal));
  return StartedJob{std::move(job), created.fence.Release()};
}

}  // namespace nnsl::sdk
