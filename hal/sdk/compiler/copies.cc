// Rules that bring two Copy nodes together, and make one of them or none.
#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>
#include <vector>

#include "hal/sdk/compiler/rules.h"

namespace nnsl::ir {
namespace {

// The one Copy that `second` of `first` is, if it has few enough axes. Each axis of the second is
// cut into pieces that move along just one axis of the first. They must stay within it together.
std::optional<Copy> Compose(const Copy& first, const Copy& second) {
  const std::array<int64_t, kMaxRank> dense = DenseStrides(first.extents);
  std::array<int64_t, kMaxRank> lowest = {};
  int64_t offset = first.offset;
  for (int along = 0; along < first.extents.rank; ++along) {
    lowest[along] = second.offset / dense[along] % first.extents[along];
    offset += lowest[along] * first.strides[along];
  }
  std::array<int64_t, kMaxRank> highest = lowest;

  std::vector<int32_t> extents;  // From the last to the first.
  std::vector<int64_t> strides;
  for (int axis = second.extents.rank - 1; axis >= 0; --axis) {
    for (int64_t left = second.extents[axis], stride = second.strides[axis]; left > 1;) {
      int along = 0;
      while (along + 1 < first.extents.rank && dense[along] > std::abs(stride)) ++along;
      const int64_t step = stride / dense[along];
      const int64_t room = first.extents[along];
      const int64_t piece = step == 0 ? left : std::min(left, (room - 1) / std::abs(step) + 1);
      (step < 0 ? lowest : highest)[along] += step * (piece - 1);
      if (stride % dense[along] != 0 || piece == 1 || left % piece != 0 || lowest[along] < 0 ||
          highest[along] >= room) {
        return std::nullopt;
      }
      extents.push_back(static_cast<int32_t>(piece));
      strides.push_back(step * first.strides[along]);
      left /= piece;
      stride *= piece;
    }
  }
  if (std::ssize(extents) > kMaxRank) return std::nullopt;
  std::ranges::reverse(extents);
  std::ranges::reverse(strides);
  return MakeCopy(extents, strides, offset);
}

// Whether a Copy transposes each of a batch of matrices, as a change of layout does.
bool IsTranspose(const Copy& copy) {
  const int rank = copy.extents.rank;
  return (rank == 2 || rank == 3) &&
         copy == MakeTransposition(copy.extents.Product(0, rank - 2), copy.extents.back(),
                                   copy.extents[rank - 2]);
}

// The node that writes the tensor, if it transposes the whole of its input.
const Node* TransposeWriting(Editor& editor, TensorId id) {
  const Node* writer = editor.Writer(id);
  if (writer == nullptr || !writer->is<Copy>()) return nullptr;
  const bool whole = editor.graph().input(*writer).shape.count() == editor.tensor(id).shape.count();
  return whole && IsTranspose(*writer->as<Copy>()) ? writer : nullptr;
}

bool CancelCopies(Editor& editor, const Node& node) {
  const Node* first = editor.Writer(node.inputs[0]);
  if (first == nullptr || !first->is<Copy>()) return false;
  const Shape& whole = editor.graph().input(*first).shape;
  if (Compose(*first->as<Copy>(), *node.as<Copy>()) != MakeIdentity(whole)) return false;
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
  moved.outputs.push_back(result);
  editor.Emit(std::move(moved));
  editor.Emit({.kind = transpose, .inputs = {result}, .outputs = node.outputs});
  return true;
}

}  // namespace

bool SinkTransposes(Editor& editor, const Node& node) {
  if (node.is<Copy>()) return CancelCopies(editor, node);
  return node.is<Elementwise>() && SinkThroughElementwise(editor, node);
}

bool JoinCopies(Editor& editor, const Node& node) {
  const Node* first = node.is<Copy>() ? editor.SoleWriter(node.inputs[0]) : nullptr;
  // What is repeated is better made only once.
  if (first == nullptr || !first->is<Copy>() ||
      editor.graph().output(node).shape.count() > editor.graph().input(node).shape.count()) {
    return false;
  }
  const std::optional<Copy> both = Compose(*first->as<Copy>(), *node.as<Copy>());
  if (!both) return false;
  editor.Emit({.kind = *both, .inputs = first->inputs, .outputs = node.outputs});
  return true;
}

}  // namespace nnsl::ir
