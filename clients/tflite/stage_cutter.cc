#include "clients/tflite/stage_cutter.h"

#include <algorithm>
#include <unordered_set>

#include "clients/tflite/error.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/folding.h"

namespace nnsl::tflite {
namespace {

constexpr size_t kMostStages = 4096;

// Tensors that depend on the inputs, each once and in the order of adding.
struct RunTimeTensors {
  void Add(Tensor tensor) {
    if (tensor && !tensor->is_static && seen.insert(tensor.get()).second) list.push_back(tensor);
  }
  void AddOperandsOf(const Node& node) {
    for (const Argument& input : node.inputs) {
      if (const Tensor* tensor = std::get_if<Tensor>(&input)) Add(*tensor);
    }
  }

  Tensors list;
  std::unordered_set<const Value*> seen;
};

// Whether to know the node's result is to know its operands.
bool OnlyRegroups(const Node& node) {
  constexpr Opcode kCodes[] = {ANEURALNETWORKS_RESHAPE, ANEURALNETWORKS_CONCATENATION,
                               NNSL_BITCAST};
  return std::ranges::count(kCodes, node.code) > 0;
}

int64_t FootprintOf(const Node& node) {
  int64_t bytes = 0;
  for (const Tensor output : node.outputs) bytes += output.type().byte_count();
  for (const Argument& input : node.inputs) {
    const Tensor* tensor = std::get_if<Tensor>(&input);
    if (tensor != nullptr && *tensor) bytes += std::ssize((*tensor)->data);
  }
  return bytes;
}

}  // namespace

Stage StageCutter::Cut(const Tensors& wanted, const Tensors& kept) {
  Require(stage_count_ + 1 < kMostStages, "the run is above the limit of ", kMostStages,
          " stages, each of which ends where a value decides a shape or a loop's course");
  RunTimeTensors results;
  for (const Tensor tensor : wanted) results.Add(tensor);
  // A count that goes into several shapes is then asked for only once.
  for (size_t next = 0; next < results.list.size(); ++next) {  // NOLINT(*-loop-convert): it grows.
    const Node* producer = results.list[next]->producer;
    if (producer != nullptr && OnlyRegroups(*producer)) results.AddOperandsOf(*producer);
  }
  question_ = results.list;

  for (const Tensors& live : {question_, kept, translator_.Live()}) {
    for (Tensor tensor : live) {
      if (tensor->is_static) continue;
      if (const Tensor narrow = TryNarrow(tensor)) tensor = narrow;
      if (tensor->producer == nullptr) continue;
      // With all of its results kept, no later stage needs the operation again.
      for (const Tensor sibling : tensor->producer->outputs) results.Add(sibling);
    }
  }

  Stage stage{.answer_count = question_.size()};
  for (const Tensor result : results.list) stage.outputs.push_back(AddBuffer(stage, result));
  Build(stage, results.list);
  for (size_t i = 0; i < results.list.size(); ++i) {
    results.list[i]->producer = nullptr;
    results.list[i]->parts.clear();
    if (i >= question_.size()) sources_.emplace_back(results.list[i], stage.outputs[i]);
  }
  return stage;
}

void StageCutter::Answer(std::string_view answer) {
  Bytes rest = std::as_bytes(std::span(answer));
  for (const Tensor tensor : question_) {
    const int64_t length = tensor.type().byte_count();
    Require(length <= std::ssize(rest), "a stage's answer is cut short");
    tensor->data = graph_->Copy(rest.first(length));
    tensor->is_static = true;
    rest = rest.subspan(length);
  }
}

Stage StageCutter::Finish(const Tensors& outputs) {
  Stage stage;
  Tensors results;
  const auto add = [&](Tensor result, Place place) {
    results.push_back(result);
    stage.outputs.push_back(place);
  };
  for (size_t i = 0; i < outputs.size(); ++i) {
    stage.output_shapes.push_back(outputs[i].shape());
    if (outputs[i].count() > 0) add(outputs[i], {Place::Kind::kOutput, i});
  }
  const std::vector<Variable> variables = translator_.variables().Used();
  for (size_t i = 0; i < variables.size(); ++i) {
    add(variables[i].current, {Place::Kind::kNextState, i});
  }
  if (results.empty()) {  // An NNAPI model needs an output, even if the subgraph's are all empty.
    Require(!outputs.empty(), "the model computes nothing");
    const Tensor unused = graph_->Int(0);
    add(unused, AddBuffer(stage, unused));
  }
  Build(stage, results);
  return stage;
}

Place StageCutter::AddBuffer(Stage& stage, Tensor tensor) const {
  stage.buffer_lengths.push_back(tensor.type().byte_count());
  return {Place::Kind::kBuffer, stage.buffer_lengths.size() - 1, stage_count_};
}

void StageCutter::Build(Stage& stage, const Tensors& outputs) {
  FoldIndices(outputs);
  RunTimeTensors read;
  for (const Tensor output : outputs) read.Add(output);
  for (const Node* node : NodesFor(outputs)) {
    read.AddOperandsOf(*node);
    stage.footprint += FootprintOf(*node);
  }

  const std::vector<Draw>& draws = translator_.variables().draws();
  for (; draw_count_ < draws.size(); ++draw_count_) {
    const Draw& draw = draws[draw_count_];
    sources_.emplace_back(draw.values, AddBuffer(stage, draw.values));
    stage.draws.push_back({draw.noise, sources_.back().second.index});
  }
  Function function{.outputs = outputs};
  const auto offer = [&](Tensor source, Place place) {
    if (!read.seen.contains(source.get())) return;
    function.inputs.push_back(source);
    stage.inputs.push_back(place);
  };
  for (const auto& [source, place] : sources_) offer(source, place);
  for (const Variable& variable : translator_.variables().Used()) {
    Fold({variable.initial});
    offer(variable.before, {Place::Kind::kState, stage.state.size()});
    stage.state.push_back({variable.name, variable.initial->data});
  }
  if (function.inputs.empty()) {
    function.inputs.push_back(UnusedInput(*graph_));
    stage.inputs.push_back(AddBuffer(stage, function.inputs.front()));
  }

  stage.graph = graph_;
  stage.nnapi = BuildModel(function, options_);
  ++stage_count_;
}

}  // namespace nnsl::tflite
