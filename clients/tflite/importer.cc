#include "clients/tflite/importer.h"

#include <algorithm>
#include <exception>
#include <map>
#include <memory>
#include <string_view>

#include "absl/strings/str_join.h"
#include "clients/tflite/error.h"
#include "clients/tflite/file/tensors.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/stage_cutter.h"
#include "clients/tflite/tensor/movement.h"
#include "clients/tflite/translator.h"

namespace nnsl::tflite {
namespace {

// Unwinds an import that is to go no further.
struct ImportStopped : std::exception {};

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

// Returns the subgraph's inputs in the model's own layout.
Tensors DeclareInputs(Graph& graph, const schema::Subgraph& subgraph,
                      const std::vector<Port>& ports, StageCutter& cutter) {
  Tensors arguments;
  for (size_t i = 0; i < ports.size(); ++i) {
    try {
      const Format format = DeclaredFormat(*subgraph.tensors()->Get(subgraph.inputs()->Get(i)));
      const Tensor input = graph.Input({format, ports[i].shape});
      cutter.AddInput(input, i);
      arguments.push_back(ports[i].channels_first ? Transpose(input, ToChannelsLast(input.rank()))
                                                  : input);
    } catch (const Error& error) {
      throw error.Within(absl::StrCat("input ", i));
    }
  }
  return arguments;
}

Tensors Translate(Translator& translator, const ImportRequest& request, StageCutter& cutter) {
  const schema::Subgraph& subgraph = translator.file().subgraph(request.subgraph);
  // A first stage might end before such an operator.
  for (const schema::Operator* op : ListOf(subgraph.operators())) {
    if (!IsSupported(translator.file().OperatorName(*op)))
      RequireSupportedOperators(translator.file());
  }
  try {
    return translator.Call(request.subgraph,
                           DeclareInputs(translator.graph(), subgraph, request.inputs, cutter));
  } catch (const Error&) {
    // Only now, because a subgraph that is never called may hold anything.
    if (translator.met_unsupported()) RequireSupportedOperators(translator.file());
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

void Import(const ModelFile& file, const ImportRequest& request, StageTaker take) {
  const auto graph = std::make_shared<Graph>();
  Translator translator(file, *graph);
  ModelOptions options{.relaxed = request.relaxed, .describe_origin = [&](int32_t origin) {
                         return translator.Describe(origin);
                       }};
  if (file.mapping() != nullptr) {
    options.shared_bytes = file.mapping()->bytes();
    options.shared_memory = file.mapping()->memory();
  }
  StageCutter cutter(graph, translator, std::move(options));
  graph->set_revealer([&](const Tensors& wanted, const Tensors& kept) {
    if (translator.variables().phase() == Variables::Phase::kConditional) throw NeedsStages();
    const std::optional<std::string> answer = take(cutter.Cut(wanted, kept));
    if (!answer) throw ImportStopped();
    cutter.Answer(*answer);
  });

  Tensors outputs;
  try {
    outputs = Translate(translator, request, cutter);
  } catch (const ImportStopped&) {
    return;
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!request.outputs[i].channels_first) continue;
    outputs[i] = Transpose(outputs[i], ToChannelsFirst(outputs[i].rank()));
  }
  take(cutter.Finish(outputs));
}

bool IsSupported(const char* operator_name) { return FindLowering(operator_name) != nullptr; }

}  // namespace nnsl::tflite
