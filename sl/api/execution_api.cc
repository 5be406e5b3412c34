// The entry points for executions, bursts, events and fences.
#include "sl/api/boundary.h"
#include "sl/api/handles.h"

using nnsl::BadData;
using nnsl::Descriptor;
using nnsl::sl::Argument;
using nnsl::sl::Call;
using nnsl::sl::Direction;
using nnsl::sl::NewHandle;
using nnsl::sl::Return;

namespace {

using NewEvent = absl::StatusOr<ANeuralNetworksEvent*>;

absl::Status CheckSufficient(const Argument& output, int32_t index) {
  if (output.is_sufficient) return absl::OkStatus();
  return nnsl::MakeError(ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE,
                         absl::StrCat("output ", index, " of shape ", output.result_shape,
                                      " did not fit in its buffer"));
}

}  // namespace

int ANeuralNetworksExecution_create(ANeuralNetworksCompilation* compilation,
                                    ANeuralNetworksExecution** execution) {
  return Return(execution, {compilation}, [&]() -> absl::StatusOr<ANeuralNetworksExecution*> {
    NNSL_RETURN_IF_ERROR(compilation->object->CheckUsable());
    return new ANeuralNetworksExecution{std::make_shared<nnsl::sl::Execution>(compilation->object)};
  });
}

void ANeuralNetworksExecution_free(ANeuralNetworksExecution* execution) { delete execution; }

int ANeuralNetworksExecution_setInput(ANeuralNetworksExecution* execution, int32_t index,
                                      const ANeuralNetworksOperandType* type, const void* buffer,
                                      size_t length) {
  return Call({execution, {buffer, length}}, [&] {
    return execution->object->SetArgument(Direction::kInput, index, type, buffer, length);
  });
}

int ANeuralNetworksExecution_setOutput(ANeuralNetworksExecution* execution, int32_t index,
                                       const ANeuralNetworksOperandType* type, void* buffer,
                                       size_t length) {
  return Call({execution, {buffer, length}}, [&] {
    return execution->object->SetArgument(Direction::kOutput, index, type, buffer, length);
  });
}

int ANeuralNetworksExecution_setInputFromMemory(ANeuralNetworksExecution* execution, int32_t index,
                                                const ANeuralNetworksOperandType* type,
                                                const ANeuralNetworksMemory* memory, size_t offset,
                                                size_t length) {
  return Call({execution, memory}, [&] {
    return execution->object->SetArgument(Direction::kInput, index, type, memory->object, offset,
                                          length);
  });
}

int ANeuralNetworksExecution_setOutputFromMemory(ANeuralNetworksExecution* execution, int32_t index,
                                                 const ANeuralNetworksOperandType* type,
                                                 const ANeuralNetworksMemory* memory, size_t offset,
                                                 size_t length) {
  return Call({execution, memory}, [&] {
    return execution->object->SetArgument(Direction::kOutput, index, type, memory->object, offset,
                                          length);
  });
}

int ANeuralNetworksExecution_setReusable(ANeuralNetworksExecution* execution, bool reusable) {
  return Call({execution}, [&] { return execution->object->SetReusable(reusable); });
}

int ANeuralNetworksExecution_enableInputAndOutputPadding(ANeuralNetworksExecution* execution,
                                                         bool enable) {
  return Call({execution}, [&] { return execution->object->EnablePadding(enable); });
}

int ANeuralNetworksExecution_setMeasureTiming(ANeuralNetworksExecution* execution, bool measure) {
  return Call({execution}, [&] { return execution->object->SetMeasureTiming(measure); });
}

int ANeuralNetworksExecution_setTimeout(ANeuralNetworksExecution* execution, uint64_t duration) {
  return Call({execution}, [&] { return execution->object->SetTimeout(duration); });
}

int ANeuralNetworksExecution_setLoopTimeout(ANeuralNetworksExecution* execution,
                                            uint64_t duration) {
  return Call({execution}, [&] { return execution->object->SetLoopTimeout(duration); });
}

int ANeuralNetworksExecution_addExtensionAttribute(ANeuralNetworksExecution* execution,
                                                   const char* extension_name,
                                                   uint16_t attribute_code_within_extension,
                                                   const void* data, size_t length) {
  return Call({execution, extension_name, {data, length}}, [&] {
    return execution->object->AddAttribute(extension_name, attribute_code_within_extension, data,
                                           length);
  });
}

int ANeuralNetworksExecution_compute(ANeuralNetworksExecution* execution) {
  return Call({execution}, [&] { return execution->object->Compute(); });
}

int nnsl_profile_execution(ANeuralNetworksExecution* execution, const NnslProfiler* profiler) {
  return Call({execution, profiler}, [&] { return execution->object->Compute(profiler); });
}

int ANeuralNetworksExecution_burstCompute(ANeuralNetworksExecution* execution,
                                          ANeuralNetworksBurst* burst) {
  return Call({execution, burst}, [&] { return execution->object->Compute(*burst); });
}

