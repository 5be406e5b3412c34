#include "sl/model/control_flow.h"

namespace nnsl::sl {
namespace {

// Some of a model's operands.
struct Operands {
  const Model& model;
  std::span<const uint32_t> indices;

  size_t size() const { return indices.size(); }
  const NnslOperand& operator[](size_t position) const { return model.operands[indices[position]]; }
  Operands First(size_t count) const { return {model, indices.first(std::min(count, size()))}; }
};

Operands Inputs(const Model& body) { return {body, body.inputs}; }
Operands Outputs(const Model& body) { return {body, body.outputs}; }

absl::Status CheckMatch(std::string_view what, Operands actual, Operands expected) {
  if (actual.size() != expected.size()) {
    return BadData(what, " are ", actual.size(), " in number, not ", expected.size());
  }
  for (size_t position = 0; position < actual.size(); ++position) {
    const NnslOperand& one = actual[position];
    const NnslOperand& other = expected[position];
    if (ElementFormat::Of(one) != ElementFormat::Of(other) || !Merge(one.shape, other.shape)) {
      return BadData(what, " do not match at position ", position, ": ", Type{one.type}, " ",
                     Shape(one.shape), " differs in type, shape or quantization from ",
                     Type{other.type}, " ", Shape(other.shape));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckCondition(Operands condition) {
  if (condition.size() == 1 && Type{condition[0].type} == Type::kBool &&
      Shape(condition[0].shape) == Shape{1}) {
    return absl::OkStatus();
  }
  return BadData("the condition must be one TENSOR_BOOL8 of shape [1]");
}

}  // namespace

std::array<const Model*, 2> BodiesOf(const Model& model, const NnslOperation& operation) {
  const uint32_t* operands = operation.inputs + FirstBodyPosition(operation);
  return {model.bodies.at(operands[0]).get(), model.bodies.at(operands[1]).get()};
}

absl::Status ValidateControlFlow(const Model& model, const NnslOperation& operation) {
  if (operation.input_count < 3) return BadData("it needs at least 3 inputs");
  for (const uint32_t index : InputsOf(operation).subspan(FirstBodyPosition(operation), 2)) {
    const NnslOperand& operand = model.operands[index];
    if (Type{operand.type} != Type::kModel || operand.lifetime != NNSL_SUBGRAPH) {
      return BadData("operand ", index, " must be a MODEL that already has its value");
    }
  }
  const auto [first, second] = BodiesOf(model, operation);
  const Operands arguments = {model, BodyArguments(operation)};
  const Operands results = {model, OutputsOf(operation)};
  if (operation.type == ANEURALNETWORKS_IF) {
    NNSL_RETURN_IF_ERROR(CheckCondition({model, InputsOf(operation).first(1)}));
    for (const Model* branch : {first, second}) {
      NNSL_RETURN_IF_ERROR(CheckMatch("a branch's inputs", Inputs(*branch), arguments));
      NNSL_RETURN_IF_ERROR(CheckMatch("a branch's outputs", Outputs(*branch), results));
    }
    return absl::OkStatus();
  }
  NNSL_RETURN_IF_ERROR(CheckMatch("the condition's inputs", Inputs(*first), arguments));
  NNSL_RETURN_IF_ERROR(CheckCondition(Outputs(*first)));
  NNSL_RETURN_IF_ERROR(CheckMatch("the body's inputs", Inputs(*second), arguments));
  const Operands state = Outputs(*second);
  NNSL_RETURN_IF_ERROR(
      CheckMatch("the body's outputs", state, Inputs(*second).First(state.size())));
  return CheckMatch("the body's first outputs", state.First(results.size()), results);
}

}  // namespace nnsl::sl
