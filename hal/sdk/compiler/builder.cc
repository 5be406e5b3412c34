#include "hal/sdk/compiler/builder.h"

#include <algorithm>
#include <array>
#include <utility>

namespace nnsl::ir {
namespace {

Shape ChannelsLast(const Image& image) {
  return {image.batches, image.height, image.width, image.depth};
}

}  // namespace

Instruction ClampTo(const Activation& activation) {
  return {.opcode = Opcode::kClamp, .p = activation.lowest, .q = activation.highest};
}

TensorId Builder::Emit(Node node) {
  node.operations.push_back(operation_.number());
  return graph_.nodes.emplace_back(std::move(node)).output();
}

TensorId Builder::Emit(const decltype(Node::kind)& kind, std::vector<TensorId> inputs,
                       TensorId output) {
  return Emit({.kind = kind, .inputs = std::move(inputs), .outputs = {output}});
}

TensorId Builder::Compute(std::span<const TensorId> inputs, std::span<const Instruction> steps,
                          TensorId output) {
  Node node = {.outputs = {output}};
  Expression& expression = node.expression;
  // A tensor that is several arguments is loaded once, so that it still has one reader.
  std::array<int, 3> arguments = {};
  for (size_t i = 0; i < inputs.size(); ++i) {
    arguments[i] =
        static_cast<int>(std::ranges::find(node.inputs, inputs[i]) - node.inputs.begin());
    if (arguments[i] < std::ssize(node.inputs)) continue;
    node.inputs.push_back(inputs[i]);
    expression.Load(arguments[i]);
  }
  for (Instruction step : steps) {
    step.a = arguments[0];
    step.b = arguments[1];
    step.c = arguments[2];
    arguments = {expression.Emit(step)};
  }
  const Type type = tensor(output).type;
  expression.integer = type == Type::kInt64 || (tensor(inputs.back()).type == Type::kInt32 &&
                                                (type == Type::kInt32 || type == Type::kBool));
  return Emit(std::move(node));
}

TensorId Builder::Fill(float value, TensorId output) {
  Node node = {.outputs = {output}};
  node.expression.Emit({.opcode = Opcode::kConstant, .p = value});
  return Emit(std::move(node));
}

TensorId Builder::Permute(TensorId input, const TransposeParams& transpose, TensorId output) {
  const std::array<int64_t, kMaxRank> dense = DenseStrides(transpose.input);
  std::array<int64_t, kMaxRank> strides = {};
  Shape extents;
  for (int axis = 0; axis < transpose.input.rank; ++axis) {
    extents.push_back(transpose.input[transpose.permutation[axis]]);
    strides[axis] = dense[transpose.permutation[axis]];
  }
  const Copy copy = MakeCopy({extents.begin(), extents.end()}, strides, 0);
  if (copy.extents.rank == 1) return Emit(Reshape{}, {input}, output);
  return Emit(copy, {input}, output);
}

TensorId Builder::AsFloats(TensorId input) {
  if (tensor(input).type == Type::kFloat32) return input;
  return Emit(MakeConversion(input, Floats(tensor(input).shape)));
}

TensorId Builder::Reshaped(TensorId input, const Shape& shape) {
  if (tensor(input).shape == shape) return input;
  return Emit(Reshape{}, {input}, graph_.AddLike(input, shape));
}

void Builder::Store(TensorId values, TensorId output) {
  if (tensor(values).SameEncoding(tensor(output))) {
    Emit(Reshape{}, {values}, output);
  } else {
    Emit(MakeConversion(Reshaped(values, Shape(tensor(output).shape)), output));
  }
}

TensorId Builder::ImageInput(const Image& image) {
  if (image.layout == Layout::kNhwc) return In();
  return Permute(In(), {image.shape(), {0, 2, 3, 1}}, graph_.AddLike(In(), ChannelsLast(image)));
}

void Builder::EmitImage(const decltype(Node::kind)& kind, std::vector<TensorId> inputs,
                        const Image& output, const Activation& activation) {
  if (output.layout == Layout::kNhwc)
    return EmitActivated(kind, std::move(inputs), activation, Out());
  const TensorId result = graph_.AddLike(Out(), ChannelsLast(output));
  EmitActivated(kind, std::move(inputs), activation, result);
  Permute(result, {ChannelsLast(output), {0, 3, 1, 2}}, Out());
}

void Builder::EmitActivated(const decltype(Node::kind)& kind, std::vector<TensorId> inputs,
                            const Activation& activation, TensorId output) {
  if (activation.is_none()) {
    Emit(kind, std::move(inputs), output);
    return;
  }
  const TensorId result =
      Emit(kind, std::move(inputs), graph_.AddLike(output, tensor(output).shape));
  Compute(std::array{result}, std::array{ClampTo(activation)}, output);
}

}  // namespace nnsl::ir
