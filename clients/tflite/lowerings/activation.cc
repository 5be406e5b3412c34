// Activations and normalizations.
#include "clients/tflite/lowerings/fused_activation.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/arithmetic.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

// Input 0 as it is, if it has 8 bits and the output is quantized as NNAPI demands: with this scale,
// and this zero point when it is unsigned. Otherwise as float32.
Tensor InputForFixedOutput(const Operator& op, float scale, int32_t unsigned_zero_point) {
  const Tensor x = op.input(0);
  const int32_t zero_point = unsigned_zero_point - (x.element() == Element::kInt8 ? 128 : 0);
  const bool suits =
      x.format().is_quant8() && op.output_format() == Format{x.element(), scale, zero_point};
  return suits ? x : ToFloat(x);
}

// The format of a result that is computed from `x` by a single operation.
Format ResultFormat(const Operator& op, Tensor x) {
  return x.format().is_quant8() ? op.output_format() : kFloat32;
}

bool IsQuant8Throughout(const Operator& op, Tensor x) {
  return x.format().is_quant8() && op.output_format().is_quant8() &&
         x.element() == op.output_format().element;
}

// Adds an operation that works along the last axis, and takes no more than rank 4.
void AlongLastAxis(const Operator& op, OperationCode code, Tensor x, const Arguments& options) {
  const Tensor rows =
      x.rank() > kNnapiMaxRank ? Reshape(x, {x.shape().Product(0, x.rank() - 1), x.extent(-1)}) : x;
  op.SetOutput(Reshape(Unary(code, rows, ResultFormat(op, x), options), x.shape()));
}

template <OperationCode kCode, schema::Activation kActivation>
void Rectify(const Operator& op) {
  if (op.input(0).format().is_wide_integer()) {
    return op.SetOutput(Activate(op.input(0), kActivation));
  }
  Tensor x = ToFloatOrQuant8(op.input(0));
  if (x.format() != op.output_format()) x = ToFloat(x);
  op.SetOutput(Unary(kCode, x, x.format()));
}

void Relu0To1(const Operator& op) { op.SetOutput(Clamp(ToNumber(op.input(0)), 0, 1)); }

void LeakyRelu(const Operator& op) {
  const Tensor slope = op.graph().Float(op.options<schema::LeakyReluOptions>().alpha());
  op.SetOutput(Binary(ANEURALNETWORKS_PRELU, op.real(0), slope, kFloat32));
}

void Prelu(const Operator& op) {
  if (IsQuant8Throughout(op, op.input(0)) && IsQuant8Throughout(op, op.input(1))) {
    op.SetOutput(Binary(ANEURALNETWORKS_PRELU, op.input(0), op.input(1), op.output_format()));
  } else {
    op.SetOutput(Binary(ANEURALNETWORKS_PRELU, op.real(0), op.real(1), kFloat32));
  }
}

void Elu(const Operator& op) {
  op.SetOutput(Unary(ANEURALNETWORKS_ELU, op.real(0), kFloat32, {1.0f}));
}

void Gelu(const Operator& op) {
  const bool approximate = op.options<schema::GeluOptions>().approximate();
  op.SetOutput(Unary(NNSL_GELU, op.real(0), kFloat32, {approximate}));
}

void HardSwish(const Operator& op) {
  const Tensor x = IsQuant8Throughout(op, op.input(0)) ? op.input(0) : op.real(0);
  op.SetOutput(Unary(ANEURALNETWORKS_HARD_SWISH, x, ResultFormat(op, x)));
}

void Logistic(const Operator& op) {
  const Tensor x = InputForFixedOutput(op, 1.0f / 256, 0);
  op.SetOutput(Unary(ANEURALNETWORKS_LOGISTIC, x, ResultFormat(op, x)));
}

void Tanh(const Operator& op) {
  const Tensor x = InputForFixedOutput(op, 1.0f / 128, 128);
  op.SetOutput(Unary(ANEURALNETWORKS_TANH, x, ResultFormat(op, x)));
}

void Softmax(const Operator& op) {
  AlongLastAxis(op, ANEURALNETWORKS_SOFTMAX, InputForFixedOutput(op, 1.0f / 256, 0),
                {op.options<schema::SoftmaxOptions>().beta()});
}

void LogSoftmax(const Operator& op) {
  AlongLastAxis(op, ANEURALNETWORKS_LOG_SOFTMAX, op.real(0), {1.0f, -1});
}

void L2Normalization(const Operator& op) {
  AlongLastAxis(op, ANEURALNETWORKS_L2_NORMALIZATION, InputForFixedOutput(op, 1.0f / 128, 128), {});
}

void LocalResponseNormalization(const Operator& op) {
  const auto& options = op.options<schema::LocalResponseNormalizationOptions>();
  AlongLastAxis(op, ANEURALNETWORKS_LOCAL_RESPONSE_NORMALIZATION, op.real(0),
                {options.radius(), options.bias(), options.alpha(), options.beta()});
}

constexpr Lowering kActivationLowerings[] = {
    {"ELU", Elu},
    {"GELU", Gelu},
    {"HARD_SWISH", HardSwish},
    {"L2_NORMALIZATION", L2Normalization},
    {"LEAKY_RELU", LeakyRelu},
    {"LOCAL_RESPONSE_NORMALIZATION", LocalResponseNormalization},
    {"LOGISTIC", Logistic},
    {"LOG_SOFTMAX", LogSoftmax},
    {"PRELU", Prelu},
    {"RELU", Rectify<ANEURALNETWORKS_RELU, schema::Activation::RELU>},
    {"RELU6", Rectify<ANEURALNETWORKS_RELU6, schema::Activation::RELU6>},
    {"RELU_0_TO_1", Relu0To1},
    {"RELU_N1_TO_1", Rectify<ANEURALNETWORKS_RELU1, schema::Activation::RELU_N1_TO_1>},
    {"SOFTMAX", Softmax},
    {"TANH", Tanh},
};

}  // namespace

Family ActivationFamily() { return {"Activations and normalizations", kActivationLowerings}; }

}  // namespace nnsl::tflite
