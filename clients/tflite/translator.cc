#include "clients/tflite/translator.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "clients/tflite/error.h"
#include "clients/tflite/file/tensors.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/conversion.h"

namespace nnsl::tflite {
namespace {

constexpr size_t kMaxDepth = 32;

}  // namespace

Translator::Translator(const ModelFile& file, Graph& graph) : file_(file), graph_(graph) {
  int32_t count = 0;
  for (size_t index = 0; index < file.subgraph_count(); ++index) {
    first_origins_.push_back(count);
    count += ListOf(file.subgraph(index).operators()).size();
  }
}

Tensors Translator::Call(int64_t subgraph, const Tensors& arguments) {
  Require(frames_.size() < kMaxDepth, "subgraphs are nested beyond the limit of ", kMaxDepth);
  const schema::Subgraph& source = file_.subgraph(subgraph);
  const auto& inputs = ListOf(source.inputs());
  Require(inputs.size() == arguments.size(), "subgraph ", subgraph, " takes ", inputs.size(),
          " arguments, not ", arguments.size());
  Frame frame(*this, subgraph);
  frames_.push_back(&frame);
  const absl::Cleanup leave = [this, caller = graph_.origin()] {
    frames_.pop_back();
    graph_.set_origin(caller);
  };
  for (size_t i = 0; i < arguments.size(); ++i) frame.Set(inputs.Get(i), arguments[i]);

  int32_t origin = first_origins_[subgraph];
  for (const schema::Operator* op : ListOf(source.operators())) {
    Lower(*op, frame, origin++);
    frame.Advance();
  }

  Tensors results;
  for (const int32_t output : ListOf(source.outputs())) results.push_back(frame.Get(output));
  return results;
}

void Translator::Lower(const schema::Operator& op, Frame& frame, int32_t origin) {
  graph_.set_origin(origin);
  try {
    const Lowering* lowering = FindLowering(file_.OperatorName(op));
    met_unsupported_ |= lowering == nullptr;
    Require(lowering != nullptr, "the operator is not supported");
    graph_.Spend(1 + ListOf(op.inputs()).size() + ListOf(op.outputs()).size());
    lowering->lower(Operator(op, frame));
  } catch (const Error& error) {
    throw error.Within(Describe(origin));
  }
}

Tensors Translator::Live() const {
  Tensors live;
  for (const Frame* frame : frames_) frame->AppendLive(live);
  for (const Variable& variable : variables_.Used()) live.push_back(variable.current);
  return live;
}

Tensor Translator::Constant(const schema::Tensor& tensor) {
  Tensor& constant = constants_[&tensor];
  if (constant) return constant;
  Require(tensor.external_buffer() == 0, "weights in another file are not supported");
  const Bytes bytes = file_.StoredBytes(tensor);
  if (!bytes.empty() || tensor.sparsity() != nullptr || DeclaredShape(tensor).count() == 0) {
    constant = ReadConstant(graph_, tensor, bytes);
  }
  return constant;
}

std::string Translator::Describe(int32_t origin) const {
  const auto next = std::ranges::upper_bound(first_origins_, origin);
  const int64_t subgraph = next - first_origins_.begin() - 1;
  const int32_t index = origin - first_origins_[subgraph];
  return absl::StrCat(file_.OperatorName(*file_.subgraph(subgraph).operators()->Get(index)),
                      " (operator ", index,
                      subgraph == 0 ? "" : absl::StrCat(" of subgraph ", subgraph), ")");
}

Frame::Frame(Translator& translator, int64_t subgraph)
    : translator_(translator),
      subgraph_index_(subgraph),
      subgraph_(translator.file().subgraph(subgraph)),
      values_(ListOf(subgraph_.tensors()).size()) {
  translator.graph().Spend(1 + values_.size() + ListOf(subgraph_.outputs()).size());
}

Tensor Frame::Get(int32_t index) {
  if (values_[index]) return values_[index];
  const schema::Tensor& tensor = declaration(index);
  if (tensor.is_variable()) {
    return translator_.variables().Read(VariableHandle(index), translator_.graph(),
                                        {DeclaredFormat(tensor), DeclaredShape(tensor)});
  }
  values_[index] = translator_.Constant(tensor);
  Require(static_cast<bool>(values_[index]), "tensor ", index, " is read before it has a value");
  return values_[index];
}

void Frame::Set(int32_t index, Tensor value) {
  const Format format = DeclaredFormat(declaration(index));
  Require(declaration(index).type() != schema::TensorType::INT4 || value.format() == format,
          "a result cannot be rounded to 4 bits");
  values_[index] = Convert(value, format);
}

void Frame::AppendLive(Tensors& live) const {
  const auto append = [&](const flatbuffers::Vector<int32_t>* indices) {
    for (const int32_t index : ListOf(indices)) {
      if (index >= 0 && values_[index]) live.push_back(values_[index]);
    }
  };
  append(subgraph_.inputs());  // A loop's body reads what its condition was given.
  const auto& operators = ListOf(subgraph_.operators());
  for (size_t i = position_; i < operators.size(); ++i) append(operators.Get(i)->inputs());
  append(subgraph_.outputs());
}

int64_t Frame::VariableHandle(int32_t index) const {
  return translator_.variables().Handle(absl::StrCat("tensor ", subgraph_index_, " ", index));
}

}  // namespace nnsl::tflite
