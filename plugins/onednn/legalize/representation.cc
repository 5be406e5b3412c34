// The part of legalization that chooses the types which tensors are computed in.
#include <algorithm>
#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "plugins/onednn/catalog.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/matmul.h"
#include "plugins/onednn/legalize/rules.h"

namespace nnsl::cpu {
namespace {

using ir::Editor;
using ir::Node;
using ir::TensorId;

// How many of a node's first inputs are activations, and not weights.
size_t ActivationCount(const Node& node) {
  if (node.is<ir::Lstm>()) return ir::Lstm::kInputWeights;
  if (node.is<ir::FixedPointLstm>()) return ir::FixedPointLstm::kInputWeights;
  return node.has_filter() ? 1 : node.inputs.size();
}

ir::Tensor InType(const ir::Tensor& tensor, Type type) {
  if (type == Type::kUint8) {
    return {.type = type,
            .shape = tensor.shape,
            .scale = tensor.scale,
            .zero_point = tensor.zero_point + 128};
  }
  return {.type = type, .shape = tensor.shape};
}

// Emits `node` with replace(tensor) for its first inputs and its outputs, and with conversions
// where that is another tensor.
template <typename Replace>
void EmitConverted(Editor& editor, Node node, size_t inputs, const Replace& replace) {
  for (TensorId& input : std::span(node.inputs).first(inputs)) {
    const TensorId original = std::exchange(input, replace(input));
    if (input != original) editor.Emit(ir::MakeConversion(original, input));
  }
  std::vector<Node> conversions;
  for (TensorId& output : node.outputs) {
    const TensorId original = std::exchange(output, replace(output));
    if (output != original) conversions.push_back(ir::MakeConversion(output, original));
  }
  editor.Emit(std::move(node));
  for (Node& conversion : conversions) editor.Emit(std::move(conversion));
}

// The real values of integers whose scale depends on the position along one axis.
TensorId EmitScaled(Editor& editor, TensorId integers, int axis, std::vector<float> scales) {
  ir::Graph& graph = editor.graph();
  const Shape shape = graph.tensors[integers].shape;
  Shape along = shape;
  std::ranges::fill(along, 1);
  along[axis] = shape[axis];
  const TensorId real = graph.Add({.shape = shape});
  Node node = {.inputs = {integers, graph.AddConstant(Type::kFloat32, along, std::move(scales))},
               .outputs = {real}};
  ir::Expression& code = node.expression;
  code.Emit({.opcode = ir::Opcode::kMultiply, .a = code.Load(0), .b = code.Load(1)});
  editor.Emit(std::move(node));
  return real;
}

void DequantizeWeights(Editor& editor, Node& node) {
  const ir::Tensor filter = editor.tensor(node.inputs[1]);
  const int axis = node.is<ir::Depthwise>() ? 3 : 0;
  std::vector<float> bias_scales(filter.shape[axis]);
  for (int channel = 0; channel < filter.shape[axis]; ++channel) {
    bias_scales[channel] = editor.tensor(node.inputs[0]).scale * filter.ScaleOf(channel);
  }
  node.inputs[2] = EmitScaled(editor, node.inputs[2], 0, std::move(bias_scales));
  if (!filter.channel_scales.empty()) {
    node.inputs[1] = EmitScaled(editor, node.inputs[1], axis,
                                {filter.channel_scales.begin(), filter.channel_scales.end()});
  }
}

bool EveryKernelTakes(Type type) { return type == Type::kFloat32 || type == Type::kInt32; }

const Node* WriterThroughReshapes(const Editor& editor, TensorId id) {
  const Node* writer = editor.Writer(id);
  while (writer != nullptr && writer->is<ir::Reshape>()) writer = editor.Writer(writer->inputs[0]);
  return writer;
}

// The symmetric bytes that a float32 filter is dequantized from, with a scale for each filter.
std::optional<ir::Tensor> BytesOfFilter(const Editor& editor, TensorId filter) {
  const Node* writer = WriterThroughReshapes(editor, filter);
  if (writer == nullptr || !writer->is<ir::Elementwise>() || writer->inputs.empty())
    return std::nullopt;
  ir::Tensor bytes = editor.tensor(writer->inputs[0]);
  const Shape& shape = editor.tensor(filter).shape;
  if (!bytes.is_constant() || bytes.type != Type::kInt8 || bytes.zero_point != 0)
    return std::nullopt;
  // Only DEQUANTIZE takes a tensor with channel scales, which it lowers to their product.
  const bool dequantizes =
      bytes.channel_scales.empty()
          ? writer->expression.is_conversion()
          : bytes.shape[0] == shape[0] && editor.tensor(writer->inputs[1]).shape[0] == shape[0];
  bytes.shape = shape;
  return dequantizes ? std::optional(bytes) : std::nullopt;
}

}  // namespace

void ChangeRepresentation(ir::Graph& graph, Type from, Type to) {
  if (std::ranges::none_of(graph.nodes, [&](const Node& node) {
        return !node.inputs.empty() && graph.input(node).type == from &&
               ChooseKernel(graph, node).takes <
                   (from == Type::kInt8 ? Takes::kInt8 : Takes::kAnyType);
      })) {
    return;
  }
  for (Node& node : graph.nodes) {
    auto* pad = std::get_if<ir::Pad>(&node.kind);
    if (pad == nullptr || graph.output(node).type != from) continue;
    const auto half = std::bit_cast<Half>(static_cast<uint16_t>(pad->bits));
    pad->bits =
        IsFloat(from) ? std::bit_cast<uint32_t>(static_cast<float>(half)) : pad->bits ^ 0x80;
  }
  const ir::Usage usage(graph);
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    ir::Tensor& tensor = graph.tensors[id];
    if (tensor.type == from && usage.Writer(id) >= 0 && !usage.IsOutput(id))
      tensor = InType(tensor, to);
  }
  // What is left in the old type is at the graph's edges. Each is converted once for all its
  // readers.
  std::vector<TensorId> twins(graph.tensors.size(), -1);
  ir::Rewrite(graph, [&](Editor& editor, const Node& node) {
    Node changed = node;
    const size_t activations = IsFloat(from) ? node.inputs.size() : ActivationCount(node);
    for (TensorId& input : std::span(changed.inputs).first(activations)) {
      if (twins[input] >= 0) input = twins[input];
    }
    if (node.is<ir::Elementwise>()) {
      editor.Emit(std::move(changed));
      return true;
    }
    EmitConverted(editor, std::move(changed), activations, [&](TensorId id) {
      return editor.tensor(id).type == from ? twins[id] = graph.Add(InType(editor.tensor(id), to))
                                            : id;
    });
    return true;
  });
}

