// Changes a graph while keeping track of who writes and who reads each tensor.
#ifndef NNSL_HAL_SDK_COMPILER_EDITOR_H_
#define NNSL_HAL_SDK_COMPILER_EDITOR_H_

#include <functional>
#include <vector>

#include "hal/sdk/compiler/ir.h"

namespace nnsl::ir {

// Who writes and who reads each tensor of a graph that does not change.
class Usage {
 public:
  explicit Usage(const Graph& graph);

  // The position of the node that writes it, or -1.
  int Writer(TensorId tensor) const { return writers_[tensor]; }
  // How many node inputs it is, plus one if it is an output of the graph.
  int Readers(TensorId tensor) const { return readers_[tensor]; }
  bool IsOutput(TensorId tensor) const { return outputs_[tensor]; }

 private:
  std::vector<int> writers_;
  std::vector<int> readers_;
  std::vector<bool> outputs_;
};

// What a pass sees while Rewrite rebuilds the graph node by node.
class Editor {
 public:
  Graph& graph() { return graph_; }
  const Tensor& tensor(TensorId id) const { return graph_.tensors[id]; }
  bool IsOutput(TensorId id) const;

  // The node emitted earlier that writes the tensor, or null. Emit invalidates the pointer.
  const Node* Writer(TensorId id) const;
  // The same, but null unless one input of one node is the tensor's only use.
  const Node* SoleWriter(TensorId id) const;

  // Appends a node to the new graph.
  void Emit(Node node);

 private:
  friend void Rewrite(Graph& graph, const std::function<bool(Editor&, const Node&)>& rule);

  struct Entry {
    int writer = -1;  // A position in the new graph.
    int readers = 0;
    bool output = false;
  };

  explicit Editor(Graph& graph);
  Entry& At(TensorId id);
  // The nodes of the new graph so far.
  int size() const { return changed_ ? static_cast<int>(emitted_.size()) : unmoved_; }
  // Most passes change nothing, so nodes stay in the old graph until this is first called.
  void BeginChanges();
  void Keep(Node& node);
  // Takes back a node's reads, and drops the emitted nodes that nothing reads any more. Their
  // operations pass to `heir`, if there is one.
  void Release(const Node& node, Node* heir);

  Graph& graph_;
  std::vector<Entry> entries_;
  std::vector<Node> emitted_;  // A dropped node has no outputs.
  int unmoved_ = 0;
  bool changed_ = false;
};

// Removes the nodes that no output depends on.
void DropUnneededNodes(Graph& graph);

// Offers each node in turn to `rule`, which either returns false to keep it, or emits nodes in its
// place and returns true. Those must write the same outputs, unless the rule made them constants.
// Nodes that no output then depends on are dropped.
void Rewrite(Graph& graph, const std::function<bool(Editor& editor, const Node& node)>& rule);

}  // namespace nnsl::ir

#endif  // NNSL_HAL_SDK_COMPILER_EDITOR_H_