int ANeuralNetworksExecution_startCompute(ANeuralNetworksExecution* execution,
                                          ANeuralNetworksEvent** event) {
  return Return(event, {execution}, [&] {
    return NewHandle<ANeuralNetworksEvent>([&] { return execution->object->Start(); });
  });
}

int ANeuralNetworksExecution_startComputeWithDependencies(
    ANeuralNetworksExecution* execution, const ANeuralNetworksEvent* const* dependencies,
    uint32_t num_dependencies, uint64_t duration, ANeuralNetworksEvent** event) {
  // A client that builds a chain may pass one variable as both its dependency and its result.
  ANeuralNetworksEvent* started = nullptr;
  const int result =
      Return(&started, {execution, {dependencies, num_dependencies}, event}, [&]() -> NewEvent {
        nnsl::sl::Execution::Dependencies events;
        for (const ANeuralNetworksEvent* dependency : std::span(dependencies, num_dependencies)) {
          if (dependency == nullptr) {
            return nnsl::MakeError(ANEURALNETWORKS_UNEXPECTED_NULL, "a dependency is null");
          }
          events.push_back(dependency->object);
        }
        return NewHandle<ANeuralNetworksEvent>(
            [&] { return execution->object->StartAfter(std::move(events), duration); });
      });
  if (event != nullptr) *event = started;
  return result;
}

int ANeuralNetworksExecution_getOutputOperandRank(ANeuralNetworksExecution* execution,
                                                  int32_t index, uint32_t* rank) {
  return Call({execution, rank}, [&]() -> absl::Status {
    NNSL_ASSIGN_OR_RETURN(const Argument* output, execution->object->Output(index));
    *rank = output->result_shape.rank;
    return CheckSufficient(*output, index);
  });
}

int ANeuralNetworksExecution_getOutputOperandDimensions(ANeuralNetworksExecution* execution,
                                                        int32_t index, uint32_t* dimensions) {
  return Call({execution, dimensions}, [&]() -> absl::Status {
    NNSL_ASSIGN_OR_RETURN(const Argument* output, execution->object->Output(index));
    if (output->result_shape.rank == 0) return BadData("output ", index, " is a scalar");
    std::ranges::copy(output->result_shape, dimensions);
    return CheckSufficient(*output, index);
  });
}

int ANeuralNetworksExecution_getDuration(const ANeuralNetworksExecution* execution,
                                         int32_t duration_code, uint64_t* duration) {
  const auto find = [&]() -> absl::StatusOr<uint64_t> {
    if (duration_code < ANEURALNETWORKS_DURATION_ON_HARDWARE ||
        duration_code > ANEURALNETWORKS_FENCED_DURATION_IN_DRIVER) {
      return BadData(duration_code, " is no DurationCode");
    }
    return execution->object->Duration(static_cast<DurationCode>(duration_code));
  };
  return Return(duration, {execution}, find, NNSL_NOT_MEASURED);
}

int ANeuralNetworksBurst_create(ANeuralNetworksCompilation* compilation,
                                ANeuralNetworksBurst** burst) {
  return Return(burst, {compilation}, [&]() -> absl::StatusOr<ANeuralNetworksBurst*> {
    NNSL_RETURN_IF_ERROR(compilation->object->CheckUsable());
    return new ANeuralNetworksBurst(compilation->object);
  });
}

void ANeuralNetworksBurst_free(ANeuralNetworksBurst* burst) { delete burst; }

int ANeuralNetworksEvent_createFromSyncFenceFd(int sync_fence_fd, ANeuralNetworksEvent** event) {
  return Return(event, {}, [&]() -> NewEvent {
    if (sync_fence_fd <= 0) return BadData(sync_fence_fd, " is no fence");
    NNSL_ASSIGN_OR_RETURN(Descriptor fence, nnsl::Duplicate(sync_fence_fd));
    return new ANeuralNetworksEvent{nnsl::sl::Event::OfFence(std::move(fence))};
  });
}

int ANeuralNetworksEvent_getSyncFenceFd(const ANeuralNetworksEvent* event, int* sync_fence_fd) {
  const auto duplicate = [&]() -> absl::StatusOr<int> {
    if (!event->object->shows_fence()) return BadData("the event has no fence");
    NNSL_ASSIGN_OR_RETURN(const int fence, event->object->Fence());
    NNSL_ASSIGN_OR_RETURN(Descriptor copy, nnsl::Duplicate(fence));
    return copy.Release();
  };
  return Return(sync_fence_fd, {event}, duplicate, -1);
}

int ANeuralNetworksEvent_wait(ANeuralNetworksEvent* event) {
  return Call({event}, [&] { return event->object->Wait(); });
}

void ANeuralNetworksEvent_free(ANeuralNetworksEvent* event) {
  if (event != nullptr) Call({}, [&] { event->object->Settle(); });
  delete event;
}

int nnsl_create_fence(int* fence, NnslFenceSignal** signal) {
  return Call({fence, signal}, [&] { return nnsl::CreateRawFence(fence, signal); });
}

void nnsl_signal_fence(NnslFenceSignal* signal, bool success) {
  nnsl::SignalRawFence(signal, success);
}
