// Walks a file's subgraphs, and has each operator lowered into one graph.
#ifndef NNSL_CLIENTS_TFLITE_TRANSLATOR_H_
#define NNSL_CLIENTS_TFLITE_TRANSLATOR_H_

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "clients/tflite/file/model_file.h"
#include "clients/tflite/tensor/graph.h"
#include "clients/tflite/variables.h"

namespace nnsl::tflite {

class Frame;

class Translator {
 public:
  Translator(const ModelFile& file, Graph& graph);

  const ModelFile& file() const { return file_; }
  Graph& graph() const { return graph_; }
  Variables& variables() { return variables_; }

  // Adds what a subgraph computes from these arguments, and returns its results. They have the
  // formats that the file declares, and whatever shapes follow from those of the arguments.
  Tensors Call(int64_t subgraph, const Tensors& arguments);

  // Whether a call has come to an operator that has no lowering.
  bool met_unsupported() const { return met_unsupported_; }

  // The values so far that the present operator or a later one may read.
  Tensors Live() const;

  // A tensor's value if it is a constant in the file, and otherwise none.
  Tensor Constant(const schema::Tensor& tensor);

  // "CONV_2D (operator 12)". An origin counts the operators of all subgraphs, in order.
  std::string Describe(int32_t origin) const;

 private:
  void Lower(const schema::Operator& op, Frame& frame, int32_t origin);

  const ModelFile& file_;
  Graph& graph_;
  Variables variables_;
  std::vector<int32_t> first_origins_;  // Of each subgraph.
  std::unordered_map<const schema::Tensor*, Tensor> constants_;
  std::vector<const Frame*> frames_;  // Of the calls in progress.
  bool met_unsupported_ = false;
};

// One call of a subgraph: the value that each of its tensors has so far.
class Frame {
 public:
  Frame(Translator& translator, int64_t subgraph);

  Translator& translator() const { return translator_; }
  const schema::Tensor& declaration(int32_t index) const {
    return *subgraph_.tensors()->Get(index);
  }

  Tensor Get(int32_t index);
  // Converts the value to the tensor's declared format.
  void Set(int32_t index, Tensor value);

  // Tells it that another operator has been lowered.
  void Advance() { ++position_; }
  void AppendLive(Tensors& live) const;

  // The handle of a tensor that is marked as a variable.
  int64_t VariableHandle(int32_t index) const;

 private:
  Translator& translator_;
  int64_t subgraph_index_;
  const schema::Subgraph& subgraph_;
  Tensors values_;
  size_t position_ = 0;
};

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_TRANSLATOR_H_
