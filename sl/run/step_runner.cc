#include "sl/run/step_runner.h"

#include "hal/host/clock.h"
#include "hal/host/log.h"
#include "hal/host/trace.h"
#include "sl/run/profile.h"

namespace nnsl::sl {

absl::Status StepRunner::Run(Computation& computation) {
  NNSL_RETURN_IF_ERROR(SetUp(computation));
  const TraceSpan span(step_.device_step->name());
  absl::Status status = Invoke(computation);
  if (!status.ok() && ToResultCode(status) == ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE) {
    // Some shape depends on the data, and the driver has now said what it is.
    if (const absl::StatusOr<bool> fitted = ReadReport(); fitted.ok() && !*fitted) {
      ResetReport();
      status = Invoke(computation);
    }
  }
  return Conclude(std::move(status), computation);
}

absl::Status StepRunner::SetUp(Computation& computation) {
  if (HasPassed(computation.deadline)) {
    return MakeError(ANEURALNETWORKS_MISSED_DEADLINE_PERSISTENT, "no time is left to compute");
  }
  const DeviceStep& step = *step_.device_step;
  step.WriteKey(slots_.all(), key_);
  if (specialization_ == nullptr || specialization_->key != key_) {
    Unbind();
    const uint64_t begin = NowNanoseconds();
    NNSL_ASSIGN_OR_RETURN(specialization_, step.Specialize(slots_.all(), key_, computation.deadline,
                                                           computation.culprit));
    computation.preparing_nanoseconds += NowNanoseconds() - begin;
  }

  inputs_.clear();
  for (const uint32_t slot : specialization_->input_slots) {
    inputs_.push_back(slots_[slot].buffer.For(device_));
  }
  outputs_.resize(step_.outputs.size());
  for (size_t output = 0; output < outputs_.size(); ++output) {
    const Shape& shape = specialization_->output_shapes[output];
    const Layout& layout = slots_.layout(step_.outputs[output]);
    slots_[step_.outputs[output]].shape = shape;
    ReserveOutput(output, shape.is_known() ? layout.Bytes(shape) : layout.LeastBytes(shape));
  }
  request_ = {.size = sizeof(NnslRequest),
              .inputs = inputs_.data(),
              .outputs = outputs_.data(),
              .deadline = computation.deadline,
              .measure = computation.measure,
              .attributes = computation.attributes.data(),
              .attribute_count = static_cast<uint32_t>(computation.attributes.size())};
  ResetReport();
  return absl::OkStatus();
}

void StepRunner::ReserveOutput(size_t output, size_t bytes) {
  outputs_[output] = slots_.Reserve(step_.outputs[output], bytes).For(device_);
}

absl::Status StepRunner::Invoke(Computation& computation) {
  const NnslDriver& driver = device_.driver();
  if (computation.profiler != nullptr || (driver.profiling != nullptr && IsTracing())) {
    return Profile(computation.profiler);
  }
  if (computation.bind && driver.binding != nullptr && !has_tried_binding_) Bind();
  if (binding_ != nullptr) {
    return device_.Call(driver.binding->run, binding_, computation.deadline, &report_);
  }
  return device_.Call(driver.execute, program(), &request_, &report_);
}

absl::Status StepRunner::Profile(const NnslProfiler* profiler) {
  ProfileRecorder recorder(device_, slots_.plan().number, profiler);
  if (const NnslProfilingTable* table = device_.driver().profiling) {
    const NnslProfileWriter writer = recorder.writer();
    return device_.Call(table->profile, program(), &request_, &report_, &writer);
  }
  NNSL_RETURN_IF_ERROR(device_.Call(device_.driver().execute, program(), &request_, &report_));
  recorder.RecordWhole(step_.device_step->operations());
  return absl::OkStatus();
}

void StepRunner::Bind() {
  has_tried_binding_ = true;
  const absl::Status status =
      device_.Call(device_.driver().binding->bind, program(), &request_, &binding_);
  if (status.ok()) return;
  binding_ = nullptr;
  Log(NNSL_LOG_INFO, "a request is not bound: ", status.message());
}

void StepRunner::Unbind() {
  if (binding_ != nullptr) device_.driver().binding->unbind(std::exchange(binding_, nullptr));
  has_tried_binding_ = false;
}

absl::StatusOr<Descriptor> StepRunner::Start(std::span<const int> dependencies, uint64_t timeout) {
  int32_t fence = -1;
  NNSL_RETURN_IF_ERROR(device_.Call(device_.driver().fenced->start, program(), &request_,
                                    dependencies.data(), static_cast<uint32_t>(dependencies.size()),
                                    timeout, &job_, &fence));
  return Descriptor(fence);
}

absl::Status StepRunner::Finish(Computation& computation) {
  return Conclude(device_.Call(device_.driver().fenced->finish, job_, &report_), computation);
}

void StepRunner::ResetReport() {
  output_shapes_.assign(specialization_->output_shapes.begin(),
                        specialization_->output_shapes.end());
  report_ = {sizeof(NnslReport), output_shapes_.data(), NNSL_NOT_MEASURED};
}

// Takes over the shapes that the driver has completed, and returns whether they fit their buffers.
// Any that does not gets a larger one.
absl::StatusOr<bool> StepRunner::ReadReport() {
  bool fitted = true;
  for (size_t output = 0; output < outputs_.size(); ++output) {
    const Shape& prepared = specialization_->output_shapes[output];
    const Shape reported = output_shapes_[output];
    if (reported == prepared && prepared.is_known()) continue;
    const Layout& layout = slots_.layout(step_.outputs[output]);
    if (!layout.Admits(reported) || !reported.is_known() || !Merge(prepared, reported)) {
      return OpFailed(device_.name(), ": it reports an impossible shape for an output of shape ",
                      prepared);
    }
    slots_[step_.outputs[output]].shape = reported;
    const size_t bytes = layout.Bytes(reported);
    const bool fits = bytes <= outputs_[output].memory.length;
    if (!fits || bytes == 0) ReserveOutput(output, bytes);
    fitted &= fits;
  }
  return fitted;
}

absl::Status StepRunner::Conclude(absl::Status status, Computation& computation) {
  if (status.ok()) {
    const absl::StatusOr<bool> fitted = ReadReport();
    status = fitted.value_or(true) ? fitted.status()
                                   : OpFailed(device_.name(), ": it overfilled an output");
  } else if (ToResultCode(status) == ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE) {
    status = OpFailed(status.message());  // It had all the room that it asked for.
  }
  if (!status.ok()) computation.culprit = &device_;
  uint64_t& sum = computation.hardware_nanoseconds;
  if (__builtin_add_overflow(sum, report_.hardware_nanoseconds, &sum)) sum = NNSL_NOT_MEASURED;
  return status;
}

}  // namespace nnsl::sl
