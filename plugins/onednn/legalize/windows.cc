// The rules that put a sliding window in the form that its kernel is quickest at.
#include <algorithm>
#include <utility>
#include <vector>

#include "plugins/onednn/catalog.h"
#include "plugins/onednn/kernels/epilogue.h"
#include "plugins/onednn/legalize/moves.h"
#include "plugins/onednn/legalize/rules.h"
#include "plugins/onednn/machine.h"

namespace nnsl::cpu {
namespace {

using ir::Editor;
using ir::Node;
using ir::TensorId;

// The taps of an axis that ever lie inside the input, and perhaps one more in front of them.
Range UsefulTaps(const ir::WindowAxis& axis, int64_t inputs, int64_t outputs) {
  const int64_t last =
      std::min<int64_t>((inputs - 1 + axis.padding) / axis.dilation, axis.size - 1);
  return {
      std::clamp<int64_t>((axis.padding - (outputs - 1) * axis.stride) / axis.dilation, 0, last),
      last + 1};
}

// An image with its rows as columns, and the node that makes it so.
Shape Turned(const Shape& image) { return {image[0], image[2], image[1], image[3]}; }

ir::AnyKind Turning(const Shape& image) {
  if (image[1] == 1 || image[2] == 1) return ir::Reshape{};
  auto strides = ir::DenseStrides(image);
  std::swap(strides[1], strides[2]);
  return ir::MakeCopy(Turned(image), strides, 0);
}

TensorId EmitTurned(Editor& editor, TensorId input, const Shape image) {
  const TensorId output = editor.graph().AddLike(input, Turned(image));
  editor.Emit({.kind = Turning(image), .inputs = {input}, .outputs = {output}});
  return output;
}

}  // namespace

bool DropIdleTaps(Editor& editor, const Node& node) {
  ir::Graph& graph = editor.graph();
  Node cropped = node;
  ir::Window* window = nullptr;
  if (auto* depthwise = std::get_if<ir::Depthwise>(&cropped.kind)) window = &depthwise->window;
  if (auto* convolution = std::get_if<ir::Convolution>(&cropped.kind))
    window = &convolution->window;
  if (window == nullptr || !graph.input(node, 1).is_constant()) return false;
  Shape shape = graph.input(node, 1).shape;
  const auto strides = ir::DenseStrides(shape);
  int64_t offset = 0;
  for (const int index : {1, 2}) {
    ir::WindowAxis& axis = index == 1 ? window->y : window->x;
    const Range taps =
        UsefulTaps(axis, graph.input(node).shape[index], graph.output(node).shape[index]);
    shape[index] = axis.size = static_cast<int32_t>(taps.size());
    axis.padding -= static_cast<int32_t>(taps.begin * axis.dilation);
    offset += taps.begin * strides[index];
  }
  if (shape == graph.input(node, 1).shape) return false;
  cropped.inputs[1] = EmitCopy(editor, node.inputs[1], ir::MakeCopy(shape, strides, offset), shape);
  editor.Emit(std::move(cropped));
  return true;
}

bool RepeatChannels(Editor& editor, const Node& node) {
  const ir::Graph& graph = editor.graph();
  if (!node.is<ir::Depthwise>() || !HasPackedKernel(graph, node)) return false;
  Shape shape = graph.input(node).shape;
  const int64_t multiplier = graph.output(node).shape[3] / shape[3];
  if (multiplier == 1) return false;
  const ir::Copy repeat = Walk({shape.count(), multiplier}, {1, 0});
  shape[3] = graph.output(node).shape[3];
  Node plain = node;
  plain.inputs[0] = EmitCopy(editor, node.inputs[0], repeat, shape);
  editor.Emit(std::move(plain));
  return true;
}

bool SkipColumnsAfterwards(Editor& editor, const Node& node) {
  ir::Graph& graph = editor.graph();
  const auto* depthwise = node.as<ir::Depthwise>();
  if (depthwise == nullptr || graph.input(node).type == Type::kFloat32 ||
      !HasPackedKernel(graph, node)) {
    return false;
  }
  const Shape output = graph.output(node).shape;
  const int64_t stride = depthwise->window.x.stride;
  if (stride == 1 || output[3] >= 4 || stride * output[3] > ThisMachine().lanes ||
      output.count() * stride > graph.input(node).shape.count()) {
    return false;
  }
  Shape every = output;
  every[2] = static_cast<int32_t>((output[2] - 1) * stride + 1);
  Node unstrided = node;
  std::get<ir::Depthwise>(unstrided.kind).window.x.stride = 1;
  const TensorId columns = unstrided.outputs[0] = graph.AddLike(node.output(), every);
  editor.Emit(std::move(unstrided));
  editor.Emit({.kind = Walk({output.Product(0, 2), output[2], output[3]},
                            {every.Product(2, 4), stride * output[3], 1}),
               .inputs = {columns},
               .outputs = node.outputs});
  return true;
}

bool SpreadOverChannels(Editor& editor, const Node& node) {
  ir::Graph& graph = editor.graph();
  const auto* convolution = node.as<ir::Convolution>();
  if (convolution == nullptr || !HasPackedKernel(graph, node) ||
      graph.input(node).type != Type::kFloat32)
    return false;
  Shape shape = graph.output(node).shape;
  const int32_t channels = graph.input(node).shape[3];
  const bool has_one_tap = graph.input(node, 1).shape.Product(1, 3) == 1;
  if (shape[3] > 1 || channels <= 4 || has_one_tap) return false;
  shape[3] = channels;
  const TensorId zeros =
      graph.AddConstant(Type::kFloat32, {channels}, std::vector<float>(channels));
  const TensorId ones =
      graph.AddConstant(Type::kFloat32, {1, channels}, std::vector<float>(channels, 1));
  const TensorId products = graph.Add({.shape = shape});
  editor.Emit({.kind = ir::Depthwise{convolution->window},
               .inputs = {node.inputs[0], node.inputs[1], zeros},
               .outputs = {products}});
  editor.Emit(
      {.kind = ir::Dense{}, .inputs = {products, ones, node.inputs[2]}, .outputs = node.outputs});
  return true;
}

bool TurnNarrowImages(Editor& editor, const Node& node) {
  ir::Graph& graph = editor.graph();
  const bool is_depthwise = node.is<ir::Depthwise>() && HasPackedKernel(graph, node);
  if (!is_depthwise && !node.is<ir::Pool>() && !node.is<ir::Resize>()) return false;
  const Shape input = graph.input(node).shape;
  const Shape output = graph.output(node).shape;
  const int32_t width = std::max(input[2], output[2]);
  const int64_t row_bytes = int64_t{width} * input[3] * ElementBytes(graph.input(node).type);
  // The wider it is, the smaller its pixels must be for turning them to pay.
  const bool is_narrow =
      width == 1 || (width <= 4 && row_bytes < 512) || (width <= 16 && row_bytes < 192);
  if (!is_narrow || output[1] < 4 * width) return false;

  Node turned = node;
  if (auto* pool = std::get_if<ir::Pool>(&turned.kind)) std::swap(pool->window.y, pool->window.x);
  if (auto* resize = std::get_if<ir::Resize>(&turned.kind)) std::swap(resize->y, resize->x);
  turned.inputs[0] = EmitTurned(editor, node.inputs[0], input);
  if (auto* depthwise = std::get_if<ir::Depthwise>(&turned.kind)) {
    std::swap(depthwise->window.y, depthwise->window.x);
    turned.inputs[1] = EmitTurned(editor, node.inputs[1], graph.input(node, 1).shape);
    if (std::ssize(node.inputs) > Epilogue::kResidual) {
      turned.inputs[Epilogue::kResidual] =
          EmitTurned(editor, node.inputs[Epilogue::kResidual], output);
    }
  }
  const TensorId result = turned.outputs[0] = graph.AddLike(node.output(), Turned(output));
  editor.Emit(std::move(turned));
  editor.Emit({.kind = Turning(Turned(output)), .inputs = {result}, .outputs = node.outputs});
  return true;
}

bool ExpandL2Pool(Editor& editor, const Node& node) {
  const auto* pool = node.as<ir::Pool>();
  if (pool == nullptr || pool->kind != ir::Pool::kL2) return false;
  ir::Graph& graph = editor.graph();
  const TensorId squares = graph.Add({.shape = graph.input(node).shape});
  const TensorId means = graph.Add({.shape = graph.output(node).shape});
  Node square = ir::MakeConversion(node.inputs[0], squares);
  square.expression.Emit({.opcode = ir::Opcode::kMultiply});
  Node root = ir::MakeConversion(means, node.output());
  root.expression.Emit({.opcode = ir::Opcode::kSqrt});
  editor.Emit(std::move(square));
  editor.Emit({.kind = ir::Pool{ir::Pool::kAverage, pool->window},
               .inputs = {squares},
               .outputs = {means}});
  editor.Emit(std::move(root));
  return true;
}

bool SkipResidualPadding(Editor& editor, const Node& node) {
  const ir::Graph& graph = editor.graph();
  if (!(node.is<ir::Dense>() || node.is<ir::Convolution>()) ||
      std::ssize(node.inputs) <= Epilogue::kResidual)
    return false;
  const Node* writer = editor.Writer(node.inputs[Epilogue::kResidual]);
  const auto* pad = writer == nullptr ? nullptr : writer->as<ir::Pad>();
  if (pad == nullptr || pad->kind != ir::Pad::kConstant || pad->bits != 0) return false;
  Shape widened = graph.input(*writer).shape;
  const int last = widened.rank - 1;
  widened[last] = graph.output(node).shape.back();
  if (graph.input(*writer).type != Type::kFloat32 || pad->before[last] != 0 ||
      widened != graph.output(*writer).shape) {
    return false;
  }
  Node narrower = node;
  narrower.inputs[Epilogue::kResidual] = writer->inputs[0];
  editor.Emit(std::move(narrower));
  return true;
}

}  // namespace nnsl::cpu
