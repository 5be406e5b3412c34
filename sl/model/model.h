// A client's model, in the HAL's own terms. ModelBuilder fills it; once finished it is shared,
// and never changes.
#ifndef NNSL_SL_MODEL_MODEL_H_
#define NNSL_SL_MODEL_MODEL_H_

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "hal/graph/graph.h"
#include "sl/memory/memory.h"

namespace nnsl::sl {

inline constexpr uint32_t kNoIndex = UINT32_MAX;

struct Model {
  std::vector<NnslOperand> operands;
  std::vector<const uint32_t*> dimensions;  // Of each operand, as the client wrote them.
  std::vector<NnslOperation> operations;    // In the order of adding.
  std::vector<uint32_t> inputs;
  std::vector<uint32_t> outputs;
  std::map<uint32_t, std::shared_ptr<const Model>> bodies;  // By operand.
  std::vector<NnslExtensionPrefix> extensions;
  bool relaxed = false;
  int nesting = 0;  // How many levels of bodies lie below it.

  // Known once it is finished.
  std::vector<uint32_t> run_order;  // Operation indices, each after those that write its inputs.
  std::vector<uint32_t> writers;    // For each operand, an operation index or kNoIndex.

  // Whatever the operands and operations point to.
  std::vector<std::shared_ptr<const void>> storage;

  const std::vector<uint32_t>& arguments(Direction direction) const {
    return direction == Direction::kInput ? inputs : outputs;
  }
  const NnslOperand& argument(Direction direction, uint32_t index) const {
    return operands[arguments(direction)[index]];
  }
  // Fails for an index that is none of the model's.
  absl::Status CheckArgument(Direction direction, uint32_t index) const {
    const size_t count = arguments(direction).size();
    if (index < count) return absl::OkStatus();
    return BadData("there is no ", NameOf(direction), " ", index, ": the model has ", count);
  }
};

inline std::span<const uint32_t> InputsOf(const NnslOperation& operation) {
  return {operation.inputs, operation.input_count};
}
inline std::span<const uint32_t> OutputsOf(const NnslOperation& operation) {
  return {operation.outputs, operation.output_count};
}

// Just enough of a graph to view an operation on these operands as an Operation.
inline NnslGraph GraphOver(std::span<const NnslOperand> operands) {
  return {.size = sizeof(NnslGraph),
          .operands = operands.data(),
          .operand_count = static_cast<uint32_t>(operands.size())};
}

}  // namespace nnsl::sl

#endif  // NNSL_SL_MODEL_MODEL_H_
