// What convolutions and matrix products have in common.
#ifndef NNSL_CLIENTS_TFLITE_LOWERINGS_LAYER_H_
#define NNSL_CLIENTS_TFLITE_LOWERINGS_LAYER_H_

#include "clients/tflite/lowerings/window.h"
#include "clients/tflite/operator.h"

namespace nnsl::tflite {

// The operands of a layer that multiplies by weights and adds a bias, in formats that NNAPI takes.
struct Layer {
  Tensor input;
  Tensor weights;
  Tensor bias;
  Format result;
};

// Where an operator keeps those operands.
struct LayerInputs {
  size_t input = 0;
  size_t weights = 1;
  size_t bias = 2;
};

Layer ReadLayer(const Operator& op, const LayerInputs& at, int64_t channel_axis);

// A hybrid layer has float activations and 8-bit weights, and quantizes its input as it runs.
bool IsHybrid(Tensor input, Tensor weights);
Tensor QuantizeRows(Tensor x, bool asymmetric);

// `middle` holds the inputs between the strides and the activation, which differ with the code.
Tensor Convolve(OperationCode code, const Layer& layer, const Window& y, const Window& x,
                const Arguments& middle, FuseCode activation);

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_LOWERINGS_LAYER_H_
