// Examples as the graphs that definitions and drivers see.
#ifndef NNSL_HAL_OPS_EXAMPLES_EXAMPLE_GRAPH_H_
#define NNSL_HAL_OPS_EXAMPLES_EXAMPLE_GRAPH_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "hal/graph/graph.h"
#include "hal/ops/definition.h"
#include "hal/ops/examples/example.h"

namespace nnsl::examples {

std::vector<std::byte> Encode(const Value& value);
std::vector<double> Decode(Type type, std::span<const std::byte> bytes);

class ExampleGraph {
 public:
  ExampleGraph() = default;
  // One operation, numbered 7. Its inputs are constant where they have a known shape and elements.
  explicit ExampleGraph(const Example& example);
  ExampleGraph(const ExampleGraph&) = delete;
  ExampleGraph& operator=(const ExampleGraph&) = delete;

  uint32_t AddOperand(const Value& value, NnslLifetime lifetime);
  void AddOperation(int32_t code, std::vector<uint32_t> inputs, std::vector<uint32_t> outputs);
  // Leaves a constant's bytes as they are, so only for validation.
  void SetType(uint32_t operand, Type type) {
    operands_[operand].type = static_cast<int32_t>(type);
  }

  // Valid until something more is added.
  Graph graph() const { return Graph(graph_); }
  Operation operation() const { return graph().operation(0); }

 private:
  void Refresh();

  std::deque<std::vector<std::byte>> constants_;
  std::deque<std::vector<float>> scales_;
  std::deque<std::vector<uint32_t>> lists_;
  std::vector<NnslOperand> operands_;
  std::vector<NnslOperation> operations_;
  std::vector<uint32_t> inputs_;
  std::vector<uint32_t> outputs_;
  NnslGraph graph_ = {.size = sizeof(NnslGraph)};
};

// An operation with an operand for each slot, of which only types and ranks are known.
Example Declare(const Definition& definition, const Signature& signature, Type main);

}  // namespace nnsl::examples

#endif  // NNSL_HAL_OPS_EXAMPLES_EXAMPLE_GRAPH_H_
