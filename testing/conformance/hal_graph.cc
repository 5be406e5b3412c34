#include "testing/conformance/hal_graph.h"

#include <algorithm>
#include <set>

#include "hal/ops/operation.h"

namespace nnsl::conformance {
namespace {

constexpr NnslExtensionPrefix kOwnExtension = {NNSL_EXTENSION_NAME, NNSL_EXTENSION_PREFIX};

// As in a part of a larger model, so that a position cannot pass for a number.
constexpr uint32_t kFirstNumber = 1000;

template <typename List>
uint32_t SizeOf(const List& list) {
  return static_cast<uint32_t>(list.size());
}

NnslLifetime LifetimeOf(const CaseOperand& operand) {
  switch (operand.lifetime) {
    case Lifetime::kInput:
      return operand.data.empty() ? NNSL_OMITTED : NNSL_INPUT;
    case Lifetime::kOutput:
      return NNSL_OUTPUT;
    case Lifetime::kConstant:
    case Lifetime::kConstantInMemory:
      return NNSL_CONSTANT;
    case Lifetime::kOmitted:
      return NNSL_OMITTED;
    case Lifetime::kSubgraph:
      return NNSL_SUBGRAPH;
    default:
      return NNSL_TEMPORARY;
  }
}

void MakeConstant(NnslOperand& operand, const Bytes& data) {
  operand.lifetime = NNSL_CONSTANT;
  operand.value = {.data = const_cast<std::byte*>(data.data()), .length = data.size(), .fd = -1};
}

NnslOperand Convert(const CaseOperand& from) {
  NnslOperand operand = {
      .type = static_cast<int32_t>(from.type),
      .lifetime = LifetimeOf(from),
      .shape = ShapeOf(from),
      .scale = from.scale,
      .zero_point = from.zero_point,
      .per_channel = {from.channel_axis, SizeOf(from.channel_scales), from.channel_scales.data()},
      .value = {.fd = -1}};
  if (from.is_constant()) MakeConstant(operand, from.data);
  return operand;
}

}  // namespace

Shape ShapeOf(const CaseOperand& operand) {
  Shape shape;
  for (const uint32_t extent : operand.dimensions) {
    shape.push_back(extent == 0 ? kUnknown : static_cast<int32_t>(extent));
  }
  return shape.rank == 0 && IsTensor(operand.type) ? Shape::UnknownRank() : shape;
}

HalGraph::HalGraph(const Subgraph& subgraph, bool relaxed) {
  bool extended = false;
  for (const CaseOperand& operand : subgraph.operands) {
    operands_.push_back(Convert(operand));
    extended |= ExtensionPrefix(operands_.back().type) != 0;
  }
  for (const auto& [code, inputs, outputs] : subgraph.operations) {
    operations_.push_back({code, kFirstNumber + SizeOf(operations_), SizeOf(inputs),
                           SizeOf(outputs), inputs.data(), outputs.data()});
    extended |= ExtensionPrefix(code) != 0;
  }
  graph_ = {.size = sizeof graph_,
            .operands = operands_.data(),
            .operations = operations_.data(),
            .outputs = subgraph.outputs.data(),
            .extensions = &kOwnExtension,
            .operand_count = SizeOf(operands_),
            .operation_count = SizeOf(operations_),
            .output_count = SizeOf(subgraph.outputs),
            .extension_count = extended ? 1U : 0U,
            .relaxed = relaxed};

  for (const NnslOperation& raw : operations_) {
    const Operation operation(graph_, raw);
    if (!Validate(operation).ok()) continue;
    for (int position = 0; position < operation.input_count(); ++position) {
      const Operand input = operation.input(position);
      if (input.lifetime() == NNSL_INPUT && IsParameter(operation, position)) {
        MakeConstant(operands_[input.index()], subgraph.operands[input.index()].data);
      }
    }
  }
  for (const uint32_t index : subgraph.inputs) {
    if (operands_[index].lifetime == NNSL_INPUT) inputs_.push_back(index);
  }
  graph_.inputs = inputs_.data();
  graph_.input_count = SizeOf(inputs_);
}

void HalGraph::ForgetExtents() {
  for (NnslOperand& operand : operands_) {
    if (operand.lifetime == NNSL_CONSTANT || operand.per_channel.scaleCount > 0) continue;
    std::fill_n(operand.shape.extents, std::max(operand.shape.rank, 0), kUnknown);
  }
}

void HalGraph::ForgetParameters() {
  std::set<uint32_t> parameters;
  for (const NnslOperation& raw : operations_) {
    const Operation operation(graph_, raw);
    for (int position = 0; position < operation.input_count(); ++position) {
      if (operation.input(position).is_constant() && IsParameter(operation, position))
        parameters.insert(operation.input(position).index());
    }
  }
  for (const uint32_t index : parameters) {
    operands_[index].lifetime = NNSL_INPUT;
    operands_[index].value = {.fd = -1};
    inputs_.push_back(index);
  }
  graph_.inputs = inputs_.data();
  graph_.input_count = SizeOf(inputs_);
}

}  // namespace nnsl::conformance