bool KeepHybridProductsInBytes(Editor& editor, const Node& node) {
  if (!node.is<ir::Dense>() && !node.is<ir::Convolution>()) return false;
  const Node* quantize = WriterThroughReshapes(editor, node.inputs[0]);
  if (quantize == nullptr || !quantize->is<ir::DynamicQuantization>()) return false;
  const std::optional<ir::Tensor> filter = BytesOfFilter(editor, node.inputs[1]);
  ir::Graph& graph = editor.graph();
  const Shape input = graph.input(node).shape;
  const int64_t grids = quantize->as<ir::DynamicQuantization>()->rows;
  // All that one output pixel reads must be on one grid.
  const int64_t independent =
      node.is<ir::Dense>() ? input.count() / graph.input(node, 1).shape[1] : input[0];
  if (!filter || independent % grids != 0) return false;

  Node product = node;
  product.inputs[1] = graph.Add(*filter);
  if (!HasPackedKernel(graph, product)) return false;
  product.inputs[0] = graph.Add({.type = Type::kUint8, .shape = input});
  product.inputs.push_back(
      graph.Add({.type = Type::kInt64, .shape = {static_cast<int32_t>(grids)}}));
  editor.Emit({.kind = quantize->kind,
               .inputs = quantize->inputs,
               .outputs = {product.inputs[0], product.inputs[3]}});
  editor.Emit(std::move(product));
  return true;
}

bool ComputeInFloat(Editor& editor, const Node& node) {
  if (node.inputs.empty() || EveryKernelTakes(editor.graph().input(node).type) ||
      ChooseKernel(editor.graph(), node).takes != Takes::kWide) {
    return false;
  }
  Node changed = node;
  if (node.has_filter()) DequantizeWeights(editor, changed);
  const bool is_small =
      node.is<ir::MatMul>() && MethodOf(editor.graph(), node) == MatMulMethod::kSmall;
  const size_t converted = is_small ? 1 : node.inputs.size();
  EmitConverted(editor, std::move(changed), converted, [&](TensorId id) {
    const ir::Tensor& tensor = editor.tensor(id);
    return EveryKernelTakes(tensor.type) ? id : editor.graph().Add(InType(tensor, Type::kFloat32));
  });
  return true;
}

}  // namespace nnsl::cpu
