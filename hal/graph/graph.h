// Read-only C++ views of the HAL's graph. Each is a pointer or two: pass it by value, and keep the
// NnslGraph alive for as long as it is used.
#ifndef NNSL_HAL_GRAPH_GRAPH_H_
#define NNSL_HAL_GRAPH_GRAPH_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "hal/graph/shape.h"
#include "hal/graph/type.h"
#include "nnsl/hal.h"

namespace nnsl {

class Operand {
 public:
  Operand(const NnslOperand& operand, uint32_t index) : operand_(&operand), index_(index) {}

  const NnslOperand& raw() const { return *operand_; }
  uint32_t index() const { return index_; }  // Among the graph's operands.

  Type type() const { return Type{operand_->type}; }
  Shape shape() const { return operand_->shape; }
  int rank() const { return operand_->shape.rank; }
  int32_t extent(int axis) const { return operand_->shape.extents[axis]; }
  // For a known shape, and a type that is not a vendor's.
  size_t bytes() const { return shape().count() * ElementBytes(type()); }

  float scale() const { return operand_->scale; }
  int32_t zero_point() const { return operand_->zero_point; }
  int channel_axis() const { return static_cast<int>(operand_->per_channel.channelDim); }
  std::span<const float> channel_scales() const {
    return {operand_->per_channel.scales, operand_->per_channel.scaleCount};
  }

  NnslLifetime lifetime() const { return static_cast<NnslLifetime>(operand_->lifetime); }
  bool is_constant() const { return lifetime() == NNSL_CONSTANT; }
  bool is_omitted() const { return lifetime() == NNSL_OMITTED; }

  // A constant's elements. Empty for any other operand.
  template <typename Element>
  std::span<const Element> values() const {
    return {static_cast<const Element*>(operand_->value.data),
            operand_->value.length / sizeof(Element)};
  }

 private:
  const NnslOperand* operand_;
  uint32_t index_;
};

class Operation {
 public:
  Operation(const NnslGraph& graph, const NnslOperation& operation)
      : graph_(&graph), operation_(&operation) {}

  const NnslGraph& graph() const { return *graph_; }
  const NnslOperation& raw() const { return *operation_; }

  int32_t code() const { return operation_->type; }
  uint32_t number() const { return operation_->number; }  // In the client's model.

  int input_count() const { return static_cast<int>(operation_->input_count); }
  int output_count() const { return static_cast<int>(operation_->output_count); }
  Operand input(int position) const { return At(operation_->inputs[position]); }
  Operand output(int position) const { return At(operation_->outputs[position]); }

  // False for an input that is omitted or beyond the end.
  bool has_input(int position) const {
    return position < input_count() && !input(position).is_omitted();
  }

 private:
  Operand At(uint32_t index) const { return {graph_->operands[index], index}; }

  const NnslGraph* graph_;
  const NnslOperation* operation_;
};

class Graph {
 public:
  explicit Graph(const NnslGraph& graph) : graph_(&graph) {}

  const NnslGraph& raw() const { return *graph_; }
  bool relaxed() const { return graph_->relaxed; }

  uint32_t operand_count() const { return graph_->operand_count; }
  uint32_t operation_count() const { return graph_->operation_count; }
  Operand operand(uint32_t index) const { return {graph_->operands[index], index}; }
  Operation operation(uint32_t index) const { return {*graph_, graph_->operations[index]}; }

  // Operand indices, in the order of a request's buffers.
  std::span<const uint32_t> inputs() const { return {graph_->inputs, graph_->input_count}; }
  std::span<const uint32_t> outputs() const { return {graph_->outputs, graph_->output_count}; }

 private:
  const NnslGraph* graph_;
};

}  // namespace nnsl

#endif  // NNSL_HAL_GRAPH_GRAPH_H_
