#include <algorithm>
#include <array>
#include <vector>

#include "hal/ops/elementwise.h"
#include "hal/sdk/compiler/builder.h"

namespace nnsl::ir {
namespace {

using enum Opcode;

absl::Status Apply(Builder& builder, const Instruction& instruction) {
  builder.Compute(std::array{builder.In()}, std::array{instruction}, builder.Out());
  return absl::OkStatus();
}

template <Opcode kOpcode>
absl::Status Unary(Builder& builder) {
  return Apply(builder, {kOpcode});
}

template <const Activation& kActivation>
absl::Status Rectify(Builder& builder) {
  return Apply(builder, ClampTo(kActivation));
}

absl::Status Elu(Builder& builder) {
  return Apply(builder, {.opcode = kElu, .p = DecodeEluAlpha(builder.operation())});
}

absl::Status Gelu(Builder& builder) {
  const bool approximate = DecodeGeluIsApproximate(builder.operation());
  return Apply(builder, {approximate ? kGeluTanh : kGelu});
}

template <Opcode kOpcode, int kFirst = 0>
absl::Status Binary(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const BinaryParams params, DecodeBinary(builder.operation()));
  std::vector<Instruction> steps = {{kOpcode}};
  if (!params.activation.is_none()) steps.push_back(ClampTo(params.activation));
  builder.Compute(std::array{builder.In(kFirst), builder.In(1 - kFirst)}, steps, builder.Out());
  return absl::OkStatus();
}

// Small whole powers are products, which are several times faster.
absl::Status Power(Builder& builder) {
  const Operand exponent = builder.operation().input(1);
  const bool is_number = exponent.type() == Type::kFloat32 && exponent.values<float>().size() == 1;
  const float power = is_number ? exponent.values<float>()[0] : 0;
  if (power != 2 && power != 3) return Binary<kPower>(builder);
  Node node = MakeConversion(builder.In(), builder.Out());
  const int square = node.expression.Emit({.opcode = kMultiply});
  if (power == 3) node.expression.Emit({.opcode = kMultiply, .a = square});
  builder.Emit(std::move(node));
  return absl::OkStatus();
}

absl::Status Select(Builder& builder) {
  builder.Compute(std::array{builder.In(0), builder.In(1), builder.In(2)},
                  std::array{Instruction{kSelect}}, builder.Out());
  return absl::OkStatus();
}

absl::Status Convert(Builder& builder) {
  const Operand input = builder.operation().input(0);
  if (input.type() != Type::kInt8PerChannel) {
    builder.Compute(std::array{builder.In()}, {}, builder.Out());
    return absl::OkStatus();
  }
  Shape along = input.shape();
  std::ranges::fill(along, 1);
  along[input.channel_axis()] = input.extent(input.channel_axis());
  const TensorId scales =
      builder.graph().Add({.shape = along, .data = input.channel_scales().data()});
  builder.Compute(std::array{builder.In(), scales}, std::array{Instruction{kMultiply}},
                  builder.Out());
  return absl::OkStatus();
}

// A cast takes a quantized tensor for its stored integers.
absl::Status Cast(Builder& builder) {
  const Tensor input = builder.tensor(builder.In());
  const Tensor output = builder.tensor(builder.Out());
  if (input.type == output.type && input.type != Type::kBool) {
    builder.Emit(Reshape{}, {builder.In()}, builder.Out());
    return absl::OkStatus();
  }
  if (input.type == Type::kInt64) {
    builder.Emit(Retype{Retype::kNarrow}, {builder.In()}, builder.Out());
    return absl::OkStatus();
  }
  const auto unquantized = [&](const Tensor& tensor, TensorId id) {
    const Tensor plain = {.type = tensor.type, .shape = tensor.shape};
    return plain.SameEncoding(tensor) ? id : builder.graph().Add(plain);
  };
  const TensorId from = unquantized(input, builder.In());
  const TensorId to = unquantized(output, builder.Out());
  std::vector<Instruction> steps;
  if (output.type == Type::kBool) {
    steps = {{kNot}, {kNot}};
  } else if (output.type == Type::kFloat16) {
    steps = {{kRoundToHalf}};
  } else if (IsFloat(input.type) && !IsFloat(output.type)) {
    steps = {{kTruncate}};
  }
  if (from != builder.In()) builder.Emit(Reshape{}, {builder.In()}, from);
  builder.Compute(std::array{from}, steps, to);
  if (to != builder.Out()) builder.Emit(Reshape{}, {to}, builder.Out());
  return absl::OkStatus();
}

// Expressions cannot fail, so they take only the casts in which every value fits.
absl::Status CheckExtensionCast(Operation operation, const Capabilities& capabilities) {
  const Type from = operation.input(0).type();
  const Type to = operation.output(0).type();
  if (from == Type::kInt64 && to == Type::kInt32 && capabilities.irregular) return absl::OkStatus();
  const bool fits =
      to == Type::kInt64
          ? from == Type::kInt32 || from == Type::kBool
          : from != Type::kInt64 && (!IsQuantized(to) || IsFloat(from) || from == Type::kBool);
  return fits ? absl::OkStatus() : OpFailed("no cast from ", from, " to ", to);
}

// The instructions that follow the loads of the two operands. Empty for a function that expressions
// lack, or that might fail on these operands.
std::vector<Instruction> CodeOfFunction(Operation operation) {
  const std::span<const int32_t> function = operation.input(2).values<int32_t>();
  const Type type = operation.input(0).type();
  if (function.empty() || type == Type::kInt64) return {};
  const std::span<const int32_t> divisors =
      type == Type::kInt32 ? operation.input(1).values<int32_t>() : std::span<const int32_t>();
  const bool divides = !divisors.empty() && std::ranges::min(divisors) > 0;
  switch (function[0]) {
    case NNSL_FUNCTION_MINIMUM:
      return {{kMinimum, 0, 1}};
    case NNSL_FUNCTION_MAXIMUM:
      return {{kMaximum, 0, 1}};
    case NNSL_FUNCTION_COMPARE:
      return {{kLess, 1, 0}, {kLess, 0, 1}, {kSubtract, 2, 3}};
    case NNSL_FUNCTION_FLOOR_DIVIDE:
      if (type == Type::kFloat32) return {{kDivide, 0, 1}, {kFloor, 2}};
      if (divides) return {{kDivide, 0, 1}};
      return {};
    case NNSL_FUNCTION_FLOOR_MODULO:  // If the product wraps, the difference wraps back.
      if (divides) return {{kDivide, 0, 1}, {kMultiply, 2, 1}, {kSubtract, 0, 3}};
      return {};
    default:
      return {};
  }
}

absl::Status CheckFunction(Operation operation, const Capabilities& capabilities) {
  const bool taken = capabilities.irregular || !CodeOfFunction(operation).empty();
  return taken ? absl::OkStatus() : OpFailed("no kernel for this function");
}

absl::Status LowerFunction(Builder& builder) {
  const std::vector<Instruction> code = CodeOfFunction(builder.operation());
  if (code.empty()) {
    NNSL_ASSIGN_OR_RETURN(const FunctionParams params, DecodeFunction(builder.operation()));
    builder.Emit(Function{params.function}, {builder.In(0), builder.In(1)}, builder.Out());
    return absl::OkStatus();
  }
  Node node = {.inputs = {builder.In(0), builder.In(1)}, .outputs = {builder.Out()}};
  node.expression.integer = builder.tensor(builder.Out()).type == Type::kInt32;
  node.expression.Load(0);
  node.expression.Load(1);
  for (const Instruction& step : code) node.expression.Emit(step);
  builder.Emit(std::move(node));
  return absl::OkStatus();
}

constexpr Lowering kElementwiseLowerings[] = {
    {ANEURALNETWORKS_ABS, Unary<kAbs>},
    {ANEURALNETWORKS_EXP, Unary<kExp>},
    {ANEURALNETWORKS_FLOOR, Unary<kFloor>},
    {ANEURALNETWORKS_HARD_SWISH, Unary<kHardSwish>},
    {ANEURALNETWORKS_LOG, Unary<kLog>},
    {ANEURALNETWORKS_LOGICAL_NOT, Unary<kNot>},
    {ANEURALNETWORKS_LOGISTIC, Unary<kLogistic>},
    {ANEURALNETWORKS_NEG, Unary<kNegate>},
    {ANEURALNETWORKS_RSQRT, Unary<kRsqrt>},
    {ANEURALNETWORKS_SIN, Unary<kSin>},
    {ExtensionCode(NNSL_COS), Unary<kCos>},
    {ExtensionCode(NNSL_ROUND), Unary<kRound>},
    {ANEURALNETWORKS_SQRT, Unary<kSqrt>},
    {ANEURALNETWORKS_TANH, Unary<kTanh>},
    {ANEURALNETWORKS_RELU, Rectify<kRelu>},
    {ANEURALNETWORKS_RELU1, Rectify<kRelu1>},
    {ANEURALNETWORKS_RELU6, Rectify<kRelu6>},
    {ANEURALNETWORKS_ELU, Elu},
    {ExtensionCode(NNSL_GELU), Gelu},
    {ANEURALNETWORKS_ADD, Binary<kAdd>},
    {ANEURALNETWORKS_SUB, Binary<kSubtract>},
    {ANEURALNETWORKS_MUL, Binary<kMultiply>},
    {ANEURALNETWORKS_DIV, Binary<kDivide>},
    {ANEURALNETWORKS_MAXIMUM, Binary<kMaximum>},
    {ANEURALNETWORKS_MINIMUM, Binary<kMinimum>},
    {ANEURALNETWORKS_POW, Power},
    {ANEURALNETWORKS_PRELU, Binary<kPrelu>},
    {ANEURALNETWORKS_EQUAL, Binary<kEqual>},
    {ANEURALNETWORKS_NOT_EQUAL, Binary<kNotEqual>},
    {ANEURALNETWORKS_LESS, Binary<kLess>},
    {ANEURALNETWORKS_LESS_EQUAL, Binary<kLessEqual>},
    {ANEURALNETWORKS_GREATER, Binary<kLess, 1>},
    {ANEURALNETWORKS_GREATER_EQUAL, Binary<kLessEqual, 1>},
    {ANEURALNETWORKS_LOGICAL_AND, Binary<kAnd>},
    {ANEURALNETWORKS_LOGICAL_OR, Binary<kOr>},
    {ExtensionCode(NNSL_BINARY), LowerFunction, CheckFunction},
    {ANEURALNETWORKS_SELECT, Select},
    {ANEURALNETWORKS_QUANTIZE, Convert},
    {ANEURALNETWORKS_DEQUANTIZE, Convert},
    {ANEURALNETWORKS_CAST, Cast},
    {ExtensionCode(NNSL_CAST), Cast, CheckExtensionCast},
};

}  // namespace

std::span<const Lowering> ElementwiseLowerings() { return kElementwiseLowerings; }

}  // namespace nnsl::ir
