// Rules that make a node which only moves or converts data disappear into a neighbour.
#include <algorithm>
#include <optional>
#include <utility>

#include "hal/sdk/compiler/rules.h"

namespace nnsl::ir {
namespace {

// The inverse of a Copy that transposes each of a batch of matrices, as a change of layout does.
std::optional<Copy> InverseTranspose(const Copy& copy) {
  const int rank = copy.extents.rank;
  if (rank < 2 || rank > 3 || copy.offset != 0) return std::nullopt;
  const int32_t batches = rank == 3 ? copy.extents[0] : 1;
  const int32_t rows = copy.extents[rank - 2];
  const int32_t columns = copy.extents[rank - 1];
  const auto transpose = [batches](int32_t height, int32_t width) {
    return MakeCopy(std::array{batches, height, width},
                    std::array<int64_t, 3>{int64_t{height} * width, 1, height}, 0);
  };
  if (copy != transpose(rows, columns)) return std::nullopt;
  return transpose(columns, rows);
}

// The node that writes the tensor, if it transposes the whole of its input.
const Node* TransposeWriting(Editor& editor, TensorId id) {
  const Node* writer = editor.Writer(id);
  if (writer == nullptr || !writer->is<Copy>()) return nullptr;
  const bool whole = editor.graph().input(*writer).shape.count() == editor.tensor(id).shape.count();
  return whole && InverseTranspose(*writer->as<Copy>()) ? writer : nullptr;
}

bool CancelTransposes(Editor& editor, const Node& node) {
  const Node* first = TransposeWriting(editor, node.inputs[0]);
  if (first == nullptr || InverseTranspose(*first->as<Copy>()) != *node.as<Copy>()) return false;
  editor.Emit({.kind = Reshape{}, .inputs = first->inputs, .outputs = node.outputs});
  return true;
}

bool SinkThroughElementwise(Editor& editor, const Node& node) {
  Graph& graph = editor.graph();
  const Node* first = node.inputs.empty() ? nullptr : TransposeWriting(editor, node.inputs[0]);
  if (first == nullptr) return false;
  const Copy transpose = *first->as<Copy>();
  const Shape shape = graph.input(*first).shape;
  Node moved = {.kind = node.kind, .expression = node.expression};
  for (const TensorId input : node.inputs) {
    const Node* writer = TransposeWriting(editor, input);
    if (writer == nullptr || *writer->as<Copy>() != transpose ||
        graph.input(*writer).shape != shape ||
        graph.tensors[input].shape != graph.output(node).shape) {
      return false;
    }
    moved.inputs.push_back(writer->inputs[0]);
  }
  const TensorId result = graph.AddLike(node.output(), shape);
  moved.outputs = {result};
  editor.Emit(std::move(moved));
  editor.Emit({.kind = transpose, .inputs = {result}, .outputs = node.outputs});
  return true;
}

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

bool SinkTransposes(Editor& editor, const Node& node) {
  if (node.is<Copy>()) return CancelTransposes(editor, node);
  return node.is<Elementwise>() && SinkThroughElementwise(editor, node);
}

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
