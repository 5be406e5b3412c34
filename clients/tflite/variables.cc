#include "clients/tflite/variables.h"

#include "clients/tflite/error.h"

namespace nnsl::tflite {

int64_t Variables::Handle(const std::string& name) {
  const auto [entry, is_new] = handles_.try_emplace(name, variables_.size());
  if (is_new) variables_.push_back({.name = name});
  return entry->second;
}

Tensor Variables::Read(int64_t handle, Graph& graph, const TensorType& type) {
  Variable& variable = Find(handle);
  if (!variable.initial) variable.initial = graph.Zeros(type);
  if (phase_ == Phase::kInitializing) return variable.initial;
  if (!variable.current) variable.current = variable.before = graph.Input(variable.initial.type());
  return variable.current;
}

void Variables::Write(int64_t handle, Tensor value) {
  if (phase_ == Phase::kInitializing) {
    Require(value->is_static, "an initial value must be a constant");
    Variable& variable = Find(handle);
    if (!variable.before) variable.initial = value;
    return;
  }
  const Tensor old = Read(handle, value.graph(), value.type());
  Require(old.type() == value.type(), "a variable cannot change from ", old.type(), " to ",
          value.type());
  Find(handle).current = value;
}

Tensor Variables::AddDraw(const Noise& noise, Graph& graph, const Shape& shape) {
  if (phase_ == Phase::kConditional) throw NeedsStages();
  const Tensor values = graph.Input({kFloat32, shape});
  if (values.count() > 0) draws_.push_back({noise, values});
  return values;
}

std::vector<Variable> Variables::Used() const {
  std::vector<Variable> used;
  for (const Variable& variable : variables_) {
    if (variable.before && variable.before.count() > 0) used.push_back(variable);
  }
  return used;
}

Variable& Variables::Find(int64_t handle) {
  if (phase_ == Phase::kConditional) throw NeedsStages();
  Require(handle >= 0 && handle < std::ssize(variables_), "the operand is not a variable");
  return variables_[handle];
}

}  // namespace nnsl::tflite
