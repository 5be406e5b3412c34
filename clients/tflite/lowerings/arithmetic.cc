// Element-wise arithmetic.
#include "clients/tflite/tensor/arithmetic.h"

#include "clients/tflite/lowerings/fused_activation.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

Tensor Number(const Operator& op, size_t input) { return ToNumber(op.input(input)); }

// Whether NNAPI's quantized form of the operation takes the operator's tensors.
bool HasQuant8Form(OperationCode code, const Operator& op) {
  const Format& a = op.input(0).format();
  const Format& b = op.input(1).format();
  const Format result = op.output_format();
  return code != ANEURALNETWORKS_DIV && a.is_quant8() && b.is_quant8() && result.is_quant8() &&
         a.element == result.element && b.element == result.element &&
         (code != ANEURALNETWORKS_MUL || result.scale > a.scale * b.scale);
}

template <OperationCode kCode, NnslFunction kFunction, typename Options>
void WithActivation(const Operator& op) {
  const schema::Activation activation = op.options<Options>().activation();
  if (HasQuant8Form(kCode, op)) {
    return op.SetOutput(
        Binary(kCode, op.input(0), op.input(1), op.output_format(), {FuseCodeOf(activation)}));
  }
  const Tensor a = Number(op, 0);
  const Tensor b = Number(op, 1);
  op.SetOutput(a.format().is_float() ? Binary(kCode, a, b, kFloat32, {FuseCodeOf(activation)})
                                     : Activate(Apply(kFunction, a, b), activation));
}

void Mul(const Operator& op) {
  if (op.input(0).element() != Element::kComplex64) {
    return WithActivation<ANEURALNETWORKS_MUL, NNSL_FUNCTION_MULTIPLY, schema::MulOptions>(op);
  }
  const auto part = [&](size_t input, int64_t index) {
    return Pick(AsPairs(op.input(input)), -1, index);
  };
  const Tensor real = part(0, 0) * part(1, 0) - part(0, 1) * part(1, 1);
  const Tensor imaginary = part(0, 0) * part(1, 1) + part(0, 1) * part(1, 0);
  op.SetOutput(FromPairs(Stack({real, imaginary}, -1)));
}

template <NnslFunction kFunction>
void OfTwo(const Operator& op) {
  op.SetOutput(Apply(kFunction, Number(op, 0), Number(op, 1)));
}

template <OperationCode kCode, NnslFunction kFunction>
void Extreme(const Operator& op) {
  if (!HasQuant8Form(kCode, op)) return OfTwo<kFunction>(op);
  op.SetOutput(Binary(kCode, op.input(0), op.input(1), op.output_format()));
}

void FloorDiv(const Operator& op) {
  if (!Number(op, 0).format().is_float()) return OfTwo<NNSL_FUNCTION_FLOOR_DIVIDE>(op);
  op.SetOutput(Unary(ANEURALNETWORKS_FLOOR, op.real(0) / op.real(1), kFloat32));
}

void Pow(const Operator& op) {
  Tensor base = Number(op, 0);
  if (base.format().is_float()) {
    return op.SetOutput(Binary(ANEURALNETWORKS_POW, base, op.real(1), kFloat32));
  }
  // float32 would round large powers, so integers are raised by squaring, a bit of the exponent at
  // a time, in int64 where an overflow is an error. The two highest exponents stand for all higher
  // or negative ones: they overflow unless the base is 0, 1 or -1.
  constexpr int kExponentBits = 7;
  base = Cast(base, Element::kInt64);
  Tensor exponent = Cast(Number(op, 1), Element::kInt64);
  const Tensor one = NumberLike(exponent, 1);
  const Tensor two = NumberLike(exponent, 2);
  const auto is_odd = [&](Tensor x) { return Apply(NNSL_FUNCTION_FLOOR_MODULO, x, two); };
  const Tensor highest = NumberLike(exponent, (1 << kExponentBits) - 2) + is_odd(exponent);
  exponent = Select(Compare(ANEURALNETWORKS_LESS, exponent, NumberLike(exponent, 0)), highest,
                    Minimum(exponent, highest));
  Tensor power = one;
  for (int bit = kExponentBits - 1; bit >= 0; --bit) {
    const Tensor high_bits = Apply(NNSL_FUNCTION_SHIFT_RIGHT, exponent, NumberLike(exponent, bit));
    const Tensor factor = one + is_odd(high_bits) * (base - one);
    power = power * power * factor;
  }
  op.SetOutput(power);
}

