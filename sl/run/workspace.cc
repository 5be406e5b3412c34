#include "sl/run/workspace.h"

#include <cstring>
#include <forward_list>

namespace nnsl::sl {
namespace {

bool IsInDmaBuf(const Argument& argument) {
  const Mapping* mapping = argument.memory != nullptr ? argument.memory->mapping() : nullptr;
  return mapping != nullptr && mapping->is_dma_buf();
}

}  // namespace

Workspace::Workspace(const Plan& plan)
    : plan_(plan),
      graph_(plan.main()),
      input_count_(static_cast<uint32_t>(graph_.model->inputs.size())),
      staged_inputs_(input_count_),
      frame_(graph_) {}

absl::Status Workspace::Run(std::span<Argument> arguments, Computation& computation) {
  // A request can be bound once its buffers are final, and those between steps grow in a first run.
  const bool will_repeat = computation.bind && !graph_.has_lone_operations;
  computation.bind = will_repeat && (graph_.steps.size() == 1 || has_run_);
  std::forward_list<CpuAccess> accesses;
  for (const Argument& argument : arguments) {
    if (IsInDmaBuf(argument)) accesses.emplace_front(argument.memory->mapping());
  }
  NNSL_RETURN_IF_ERROR(Load(arguments));
  NNSL_RETURN_IF_ERROR(frame_.Run(computation));
  has_run_ = will_repeat;
  return Store(arguments);
}

void Workspace::Unbind() {
  frame_.Unbind();
  has_run_ = false;
}

bool Workspace::CanStart(std::span<const Argument> arguments) const {
  if (graph_.steps.size() != 1 || graph_.has_lone_operations) return false;
  const Device& device = graph_.steps.front().device_step->device();
  for (uint32_t slot = 0; slot < arguments.size(); ++slot) {
    const Argument& argument = arguments[slot];
    if (!IsReachable(slot, argument.tensor.buffer)) return false;
    // Only the driver knows when a job begins, and so when the CPU's access would.
    if (IsInDmaBuf(argument) && argument.memory->HandleFor(device) == nullptr) return false;
  }
  return device.driver().fenced != nullptr;
}

absl::StatusOr<Descriptor> Workspace::Start(std::span<Argument> arguments,
                                            std::span<const int> dependencies, uint64_t timeout,
                                            Computation& computation) {
  NNSL_RETURN_IF_ERROR(Load(arguments));
  NNSL_RETURN_IF_ERROR(frame_.runner(0).SetUp(computation));
  NNSL_RETURN_IF_ERROR(Store(arguments));  // Nothing is staged, so this only checks the shapes.
  return frame_.runner(0).Start(dependencies, timeout);
}

bool Workspace::IsReachable(uint32_t slot, const Buffer& buffer) const {
  const Device* holder = buffer.memory != nullptr ? buffer.memory->device() : nullptr;
  return holder != nullptr ? holder == graph_.slots[slot].sole_device
                           : graph_.slots[slot].layout.IsAligned(buffer.bytes.data);
}

absl::Status Workspace::Load(std::span<const Argument> arguments) {
  Slots& slots = frame_.slots();
  for (uint32_t slot = 0; slot < input_count_; ++slot) {
    const Tensor& given = arguments[slot].tensor;
    slots[slot] = given;
    if (IsReachable(slot, given.buffer)) continue;
    const NnslMemory& source = given.buffer.bytes;
    const NnslMemory staged = staged_inputs_[slot].Reserve(source.length);
    slots[slot].buffer = {staged};
    if (source.data == nullptr) {
      NNSL_RETURN_IF_ERROR(given.buffer.memory->Read(staged.data, source.length));
    } else {
      std::memcpy(staged.data, source.data, source.length);
    }
  }
  for (uint32_t slot = input_count_; slot < arguments.size(); ++slot) {
    const Buffer& buffer = arguments[slot].tensor.buffer;
    slots.destination(slot) = IsReachable(slot, buffer) ? buffer : Buffer{};
  }
  return absl::OkStatus();
}

absl::Status Workspace::Store(std::span<Argument> arguments) {
  absl::Status status;
  for (uint32_t slot = input_count_; slot < arguments.size(); ++slot) {
    Argument& argument = arguments[slot];
    const Tensor& wanted = argument.tensor;
    const Tensor& result = frame_.slots()[slot];
    if (wanted.shape != result.shape && !Merge(wanted.shape, result.shape)) {
      return OpFailed("output ", slot - input_count_, " has shape ", result.shape, ", not ",
                      wanted.shape);
    }
    argument.result_shape = result.shape;
    argument.is_sufficient = true;
    if (wanted.omitted || result.buffer == wanted.buffer) continue;

    const size_t bytes = graph_.slots[slot].layout.Bytes(result.shape);
    const NnslMemory& target = wanted.buffer.bytes;
    if (bytes > target.length) {
      argument.is_sufficient = false;
      status.Update(
          MakeError(ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE,
                    absl::StrCat("output ", slot - input_count_, " of shape ", result.shape,
                                 " needs ", bytes, " bytes, and has ", target.length)));
    } else if (bytes > 0 && target.data == nullptr) {
      NNSL_RETURN_IF_ERROR(wanted.buffer.memory->Write(result.buffer.bytes.data, bytes));
    } else if (bytes > 0) {
      std::memcpy(target.data, result.buffer.bytes.data, bytes);
    }
  }
  return status;
}

}  // namespace nnsl::sl
