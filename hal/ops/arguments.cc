#include "hal/ops/arguments.h"

#include "hal/graph/status.h"
#include "hal/ops/signature.h"
#include "hal/ops/slots.h"

namespace nnsl {

Arguments::Arguments(Operation operation)
    : operation_(operation),
      slots_(SignatureOf(*FindDefinition(operation.code()), operation).inputs) {}

int Arguments::Position(std::string_view name, std::string_view group) const {
  int position = 0;
  for (const Slot& slot : slots_) {
    if (slot.name == name && slot.group == group) {
      return operation_.has_input(position) ? position : kAbsent;
    }
    position +=
        1 + (slot.repeated ? operation_.input_count() - static_cast<int>(slots_.size()) : 0);
  }
  return kAbsent;
}

int32_t Arguments::Int(std::string_view name, int32_t fallback) const {
  const std::span values = Ints(name);
  return values.empty() ? fallback : values[0];
}

float Arguments::Real(std::string_view name) const {
  if (!Has(name)) return 0;
  const Operand operand = (*this)[name];
  if (operand.type() == Type::kFloat16Scalar) return operand.values<Half>()[0];
  if (operand.type() == Type::kFloat32Scalar) return operand.values<float>()[0];
  return static_cast<float>(operand.values<int32_t>()[0]);
}

bool Arguments::Flag(std::string_view name) const {
  return Has(name) && (*this)[name].values<uint8_t>()[0] != 0;
}

std::span<const int32_t> Arguments::Ints(std::string_view name) const {
  const int position = Position(name);
  if (position == kAbsent) return {};
  const Operand operand = operation_.input(position);
  return operand.values<int32_t>().first(operand.shape().count());
}

absl::StatusOr<int32_t> Arguments::IntAtLeast(std::string_view name, int32_t lowest) const {
  const int32_t value = Int(name, lowest);
  if (value >= lowest) return value;
  return BadData(name, " is ", value, ", but must be at least ", lowest);
}

absl::StatusOr<int32_t> Arguments::IntBetween(std::string_view name, int32_t lowest,
                                              int32_t highest) const {
  const int32_t value = Int(name, lowest);
  if (value >= lowest && value <= highest) return value;
  return BadData(name, " is ", value, ", but must be from ", lowest, " to ", highest);
}

absl::StatusOr<float> Arguments::PositiveReal(std::string_view name) const {
  const float value = Real(name);
  if (value > 0) return value;
  return BadData(name, " is ", value, ", but must be positive");
}

absl::StatusOr<std::span<const int32_t>> Arguments::IntsOfShape(std::string_view name,
                                                                const Shape& shape) const {
  NNSL_RETURN_IF_ERROR(CheckShape(name, (*this)[name].shape(), shape));
  return Ints(name);
}

absl::StatusOr<int> Arguments::Axis(int rank) const { return NormalizeAxis(Int("axis", -1), rank); }

absl::StatusOr<int> NormalizeAxis(int32_t axis, int rank) {
  if (axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis;
  return BadData("axis ", axis, " is out of range for rank ", rank);
}

}  // namespace nnsl