void SquaredDifference(const Operator& op) {
  const Tensor difference = Number(op, 0) - Number(op, 1);
  op.SetOutput(difference * difference);
}

void AddN(const Operator& op) {
  Tensor sum = Number(op, 0);
  for (size_t i = 1; i < op.input_count(); ++i) sum = sum + Number(op, i);
  op.SetOutput(sum);
}

template <auto kCode>
void OfReal(const Operator& op) {
  op.SetOutput(Unary(kCode, op.real(0), kFloat32));
}

Tensor Negate(Tensor x) {
  return IsChecked(x) ? NumberLike(x, 0) - x : Unary(ANEURALNETWORKS_NEG, x, x.format());
}

void Neg(const Operator& op) { op.SetOutput(Negate(Number(op, 0))); }

void Abs(const Operator& op) {
  const Tensor x = Number(op, 0);
  op.SetOutput(IsChecked(x) ? Maximum(x, Negate(x)) : Unary(ANEURALNETWORKS_ABS, x, x.format()));
}

void Square(const Operator& op) {
  const Tensor x = Number(op, 0);
  op.SetOutput(x * x);
}

void Sign(const Operator& op) {
  const Tensor x = Number(op, 0);
  op.SetOutput(Apply(NNSL_FUNCTION_COMPARE, x, NumberLike(x, 0)));
}

void Ceil(const Operator& op) {
  op.SetOutput(Negate(Unary(ANEURALNETWORKS_FLOOR, Negate(op.real(0)), kFloat32)));
}

constexpr Lowering kArithmeticLowerings[] = {
    {"ABS", Abs},
    {"ADD", WithActivation<ANEURALNETWORKS_ADD, NNSL_FUNCTION_ADD, schema::AddOptions>},
    {"ADD_N", AddN},
    {"ATAN2", OfTwo<NNSL_FUNCTION_ATAN2>},
    {"BITWISE_XOR", OfTwo<NNSL_FUNCTION_XOR>},
    {"CEIL", Ceil},
    {"COS", OfReal<NNSL_COS>},
    {"DIV", WithActivation<ANEURALNETWORKS_DIV, NNSL_FUNCTION_DIVIDE, schema::DivOptions>},
    {"EXP", OfReal<ANEURALNETWORKS_EXP>},
    {"FLOOR", OfReal<ANEURALNETWORKS_FLOOR>},
    {"FLOOR_DIV", FloorDiv},
    {"FLOOR_MOD", OfTwo<NNSL_FUNCTION_FLOOR_MODULO>},
    {"LOG", OfReal<ANEURALNETWORKS_LOG>},
    {"MAXIMUM", Extreme<ANEURALNETWORKS_MAXIMUM, NNSL_FUNCTION_MAXIMUM>},
    {"MINIMUM", Extreme<ANEURALNETWORKS_MINIMUM, NNSL_FUNCTION_MINIMUM>},
    {"MUL", Mul},
    {"NEG", Neg},
    {"POW", Pow, "An integer power that does not fit, or is a fraction, is an error."},
    {"RIGHT_SHIFT", OfTwo<NNSL_FUNCTION_SHIFT_RIGHT>},
    {"ROUND", OfReal<NNSL_ROUND>},
    {"RSQRT", OfReal<ANEURALNETWORKS_RSQRT>},
    {"SIGN", Sign},
    {"SIN", OfReal<ANEURALNETWORKS_SIN>},
    {"SQRT", OfReal<ANEURALNETWORKS_SQRT>},
    {"SQUARE", Square},
    {"SQUARED_DIFFERENCE", SquaredDifference},
    {"SUB", WithActivation<ANEURALNETWORKS_SUB, NNSL_FUNCTION_SUBTRACT, schema::SubOptions>},
};

}  // namespace

Family ArithmeticFamily() { return {"Arithmetic", kArithmeticLowerings}; }

}  // namespace nnsl::tflite
