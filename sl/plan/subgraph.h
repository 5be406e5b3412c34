// Some operations of a model, cut out as a graph of their own.
#ifndef NNSL_SL_PLAN_SUBGRAPH_H_
#define NNSL_SL_PLAN_SUBGRAPH_H_

#include <cstdint>
#include <span>
#include <vector>

#include "sl/model/model.h"

namespace nnsl::sl {

// It points into its model, which must outlive it.
struct Subgraph {
  std::vector<NnslOperand> operands;
  std::vector<uint32_t> origins;  // For each operand, its index in the model.
  std::vector<NnslOperation> operations;
  std::vector<uint32_t> inputs;
  std::vector<uint32_t> outputs;
  std::span<const NnslExtensionPrefix> extensions;
  bool relaxed = false;
  std::vector<uint32_t> indices;  // What the operations point to, so it must not be copied.

  Subgraph() = default;
  Subgraph(Subgraph&&) = default;
  Subgraph& operator=(Subgraph&&) = default;

  NnslGraph View() const;
};

// Each cut takes time in proportion to its own size, however large the model.
class SubgraphCutter {
 public:
  // `operands` are the model's, perhaps with better shapes.
  SubgraphCutter(const Model& model, std::span<const NnslOperand> operands, bool relaxed);

  // The operations are in run order, and none is IF or WHILE. The outputs are what the rest of the
  // model or the client reads, or with `keep_unread` all that the operations write.
  Subgraph Cut(std::span<const uint32_t> operations, bool keep_unread = false);

 private:
  uint32_t Adopt(uint32_t operand, NnslLifetime lifetime, Subgraph& subgraph);

  const Model& model_;
  std::span<const NnslOperand> operands_;
  bool relaxed_;
  std::vector<uint32_t> reads_;        // For each operand, how often the model reads it.
  std::vector<uint32_t> local_index_;  // For each operand, during a cut.
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_PLAN_SUBGRAPH_H_
