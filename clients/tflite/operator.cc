#include "clients/tflite/operator.h"

#include "clients/tflite/error.h"
#include "clients/tflite/file/tensors.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/folding.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {

Tensor Operator::input(size_t i) const {
  const Tensor tensor = frame_.Get(InputIndex(i));
  return tensor->has_foreign_scales() ? ToFloat(tensor) : tensor;
}

Tensor Operator::input(size_t i, int64_t rank) const {
  const Tensor tensor = input(i);
  Require(tensor.rank() == rank, "input ", i, " is ", tensor.type(), ", but must have rank ", rank);
  return tensor;
}

Tensors Operator::inputs() const {
  Tensors tensors;
  for (size_t i = 0; i < input_count(); ++i) tensors.push_back(input(i));
  return tensors;
}

Tensor Operator::real(size_t i) const {
  const Tensor tensor = input(i);
  const std::span<const float> scales = DeclaredScales(frame_.declaration(InputIndex(i)));
  const bool is_scaled =
      tensor.format().is_wide_integer() && !scales.empty() && (scales.size() > 1 || scales[0] != 0);
  return is_scaled ? Scale(ToFloat(tensor), scales, 0) : ToFloat(tensor);
}

Integers Operator::integers(size_t i) const { return IntegersOf(input(i)); }

int64_t Operator::integer(size_t i) const { return IntegerOf(input(i)); }

Tensor Operator::state(size_t i, const Shape& shape) const {
  const schema::Tensor& declaration = frame_.declaration(InputIndex(i));
  if (!declaration.is_variable()) return Reshape(input(i), shape);
  return Reshape(translator().variables().Read(frame_.VariableHandle(InputIndex(i)), graph(),
                                               {DeclaredFormat(declaration), shape}),
                 shape);
}

void Operator::SetState(size_t i, Tensor value) const {
  const schema::Tensor& declaration = frame_.declaration(InputIndex(i));
  if (!declaration.is_variable()) return;
  translator().variables().Write(frame_.VariableHandle(InputIndex(i)),
                                 Convert(value, DeclaredFormat(declaration)));
}

Format Operator::output_format(size_t i) const {
  return DeclaredFormat(frame_.declaration(OutputIndex(i)));
}

Shape Operator::declared_output_shape(size_t i) const {
  return DeclaredShape(frame_.declaration(OutputIndex(i)));
}

void Operator::SetOutput(Tensor value, size_t i) const {
  const Format format = output_format(i);
  Require(!value.format().is_float() || !format.is_wide_integer(), "a result of ",
          NameOf(format.element), " is not supported");
  frame_.Set(OutputIndex(i), value);
}

void Operator::SetOutputs(const Tensors& values) const {
  Require(values.size() == output_count(), "it has ", output_count(), " outputs, not ",
          values.size());
  for (size_t i = 0; i < values.size(); ++i) SetOutput(values[i], i);
}

int32_t Operator::InputIndex(size_t i) const {
  Require(has_input(i), "input ", i, " is missing");
  return source_.inputs()->Get(i);
}

int32_t Operator::OutputIndex(size_t i) const {
  Require(i < output_count(), "output ", i, " is missing");
  return source_.outputs()->Get(i);
}

}  // namespace nnsl::tflite
