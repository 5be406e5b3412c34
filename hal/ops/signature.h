// Matching an operation's operands to the slots of its definition.
#ifndef NNSL_HAL_OPS_SIGNATURE_H_
#define NNSL_HAL_OPS_SIGNATURE_H_

#include <span>
#include <string>

#include "absl/status/status.h"
#include "hal/graph/graph.h"
#include "hal/ops/definition.h"

namespace nnsl {

// OK if the operands' counts and types fit one of the definition's signatures.
absl::Status CheckSignature(const Definition& definition, Operation operation);

// The signature that an operation fits. The functions below need one that CheckSignature passes.
const Signature& SignatureOf(const Definition& definition, Operation operation);

// The operand whose type decides the types of the others.
Operand MainOperand(const Signature& signature, Operation operation);

// The slot of the operand at `position` in a list of `count`.
const Slot& SlotAt(std::span<const Slot> slots, int count, int position);

// An operand together with its place.
struct Placed {
  Operand operand;
  const Slot& slot;
  bool is_input;
  int position;

  // "input 1 (filter)".
  std::string Label() const;
};

// The inputs and then the outputs, as one list of OperandCount(operation).
Placed PlacedAt(const Signature& signature, Operation operation, int index);
inline int OperandCount(Operation operation) {
  return operation.input_count() + operation.output_count();
}

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_SIGNATURE_H_
