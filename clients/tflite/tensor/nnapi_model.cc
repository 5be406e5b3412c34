#include "clients/tflite/tensor/nnapi_model.h"

#include <algorithm>
#include <bit>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "clients/tflite/error.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

// An NNAPI output is written by an operation, and is only one output. Others get a copy.
Tensors WithOwnProducers(Tensors outputs) {
  std::unordered_set<const Value*> seen;
  for (Tensor& output : outputs) {
    if (output->producer == nullptr || !seen.insert(output.get()).second) output = Copy(output);
  }
  return outputs;
}

class ModelWriter {
 public:
  explicit ModelWriter(const ModelOptions& options) : options_(options) {}

  NnapiModel Write(const Function& function) && {
    const client::Indices inputs = Operands(function.inputs);
    const Tensors outputs = WithOwnProducers(function.outputs);
    for (const Node* node : NodesFor(outputs)) {
      try {
        WriteNode(*node);
      } catch (const Error& error) {
        if (node->origin < 0 || !options_.describe_origin) throw;
        throw error.Within(options_.describe_origin(node->origin));
      }
    }
    model().SetRelaxed(options_.relaxed);
    CheckResult(model().Finish(inputs, Operands(outputs)));
    return std::move(result_);
  }

 private:
  client::Model& model() { return result_.model; }

  void WriteNode(const Node& node) {
    client::Indices inputs;
    inputs.reserve(node.inputs.size());
    for (const Argument& input : node.inputs) {
      inputs.push_back(std::visit([this](auto value) { return Operand(value); }, input));
    }
    const auto* extension = std::get_if<NnslExtensionOperationCode>(&node.code);
    const int32_t type = extension == nullptr
                             ? std::get<OperationCode>(node.code)
                             : model().ExtensionOperationType(NNSL_EXTENSION_NAME, *extension);
    CheckResult(model().AddOperation(type, inputs, Operands(node.outputs)));
    result_.origins.push_back(node.origin);
  }

  client::Indices Operands(const Tensors& tensors) {
    client::Indices indices;
    for (const Tensor tensor : tensors) indices.push_back(Operand(tensor));
    return indices;
  }

  uint32_t Operand(int64_t value) { return Scalar(ANEURALNETWORKS_INT32, ToInt32(value)); }
  uint32_t Operand(float value) { return Scalar(ANEURALNETWORKS_FLOAT32, value); }
  uint32_t Operand(bool value) { return Scalar(ANEURALNETWORKS_BOOL, value); }

  uint32_t Operand(const Function* body) {
    return model().AddBody(result_.bodies.emplace_back(BuildModel(*body, options_)).model);
  }

  uint32_t Operand(Tensor tensor) {
    const auto [entry, is_new] = tensors_.try_emplace(tensor.get());
    if (is_new) entry->second = tensor ? Declare(tensor) : DeclareOmitted();
    return entry->second;
  }

  template <typename T>
  uint32_t Scalar(OperandCode type, T value) {
    uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    const auto [entry, is_new] = scalars_.try_emplace({type, bits});
    if (is_new) entry->second = model().AddScalar(type, value);
    return entry->second;
  }

  // Only operations on float32 have optional operands here.
  uint32_t DeclareOmitted() {
    const uint32_t operand = model().AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32);
    model().SetValue(operand, nullptr, 0);
    return operand;
  }

  uint32_t Declare(Tensor tensor) {
    const Format format = tensor->has_foreign_scales() ? Format{tensor.element()} : tensor.format();
    const Shape shape = tensor.shape().RaisedTo(1);  // NNAPI's tensors have no rank 0.
    // Its small integers are always quantized, so plain ones get a scale of 1.
    const float scale = format.is_small_integer() && !format.is_quantized() ? 1 : format.scale;
    const uint32_t operand = model().AddOperand(
        OperandType(format), client::Indices(shape.begin(), shape.end()), scale, format.zero_point);
    if (format.is_per_channel()) {
      // The converter may give a channel of zeros the scale 0, which NNAPI forbids.
      constexpr float kNearlyZero = 1e-30f;
      std::vector<float> scales(format.channel_scales.begin(), format.channel_scales.end());
      std::ranges::replace(scales, 0.0f, kNearlyZero);
      model().SetChannelScales(operand, format.channel_axis, scales);
    }
    if (tensor->is_constant()) SetValue(operand, tensor->data);
    CheckResult(model().result());
    return operand;
  }

  void SetValue(uint32_t operand, Bytes data) {
    const uintptr_t offset = std::bit_cast<uintptr_t>(data.data()) -
                             std::bit_cast<uintptr_t>(options_.shared_bytes.data());
    if (offset < options_.shared_bytes.size() &&
        data.size() > ANEURALNETWORKS_MAX_SIZE_OF_IMMEDIATELY_COPIED_VALUES) {
      CheckResult(model().result());
      CheckResult(ANeuralNetworksModel_setOperandValueFromMemory(
          model().get(), operand, options_.shared_memory, offset, data.size()));
    } else {
      model().SetValue(operand, data.data(), data.size());
    }
  }

  int32_t OperandType(const Format& format) {
    switch (format.element) {
      case Element::kFloat32:
        return ANEURALNETWORKS_TENSOR_FLOAT32;
      case Element::kFloat16:
        return ANEURALNETWORKS_TENSOR_FLOAT16;
      case Element::kInt8:
        if (format.is_per_channel()) return ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL;
        return format.symmetric ? ANEURALNETWORKS_TENSOR_QUANT8_SYMM
                                : ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED;
      case Element::kUint8:
        return ANEURALNETWORKS_TENSOR_QUANT8_ASYMM;
      case Element::kInt16:
        return ANEURALNETWORKS_TENSOR_QUANT16_SYMM;
      case Element::kInt32:
        return ANEURALNETWORKS_TENSOR_INT32;
      case Element::kBool:
        return ANEURALNETWORKS_TENSOR_BOOL8;
      case Element::kInt64:
      case Element::kComplex64:
        break;  // Only ever moved, so any type of its size will do.
    }
    return model().ExtensionOperandType(NNSL_EXTENSION_NAME, NNSL_TENSOR_INT64);
  }

  const ModelOptions& options_;
  NnapiModel result_;
  std::unordered_map<const Value*, uint32_t> tensors_;
  std::map<std::pair<OperandCode, uint32_t>, uint32_t> scalars_;
};

}  // namespace

NnapiModel BuildModel(const Function& function, const ModelOptions& options) {
  return ModelWriter(options).Write(function);
}

Tensor UnusedInput(Graph& graph) { return graph.Input({kUint8, {1}}); }

}  // namespace nnsl::tflite
