#include "plugins/onednn/legalize/legalize.h"

#include <optional>
#include <utility>
#include <vector>

#include "hal/sdk/compiler/memory_plan.h"
#include "hal/sdk/compiler/passes.h"
#include "hal/sdk/compiler/rules.h"
#include "plugins/onednn/catalog.h"
#include "plugins/onednn/kernels/filter_product.h"
#include "plugins/onednn/legalize/moves.h"
#include "plugins/onednn/legalize/rules.h"
#include "plugins/onednn/machine.h"

namespace nnsl::cpu {
namespace {

using ir::Editor;
using ir::Node;
using ir::TensorId;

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
      safe->inputs[position] = EmitCopy(editor, input, ir::MakeIdentity(shape), shape);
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
       {TurnNarrowImages, ir::FoldConstants, SkipResidualPadding, AverageInBands}) {
    ir::Rewrite(graph, rule);
  }
  KeepOverreadsInArena(graph);
}

}  // namespace nnsl::cpu
