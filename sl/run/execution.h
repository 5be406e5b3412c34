// What a client's ANeuralNetworksExecution stands for. Each public method has the contract of its
// NNAPI function.
#ifndef NNSL_SL_RUN_EXECUTION_H_
#define NNSL_SL_RUN_EXECUTION_H_

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sl/run/burst.h"
#include "sl/run/compilation.h"
#include "sl/run/event.h"

namespace nnsl::sl {

class Execution : public std::enable_shared_from_this<Execution> {
 public:
  using Dependencies = std::vector<std::shared_ptr<Event>>;

  // The compilation must be usable.
  explicit Execution(std::shared_ptr<Compilation> compilation);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution();

  absl::Status SetArgument(Direction direction, uint32_t index,
                           const ANeuralNetworksOperandType* type, const void* data, size_t length);
  absl::Status SetArgument(Direction direction, uint32_t index,
                           const ANeuralNetworksOperandType* type, std::shared_ptr<Memory> memory,
                           size_t offset, size_t length);
  absl::Status SetReusable(bool reusable);
  absl::Status EnablePadding(bool enable);
  absl::Status SetMeasureTiming(bool measure);
  absl::Status SetTimeout(uint64_t nanoseconds);
  absl::Status SetLoopTimeout(uint64_t nanoseconds);
  absl::Status AddAttribute(const char* extension, uint16_t code, const void* data, size_t length);

  absl::Status Compute(const NnslProfiler* profiler = nullptr);
  absl::Status Compute(Burst& burst);
  absl::StatusOr<std::shared_ptr<Event>> Start();
  absl::StatusOr<std::shared_ptr<Event>> StartAfter(Dependencies dependencies, uint64_t timeout);

  // An output of a computation that has found its shape.
  absl::StatusOr<const Argument*> Output(uint32_t index) const;
  absl::StatusOr<uint64_t> Duration(DurationCode code) const;

 private:
  enum class State { kPreparing, kComputing, kComplete };
  using Mode = ANeuralNetworksDiagnosticExecutionMode;

  // Nanoseconds of the latest computation.
  struct Times {
    uint64_t started_at = 0;  // Or 0 if nobody wants to know.
    uint64_t waiting = 0;     // For its dependencies.
    uint64_t in_driver = NNSL_NOT_MEASURED;
    uint64_t on_hardware = NNSL_NOT_MEASURED;
  };

  absl::Status CheckPreparing() const;
  template <typename Read>
  absl::Status SetArgumentWith(Direction direction, uint32_t index, Read read);
  std::span<Argument> outputs() { return std::span(arguments_).subspan(input_count_); }

  absl::Status Begin(Mode mode);
  absl::Status CheckArguments() const;
  absl::Status CheckInputsWritten() const;
  absl::Status CheckFenced(const Dependencies& dependencies, uint64_t timeout);
  Computation Describe() const;
  absl::Status Run(Computation computation, std::unique_ptr<Workspace>& workspace);
  absl::Status RunWithFallback(const Plan& plan, Computation& computation,
                               std::unique_ptr<Workspace>& workspace);
  absl::Status RunAfter(const Dependencies& dependencies, uint64_t timeout);
  absl::StatusOr<std::shared_ptr<Event>> Launch(Dependencies dependencies, uint64_t timeout);
  absl::StatusOr<std::shared_ptr<Event>> LaunchJob(Dependencies dependencies, uint64_t timeout);
  Workspace& WorkspaceFor(const Plan& plan, std::unique_ptr<Workspace>& workspace);
  void MarkOutputs(bool written);
  void Complete(const absl::Status& result);

  std::shared_ptr<Compilation> compilation_;
  size_t input_count_;
  std::vector<Argument> arguments_;  // The inputs, then the outputs.
  bool reusable_ = false;
  bool padding_ = false;
  bool measure_ = false;
  uint64_t timeout_ = 0;
  std::optional<uint64_t> loop_timeout_;
  Attributes attributes_;

  std::atomic<State> state_ = State::kPreparing;
  // The rest belongs to the thread that computes, and is read once the state is kComplete.
  std::unique_ptr<Workspace> workspace_;  // Kept between computations if it is reusable.
  Mode mode_ = ANNDIAG_EXECUTION_MODE_UNKNOWN;
  NnslDeadline deadline_ = 0;
  Times times_;
  ResultCode result_ = ANEURALNETWORKS_NO_ERROR;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_RUN_EXECUTION_H_
