#include "clients/cli/divergence.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <limits>
#include <map>
#include <set>
#include <span>

#include "clients/cli/library.h"
#include "clients/cli/profile.h"
#include "clients/cli/tensor.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {
namespace {

// What each operation may add to the error: of the largest magnitude, or in quantization steps.
constexpr double kFloat32Tolerance = 1e-4;
constexpr double kCoarseTolerance = 1e-2;  // Above a step of float16, and of an 8-bit grid.
constexpr double kQuantizedSteps = 3;
// After several operations, rounding may flip this share of an arg-max or of a comparison.
constexpr double kFlippedShare = 0.05;

using Buffers = std::vector<NnslSessionBuffer>;

struct Operation {
  uint32_t index;
  std::span<const uint32_t> inputs;
  std::span<const uint32_t> outputs;
  bool rounds_floats;  // To an 8-bit grid, on which a tie may fall either way.
};

// What lies between a tensor and the values that both runs share.
struct Chain {
  int operations = 0;   // On the longest path.
  bool coarse = false;  // Something on the way keeps fewer digits than float32.
};

// The part of a model that depends on its inputs.
struct Graph {
  std::span<const uint32_t> outputs;
  std::vector<Operation> operations;  // In the order of running.
  std::vector<ANeuralNetworksOperandType> types;
};

absl::StatusOr<Graph> ReadGraph(const ANeuralNetworksModel* model) {
  NnslModelInfo info;
  NNSL_RETURN_IF_ERROR(Check(nnsl_get_model_info(model, &info)));
  Graph graph{.outputs = {info.outputs, info.output_count}};
  graph.types.resize(info.operand_count);
  for (uint32_t operand = 0; operand < info.operand_count; ++operand) {
    NNSL_RETURN_IF_ERROR(Check(nnsl_get_operand_type(model, operand, &graph.types[operand])));
  }
  std::set<uint32_t> variable(info.inputs, info.inputs + info.input_count);
  for (const uint32_t index : std::span(info.run_order, info.operation_count)) {
    NnslOperationInfo each;
    NNSL_RETURN_IF_ERROR(Check(nnsl_get_operation_info(model, index, &each)));
    std::array<char, 64> name{};
    NNSL_RETURN_IF_ERROR(Check(nnsl_get_operation_name(each.type, name.data(), name.size())));
    const Operation operation{index,
                              {each.inputs, each.input_count},
                              {each.outputs, each.output_count},
                              std::string_view(name.data()) == "NNSL_DYNAMIC_QUANTIZATION"};
    if (std::ranges::any_of(operation.inputs, [&](uint32_t i) { return variable.contains(i); })) {
      variable.insert(operation.outputs.begin(), operation.outputs.end());
      graph.operations.push_back(operation);
    }
  }
  return graph;
}

// Other types, such as an extension's, are compared as bytes.
int32_t ElementTypeOf(int32_t operand_code) {
  switch (operand_code) {
    case ANEURALNETWORKS_TENSOR_FLOAT32:
      return NNSL_ELEMENT_FLOAT32;
    case ANEURALNETWORKS_TENSOR_FLOAT16:
      return NNSL_ELEMENT_FLOAT16;
    case ANEURALNETWORKS_TENSOR_QUANT8_ASYMM:
      return NNSL_ELEMENT_UINT8;
    case ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED:
    case ANEURALNETWORKS_TENSOR_QUANT8_SYMM:
      return NNSL_ELEMENT_INT8;
    case ANEURALNETWORKS_TENSOR_QUANT16_SYMM:
      return NNSL_ELEMENT_INT16;
    case ANEURALNETWORKS_TENSOR_INT32:
      return NNSL_ELEMENT_INT32;
    case ANEURALNETWORKS_TENSOR_BOOL8:
      return NNSL_ELEMENT_BOOL;
    default:
      return NNSL_ELEMENT_OTHER;
  }
}

// In bytes, or 0 if that is not known before a run.
size_t LengthOf(const ANeuralNetworksOperandType& type) {
  const int32_t element_type = ElementTypeOf(type.type);
  if (element_type == NNSL_ELEMENT_OTHER || type.dimensionCount == 0) return 0;
  size_t length = ElementSize(element_type);
  for (const uint32_t extent : std::span(type.dimensions, type.dimensionCount)) length *= extent;
  return length;
}

Tensor View(const ANeuralNetworksOperandType& type, const NnslSessionBuffer& buffer) {
  return {.type = ElementTypeOf(type.type),
          .length = buffer.length,
          .scale = type.scale,
          .zero_point = type.zeroPoint,
          .data = buffer.data};
}

double Tolerance(const Tensor& expected, const Chain& chain) {
  if (!IsFloat(expected.type)) return chain.operations * kQuantizedSteps * expected.scale;
  double largest = std::numeric_limits<float>::min();
  for (size_t index = 0; index < ElementCount(expected); ++index) {
    const double magnitude = std::abs(GetValue(expected, index));
    if (std::isfinite(magnitude)) largest = std::max(largest, magnitude);
  }
  return chain.operations * (chain.coarse ? kCoarseTolerance : kFloat32Tolerance) * largest;
}

std::optional<Divergence> Compare(const Tensor& actual, const Tensor& expected,
                                  const Chain& chain) {
  Divergence worst{.tolerance = Tolerance(expected, chain)};
  double largest_error = 0;
  size_t wrong = 0;
  for (size_t index = 0; index < ElementCount(expected); ++index) {
    const double got = GetValue(actual, index);
    const double wanted = GetValue(expected, index);
    if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
    const double error = std::isnan(got - wanted) ? HUGE_VAL : std::abs(got - wanted);
    if (error > worst.tolerance) ++wrong;
    if (error > largest_error) {
      largest_error = error;
      worst.element = index;
      worst.actual = got;
      worst.expected = wanted;
    }
  }
  const double excused = IsReal(expected) || chain.operations == 1 ? 0 : kFlippedShare;
  if (wrong <= excused * ElementCount(expected)) return std::nullopt;
  return worst;
}

absl::Status CheckNoFallback(const ANeuralNetworksCompilation* compilation) {
  uint64_t fallbacks = 0;
  NNSL_RETURN_IF_ERROR(Check(nnsl_get_counter(compilation, NNSL_COUNTER_FALLBACKS, &fallbacks)));
  if (fallbacks == 0) return absl::OkStatus();
  return absl::InternalError("a driver failed, and its work moved to the CPU");
}

// One run of the drivers and one of the reference, which start afresh at the same operands.
class Comparison {
 public:
  Comparison(const NnslSessionInternals& session, const Graph& graph)
      : session_(session), graph_(graph) {}

