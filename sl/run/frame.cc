#include "sl/run/frame.h"

#include <algorithm>
#include <cstring>

#include "hal/host/clock.h"

namespace nnsl::sl {
namespace {

Frame& Obtain(std::unique_ptr<Frame>& frame, const GraphPlan* plan) {
  if (frame == nullptr) frame = std::make_unique<Frame>(*plan);
  return *frame;
}

absl::StatusOr<bool> ReadCondition(const Tensor& condition) {
  if (condition.omitted || condition.shape != Shape{1}) {
    return OpFailed("the condition of IF or WHILE is omitted, or is not one value");
  }
  return *static_cast<const uint8_t*>(condition.buffer.bytes.data) != 0;
}

// A driver may take seconds to compile for a loop's new shapes, which the default allows for.
uint64_t LoopTimeout(const Computation& computation) {
  return computation.loop_timeout.value_or(
      std::min(kDefaultLoopTimeout + computation.preparing_nanoseconds, kMaximumLoopTimeout));
}

}  // namespace

Frame::Frame(const GraphPlan& plan) : slots_(plan), steps_(plan.steps.size()) {
  for (size_t index = 0; index < steps_.size(); ++index) {
    if (plan.steps[index].kind != Step::Kind::kDevice) continue;
    steps_[index].runner = std::make_unique<StepRunner>(plan.steps[index], slots_);
  }
}

absl::Status Frame::Run(Computation& computation) {
  for (size_t index = 0; index < steps_.size(); ++index) {
    const Step& step = slots_.plan().steps[index];
    StepState& state = steps_[index];
    NNSL_RETURN_IF_ERROR(step.kind == Step::Kind::kDevice ? state.runner->Run(computation)
                         : step.kind == Step::Kind::kIf   ? RunIf(step, state, computation)
                                                          : RunWhile(step, state, computation));
  }
  return absl::OkStatus();
}

void Frame::Unbind() {
  for (StepState& state : steps_) {
    if (state.runner != nullptr) state.runner->Unbind();
  }
}

absl::Status Frame::RunIf(const Step& step, StepState& state, Computation& computation) {
  NNSL_ASSIGN_OR_RETURN(const bool condition, ReadCondition(slots_[step.inputs[0]]));
  const size_t chosen = condition ? 0 : 1;
  Frame& branch = Obtain(state.frames[chosen], step.bodies[chosen]);
  PassArguments(std::span(step.inputs).subspan(1), branch);
  NNSL_RETURN_IF_ERROR(branch.Run(computation));
  for (size_t output = 0; output < step.outputs.size(); ++output) {
    NNSL_RETURN_IF_ERROR(TakeResult(branch.output(output), step.outputs[output]));
  }
  return absl::OkStatus();
}

absl::Status Frame::RunWhile(const Step& step, StepState& state, Computation& computation) {
  const uint64_t begin = NowNanoseconds();
  const size_t state_count = step.bodies[1]->model->outputs.size();
  // The condition's inputs are the loop's variables.
  Frame& condition = Obtain(state.frames[0], step.bodies[0]);
  PassArguments(step.inputs, condition);
  for (size_t iteration = 0;; ++iteration) {
    NNSL_RETURN_IF_ERROR(condition.Run(computation));
    NNSL_ASSIGN_OR_RETURN(const bool go_on, ReadCondition(condition.output(0)));
    if (!go_on) break;
    if (const uint64_t timeout = LoopTimeout(computation); HasPassed(begin + timeout)) {
      return MakeError(ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT,
                       absl::StrCat("a WHILE loop has not ended after ", iteration,
                                    " iterations, and its timeout is ", timeout, " nanoseconds"));
    }
    Frame& body = Obtain(state.frames[1 + iteration % 2], step.bodies[1]);
    for (uint32_t input = 0; input < step.inputs.size(); ++input) {
      body.slots_[input] = condition.slots_[input];
    }
    NNSL_RETURN_IF_ERROR(body.Run(computation));
    for (uint32_t index = 0; index < state_count; ++index) {
      condition.slots_[index] = body.output(index);
    }
  }
  for (uint32_t output = 0; output < step.outputs.size(); ++output) {
    NNSL_RETURN_IF_ERROR(TakeResult(condition.slots_[output], step.outputs[output]));
  }
  return absl::OkStatus();
}

void Frame::PassArguments(std::span<const uint32_t> slots, Frame& body) {
  for (uint32_t input = 0; input < slots.size(); ++input) body.slots_[input] = slots_[slots[input]];
}

absl::Status Frame::TakeResult(const Tensor& result, uint32_t slot) {
  if (result.omitted) return OpFailed("a result of WHILE is an operand that was omitted");
  const size_t bytes = slots_.layout(slot).Bytes(result.shape);
  slots_[slot].shape = result.shape;
  const Buffer& buffer = slots_.Reserve(slot, bytes);
  if (bytes > 0) std::memcpy(buffer.bytes.data, result.buffer.bytes.data, bytes);
  return absl::OkStatus();
}

}  // namespace nnsl::sl
