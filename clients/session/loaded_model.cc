#include "clients/session/loaded_model.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_join.h"
#include "clients/tflite/error.h"

namespace nnsl::session {
namespace {

using tflite::ListOf;
using tflite::Require;
using tflite::TextOf;
namespace schema = tflite::schema;

using Aliases = flatbuffers::Vector<flatbuffers::Offset<schema::Alias>>;

const char* NameOf(Side side) { return side == Side::kInput ? "input" : "output"; }

std::vector<NnslOperatorInfo> ListOperators(const tflite::ModelFile& file) {
  std::vector<NnslOperatorInfo> operators;
  for (uint32_t number = 0; number < file.subgraph_count(); ++number) {
    const schema::Subgraph& subgraph = file.subgraph(number);
    uint32_t index = 0;
    for (const schema::Operator* op : ListOf(subgraph.operators())) {
      const char* name = file.OperatorName(*op);
      const char* output = ListOf(op->outputs()).empty()
                               ? ""
                               : TextOf(subgraph.tensors()->Get(op->outputs()->Get(0))->name());
      operators.push_back({name, output, number, index++, tflite::IsSupported(name)});
    }
  }
  return operators;
}

std::vector<Endpoint> MakeEndpoints(Side side, const schema::Subgraph& subgraph,
                                    const Aliases* aliases) {
  std::map<uint32_t, const char*> names;
  for (const schema::Alias* alias : ListOf(aliases)) names[alias->tensor()] = TextOf(alias->name());
  std::vector<Endpoint> endpoints;
  for (const int32_t tensor :
       ListOf(side == Side::kInput ? subgraph.inputs() : subgraph.outputs())) {
    const auto alias = names.find(tensor);
    endpoints.emplace_back(absl::StrCat(NameOf(side), " ", endpoints.size()),
                           *subgraph.tensors()->Get(tensor),
                           alias == names.end() ? "" : alias->second);
  }
  return endpoints;
}

}  // namespace

LoadedModel::LoadedModel(std::unique_ptr<const tflite::ModelFile> file)
    : file_(std::move(file)), operators_(ListOperators(*file_)) {
  const schema::Signature* first = nullptr;
  for (const schema::Signature* signature : file_->signatures()) {
    signatures_.push_back(TextOf(signature->name()));
    if (first == nullptr && signature->subgraph() == 0) first = signature;
  }
  Enter(0, first);
}

void LoadedModel::SelectSignature(const std::string& name) {
  const auto found = std::ranges::find(signatures_, name);
  Require(found != signatures_.end(), "the model has no signature \"", name, "\"; it has ",
          signatures_.empty() ? "none" : absl::StrJoin(signatures_, ", "));
  const schema::Signature* signature = file_->signatures().Get(found - signatures_.begin());
  Enter(signature->subgraph(), signature);
}

void LoadedModel::Resize(size_t input, const tflite::Shape& shape) {
  Endpoint& endpoint = At(Side::kInput, input);
  if (shape == endpoint.port().shape) return;
  endpoint.SetShape(shape);
  Unprepare();
}

void LoadedModel::SetLayout(Side side, size_t index, int32_t layout) {
  Endpoint& endpoint = At(side, index);
  if (layout == endpoint.info().layout) return;
  endpoint.SetLayout(layout);
  Unprepare();
}

void LoadedModel::Bind(Side side, size_t index, void* data, size_t length) {
  Endpoint& endpoint = At(side, index);
  const bool has_shape = program_ && !endpoint.info().shape_varies;
  if (has_shape && data != nullptr) endpoint.RequireRoom(length);
  endpoint.Bind(data, length);
  if (has_shape) endpoint.Allocate();
}

void LoadedModel::Unprepare() {
  program_.reset();
  std::ranges::for_each(outputs_, &Endpoint::ForgetShape);
}

void LoadedModel::ResetState() {
  for (auto& [name, state] : memory_.variables) state.Reset();
  memory_.generators.clear();
}

Endpoint& LoadedModel::At(Side side, size_t index) {
  std::vector<Endpoint>& endpoints = side == Side::kInput ? inputs_ : outputs_;
  Require(index < endpoints.size(), "the model has no ", NameOf(side), " ", index, "; it has ",
          endpoints.size());
  return endpoints[index];
}

void LoadedModel::Enter(int64_t subgraph, const schema::Signature* signature) {
  const schema::Subgraph& source = file_->subgraph(subgraph);
  auto inputs = MakeEndpoints(Side::kInput, source, signature ? signature->inputs() : nullptr);
  auto outputs = MakeEndpoints(Side::kOutput, source, signature ? signature->outputs() : nullptr);
  Unprepare();
  subgraph_ = subgraph;
  inputs_ = std::move(inputs);
  outputs_ = std::move(outputs);
}

Program& LoadedModel::Prepared(const Options& options) {
  if (program_) return *program_;
  return program_.emplace(Program::Context{*file_, inputs_, outputs_, memory_}, subgraph_, options);
}

}  // namespace nnsl::session
