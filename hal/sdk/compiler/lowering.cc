#include "hal/sdk/compiler/lowering.h"

#include <algorithm>

#include "hal/ops/operation.h"
#include "hal/sdk/compiler/builder.h"
#include "hal/sdk/compiler/editor.h"

namespace nnsl::ir {
namespace {

const Lowering* FindLowering(int32_t code) {
  for (const std::span<const Lowering> family :
       {ElementwiseLowerings(), LayerLowerings(), MovementLowerings(), RecurrentLowerings(),
        SelectionLowerings()}) {
    const auto found = std::ranges::find(family, code, &Lowering::code);
    if (found != family.end()) return &*found;
  }
  return nullptr;
}

absl::Status CheckType(Type type, const Capabilities& capabilities) {
  const bool taken = type == Type::kInt64   ? capabilities.int64
                     : type == Type::kInt16 ? capabilities.recurrent
                                            : type != Type::kUint16 || capabilities.irregular;
  return taken ? absl::OkStatus() : OpFailed("no kernel takes ", type);
}

Tensor ToTensor(Operand operand) {
  Tensor tensor = {.type = operand.type(), .shape = operand.shape()};
  if (operand.is_constant()) {
    tensor.data = operand.raw().value.data;
    if (operand.raw().value.fd >= 0) tensor.mapped = tensor.data;
  }
  if (tensor.type == Type::kInt8PerChannel) {
    tensor.channel_scales = operand.channel_scales();
  } else if (IsQuantized(tensor.type)) {
    // NNAPI lets a scale of 0 stand for "these are plain integers".
    tensor.scale = operand.scale() > 0 ? operand.scale() : 1;
    tensor.zero_point = operand.zero_point();
  }
  if (tensor.type == Type::kInt8PerChannel || tensor.type == Type::kInt8Symmetric) {
    tensor.type = Type::kInt8;
  }
  return tensor;
}

bool IsEmpty(Operand operand) { return !operand.is_omitted() && operand.shape().count() == 0; }

bool HasNothingToWrite(Operation operation) {
  for (int output = 0; output < operation.output_count(); ++output) {
    if (!IsEmpty(operation.output(output))) return false;
  }
  return !HasDataDependentShape(operation);
}

absl::Status LowerOperation(Graph& graph, Operation operation, const Capabilities& capabilities) {
  NNSL_RETURN_IF_ERROR(CheckLowering(operation, capabilities));
  if (HasNothingToWrite(operation)) return absl::OkStatus();
  const Lowering& lowering = *FindLowering(operation.code());
  for (int input = 0; input < operation.input_count() && !lowering.takes_empty_inputs; ++input) {
    if (IsEmpty(operation.input(input)) && !IsParameter(operation, input)) {
      return BadData("input ", input, " is empty, and the output is not");
    }
  }
  Builder builder(graph, operation);
  return lowering.lower(builder);
}

}  // namespace

absl::Status CheckLowering(Operation operation, const Capabilities& capabilities) {
  const Lowering* lowering = FindLowering(operation.code());
  if (lowering == nullptr) return OpFailed("no kernel for this operation");
  for (int input = 0; input < operation.input_count(); ++input) {
    NNSL_RETURN_IF_ERROR(CheckType(operation.input(input).type(), capabilities));
  }
  NNSL_RETURN_IF_ERROR(CheckType(operation.output(0).type(), capabilities));
  return lowering->check == nullptr ? absl::OkStatus() : lowering->check(operation, capabilities);
}

absl::StatusOr<Graph> Lower(nnsl::Graph source, const Capabilities& capabilities) {
  Graph graph = {.inputs = {source.inputs().begin(), source.inputs().end()},
                 .outputs = {source.outputs().begin(), source.outputs().end()}};
  graph.tensors.reserve(source.operand_count() + source.operation_count());
  graph.nodes.reserve(source.operation_count());
  for (uint32_t i = 0; i < source.operand_count(); ++i) graph.Add(ToTensor(source.operand(i)));
  for (uint32_t i = 0; i < source.operation_count(); ++i) {
    const absl::Status status = LowerOperation(graph, source.operation(i), capabilities);
    if (!status.ok()) return Annotate(status, Describe(source.operation(i)));
  }
  DropUnneededNodes(graph);
  return graph;
}

}  // namespace nnsl::ir
