// Setting an execution up, and reading its results. execution_compute.cc has what lies between.
#include "sl/run/execution.h"

namespace nnsl::sl {

Execution::Execution(std::shared_ptr<Compilation> compilation)
    : compilation_(std::move(compilation)),
      input_count_(compilation_->model().inputs.size()),
      arguments_(input_count_ + compilation_->model().outputs.size()) {}

Execution::~Execution() { compilation_->GiveBack(std::move(workspace_)); }

absl::Status Execution::SetArgument(Direction direction, uint32_t index,
                                    const ANeuralNetworksOperandType* type, const void* data,
                                    size_t length) {
  return SetArgumentWith(direction, index, [&](const ArgumentReader& reader) {
    return reader.FromPointer(type, data, length);
  });
}

absl::Status Execution::SetArgument(Direction direction, uint32_t index,
                                    const ANeuralNetworksOperandType* type,
                                    std::shared_ptr<Memory> memory, size_t offset, size_t length) {
  return SetArgumentWith(direction, index, [&](const ArgumentReader& reader) {
    return reader.FromMemory(type, std::move(memory), offset, length);
  });
}

template <typename Read>
absl::Status Execution::SetArgumentWith(Direction direction, uint32_t index, Read read) {
  NNSL_RETURN_IF_ERROR(CheckPreparing());
  const Model& model = compilation_->model();
  NNSL_RETURN_IF_ERROR(model.CheckArgument(direction, index));
  absl::StatusOr<Argument> given = read(ArgumentReader(
      model.argument(direction, index), {compilation_->id(), direction, index}, padding_));
  if (!given.ok()) return Annotate(given.status(), absl::StrCat(NameOf(direction), " ", index));
  Argument& argument = direction == Direction::kInput ? arguments_[index] : outputs()[index];
  if (argument.is_set) return BadState(NameOf(direction), " ", index, " is set already");
  argument = *std::move(given);
  return absl::OkStatus();
}

absl::Status Execution::SetReusable(bool reusable) {
  NNSL_RETURN_IF_ERROR(CheckPreparing());
  reusable_ = reusable;
  return absl::OkStatus();
}

absl::Status Execution::EnablePadding(bool enable) {
  NNSL_RETURN_IF_ERROR(CheckPreparing());
  if (std::ranges::any_of(arguments_, &Argument::is_set)) {
    return BadState("padding must be decided before any input or output is set");
  }
  padding_ = enable;
  return absl::OkStatus();
}

absl::Status Execution::SetMeasureTiming(bool measure) {
  NNSL_RETURN_IF_ERROR(compilation_->CheckSingleDevice());
  NNSL_RETURN_IF_ERROR(CheckPreparing());
  measure_ = measure;
  return absl::OkStatus();
}

absl::Status Execution::SetTimeout(uint64_t nanoseconds) {
  NNSL_RETURN_IF_ERROR(compilation_->CheckSingleDevice());
  NNSL_RETURN_IF_ERROR(CheckPreparing());
  if (compilation_->HasDeviceOfLevel(ANEURALNETWORKS_FEATURE_LEVEL_4)) timeout_ = nanoseconds;
  return absl::OkStatus();
}

absl::Status Execution::SetLoopTimeout(uint64_t nanoseconds) {
  NNSL_RETURN_IF_ERROR(CheckPreparing());
  loop_timeout_ = std::min(nanoseconds, kMaximumLoopTimeout);
  return absl::OkStatus();
}

absl::Status Execution::AddAttribute(const char* extension, uint16_t code, const void* data,
                                     size_t length) {
  NNSL_RETURN_IF_ERROR(compilation_->CheckSingleDevice());
  NNSL_RETURN_IF_ERROR(CheckPreparing());
  return attributes_.Add(extension, code, data, length);
}

absl::Status Execution::CheckPreparing() const {
  if (state_ == State::kPreparing) return absl::OkStatus();
  return BadState("an execution cannot be changed once it has been started");
}

absl::StatusOr<const Argument*> Execution::Output(uint32_t index) const {
  if (state_ != State::kComplete) return BadState("the execution is not complete");
  if (result_ != ANEURALNETWORKS_NO_ERROR && result_ != ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE) {
    return BadState("the execution has failed");
  }
  NNSL_RETURN_IF_ERROR(compilation_->model().CheckArgument(Direction::kOutput, index));
  return &arguments_[input_count_ + index];
}

absl::StatusOr<uint64_t> Execution::Duration(DurationCode code) const {
  if (state_ != State::kComplete) return BadState("the execution is not complete");
  if (result_ != ANEURALNETWORKS_NO_ERROR) return BadState("the execution has failed");
  if (!measure_) return BadState("the execution was not asked to measure its time");
  if (!compilation_->HasDeviceOfLevel(ANEURALNETWORKS_FEATURE_LEVEL_3)) return NNSL_NOT_MEASURED;
  if (code == ANEURALNETWORKS_DURATION_ON_HARDWARE ||
      code == ANEURALNETWORKS_FENCED_DURATION_ON_HARDWARE) {
    return times_.on_hardware;
  }
  const bool with_waiting =
      code == ANEURALNETWORKS_DURATION_IN_DRIVER && times_.in_driver != NNSL_NOT_MEASURED;
  return times_.in_driver + (with_waiting ? times_.waiting : 0);
}

}  // namespace nnsl::sl
