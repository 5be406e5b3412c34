#include "sl/run/argument.h"

#include "sl/model/operand_type.h"

namespace nnsl::sl {

absl::StatusOr<Argument> ArgumentReader::FromPointer(const ANeuralNetworksOperandType* type,
                                                     const void* data, size_t length) const {
  const bool omitted = data == nullptr;
  NNSL_ASSIGN_OR_RETURN(const Shape shape, ReadShape(type, omitted));
  if (!omitted) NNSL_RETURN_IF_ERROR(CheckLength(shape, length));
  const NnslMemory bytes = {.data = const_cast<void*>(data), .length = length, .fd = -1};
  return Argument{.tensor = {shape, {bytes}, omitted}, .is_set = true};
}

absl::StatusOr<Argument> ArgumentReader::FromMemory(const ANeuralNetworksOperandType* type,
                                                    std::shared_ptr<Memory> memory, size_t offset,
                                                    size_t length) const {
  NNSL_ASSIGN_OR_RETURN(Shape shape, ReadShape(type, /*omitted=*/false));
  NnslMemory bytes = {.length = memory->size(), .fd = -1};
  if (const std::optional<Purpose>& purpose = memory->purpose()) {
    if (std::ranges::count(purpose->roles, role_) == 0) {
      return BadData("the memory's descriptor does not give it this role");
    }
    if (offset != 0 || length != 0) {
      return BadData("memory from a descriptor takes an offset and a length of 0");
    }
    if (!Merge(shape, purpose->shape)) {
      return BadData("shape ", shape, " does not match the memory's, ", purpose->shape);
    }
    shape = purpose->shape;
    if (memory->mapping() != nullptr) bytes = memory->mapping()->whole();
  } else {
    NNSL_ASSIGN_OR_RETURN(bytes, memory->Part(offset, length));
    NNSL_RETURN_IF_ERROR(CheckLength(shape, length));
  }
  return Argument{.tensor = {shape, {bytes, memory.get(), offset}},
                  .memory = std::move(memory),
                  .is_set = true};
}

absl::StatusOr<Shape> ArgumentReader::ReadShape(const ANeuralNetworksOperandType* type,
                                                bool omitted) const {
  Shape shape = operand_.shape;
  if (type != nullptr) {
    NNSL_ASSIGN_OR_RETURN(const Shape given, ReadOperandType(*type));
    // The client may add to what the model says, and may not forget any of it.
    if (type->type != operand_.type || Merge(shape, given) != given) {
      return BadData(Type{type->type}, " ", given, " does not match the model's ",
                     Type{operand_.type}, " ", shape);
    }
    shape = given;
  }
  if (role_.direction == Direction::kInput && !omitted && !shape.is_known()) {
    return BadData("shape ", shape, " must be known in full");
  }
  return shape;
}

absl::Status ArgumentReader::CheckLength(const Shape& shape, size_t length) const {
  if (length == 0 || length >= kTensorByteLimit) {
    return BadData("a buffer cannot have ", length, " bytes");
  }
  if (!shape.is_known()) return absl::OkStatus();
  const size_t needed = LayoutOf(Type{operand_.type}).Bytes(shape);
  if (length == needed || (allow_padding_ && length > needed)) return absl::OkStatus();
  return BadData(Type{operand_.type}, " ", shape, " has ", needed, " bytes, not ", length);
}

}  // namespace nnsl::sl
