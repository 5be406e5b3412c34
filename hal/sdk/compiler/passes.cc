#include "hal/sdk/compiler/passes.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "hal/sdk/compiler/rules.h"

namespace nnsl::ir {
namespace {

// Puts a Copy wherever two buffers that the graph does not own would have to be the same one.
void SeparateBuffers(Graph& graph) {
  std::vector<TensorId> roots(graph.tensors.size());
  std::vector<bool> pinned(graph.tensors.size());
  for (TensorId id = 0; id < std::ssize(roots); ++id) {
    roots[id] = id;
    pinned[id] = graph.tensors[id].is_constant();
  }
  for (const TensorId id : graph.inputs) pinned[id] = true;
  for (const TensorId id : graph.outputs) pinned[id] = true;
  for (Node& node : graph.nodes) {
    if (!node.is<Reshape>()) continue;
    const TensorId root = roots[node.inputs[0]];
    if (pinned[root] && pinned[node.output()]) {
      node.kind = MakeIdentity(graph.output(node).shape);
    } else {
      roots[node.output()] = root;
      pinned[root] = pinned[root] || pinned[node.output()];
    }
  }
}

// Builds one node from a writer and the Elementwise node that reads its output.
class Splice {
 public:
  Splice(const Graph& graph, const Node& writer, const Node& reader)
      : node_{.kind = writer.kind,
              .inputs = writer.inputs,
              .outputs = reader.outputs,
              .expression = ExpressionAsStored(graph, writer)} {
    Expression& expression = node_.expression;
    const int between = static_cast<int>(expression.code.size()) - 1;
    std::vector<int> moved;  // Where each of the reader's instructions went.
    for (Instruction instruction : reader.expression.code) {
      if (instruction.opcode == Opcode::kLoad) {
        const TensorId input = reader.inputs[instruction.input];
        moved.push_back(input == writer.output() ? between : Load(input));
        continue;
      }
      const int arguments = ArgumentCount(instruction.opcode);
      if (arguments > 0) instruction.a = moved[instruction.a];
      if (arguments > 1) instruction.b = moved[instruction.b];
      if (arguments > 2) instruction.c = moved[instruction.c];
      moved.push_back(expression.Emit(instruction));
    }
  }

  // Nothing if the expression would pass the limits.
  std::optional<Node> Finish() && {
    const std::vector<Instruction>& code = node_.expression.code;
    if (std::ssize(code) > kMaxInstructions ||
        std::ranges::count(code, Opcode::kLoad, &Instruction::opcode) > kMaxLoads) {
      return std::nullopt;
    }
    return std::move(node_);
  }

 private:
  int Load(TensorId input) {
    const std::vector<Instruction>& code = node_.expression.code;
    const auto loaded = std::ranges::find_if(code, [&](const Instruction& instruction) {
      return instruction.opcode == Opcode::kLoad && node_.inputs[instruction.input] == input;
    });
    if (loaded != code.end()) return static_cast<int>(loaded - code.begin());
    node_.inputs.push_back(input);
    return node_.expression.Load(static_cast<int>(node_.inputs.size()) - 1);
  }

  Node node_;
};

// Whether the reader's expression can take the writer's value without its being stored.
bool CanSplice(const Graph& graph, const Node& writer, const Node& reader) {
  if (writer.only_moves() || writer.outputs.size() > 1) return false;
  const Tensor& between = graph.output(writer);
  const Shape& output = graph.output(reader).shape;
  // Storing to an integer rounds, which no instruction does.
  const bool integer = InfoOf(between.type).encoding == Encoding::kInteger;
  if (writer.expression.integer != reader.expression.integer ||
      (integer && !writer.expression.integer)) {
    return false;
  }
  if (between.shape == output) return true;
  return between.shape.count() == output.count() &&
         (writer.is<Elementwise>() || writer.is<Dense>()) && between.shape.rank > 0;
}

// Splices an Elementwise node with the writer of an input, wherever `accepts` agrees.
template <typename Test>
bool SpliceWriters(Editor& editor, const Node& node, const Test& accepts) {
  if (!node.is<Elementwise>()) return false;
  std::vector<const Node*> writers;
  for (const TensorId input : node.inputs) {
    if (const Node* writer = editor.SoleWriter(input)) writers.push_back(writer);
  }
  // The latest first, since the others' results then wait for the shortest time.
  std::ranges::sort(writers, std::greater());
  std::optional<Node> result;
  for (const Node* writer : writers) {
    const Node& reader = result ? *result : node;
    if (!reader.is<Elementwise>() || !CanSplice(editor.graph(), *writer, reader)) continue;
    std::optional<Node> spliced = Splice(editor.graph(), *writer, reader).Finish();
    if (spliced && accepts(*spliced)) result = std::move(spliced);
  }
  if (!result) return false;
  editor.Emit(*std::move(result));
  return true;
}

}  // namespace

Expression ExpressionAsStored(const Graph& graph, const Node& node) {
  Expression expression = node.expression;
  if (expression.code.empty()) expression.Emit({.opcode = Opcode::kResult});
  if (const Tensor& output = graph.output(node); IsQuantized(output.type)) {
    const TypeInfo& range = InfoOf(output.type);
    expression.Emit({.opcode = Opcode::kQuantize,
                     .a = static_cast<int>(expression.code.size()) - 1,
                     .p = static_cast<float>(range.lowest - output.zero_point),
                     .q = static_cast<float>(range.highest - output.zero_point),
                     .r = output.scale});
  }
  return expression;
}

void Simplify(Graph& graph) {
  for (const auto rule :
       {FoldConstants, InlineUniformConstants, SinkTransposes, AbsorbReshapes, AbsorbPadding,
        NarrowBeforeEnlarging, RecogniseSwish, RecogniseLayerNormalization, AbsorbConversions}) {
    Rewrite(graph, rule);
  }
  SeparateBuffers(graph);
}

void Fuse(Graph& graph, const EpilogueTest& accepts) {
  const auto make_epilogues = [&](Editor& editor, const Node& node) {
    return SpliceWriters(editor, node, [&](const Node& spliced) {
      return !spliced.is<Elementwise>() && accepts(graph, spliced);
    });
  };
  Rewrite(graph, JoinCopies);
  // Epilogues come first, before a chain grows into something that the back end would refuse.
  Rewrite(graph, make_epilogues);
  Rewrite(graph, [](Editor& editor, const Node& node) {
    return SpliceWriters(editor, node,
                         [](const Node& spliced) { return spliced.is<Elementwise>(); });
  });
  Rewrite(graph, make_epilogues);
}

}  // namespace nnsl::ir
