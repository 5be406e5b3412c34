#include "sl/plan/analysis.h"

#include <algorithm>

#include "hal/ops/operation.h"
#include "sl/model/control_flow.h"
#include "sl/model/operand_type.h"

namespace nnsl::sl {
namespace {

bool HasRunTimeParameter(Operation operation) {
  for (int input = 0; input < operation.input_count(); ++input) {
    if (IsRunTimeParameter(operation, input)) return true;
  }
  return false;
}

bool HasKnownShapes(Operation operation, std::span<const uint32_t> indices) {
  return std::ranges::all_of(indices, [&](uint32_t index) {
    const Operand operand = Graph(operation.graph()).operand(index);
    return operand.is_omitted() || operand.shape().is_known();
  });
}

}  // namespace

bool IsRunTimeParameter(Operation operation, int input) {
  const Operand operand = operation.input(input);
  if (operand.is_constant() || operand.is_omitted()) return false;
  return IsDefined(operation.code()) ? IsParameter(operation, input)
                                     : !LayoutOf(operand.type()).is_tensor;
}

Analysis::Analysis(const Model& model, bool relaxed)
    : model_(model),
      relaxed_(relaxed),
      operands_(model.operands),
      graph_(GraphOver(operands_)),
      alone_(model.operations.size()) {
  for (const uint32_t index : model.run_order) {
    const Operation current = operation(index);
    if (IsControlFlow(current.raw()) || HasRunTimeParameter(current)) {
      alone_[index] = true;
    } else if (!IsDefined(current.code())) {
      alone_[index] = !HasKnownShapes(current, OutputsOf(current.raw()));
    } else {
      alone_[index] = HasDataDependentShape(current);
      if (HasKnownShapes(current, InputsOf(current.raw()))) RefineOutputs(current);
    }
  }
}

// A failure waits for an execution, which may omit the input that causes it.
void Analysis::RefineOutputs(Operation operation) {
  std::vector<Shape> shapes(operation.output_count());
  if (!InferShapes(operation, shapes).ok()) return;
  for (int output = 0; output < operation.output_count(); ++output) {
    NnslShape& shape = operands_[operation.output(output).index()].shape;
    shape = Merge(shape, shapes[output]).value_or(shape);
  }
}

}  // namespace nnsl::sl
