// The rules that rearrange the axes around a product or a reduction.
#include <utility>

#include "hal/sdk/compiler/walk.h"
#include "plugins/onednn/kernels/matmul.h"
#include "plugins/onednn/legalize/moves.h"
#include "plugins/onednn/legalize/rules.h"
#include "plugins/onednn/machine.h"

namespace nnsl::cpu {
namespace {

using ir::Editor;
using ir::Node;
using ir::TensorId;

TensorId EmitTransposed(Editor& editor, TensorId matrices) {
  Shape shape = editor.tensor(matrices).shape;
  const ir::Copy copy =
      ir::MakeTransposition(shape.Product(0, shape.rank - 2), shape[shape.rank - 2], shape.back());
  std::swap(shape[shape.rank - 2], shape[shape.rank - 1]);
  return EmitCopy(editor, matrices, copy, shape);
}

// The axes of a node whose kernel works only along the last ones.
ir::Axes* AxesThatMustBeLast(Node& node) {
  if (auto* softmax = std::get_if<ir::Softmax>(&node.kind)) return &softmax->axes;
  auto* normalize = std::get_if<ir::Normalize>(&node.kind);
  return normalize == nullptr ? nullptr : &normalize->axes;
}

}  // namespace

bool JoinBatches(Editor& editor, const Node& node) {
  const auto* layout = node.as<ir::MatMul>();
  const Node* spread = layout == nullptr ? nullptr : editor.Writer(node.inputs[1]);
  if (spread == nullptr || !spread->is<ir::Copy>()) return false;
  ir::Graph& graph = editor.graph();
  const auto [batches, rows, depth, columns] = MatMulExtents(graph, node);
  const TensorId matrix = spread->inputs[0];
  if (*spread->as<ir::Copy>() != Walk({batches, depth * columns}, {0, 1}) ||
      graph.tensors[matrix].shape.count() != depth * columns || batches * rows > INT32_MAX) {
    return false;
  }
  const Shape right = graph.input(node, 1).shape;
  const auto all_rows = static_cast<int32_t>(batches * rows);
  const TensorId left =
      layout->transpose_a ? EmitTransposed(editor, node.inputs[0]) : node.inputs[0];
  const TensorId product = graph.AddLike(node.output(), {all_rows, static_cast<int32_t>(columns)});
  editor.Emit({.kind = ir::MatMul{.transpose_b = layout->transpose_b},
               .inputs = {EmitReshaped(editor, left, {all_rows, static_cast<int32_t>(depth)}),
                          EmitReshaped(editor, matrix, {right[right.rank - 2], right.back()})},
               .outputs = {product}});
  editor.Emit({.kind = ir::Reshape{}, .inputs = {product}, .outputs = node.outputs});
  return true;
}

bool TransposeMatrices(Editor& editor, const Node& node) {
  const auto* layout = node.as<ir::MatMul>();
  if (layout == nullptr) return false;
  const MatMulMethod method = MethodOf(editor.graph(), node);
  const bool left = layout->transpose_a && method != MatMulMethod::kPrimitive;
  const bool right = layout->transpose_b && method == MatMulMethod::kSmall;
  if (!left && !right) return false;
  Node plain = node;
  plain.kind = ir::MatMul{.transpose_b = layout->transpose_b && !right};
  if (left) plain.inputs[0] = EmitTransposed(editor, node.inputs[0]);
  if (right) plain.inputs[1] = EmitTransposed(editor, node.inputs[1]);
  editor.Emit(std::move(plain));
  return true;
}

bool AverageInBands(Editor& editor, const Node& node) {
  constexpr int64_t kFewestElements = 24000;
  const auto* reduce = node.as<ir::Reduce>();
  if (reduce == nullptr || reduce->kind != ir::Reduce::kMean) return false;
  ir::Graph& graph = editor.graph();
  const Shape image = graph.input(node).shape;
  const Type type = graph.input(node).type;
  const int32_t threads = ThisMachine().threads;
  if ((type != Type::kFloat32 && ElementBytes(type) != 1) || image.rank != 4 ||
      image[0] >= threads || reduce->axes.first != 1 || reduce->axes.last != 3 ||
      image.count() < kFewestElements) {
    return false;
  }
  const int32_t bands = image[1] % threads == 0 ? threads : image[1];
  const int32_t pixels = image[1] / bands * image[2];
  // The means of the bands must be much smaller than the image.
  if (bands == 1 || pixels * ElementBytes(type) < 4 * int64_t{sizeof(float)}) return false;
  const TensorId banded = EmitReshaped(editor, node.inputs[0], {image[0], bands, pixels, image[3]});
  const TensorId means = graph.Add({.shape = {image[0], bands, 1, image[3]}});
  editor.Emit(
      {.kind = ir::Reduce{ir::Reduce::kMean, {2, 3}}, .inputs = {banded}, .outputs = {means}});
  editor.Emit({.kind = node.kind, .inputs = {means}, .outputs = node.outputs});
  return true;
}

bool MoveAxesLast(Editor& editor, const Node& node) {
  Node moved = node;
  ir::Axes* axes = AxesThatMustBeLast(moved);
  if (axes == nullptr) return false;
  const Shape input = editor.tensor(node.inputs[0]).shape;
  const int64_t outer = axes->Outer(input);
  const int64_t extent = axes->Extent(input);
  const int64_t inner = axes->Inner(input);
  if (inner == 1) return false;
  const Shape rows = {static_cast<int32_t>(outer), static_cast<int32_t>(inner),
                      static_cast<int32_t>(extent)};
  *axes = {2, 3};
  moved.inputs[0] =
      EmitCopy(editor, node.inputs[0], ir::MakeTransposition(outer, extent, inner), rows);
  const TensorId result = moved.outputs[0] = editor.graph().AddLike(node.output(), rows);
  editor.Emit(std::move(moved));
  editor.Emit({.kind = ir::MakeTransposition(outer, inner, extent),
               .inputs = {result},
               .outputs = node.outputs});
  return true;
}

}  // namespace nnsl::cpu
