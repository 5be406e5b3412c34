#include "hal/ops/signature.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "hal/graph/status.h"

namespace nnsl {
namespace {

bool HasRepeated(std::span<const Slot> slots) {
  return std::ranges::any_of(slots, &Slot::repeated);
}

bool AllowsCount(std::span<const Slot> slots, int count) {
  if (count < std::ssize(slots)) return slots[count].optional;
  return count == std::ssize(slots) || HasRepeated(slots);
}

bool AllowsCounts(const Signature& signature, Operation operation) {
  return !signature.inputs.empty() && AllowsCount(signature.inputs, operation.input_count()) &&
         AllowsCount(signature.outputs, operation.output_count());
}

// The index of the first operand whose type is wrong, or OperandCount if there is none.
int FirstMismatch(const Signature& signature, Operation operation) {
  const Type main = MainOperand(signature, operation).type();
  int index = 0;
  for (; index < OperandCount(operation); ++index) {
    const Placed placed = PlacedAt(signature, operation, index);
    if (!placed.slot.type(main, placed.operand.type())) break;
  }
  return index;
}

// "a, b or c".
std::string Alternatives(const std::vector<std::string>& choices) {
  std::string text;
  for (size_t i = 0; i < choices.size(); ++i) {
    absl::StrAppend(&text, i == 0 ? "" : i + 1 == choices.size() ? " or " : ", ", choices[i]);
  }
  return text;
}

// What is wrong with `count` operands on one side of the definition's signatures, if anything.
absl::Status CheckCount(const Definition& definition, std::span<const Slot> Signature::* side,
                        std::string_view noun, int count) {
  const std::span first = definition.signature.*side;
  const std::span second = definition.alternative.*side;
  const auto allows = [&](int n) {
    return AllowsCount(first, n) || (!second.empty() && AllowsCount(second, n));
  };
  if (allows(count)) return absl::OkStatus();
  std::vector<std::string> counts;
  for (int n = 1; n <= std::max(std::ssize(first), std::ssize(second)); ++n) {
    if (allows(n)) counts.push_back(absl::StrCat(n));
  }
  if (HasRepeated(first)) counts.emplace_back("more");
  return BadData("the number of ", noun, " is ", count, ", but must be ", Alternatives(counts));
}

absl::Status WrongType(const Placed& placed, const std::vector<std::string>& expected) {
  return BadData(placed.Label(), " has type ", placed.operand.type(), ", but must be ",
                 Alternatives(expected));
}

int MainIndex(const Signature& signature, Operation operation) {
  const auto input = std::ranges::find_if(signature.inputs, &Slot::main);
  if (input != signature.inputs.end()) return static_cast<int>(input - signature.inputs.begin());
  return operation.input_count();  // The first output.
}

}  // namespace

absl::Status CheckSignature(const Definition& definition, Operation operation) {
  NNSL_RETURN_IF_ERROR(
      CheckCount(definition, &Signature::inputs, "inputs", operation.input_count()));
  NNSL_RETURN_IF_ERROR(
      CheckCount(definition, &Signature::outputs, "outputs", operation.output_count()));
  const Signature& signature = SignatureOf(definition, operation);

  std::vector<std::string> expected;
  const Placed main = PlacedAt(signature, operation, MainIndex(signature, operation));
  if (std::ranges::count(definition.types, main.operand.type(), &MainType::type) == 0) {
    for (const MainType& allowed : definition.types) expected.push_back(NameOf(allowed.type));
    return WrongType(main, expected);
  }
  const int mismatch = FirstMismatch(signature, operation);
  if (mismatch == OperandCount(operation)) return absl::OkStatus();
  const Placed wrong = PlacedAt(signature, operation, mismatch);
  for (const TypeInfo& info : AllTypes()) {
    if (wrong.slot.type(main.operand.type(), info.type)) expected.emplace_back(info.name);
  }
  return WrongType(wrong, expected);
}

// For an operation that fits neither, this is the nearer one, which makes for the better message.
const Signature& SignatureOf(const Definition& definition, Operation operation) {
  const Signature& first = definition.signature;
  const Signature& second = definition.alternative;
  if (!AllowsCounts(second, operation)) return first;
  if (!AllowsCounts(first, operation)) return second;
  // Every look-up of a parameter comes here, so only the inputs that tell the two apart are read.
  const Type main = MainOperand(first, operation).type();
  const int count = operation.input_count();
  for (int position = 0; position < count; ++position) {
    const TypeRule in_first = SlotAt(first.inputs, count, position).type;
    const TypeRule in_second = SlotAt(second.inputs, count, position).type;
    if (in_first == in_second) continue;
    if (!in_second(main, operation.input(position).type())) return first;
    if (!in_first(main, operation.input(position).type())) return second;
  }
  return first;
}

Operand MainOperand(const Signature& signature, Operation operation) {
  return PlacedAt(signature, operation, MainIndex(signature, operation)).operand;
}

const Slot& SlotAt(std::span<const Slot> slots, int count, int position) {
  const int surplus = count - static_cast<int>(slots.size());
  if (surplus <= 0) return slots[position];
  const auto repeated =
      static_cast<int>(std::ranges::find_if(slots, &Slot::repeated) - slots.begin());
  return slots[position <= repeated ? position : std::max(repeated, position - surplus)];
}

std::string Placed::Label() const {
  return absl::StrCat(is_input ? "input " : "output ", position, " (", slot.group,
                      slot.group.empty() ? "" : " ", slot.name, ")");
}

Placed PlacedAt(const Signature& signature, Operation operation, int index) {
  const int inputs = operation.input_count();
  if (index < inputs) {
    return {operation.input(index), SlotAt(signature.inputs, inputs, index), true, index};
  }
  const int position = index - inputs;
  return {operation.output(position), SlotAt(signature.outputs, operation.output_count(), position),
          false, position};
}

}  // namespace nnsl
