// Rules that exchange two nodes, where that leaves less work.
#include <utility>

#include "hal/sdk/compiler/rules.h"

namespace nnsl::ir {

bool NarrowBeforeEnlarging(Editor& editor, const Node& node) {
  Graph& graph = editor.graph();
  if (!node.is<Dense>() || graph.input(node).type != Type::kFloat32) return false;
  const Node* writer = editor.SoleWriter(node.inputs[0]);
  if (writer == nullptr || !writer->is<Resize>()) return false;
  Shape small = graph.input(*writer).shape;
  Shape large = graph.input(node).shape;
  const int32_t channels = graph.input(node, 1).shape[0];
  if (large.count() < 2 * small.count() || graph.input(node, 1).shape[1] != large[3] ||
      channels > large[3])
    return false;
  small[3] = large[3] = channels;
  if (graph.output(node).shape != large) return false;

  Node dense = node;
  dense.inputs[0] = writer->inputs[0];
  dense.outputs[0] = graph.AddLike(node.output(), small);
  Node resize = {.kind = writer->kind, .inputs = dense.outputs, .outputs = node.outputs};
  editor.Emit(std::move(dense));
  editor.Emit(std::move(resize));
  return true;
}

}  // namespace nnsl::ir
