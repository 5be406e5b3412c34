#include "hal/sdk/compiler/editor.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

namespace nnsl::ir {
namespace {

// Moves the shorter list into the longer, so that a long chain of merges stays nearly linear.
void MergeOperations(std::vector<uint32_t>& from, std::vector<uint32_t>& to) {
  if (from.size() > to.size()) std::swap(from, to);
  to.insert(to.end(), from.begin(), from.end());
}

}  // namespace

void DropUnneededNodes(Graph& graph) {
  std::vector<bool> needed(graph.tensors.size());
  for (const TensorId output : graph.outputs) needed[output] = true;
  for (Node& node : std::views::reverse(graph.nodes)) {
    if (std::ranges::none_of(node.outputs, [&](TensorId id) { return needed[id]; })) {
      node.outputs.clear();
      continue;
    }
    for (const TensorId input : node.inputs) needed[input] = true;
  }
  std::erase_if(graph.nodes, [](const Node& node) { return node.outputs.empty(); });
}

Usage::Usage(const Graph& graph)
    : writers_(graph.tensors.size(), -1),
      readers_(graph.tensors.size()),
      outputs_(graph.tensors.size()) {
  for (int position = 0; const Node& node : graph.nodes) {
    for (const TensorId input : node.inputs) ++readers_[input];
    for (const TensorId output : node.outputs) writers_[output] = position;
    ++position;
  }
  for (const TensorId output : graph.outputs) {
    ++readers_[output];
    outputs_[output] = true;
  }
}

Editor::Editor(Graph& graph) : graph_(graph), entries_(graph.tensors.size()) {
  const Usage usage(graph);
  for (TensorId id = 0; id < std::ssize(entries_); ++id) {
    entries_[id] = {.readers = usage.Readers(id), .output = usage.IsOutput(id)};
  }
}

void Editor::BeginChanges() {
  if (std::exchange(changed_, true)) return;
  emitted_.swap(graph_.spare);
  emitted_.reserve(graph_.nodes.size());
  std::move(graph_.nodes.begin(), graph_.nodes.begin() + unmoved_, std::back_inserter(emitted_));
}

void Editor::Keep(Node& node) {
  for (const TensorId output : node.outputs) At(output).writer = size();
  if (changed_) {
    emitted_.push_back(std::move(node));
  } else {
    ++unmoved_;
  }
}

Editor::Entry& Editor::At(TensorId id) {
  if (id >= std::ssize(entries_)) entries_.resize(graph_.tensors.size());
  return entries_[id];
}

bool Editor::IsOutput(TensorId id) const {
  return id < std::ssize(entries_) && entries_[id].output;
}

const Node* Editor::Writer(TensorId id) const {
  if (id >= std::ssize(entries_) || entries_[id].writer < 0) return nullptr;
  return &(changed_ ? emitted_ : graph_.nodes)[entries_[id].writer];
}

const Node* Editor::SoleWriter(TensorId id) const {
  const Node* writer = Writer(id);
  return writer != nullptr && entries_[id].readers == 1 ? writer : nullptr;
}

void Editor::Emit(Node node) {
  BeginChanges();
  for (const TensorId input : node.inputs) ++At(input).readers;
  for (const TensorId output : node.outputs) At(output).writer = size();
  emitted_.push_back(std::move(node));
}

void Editor::Release(const Node& node, Node* heir) {
  std::vector<TensorId> released = node.inputs;
  while (!released.empty()) {
    Entry& entry = At(released.back());
    released.pop_back();
    if (--entry.readers > 0 || entry.writer < 0) continue;
    Node& writer = emitted_[entry.writer];
    if (writer.outputs.size() > 1) continue;
    released.insert(released.end(), writer.inputs.begin(), writer.inputs.end());
    if (heir != nullptr) MergeOperations(writer.operations, heir->operations);
    writer.outputs.clear();
    entry.writer = -1;
  }
}

void Rewrite(Graph& graph, const std::function<bool(Editor&, const Node&)>& rule) {
  Editor editor(graph);
  for (Node& node : graph.nodes) {
    const size_t first = editor.size();
    if (!rule(editor, node)) {
      editor.Keep(node);
      continue;
    }
    editor.BeginChanges();
    // Operations are accounted for here, whatever the rule copied into its nodes.
    for (size_t i = first; i < editor.emitted_.size(); ++i) editor.emitted_[i].operations.clear();
    Node* heir = first < editor.emitted_.size() ? &editor.emitted_[first] : nullptr;
    if (heir != nullptr) heir->operations = std::move(node.operations);
    editor.Release(node, heir);
  }
  if (!editor.changed_) return;
  graph.spare = std::exchange(graph.nodes, std::move(editor.emitted_));
  graph.spare.clear();
  DropUnneededNodes(graph);
}

}  // namespace nnsl::ir
