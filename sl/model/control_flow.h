// The operands of IF and WHILE, which the library runs itself.
#ifndef NNSL_SL_MODEL_CONTROL_FLOW_H_
#define NNSL_SL_MODEL_CONTROL_FLOW_H_

#include <array>

#include "absl/status/status.h"
#include "sl/model/model.h"

namespace nnsl::sl {

inline bool IsControlFlow(const NnslOperation& operation) {
  return operation.type == ANEURALNETWORKS_IF || operation.type == ANEURALNETWORKS_WHILE;
}

// IF takes its condition, then its two bodies, then their arguments. WHILE lacks the first.
inline size_t FirstBodyPosition(const NnslOperation& operation) {
  return operation.type == ANEURALNETWORKS_IF ? 1 : 0;
}

// What is passed to both bodies.
inline std::span<const uint32_t> BodyArguments(const NnslOperation& operation) {
  return InputsOf(operation).subspan(FirstBodyPosition(operation) + 2);
}

// The then and else branches of a valid IF, or the condition and the body of a valid WHILE.
std::array<const Model*, 2> BodiesOf(const Model& model, const NnslOperation& operation);

// Checks an IF or a WHILE against the inputs and outputs of its bodies.
absl::Status ValidateControlFlow(const Model& model, const NnslOperation& operation);

}  // namespace nnsl::sl

#endif  // NNSL_SL_MODEL_CONTROL_FLOW_H_
