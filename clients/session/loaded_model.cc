#include "clients/session/loaded_model.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/str_join.h"
#include "clients/tflite/error.h"

namespace nnsl::session {
namespace {

using tflite::CheckResult;
using tflite::ListOf;
using tflite::Refuse;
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

std::vector<tflite::Port> PortsOf(const std::vector<Endpoint>& endpoints) {
  std::vector<tflite::Port> ports;
  ports.reserve(endpoints.size());
  for (const Endpoint& endpoint : endpoints) ports.push_back(endpoint.port());
  return ports;
}

client::Compilation Compile(const client::Model& model, const Options& options) {
  client::Compilation compilation(model,
                                  options.drivers.empty() ? nullptr : options.drivers.c_str());
  if (!options.cache_folder.empty()) {
    std::error_code error;
    std::filesystem::create_directories(options.cache_folder, error);
    if (error) Refuse("the cache folder ", options.cache_folder, ": ", error.message());
    // The cache's keys cover the model's content, so one token serves every model.
    constexpr uint8_t kToken[ANEURALNETWORKS_BYTE_SIZE_OF_CACHE_TOKEN] = {};
    compilation.SetCaching(options.cache_folder.c_str(), kToken);
  }
  CheckResult(compilation.Finish());
  return compilation;
}

std::vector<NnslSessionBuffer> BuffersOf(std::vector<Endpoint>& endpoints) {
  std::vector<NnslSessionBuffer> buffers;
  for (Endpoint& endpoint : endpoints) {
    const NnslSessionBuffer buffer = endpoint.Locate();
    if (buffer.length > 0) buffers.push_back(buffer);
  }
  return buffers;
}

// NNAPI leaves the results undefined if an output overlaps another buffer.
void RequireNoOverlap(const std::vector<Endpoint>& inputs, const std::vector<Endpoint>& outputs) {
  struct Extent {
    uintptr_t begin = 0;
    uintptr_t end = 0;
    const Endpoint* endpoint = nullptr;
    bool is_output = false;
  };
  std::vector<Extent> extents;
  for (const auto* side : {&inputs, &outputs}) {
    for (const Endpoint& endpoint : *side) {
      const auto begin = reinterpret_cast<uintptr_t>(endpoint.info().data);
      const size_t length = endpoint.info().length;
      if (length > 0) extents.push_back({begin, begin + length, &endpoint, side == &outputs});
    }
  }
  std::ranges::sort(extents, {}, &Extent::begin);
  Extent furthest;
  for (const Extent& extent : extents) {
    if (extent.begin < furthest.end && (extent.is_output || furthest.is_output)) {
      Refuse("the buffers of ", furthest.endpoint->label(), " and ", extent.endpoint->label(),
             " overlap");
    }
    if (extent.end > furthest.end) furthest = extent;
  }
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
  if (program_ && data != nullptr) endpoint.RequireRoom(length);
  const void* before = endpoint.info().data;
  endpoint.Bind(data, length);
  if (endpoint.info().data != before) binding_.reset();
  if (program_) endpoint.Allocate();
}

void LoadedModel::Prepare(const Options& options) {
  if (program_) return;
  tflite::ImportedModel imported =
      tflite::Import(*file_, {subgraph_, PortsOf(inputs_), PortsOf(outputs_), options.relaxed});
  client::Compilation compilation = Compile(imported.nnapi.model, options);
  std::vector<State*> state;
  state.reserve(imported.state.size());
  for (const tflite::StateInfo& info : imported.state) state.push_back(FindState(info));
  for (size_t i = 0; i < outputs_.size(); ++i) outputs_[i].SetShape(imported.output_shapes[i]);
  for (auto* side : {&inputs_, &outputs_}) std::ranges::for_each(*side, &Endpoint::Allocate);
  program_.emplace(Program{std::move(imported), std::move(compilation), std::move(state)});
}

void LoadedModel::Unprepare() {
  binding_.reset();
  program_.reset();
  std::ranges::for_each(outputs_, &Endpoint::ForgetShape);
}

void LoadedModel::Run(const Options& options) {
  if (!binding_) [[unlikely]]
    MakeBinding(options);
  CheckResult(ANeuralNetworksExecution_compute(binding_->execution.get()));
  for (State* state : program_->state) state->Advance();
}

void LoadedModel::ResetState() {
  for (auto& [name, state] : state_) state.Reset();
}

const NnslSessionInternals& LoadedModel::Internals(const Options& options) {
  if (!binding_) MakeBinding(options);
  const tflite::NnapiModel& nnapi = program_->imported.nnapi;
  internals_ = {.model = nnapi.model.get(),
                .compilation = program_->compilation.get(),
                .execution = binding_->execution.get(),
                .inputs = binding_->inputs.data(),
                .outputs = binding_->outputs.data(),
                .input_count = binding_->inputs.size(),
                .output_count = binding_->outputs.size(),
                .origins = nnapi.origins.data(),
                .operation_count = nnapi.origins.size()};
  return internals_;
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

// A variable keeps its value through a new preparation, unless that changes its size.
State* LoadedModel::FindState(const tflite::StateInfo& info) {
  State& state = state_.try_emplace(info.name, info.initial).first->second;
  if (state.length() != info.initial.size()) state = State(info.initial);
  return &state;
}

void LoadedModel::MakeBinding(const Options& options) {
  Prepare(options);
  Binding binding{client::Execution(program_->compilation), BuffersOf(inputs_),
                  BuffersOf(outputs_)};
  RequireNoOverlap(inputs_, outputs_);
  for (State* state : program_->state) {
    binding.inputs.push_back({state->current(), state->length()});
    binding.outputs.push_back({state->next(), state->length()});
  }
  if (binding.inputs.empty()) binding.inputs.push_back({&unused_input_, sizeof unused_input_});

  client::Execution& execution = binding.execution;
  execution.SetReusable(true);
  execution.SetLoopTimeout(ANeuralNetworks_getMaximumLoopTimeout());
  for (size_t i = 0; i < binding.inputs.size(); ++i) {
    execution.SetInput(i, binding.inputs[i].data, binding.inputs[i].length);
  }
  for (size_t i = 0; i < binding.outputs.size(); ++i) {
    execution.SetOutput(i, binding.outputs[i].data, binding.outputs[i].length);
  }
  CheckResult(execution.result());
  binding_.emplace(std::move(binding));
}

}  // namespace nnsl::session
