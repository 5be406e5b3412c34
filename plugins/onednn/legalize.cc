#include "plugins/onednn/legalize.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "hal/sdk/compiler/memory_plan.h"
#include "hal/sdk/compiler/passes.h"
#include "hal/sdk/compiler/rules.h"
#include "hal/sdk/compiler/walk.h"
#include "plugins/onednn/catalog.h"
#include "plugins/onednn/kernels/filter_product.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/matmul.h"
#include "plugins/onednn/machine.h"

namespace nnsl::cpu {
namespace {

using ir::Editor;
using ir::Node;
using ir::TensorId;

template <size_t kRank>
ir::Copy Walk(const int64_t (&extents)[kRank], const int64_t (&strides)[kRank]) {
  std::array<int32_t, kRank> narrow;
  std::ranges::transform(extents, narrow.begin(),
                         [](int64_t extent) { return static_cast<int32_t>(extent); });
  return ir::MakeCopy(narrow, strides, 0);
}

// Of some matrices that are [rows, columns].
ir::Copy Transposition(int64_t matrices, int64_t rows, int64_t columns) {
  return Walk({matrices, columns, rows}, {rows * columns, 1, columns});
}

TensorId EmitCopy(Editor& editor, TensorId input, const ir::Copy& copy, const Shape& shape) {
  const TensorId output = editor.graph().AddLike(input, shape);
  editor.Emit({.kind = copy, .inputs = {input}, .outputs = {output}});
  return output;
}

// The taps of an axis that ever lie inside the input, and perhaps one more in front of them.
Range UsefulTaps(const ir::WindowAxis& axis, int64_t inputs, int64_t outputs) {
  const int64_t last =
      std::min<int64_t>((inputs - 1 + axis.padding) / axis.dilation, axis.size - 1);
  return {
      std::clamp<int64_t>((axis.padding - (outputs - 1) * axis.stride) / axis.dilation, 0, last),
      last + 1};
}

// A filter that is wider than its image loses the taps that only ever meet padding.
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

// A depthwise convolution that multiplies its channels first repeats each of them.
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

// With a stride of 1 a vector of bytes spans pixels. If they are narrow, that outweighs computing
// the columns that a longer stride skips.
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

// A convolution with one output channel would fill one lane. Depthwise it fills one for each of its
// input's channels, which then only need adding up.
bool SpreadOverChannels(Editor& editor, const Node& node) {
  ir::Graph& graph = editor.graph();
  const auto* convolution = node.as<ir::Convolution>();
  if (convolution == nullptr || !HasPackedKernel(graph, node) ||
      graph.input(node).type != Type::kFloat32)
    return false;
  Shape shape = graph.output(node).shape;
  const int32_t channels = graph.input(node).shape[3];
  if (shape[3] > 1 || channels == 1) return false;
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

TensorId EmitTransposed(Editor& editor, TensorId matrices) {
  Shape shape = editor.tensor(matrices).shape;
  const ir::Copy copy =
      Transposition(shape.Product(0, shape.rank - 2), shape[shape.rank - 2], shape.back());
  std::swap(shape[shape.rank - 2], shape[shape.rank - 1]);
  return EmitCopy(editor, matrices, copy, shape);
}

TensorId EmitReshaped(Editor& editor, TensorId input, const Shape& shape) {
  const TensorId output = editor.graph().AddLike(input, shape);
  editor.Emit({.kind = ir::Reshape{}, .inputs = {input}, .outputs = {output}});
  return output;
}

// If all batches have copies of one right matrix, their rows make one product.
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

// Copies make the transpositions that a product's kernel does not.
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

// A block that is repeated, and takes many small moves to make, is made only once.
bool RepeatAfterwards(Editor& editor, const Node& node) {
  constexpr int64_t kFewestElements = 4096;
  constexpr int64_t kLongRunBytes = 512;
  const auto* copy = node.as<ir::Copy>();
  if (copy == nullptr || copy->extents.count() < kFewestElements) return false;
  ir::Graph& graph = editor.graph();
  const int last = copy->extents.rank - 1;
  const bool has_runs = copy->strides[last] == 1;
  if (has_runs &&
      int64_t{copy->extents[last]} * ElementBytes(graph.input(node).type) >= kLongRunBytes)
    return false;
  Shape once = copy->extents;
  for (int axis = 0; axis < (has_runs ? last - 1 : last); ++axis) {
    if (copy->strides[axis] == 0) once[axis] = 1;
  }
  if (once == copy->extents) return false;
  const TensorId block =
      EmitCopy(editor, node.inputs[0], ir::MakeCopy(once, copy->strides, copy->offset), once);
  editor.Emit(
      {.kind = ir::MakeBroadcast(once, copy->extents), .inputs = {block}, .outputs = node.outputs});
  return true;
}

// These kernels work along rows, so a series that is stored as a column is seen as a row.
bool TurnColumnIntoRow(Editor& editor, const Node& node) {
  ir::Graph& graph = editor.graph();
  const auto* pool = node.as<ir::Pool>();
  const auto* depthwise = node.as<ir::Depthwise>();
  const bool has_one_column = depthwise != nullptr && depthwise->window.x.size == 1 &&
                              depthwise->window.x.padding == 0 && HasPackedKernel(graph, node);
  if (pool == nullptr && !has_one_column) return false;
  const Shape input = graph.input(node).shape;
  const Shape output = graph.output(node).shape;
  if (input[2] > 1 || output[2] > 1 || output[1] == 1) return false;
  Node turned = node;
  if (pool != nullptr) {
    turned.kind = ir::Pool{pool->kind, {.x = pool->window.y}};
  } else {
    turned.kind = ir::Depthwise{{.x = depthwise->window.y}};
    ir::Tensor filter = graph.input(node, 1);
    std::swap(filter.shape[1], filter.shape[2]);
    turned.inputs[1] = graph.Add(filter);
  }
  const Shape row = {output[0], 1, output[1], output[3]};
  turned.inputs[0] = EmitReshaped(editor, node.inputs[0], {input[0], 1, input[1], input[3]});
  if (std::ssize(node.inputs) > Epilogue::kResidual) {
    turned.inputs[Epilogue::kResidual] =
        EmitReshaped(editor, node.inputs[Epilogue::kResidual], row);
  }
  const TensorId result = turned.outputs[0] = graph.AddLike(node.output(), row);
  editor.Emit(std::move(turned));
  editor.Emit({.kind = ir::Reshape{}, .inputs = {result}, .outputs = node.outputs});
  return true;
}

// L2 pooling is the root of the average of the squares.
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

// Threads share an image by its rows. If they shared its mean by channels, each would fetch from
// the others' caches, so they first take the means of their own bands.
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

// The axes of a node whose kernel works only along the last ones.
ir::Axes* AxesThatMustBeLast(Node& node) {
  if (auto* softmax = std::get_if<ir::Softmax>(&node.kind)) return &softmax->axes;
  auto* normalize = std::get_if<ir::Normalize>(&node.kind);
  return normalize == nullptr ? nullptr : &normalize->axes;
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
  moved.inputs[0] = EmitCopy(editor, node.inputs[0], Transposition(outer, extent, inner), rows);
  const TensorId result = moved.outputs[0] = editor.graph().AddLike(node.output(), rows);
  editor.Emit(std::move(moved));
  editor.Emit(
      {.kind = Transposition(outer, inner, extent), .inputs = {result}, .outputs = node.outputs});
  return true;
}

// A residual that was only padded with channels of zeros is read as it was.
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

// Whether a node's kernel may load whole vectors from beyond the end of an input.
bool Overreads(const ir::Graph& graph, const Node& node, int position) {
  const auto is_short = [](int64_t elements) { return elements < ThisMachine().lanes; };
  const ir::Tensor& input = graph.input(node, position);
  const Shape& output = graph.output(node).shape;
  if (const auto* attention = node.as<ir::Attention>())
    return position == 3 && is_short(attention->keys);
  if (node.is<ir::Lstm>()) return position == ir::Lstm::kSequence && input.type == Type::kUint8;
  if (!HasPackedKernel(graph, node)) return false;
  if (position == 0)
    return input.type == Type::kUint8 || (node.is<ir::Depthwise>() && is_short(output.back()));
  return position == Epilogue::kResidual && !IsHybrid(graph, node) &&
         (is_short(output.back()) || input.shape.count() < output.count());
}

// That is safe only in the arena.
void KeepOverreadsInArena(ir::Graph& graph) {
  const std::vector<bool> in_arena = ir::FindArenaTensors(graph);
  ir::Rewrite(graph, [&](Editor& editor, const Node& node) {
    std::optional<Node> safe;
    for (int position = 0; position < std::ssize(node.inputs); ++position) {
      const TensorId input = node.inputs[position];
      if (in_arena[input] || !Overreads(graph, node, position)) continue;
      if (!safe) safe = node;
      const Shape shape = graph.tensors[input].shape;
      safe->inputs[position] =
          EmitCopy(editor, input,
                   ir::MakeCopy({shape.begin(), shape.end()}, ir::DenseStrides(shape), 0), shape);
    }
    if (!safe) return false;
    editor.Emit(*std::move(safe));
    return true;
  });
}

}  // namespace

void Legalize(ir::Graph& graph) {
  ir::Rewrite(graph, KeepHybridProductsInBytes);
  ir::Simplify(graph);
  ChangeRepresentation(graph, Type::kFloat16, Type::kFloat32);
  for (const auto rule :
       {ir::RecogniseAttention, ExpandL2Pool, DropIdleTaps, ir::FoldConstants, SplitIntoPhases,
        SplitIntoGroups, SpreadOverChannels, RepeatChannels, SkipColumnsAfterwards, JoinBatches,
        TransposeMatrices, ComputeInFloat, MoveAxesLast, ir::FoldConstants}) {
    ir::Rewrite(graph, rule);
  }
  // Dot products of bytes want their activations unsigned.
  ChangeRepresentation(graph, Type::kInt8, Type::kUint8);
  ir::Fuse(graph, [](const ir::Graph& fused, const Node& node) {
    return HasPackedKernel(fused, node) && !IsHybrid(fused, node) && Epilogue::Accepts(fused, node);
  });
  for (const auto rule :
       {RepeatAfterwards, TurnColumnIntoRow, SkipResidualPadding, AverageInBands}) {
    ir::Rewrite(graph, rule);
  }
  KeepOverreadsInArena(graph);
}

}  // namespace nnsl::cpu
