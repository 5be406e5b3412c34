#include "clients/tflite/lowerings/layer.h"

#include <utility>

#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

bool IsQuant8Layer(const Layer& layer) {
  const Format& weights = layer.weights.format();
  return layer.input.format().is_quant8() && layer.result.is_quant8() &&
         layer.input.element() == layer.result.element &&
         (weights.is_per_channel() ||
          (weights.is_quant8() && weights.element == layer.result.element)) &&
         (!layer.bias || layer.bias.format() == kInt32);
}

}  // namespace

Layer ReadLayer(const Operator& op, const LayerInputs& at, int64_t channel_axis) {
  Layer layer{op.input(at.input), op.input(at.weights), op.optional_input(at.bias),
              op.output_format()};
  const Shape channels{layer.weights.extent(channel_axis)};
  if (IsQuant8Layer(layer)) {
    // NNAPI wants the bias to declare the scale that the format implies. Per channel, that is 0.
    const TensorType bias{
        {Element::kInt32, layer.input.format().scale * layer.weights.format().scale}, channels};
    layer.bias = layer.bias ? Reinterpret(layer.bias, bias) : op.graph().Zeros(bias);
    return layer;
  }
  if (IsHybrid(layer.input, layer.weights) && layer.weights.element() == Element::kUint8) {
    // Early converters wrote symmetric int8 weights under the type uint8.
    layer.weights = AsSymmetricInt8(layer.weights);
  }
  return {ToFloat(layer.input), ToFloat(layer.weights),
          layer.bias ? Reshape(op.real(at.bias), channels) : op.graph().Zeros({kFloat32, channels}),
          kFloat32};
}

bool IsHybrid(Tensor input, Tensor weights) {
  return input.element() == Element::kFloat32 && weights.format().is_byte() &&
         weights.format().is_quantized();
}

Tensor QuantizeRows(Tensor x, bool asymmetric) {
  return x.graph().Add(NNSL_DYNAMIC_QUANTIZATION, {x, asymmetric}, x.type());
}

Tensor Convolve(OperationCode code, const Layer& layer, const Window& y, const Window& x,
                const Arguments& middle, FuseCode activation) {
  Arguments inputs{layer.input, layer.weights, layer.bias, x.before, x.after,
                   y.before,    y.after,       x.stride,   y.stride};
  inputs.insert(inputs.end(), middle.begin(), middle.end());
  inputs.emplace_back(activation);
  const bool is_dilated = x.dilation != 1 || y.dilation != 1;
  if (code == ANEURALNETWORKS_GROUPED_CONV_2D) {
    inputs.emplace_back(false);
  } else if (is_dilated) {
    inputs.insert(inputs.end(), {false, x.dilation, y.dilation});
  }
  const Shape shape{layer.input.extent(0), y.output, x.output, layer.bias.extent(0)};
  return layer.input.graph().Add(code, std::move(inputs), {layer.result, shape});
}

}  // namespace nnsl::tflite
