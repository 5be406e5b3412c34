// Rules that make a node which only moves or converts data disappear into a neighbour.
#include <algorithm>
#include <utility>

#include "hal/sdk/compiler/rules.h"

namespace nnsl::ir {
namespace {

// Whether the node may write its elements to a tensor of this other shape.
bool CanWriteAs(const Graph& graph, const Node& node, const Shape& shape) {
  if (!node.expression.code.empty()) return false;
  if (node.is<Dense>()) return shape.rank > 0 && shape.back() == graph.output(node).shape.back();
  return node.is<Reduce>() || node.is<Copy>() || node.is<Gather>();
}

Window* WindowOf(Node& node) {
  if (auto* convolution = std::get_if<Convolution>(&node.kind)) return &convolution->window;
  if (auto* depthwise = std::get_if<Depthwise>(&node.kind)) return &depthwise->window;
  auto* pool = std::get_if<Pool>(&node.kind);
  return pool != nullptr && pool->kind == Pool::kMaximum ? &pool->window : nullptr;
}

bool PadsImageWithZero(const Graph& graph, const Node& node) {
  const Pad& pad = *node.as<Pad>();
  const Tensor& input = graph.input(node);
  const Shape& padded = graph.output(node).shape;
  const uint32_t zero = static_cast<uint8_t>(input.zero_point);
  return pad.kind == Pad::kConstant && pad.bits == zero && input.shape[0] == padded[0] &&
         input.shape[3] == padded[3];
}

bool IsNeverNegative(const Editor& editor, TensorId id) {
  const Tensor& tensor = editor.tensor(id);
  if (IsQuantized(tensor.type) && tensor.zero_point == InfoOf(tensor.type).lowest) return true;
  const Node* writer = editor.Writer(id);
  if (writer == nullptr || writer->expression.code.empty()) return false;
  const Instruction& last = writer->expression.code.back();
  return last.opcode == Opcode::kClamp && last.p >= 0;
}

bool EveryWindowMeetsInput(const WindowAxis& axis, int32_t inputs, int32_t outputs) {
  return axis.padding < axis.size && int64_t{outputs - 1} * axis.stride - axis.padding < inputs;
}

bool IsConversion(const Node* node) {
  return node != nullptr && node->is<Elementwise>() && node->expression.is_conversion();
}

}  // namespace

bool AbsorbReshapes(Editor& editor, const Node& node) {
  const Graph& graph = editor.graph();
  const auto is_reshaped = [&](TensorId input) {
    const Node* writer = editor.Writer(input);
    return writer != nullptr && writer->is<Reshape>();
  };
  if (!node.is<Reshape>() && std::ranges::none_of(node.inputs, is_reshaped)) return false;
  Node rewritten = {.kind = node.kind, .inputs = node.inputs, .outputs = node.outputs};
  for (TensorId& input : rewritten.inputs) {
    if (!is_reshaped(input)) continue;
    const Node* writer = editor.Writer(input);
    const Tensor& source = graph.input(*writer);
    const bool shapeless = &input == rewritten.inputs.data() &&
                           (node.is<Reshape>() || node.is<Dense>() || node.is<Copy>());
    if (source.SameEncoding(graph.tensors[input]) &&
        (shapeless || source.shape == graph.tensors[input].shape)) {
      input = writer->inputs[0];
    }
  }
  if (rewritten.inputs != node.inputs) {
    rewritten.expression = node.expression;
    editor.Emit(std::move(rewritten));
    return true;
  }

  const Node* writer = node.is<Reshape>() ? editor.SoleWriter(node.inputs[0]) : nullptr;
  if (writer == nullptr || !graph.input(node).SameEncoding(graph.output(node)) ||
      !CanWriteAs(graph, *writer, graph.output(node).shape)) {
    return false;
  }
  editor.Emit({.kind = writer->kind, .inputs = writer->inputs, .outputs = node.outputs});
  return true;
}

bool AbsorbPadding(Editor& editor, const Node& node) {
  const Graph& graph = editor.graph();
  const Node* writer = node.inputs.empty() ? nullptr : editor.Writer(node.inputs[0]);
  if (writer == nullptr || !writer->is<Pad>()) return false;
  Node rewritten = node;
  Window* window = WindowOf(rewritten);
  if (window == nullptr || !PadsImageWithZero(graph, *writer)) return false;
  rewritten.inputs[0] = writer->inputs[0];
  const auto& before = writer->as<Pad>()->before;
  if (__builtin_add_overflow(window->y.padding, before[1], &window->y.padding) ||
      __builtin_add_overflow(window->x.padding, before[2], &window->x.padding)) {
    return false;
  }

  // A maximum ignores padding, which is the same as reading zeros only if they never win.
  const Shape& input = graph.input(rewritten).shape;
  const Shape& output = graph.output(node).shape;
  if (node.is<Pool>() && !(IsNeverNegative(editor, rewritten.inputs[0]) &&
                           EveryWindowMeetsInput(window->y, input[1], output[1]) &&
                           EveryWindowMeetsInput(window->x, input[2], output[2]))) {
    return false;
  }
  editor.Emit(std::move(rewritten));
  return true;
}

bool AbsorbConversions(Editor& editor, const Node& node) {
  const Graph& graph = editor.graph();
  const auto is_byte = [](const Tensor& tensor) {
    return (tensor.type == Type::kUint8 || tensor.type == Type::kInt8) &&
           tensor.channel_scales.empty();
  };
  const auto sums_floats = [&](const Node* some) {
    const auto* reduce = some == nullptr ? nullptr : some->as<Reduce>();
    return reduce != nullptr && (reduce->kind == Reduce::kMean || reduce->kind == Reduce::kSum) &&
           graph.output(*some).type == Type::kFloat32;
  };
  if (sums_floats(&node) && graph.input(node).type == Type::kFloat32) {
    const Node* dequantize = editor.Writer(node.inputs[0]);
    if (!IsConversion(dequantize) || !is_byte(graph.input(*dequantize)) ||
        graph.input(*dequantize).shape != graph.input(node).shape) {
      return false;
    }
    editor.Emit({.kind = node.kind, .inputs = dequantize->inputs, .outputs = node.outputs});
    return true;
  }
  if (!IsConversion(&node) || !is_byte(graph.output(node))) return false;
  const Node* reduce = editor.SoleWriter(node.inputs[0]);
  if (!sums_floats(reduce) || graph.input(node).shape.count() != graph.output(node).shape.count()) {
    return false;
  }
  editor.Emit({.kind = reduce->kind, .inputs = reduce->inputs, .outputs = node.outputs});
  return true;
}

}  // namespace nnsl::ir
