#include "clients/tflite/importer.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "absl/strings/str_join.h"
#include "clients/tflite/error.h"
#include "clients/tflite/file/tensors.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/folding.h"
#include "clients/tflite/tensor/movement.h"
#include "clients/tflite/translator.h"

namespace nnsl::tflite {
namespace {

// Lists all the operators that have no lowering, so that the user learns of them at once.
void RequireSupportedOperators(const ModelFile& file) {
  std::map<std::string_view, size_t> counts;
  for (size_t subgraph = 0; subgraph < file.subgraph_count(); ++subgraph) {
    for (const schema::Operator* op : ListOf(file.subgraph(subgraph).operators())) {
      if (!IsSupported(file.OperatorName(*op))) ++counts[file.OperatorName(*op)];
    }
  }
  if (counts.empty()) return;
  Refuse("unsupported operators: ",
         absl::StrJoin(counts, ", ", [](std::string* text, const auto& count) {
           absl::StrAppend(text, count.first, " (", count.second, ")");
         }));
}

// Adds the subgraph's inputs to `function`, and returns them in the model's own layout.
Tensors DeclareInputs(Graph& graph, const schema::Subgraph& subgraph,
                      const std::vector<Port>& ports, Function& function) {
  Tensors arguments;
  for (size_t i = 0; i < ports.size(); ++i) {
    try {
      const Format format = DeclaredFormat(*subgraph.tensors()->Get(subgraph.inputs()->Get(i)));
      const Tensor input = graph.Input({format, ports[i].shape});
      if (input.count() > 0) function.inputs.push_back(input);
      arguments.push_back(ports[i].channels_first ? Transpose(input, ToChannelsLast(input.rank()))
                                                  : input);
    } catch (const Error& error) {
      throw error.Within(absl::StrCat("input ", i));
    }
  }
  return arguments;
}

Tensors Translate(Translator& translator, const ImportRequest& request, Function& function) {
  try {
    const schema::Subgraph& subgraph = translator.file().subgraph(request.subgraph);
    return translator.Call(request.subgraph,
                           DeclareInputs(translator.graph(), subgraph, request.inputs, function));
  } catch (const Error&) {
    // Only now, because a subgraph that is never called may hold anything.
    RequireSupportedOperators(translator.file());
    throw;
  }
}

}  // namespace

Integers ToChannelsFirst(int64_t rank) {
  Require(rank >= 3, "channels-first needs a rank of at least 3, not ", rank);
  Integers permutation = Sequence(rank);
  std::rotate(permutation.begin() + 1, permutation.end() - 1, permutation.end());
  return permutation;
}

Integers ToChannelsLast(int64_t rank) {
  const Integers forward = ToChannelsFirst(rank);
  Integers permutation(rank);
  for (int64_t axis = 0; axis < rank; ++axis) permutation[forward[axis]] = axis;
  return permutation;
}

ImportedModel Import(const ModelFile& file, const ImportRequest& request) {
  ImportedModel imported{.graph = std::make_unique<Graph>()};
  Graph& graph = *imported.graph;
  Translator translator(file, graph);
  Function function;

  const Tensors results = Translate(translator, request, function);
  for (size_t i = 0; i < results.size(); ++i) {
    Tensor output = results[i];
    if (request.outputs[i].channels_first)
      output = Transpose(output, ToChannelsFirst(output.rank()));
    imported.output_shapes.push_back(output.shape());
    if (output.count() > 0) function.outputs.push_back(output);
  }
  for (const Variable& variable : translator.variables().Used()) {
    Fold({variable.initial});
    imported.state.push_back({variable.name, variable.initial->data});
    function.inputs.push_back(variable.before);
    function.outputs.push_back(variable.current);
  }
  Require(!function.outputs.empty(), "the model computes nothing");
  if (function.inputs.empty()) function.inputs.push_back(UnusedInput(graph));
  FoldIndices(function.outputs);

  ModelOptions options{.relaxed = request.relaxed, .describe_origin = [&](int32_t origin) {
                         return translator.Describe(origin);
                       }};
  if (file.mapping() != nullptr) {
    options.shared_bytes = file.mapping()->bytes();
    options.shared_memory = file.mapping()->memory();
  }
  imported.nnapi = BuildModel(function, options);
  return imported;
}

bool IsSupported(const char* operator_name) { return FindLowering(operator_name) != nullptr; }

}  // namespace nnsl::tflite