  // The reference starts afresh after each of these operations, where that can be arranged.
  absl::Status Run(const std::set<uint32_t>& operations) {
    results_.assign(graph_.outputs.begin(), graph_.outputs.end());
    for (const uint32_t operand : results_) positions_.emplace(operand, positions_.size());
    for (const Operation& operation : graph_.operations) {
      if (!operations.contains(operation.index)) continue;
      for (const uint32_t operand : operation.outputs) {
        if (LengthOf(graph_.types[operand]) > 0) cuts_.push_back(operand);
      }
    }
    std::ranges::sort(cuts_);
    for (const uint32_t operand : cuts_) {
      if (positions_.emplace(operand, results_.size()).second) results_.push_back(operand);
    }
    actual_ = AllocateResults();
    expected_ = AllocateResults();
    Buffers inputs(session_.inputs, session_.inputs + session_.input_count);
    NNSL_RETURN_IF_ERROR(Execute(nnsl_expose_operands, nullptr, inputs, actual_));
    for (const uint32_t operand : cuts_) inputs.push_back(actual_[positions_[operand]]);
    return Execute(nnsl_cut_operands, "reference", inputs, expected_);
  }

  std::optional<Divergence> FirstDivergence(bool relaxed) const {
    std::vector<Chain> chains(graph_.types.size());
    for (const Operation& operation : graph_.operations) {
      Chain chain{.operations = 1, .coarse = relaxed || operation.rounds_floats};
      for (const uint32_t input : operation.inputs) {
        chain.operations = std::max(chain.operations, chains[input].operations + 1);
        chain.coarse |= chains[input].coarse;
      }
      for (const uint32_t output : operation.outputs) {
        const ANeuralNetworksOperandType& type = graph_.types[output];
        chain.coarse |= type.scale != 0 || type.type == ANEURALNETWORKS_TENSOR_FLOAT16;
        chains[output] = chain;
        const auto found = positions_.find(output);
        if (found == positions_.end()) continue;
        const size_t position = found->second;
        if (std::ranges::binary_search(cuts_, output)) chains[output] = Chain();
        if (auto divergence =
                Compare(View(type, actual_[position]), View(type, expected_[position]), chain)) {
          divergence->operation = operation.index;
          return divergence;
        }
      }
    }
    return std::nullopt;
  }

