#include "testing/conformance/oracle.h"

#include <algorithm>
#include <cmath>

#include "hal/graph/status.h"
#include "testing/conformance/case_execution.h"
#include "testing/conformance/case_model.h"
#include "testing/conformance/judge.h"
#include "testing/conformance/random/dice.h"

namespace nnsl::conformance {
namespace {

// No generated output has a data-dependent extent above this.
constexpr size_t kLargestUnknownExtent = 1024;

// In the first two trials all errors have one sign, as they do where a tensor is flat.
constexpr int kTrials = 8;

// Whether the operation only moves or picks values, so that a driver has no room to err.
bool IsExact(int32_t code) {
  static constexpr int32_t kExact[] = {ANEURALNETWORKS_RESHAPE,
                                       ANEURALNETWORKS_TRANSPOSE,
                                       ANEURALNETWORKS_PAD,
                                       ANEURALNETWORKS_SLICE,
                                       ANEURALNETWORKS_SPLIT,
                                       ANEURALNETWORKS_CHANNEL_SHUFFLE,
                                       ANEURALNETWORKS_MAX_POOL_2D,
                                       ANEURALNETWORKS_RELU,
                                       ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR};
  return std::ranges::count(kExact, code) > 0;
}

void Disturb(const Case& test, int trial, Dice& dice, CaseOperand& operand) {
  if (!IsFloat(operand.type) && !IsQuantized(operand.type)) return;
  const Tolerance tolerance = ToleranceOf(test, operand.type);
  std::vector<double> values = Decode(operand.type, operand.data);
  for (double& value : values) {
    const bool up = trial < 2 ? trial == 0 : dice.Chance(0.5);
    value += up ? tolerance.At(value) : -tolerance.At(value);
  }
  operand.data = Encode(operand.type, values);
}

double LargestDifference(const CaseOperand& a, const CaseOperand& b) {
  const std::vector<double> first = Decode(a.type, a.data);
  const std::vector<double> second = Decode(b.type, b.data);
  double largest = 0;
  for (size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
    largest = std::max(largest, std::abs(first[i] - second[i]));
  }
  return largest;
}

}  // namespace

absl::Status Oracle::Answer(Case& test) const {
  for (const uint32_t index : test.main.outputs) {
    CaseOperand& output = test.main.operands[index];
    size_t room = ElementBytes(output.type);
    for (const uint32_t extent : output.dimensions) {
      room *= extent == 0 ? kLargestUnknownExtent : extent;
    }
    output.data.resize(room);
  }
  NNSL_ASSIGN_OR_RETURN(const auto model, CaseModel::Build(library_, test));
  NNSL_ASSIGN_OR_RETURN(const client::Compilation compilation, model->Compile(reference_));
  NNSL_ASSIGN_OR_RETURN(Outputs outputs, Compute(test.main, compilation));
  for (size_t i = 0; i < outputs.size(); ++i) {
    CaseOperand& output = test.main.operands[test.main.outputs[i]];
    output.dimensions = std::move(outputs[i].dimensions);
    output.data = std::move(outputs[i].data);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<double>> Oracle::MeasureErrorGrowth(const Case& test) const {
  std::vector<double> growth(test.main.outputs.size());
  Dice dice(0);
  for (int trial = 0; trial < kTrials; ++trial) {
    Subgraph state = test.main;
    for (const CaseOperation& operation : state.operations) {
      Case step{.main = Isolate(state, operation), .referenced = test.referenced};
      NNSL_RETURN_IF_ERROR(Answer(step));
      for (size_t i = 0; i < operation.outputs.size(); ++i) {
        const uint32_t index = operation.outputs[i];
        CaseOperand& result = state.operands[index] = step.main.output(i);
        const size_t position = std::ranges::find(state.outputs, index) - state.outputs.begin();
        if (position < growth.size()) {
          growth[position] =
              std::max(growth[position], LargestDifference(result, test.main.operands[index]));
        }
        if (!IsExact(operation.code)) Disturb(test, trial, dice, result);
      }
    }
  }
  return growth;
}

}  // namespace nnsl::conformance
