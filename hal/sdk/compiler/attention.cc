#include <algorithm>
#include <optional>
#include <utility>

#include "hal/sdk/compiler/rules.h"

namespace nnsl::ir {
namespace {

using Strides = std::array<int64_t, 4>;
constexpr int kRow = 2;
constexpr int kColumn = 3;

// A batch of matrices as [outer, inner, rows, columns].
Shape AsHeads(const Shape& shape) {
  Shape heads = {1, 1, 1, 1};
  std::copy_backward(shape.begin(), shape.end(), heads.end());
  return heads;
}

Strides FirstFour(const std::array<int64_t, kMaxRank>& strides) {
  return {strides[0], strides[1], strides[2], strides[3]};
}

// The strides of `shape`'s axes on the far side of a copy. `near` and `far` are those of the copy's
// own axes. It fails if an axis of the shape does not lie within one of the copy's.
std::optional<Strides> CarryAcross(const Shape& shape, const Shape& extents,
                                   const std::array<int64_t, kMaxRank>& near,
                                   const std::array<int64_t, kMaxRank>& far) {
  Strides strides = FirstFour(DenseStrides(shape));
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (shape[axis] == 1) continue;
    const int64_t stride = strides[axis];
    int j = 0;
    while (j < extents.rank && (near[j] <= 0 || stride % near[j] != 0 ||
                                near[j] * extents[j] % (stride * shape[axis]) != 0))
      ++j;
    if (j == extents.rank) return std::nullopt;
    strides[axis] = stride / near[j] * far[j];
  }
  return strides;
}

// Adds an operand to the node, looking through the transpose that made it.
Attention::View AddOperand(const Editor& editor, TensorId id, bool transposed, Node& node) {
  const Shape shape = AsHeads(editor.tensor(id).shape);
  Attention::View view = {.strides = FirstFour(DenseStrides(shape))};
  if (const Node* writer = editor.SoleWriter(id); writer != nullptr && writer->is<Copy>()) {
    const Copy& copy = *writer->as<Copy>();
    const auto strides = CarryAcross(shape, copy.extents, DenseStrides(copy.extents), copy.strides);
    if (strides && std::ranges::min(*strides) >= 0) {
      view = {copy.offset, *strides};
      id = writer->inputs[0];
    }
  }
  if (transposed) std::swap(view.strides[kRow], view.strides[kColumn]);
  node.inputs.push_back(id);
  return view;
}

// The only instruction with arguments of the float32 node that writes a tensor for one reader.
const Instruction* SoleOperation(const Editor& editor, TensorId id) {
  const Node* writer = editor.SoleWriter(id);
  if (writer == nullptr || !writer->is<Elementwise>() || writer->expression.code.size() != 3)
    return nullptr;
  const Instruction& last = writer->expression.code.back();
  return ArgumentCount(last.opcode) == 2 && last.a != last.b ? &last : nullptr;
}

// If the scores are a product times or over a constant, steps back to the product.
float TakeScale(const Editor& editor, TensorId& scores) {
  const Instruction* operation = SoleOperation(editor, scores);
  if (operation == nullptr) return 1;
  const Node& node = *editor.Writer(scores);
  const Instruction& a = node.expression.code[operation->a];
  const Instruction& b = node.expression.code[operation->b];
  const bool divides = operation->opcode == Opcode::kDivide && b.opcode == Opcode::kConstant;
  const bool multiplies = operation->opcode == Opcode::kMultiply &&
                          (a.opcode == Opcode::kConstant || b.opcode == Opcode::kConstant);
  if (node.inputs.size() != 1 || !(multiplies || divides)) return 1;
  scores = node.inputs[0];
  if (divides) return 1 / b.p;
  return a.opcode == Opcode::kConstant ? a.p : b.p;
}

struct Scores {
  const Node* product;
  float scale;
  TensorId mask = -1;
};

std::optional<Scores> MatchScaledProduct(const Editor& editor, TensorId id) {
  const Shape& shape = editor.tensor(id).shape;
  const float scale = TakeScale(editor, id);
  const Node* product = editor.SoleWriter(id);
  if (product == nullptr || !product->is<MatMul>() || editor.tensor(id).shape != shape)
    return std::nullopt;
  return Scores{product, scale};
}

std::optional<Scores> MatchScores(const Editor& editor, TensorId id) {
  const Instruction* sum = SoleOperation(editor, id);
  if (sum == nullptr || sum->opcode != Opcode::kAdd) return MatchScaledProduct(editor, id);
  const Shape& shape = editor.tensor(id).shape;
  const std::vector<TensorId>& terms = editor.Writer(id)->inputs;
  for (size_t i = 0; terms.size() == 2 && i < 2; ++i) {
    std::optional<Scores> scores = MatchScaledProduct(editor, terms[i]);
    if (scores && editor.tensor(terms[i]).shape == shape &&
        editor.tensor(terms[1 - i]).shape.back() == shape.back()) {
      scores->mask = terms[1 - i];
      return scores;
    }
  }
  return std::nullopt;
}

// Has an Attention node write its result where a transpose would have put it.
bool AbsorbTranspose(Editor& editor, const Node& node) {
  const Copy& copy = *node.as<Copy>();
  const Node* writer = editor.SoleWriter(node.inputs[0]);
  if (writer == nullptr || !writer->is<Attention>() || copy.offset != 0) return false;
  Attention attention = *writer->as<Attention>();
  const Shape shape = {attention.outer, attention.inner, attention.queries, attention.value_depth};
  if (attention.result.strides != FirstFour(DenseStrides(shape)) ||
      copy.extents.count() != shape.count())
    return false;
  const auto strides = CarryAcross(shape, copy.extents, copy.strides, DenseStrides(copy.extents));
  if (!strides || (*strides)[kColumn] != 1) return false;
  attention.result.strides = *strides;
  editor.Emit({.kind = attention, .inputs = writer->inputs, .outputs = node.outputs});
  return true;
}

}  // namespace