 private:
  Buffers AllocateResults() {
    Buffers buffers;
    for (const uint32_t operand : results_) {
      const size_t length = buffers.size() < session_.output_count
                                ? session_.outputs[buffers.size()].length
                                : LengthOf(graph_.types[operand]);
      buffers.push_back({storage_.emplace_back(length).data(), length});
    }
    return buffers;
  }

  absl::Status Execute(decltype(&nnsl_expose_operands) derive, const char* drivers,
                       const Buffers& inputs, const Buffers& outputs) const {
    ANeuralNetworksModel* derived = nullptr;
    NNSL_RETURN_IF_ERROR(Check(derive(session_.model, cuts_.data(), cuts_.size(), &derived)));
    const client::Model model(Library(), derived);
    client::Compilation compilation(model, drivers);
    NNSL_ASSIGN_OR_RETURN(client::Execution execution, MakeExecution(compilation, inputs, outputs));
    NNSL_RETURN_IF_ERROR(Check(execution.Compute()));
    return CheckNoFallback(compilation.get());
  }

  const NnslSessionInternals& session_;
  const Graph& graph_;
  std::vector<uint32_t> cuts_;  // The model's outputs too, since further operations may read them.
  std::vector<uint32_t> results_;  // The model's outputs, and then the other operands that are cut.
  std::map<uint32_t, size_t> positions_;  // In results_.
  std::deque<std::vector<uint8_t>> storage_;
  Buffers actual_;
  Buffers expected_;
};

// The last operation of each step that the drivers make of the model as it is.
absl::StatusOr<std::set<uint32_t>> FindStepEnds(const NnslSessionInternals& session,
                                                const Graph& graph) {
  std::map<uint32_t, size_t> order;
  for (const Operation& operation : graph.operations) {
    order.emplace(operation.index, order.size() + 1);
  }
  NnslSessionInternals alone = session;
  alone.next = nullptr;
  NNSL_ASSIGN_OR_RETURN(const Profile profile, MeasureProfile(alone, /*least_ms=*/0));
  std::set<uint32_t> ends;
  for (const Profile::Step& step : profile.steps) {
    if (step.model != 0 || step.operations.empty()) continue;
    ends.insert(
        std::ranges::max(step.operations, {}, [&](uint32_t index) { return order[index]; }));
  }
  return ends;
}

}  // namespace

absl::StatusOr<std::optional<Divergence>> FindDivergence(const NnslSessionInternals& session,
                                                         bool relaxed) {
  NNSL_ASSIGN_OR_RETURN(const Graph graph, ReadGraph(session.model));
  std::set<uint32_t> all;
  for (const Operation& operation : graph.operations) all.insert(operation.index);
  NNSL_ASSIGN_OR_RETURN(const std::set<uint32_t> step_ends, FindStepEnds(session, graph));
  NNSL_RETURN_IF_ERROR(CheckNoFallback(session.compilation));
  for (const bool fused : {false, true}) {
    Comparison comparison(session, graph);
    NNSL_RETURN_IF_ERROR(comparison.Run(fused ? step_ends : all));
    if (std::optional<Divergence> divergence = comparison.FirstDivergence(relaxed)) {
      divergence->fused = fused;
      return divergence;
    }
  }
  return std::nullopt;
}

}  // namespace nnsl::cli
