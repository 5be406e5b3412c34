#include "sl/run/memory_desc.h"

namespace nnsl::sl {

absl::Status MemoryDesc::AddRole(const Compilation& compilation, Direction direction,
                                 uint32_t index, float frequency) {
  NNSL_RETURN_IF_ERROR(CheckNotFinished());
  if (const absl::Status usable = compilation.CheckUsable(); !usable.ok()) {
    return BadData(usable.message());
  }
  NNSL_RETURN_IF_ERROR(compilation.model().CheckArgument(direction, index));
  const Role role = {compilation.id(), direction, index};
  if (std::ranges::count(purpose_.roles, role) > 0) return BadData("the role is there already");
  const bool is_likelihood = frequency > 0 && frequency <= 1;
  if (!is_likelihood) return BadData("frequency ", frequency, " is not in (0, 1]");

  const NnslOperand& operand = compilation.model().argument(direction, index);
  ElementFormat format = ElementFormat::Of(operand);
  const bool is_first = purpose_.roles.empty();
  if (!is_first && format != purpose_.format) {
    return BadData("the role's type or quantization differs from that of the other roles");
  }
  NNSL_RETURN_IF_ERROR(Constrain(operand.shape));
  const GraphPlan& graph = compilation.plan().main();
  const Device* device = graph.slots[graph.SlotOf(direction, index)].sole_device;
  sole_device_ = is_first || device == sole_device_ ? device : nullptr;
  purpose_.format = std::move(format);
  purpose_.roles.push_back(role);
  return absl::OkStatus();
}

absl::Status MemoryDesc::SetDimensions(std::span<const uint32_t> dimensions) {
  NNSL_RETURN_IF_ERROR(CheckNotFinished());
  NNSL_ASSIGN_OR_RETURN(const Shape shape, ReadDimensions(dimensions));
  return Constrain(shape);
}

absl::Status MemoryDesc::Finish() {
  NNSL_RETURN_IF_ERROR(CheckNotFinished());
  if (purpose_.roles.empty()) return BadData("a memory descriptor needs a role");
  if (!LayoutOf(purpose_.format.type).Admits(purpose_.shape)) {
    return BadData(purpose_.format.type, " of shape ", purpose_.shape, " holds 4 GiB or more");
  }
  finished_ = true;
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<Memory>> MemoryDesc::Allocate() const {
  if (!finished_) return BadState("the memory descriptor is not finished");
  if (!purpose_.shape.is_known()) {
    return OpFailed("memory needs a shape that is known in full, not ", purpose_.shape);
  }
  const size_t size = LayoutOf(purpose_.format.type).Bytes(purpose_.shape);
  return Memory::Allocate(purpose_, size, sole_device_);
}

absl::Status MemoryDesc::CheckNotFinished() const {
  return finished_ ? BadState("the memory descriptor is finished") : absl::OkStatus();
}

absl::Status MemoryDesc::Constrain(const Shape& shape) {
  const std::optional<Shape> merged = Merge(purpose_.shape, shape);
  if (!merged) return BadData("shape ", shape, " does not match the memory's, ", purpose_.shape);
  purpose_.shape = *merged;
  return absl::OkStatus();
}

}  // namespace nnsl::sl
