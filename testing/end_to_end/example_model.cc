#include "testing/end_to_end/example_model.h"

#include <algorithm>
#include <set>

#include "hal/ops/examples/example_graph.h"

namespace nnsl::testing {
namespace {

uint32_t AddOperandLike(Model& model, const examples::Value& value) {
  Indices dimensions;
  for (int axis = 0; axis < value.shape.rank; ++axis) {
    dimensions.push_back(std::max(value.shape[axis], 0));
  }
  const uint32_t operand =
      model.AddOperand(static_cast<int32_t>(value.type), dimensions, value.scale, value.zero_point);
  if (!value.channel_scales.empty()) {
    model.SetChannelScales(operand, value.channel_axis, value.channel_scales);
  }
  return operand;
}

// A model does not copy its larger constants.
const std::vector<std::byte>& LastingBytes(const examples::Value& value) {
  static std::set<std::vector<std::byte>> constants;
  return *constants.insert(examples::Encode(value)).first;
}

}  // namespace

Model ModelOf(const examples::Example& example, const Indices& variables) {
  Model model(Api());
  Indices inputs;
  for (const examples::Value& input : example.inputs) {
    const uint32_t operand = inputs.emplace_back(AddOperandLike(model, input));
    if (input.omitted) {
      model.SetValue(operand, nullptr, 0);
    } else if (std::ranges::count(variables, operand) == 0) {
      const std::vector<std::byte>& bytes = LastingBytes(input);
      model.SetValue(operand, bytes.data(), bytes.size());
    }
  }
  Indices outputs;
  for (const examples::Value& output : example.outputs) {
    outputs.push_back(AddOperandLike(model, output));
  }
  model.AddOperation(example.code, inputs, outputs);
  model.Finish(variables, outputs);
  return model;
}

bool Takes(const ANeuralNetworksDevice* device, const Model& model) {
  bool supported = false;
  if (!model.ok()) return false;
  EXPECT_CODE(kOk, Api().ANeuralNetworksModel_getSupportedOperationsForDevices(model.get(), &device,
                                                                               1, &supported));
  return supported;
}

}  // namespace nnsl::testing