bool RecogniseAttention(Editor& editor, const Node& node) {
  if (node.is<Copy>()) return AbsorbTranspose(editor, node);
  const Graph& graph = editor.graph();
  const Tensor& output = graph.output(node);
  const auto* mix = node.as<MatMul>();
  if (mix == nullptr || mix->transpose_a || output.type != Type::kFloat32 || output.shape.rank > 4)
    return false;
  const Node* weights = editor.SoleWriter(node.inputs[0]);
  const auto* softmax = weights == nullptr ? nullptr : weights->as<Softmax>();
  if (softmax == nullptr || softmax->logarithm || softmax->axes.first != output.shape.rank - 1)
    return false;
  const std::optional<Scores> scores = MatchScores(editor, weights->inputs[0]);
  if (!scores) return false;

  const MatMul& product = *scores->product->as<MatMul>();
  const Shape shape = AsHeads(graph.input(node).shape);
  Node fused = {.outputs = node.outputs};
  fused.kind = Attention{
      .outer = shape[0],
      .inner = shape[1],
      .queries = shape[kRow],
      .keys = shape[kColumn],
      .key_depth =
          AsHeads(graph.input(*scores->product).shape)[product.transpose_a ? kRow : kColumn],
      .value_depth = output.shape.back(),
      .scale = scores->scale,
      .beta = softmax->beta,
      .query = AddOperand(editor, scores->product->inputs[0], product.transpose_a, fused),
      .key = AddOperand(editor, scores->product->inputs[1], product.transpose_b, fused),
      .value = AddOperand(editor, node.inputs[1], mix->transpose_b, fused),
      .result = {.strides = FirstFour(DenseStrides(AsHeads(output.shape)))}};
  if (scores->mask >= 0) {
    std::get<Attention>(fused.kind).mask.strides =
        FirstFour(BroadcastStrides(editor.tensor(scores->mask).shape, shape));
    fused.inputs.push_back(scores->mask);
  }
  editor.Emit(std::move(fused));
  return true;
}

}  // namespace nnsl::ir
