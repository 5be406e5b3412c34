#include "sl/plan/subgraph.h"

#include <algorithm>

namespace nnsl::sl {

NnslGraph Subgraph::View() const {
  return {.size = sizeof(NnslGraph),
          .operands = operands.data(),
          .operations = operations.data(),
          .inputs = inputs.data(),
          .outputs = outputs.data(),
          .extensions = extensions.data(),
          .operand_count = static_cast<uint32_t>(operands.size()),
          .operation_count = static_cast<uint32_t>(operations.size()),
          .input_count = static_cast<uint32_t>(inputs.size()),
          .output_count = static_cast<uint32_t>(outputs.size()),
          .extension_count = static_cast<uint32_t>(extensions.size()),
          .relaxed = relaxed};
}

SubgraphCutter::SubgraphCutter(const Model& model, std::span<const NnslOperand> operands,
                               bool relaxed)
    : model_(model),
      operands_(operands),
      relaxed_(relaxed),
      reads_(operands.size()),
      local_index_(operands.size(), kNoIndex) {
  for (const NnslOperation& operation : model.operations) {
    for (const uint32_t input : InputsOf(operation)) ++reads_[input];
  }
  for (const uint32_t output : model.outputs) ++reads_[output];
}

Subgraph SubgraphCutter::Cut(std::span<const uint32_t> operations, bool keep_unread) {
  Subgraph subgraph;
  subgraph.extensions = model_.extensions;
  subgraph.relaxed = relaxed_;
  size_t index_count = 0;
  for (const uint32_t index : operations) {
    index_count += model_.operations[index].input_count + model_.operations[index].output_count;
  }
  subgraph.indices.resize(index_count);
  subgraph.operations.reserve(operations.size());
  subgraph.operands.reserve(std::min(index_count, operands_.size()));

  std::vector<uint32_t> inner_reads(index_count);
  uint32_t* next = subgraph.indices.data();
  for (const uint32_t index : operations) {
    const NnslOperation& source = model_.operations[index];
    NnslOperation& operation = subgraph.operations.emplace_back(source);
    operation.inputs = next;
    for (const uint32_t input : InputsOf(source)) {
      *next = Adopt(input, NNSL_INPUT, subgraph);
      ++inner_reads[*next++];
    }
    operation.outputs = next;
    for (const uint32_t output : OutputsOf(source))
      *next++ = Adopt(output, NNSL_TEMPORARY, subgraph);
  }

  for (uint32_t local = 0; local < subgraph.operands.size(); ++local) {
    const uint32_t origin = subgraph.origins[local];
    int32_t& lifetime = subgraph.operands[local].lifetime;
    if (lifetime == NNSL_INPUT) subgraph.inputs.push_back(local);
    if (lifetime == NNSL_TEMPORARY && (keep_unread || inner_reads[local] < reads_[origin])) {
      lifetime = NNSL_OUTPUT;
      subgraph.outputs.push_back(local);
    }
    local_index_[origin] = kNoIndex;
  }
  return subgraph;
}

// Returns the operand's index in the subgraph. If it is new there and has no value of its own, it
// gets that lifetime.
uint32_t SubgraphCutter::Adopt(uint32_t operand, NnslLifetime lifetime, Subgraph& subgraph) {
  if (local_index_[operand] == kNoIndex) {
    local_index_[operand] = static_cast<uint32_t>(subgraph.operands.size());
    subgraph.origins.push_back(operand);
    NnslOperand& copy = subgraph.operands.emplace_back(operands_[operand]);
    if (copy.lifetime != NNSL_CONSTANT && copy.lifetime != NNSL_OMITTED) copy.lifetime = lifetime;
  }
  return local_index_[operand];
}

}  // namespace nnsl::sl
