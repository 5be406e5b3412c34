// Kernels that make each output element from one element of each input.
#include "hal/ops/elementwise.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "hal/ops/extension.h"
#include "plugins/reference/index.h"
#include "plugins/reference/kernel.h"
#include "plugins/reference/statistics.h"

namespace nnsl::reference {
namespace {

// ---- One input ----------------------------------------------------------------------------------

template <typename Function>
void Transform(const Call& call, const Function& function) {
  const Input input = call.input(0);
  const Output output = call.output();
  for (int64_t i = 0, count = output.count(); i < count; ++i) output.Set(i, function(input[i]));
}

template <double (*kFunction)(double)>
void Map(const Call& call) {
  Transform(call, kFunction);
}

template <double (*kFunction)(double)>
constexpr auto kUnary = Plain<Map<kFunction>>;

// The one result that does not fit an int32 wraps around, as those of its arithmetic do.
template <double (*kFunction)(double)>
void MapSigned(const Call& call) {
  const Input input = call.input(0);
  if (!input.is_integer()) return Map<kFunction>(call);
  for (int64_t i = 0, count = input.count(); i < count; ++i)
    call.output().SetInteger(i, static_cast<int64_t>(kFunction(input[i])));
}

double Identity(double x) { return x; }
double Abs(double x) { return std::abs(x); }
double Negate(double x) { return -x; }
double Not(double x) { return 1 - x; }
double Floor(double x) { return std::floor(x); }
double RoundToEven(double x) {
  return std::abs(std::fmod(x, 1)) == 0.5 ? 2 * std::round(x / 2) : std::round(x);
}
double Exp(double x) { return std::exp(x); }
double Log(double x) { return std::log(x); }
double Sin(double x) { return std::sin(x); }
double Cos(double x) { return std::cos(x); }
double Sqrt(double x) { return std::sqrt(x); }
double Rsqrt(double x) { return 1 / std::sqrt(x); }
double Tanh(double x) { return std::tanh(x); }
double Relu(double x) { return kRelu(x); }
double Relu1(double x) { return kRelu1(x); }
double Relu6(double x) { return kRelu6(x); }
double HardSwish(double x) { return x * kRelu6(x + 3) / 6; }

void Elu(float alpha, const Call& call) {
  Transform(call,
            [&](double x) { return std::max(x, 0.0) + std::min(alpha * std::expm1(x), 0.0); });
}

void Gelu(bool approximate, const Call& call) {
  Transform(call, [&](double x) {
    if (!approximate) return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
  });
}

// ---- Conversions --------------------------------------------------------------------------------

void Cast(const Call& call) {
  const Input input = call.input(0);
  const Output output = call.output();
  for (int64_t i = 0, count = output.count(); i < count; ++i) output.SetStored(i, input.Stored(i));
}

absl::Status CastExactly(const Call& call) {
  const Input input = call.input(0);
  const Output output = call.output();
  if (IsFloat(input.type()) || IsFloat(output.type()) || output.type() == Type::kBool) {
    return Invoke<Cast>(call);
  }
  for (int64_t i = 0, count = output.count(); i < count; ++i) {
    output.SetInteger(i, input.Integer(i));
    if (output.Integer(i) != input.Integer(i)) {
      return OpFailed(input.Integer(i), " does not fit ", output.type());
    }
  }
  return absl::OkStatus();
}

void SnapToGrid(bool asymmetric, const Call& call) {
  const Input input = call.input(0);
  const int64_t length = input.shape().Product(1, input.shape().rank);
  for (int64_t first = 0, count = input.count(); first < count; first += length) {
    std::vector<double> row = input.Read(first, length);
    const double low = std::min(std::ranges::min(row), 0.0);
    const double high = std::max(std::ranges::max(row), 0.0);
    if (const double scale = asymmetric ? (high - low) / 255 : std::max(-low, high) / 127;
        scale > 0) {
      const double zero = asymmetric ? std::round(-128 - low / scale) : 0;
      for (double& x : row)
        x = (std::clamp(std::round(zero + x / scale), -128.0, 127.0) - zero) * scale;
    }
    call.output().Write(first, row);
  }
}

// ---- Two inputs, and three ----------------------------------------------------------------------

void CombineReals(const BinaryParams& params, const Call& call,
                  double (*function)(double, double)) {
  const Input a = call.input(0);
  const Input b = call.input(1);
  const Output output = call.output();
  ForEachBroadcast(a.shape(), b.shape(), params.output, [&](int64_t i, int64_t j, int64_t to) {
    output.Set(to, params.activation(function(a[i], b[j])));
  });
}

// In 64 bits nothing that is done to two int32 overflows. The result then wraps around.
void CombineIntegers(const BinaryParams& params, const Call& call,
                     int64_t (*function)(int64_t, int64_t)) {
  const Input a = call.input(0);
  const Input b = call.input(1);
  const Output output = call.output();
  ForEachBroadcast(a.shape(), b.shape(), params.output, [&](int64_t i, int64_t j, int64_t to) {
    output.SetInteger(to, function(a.Integer(i), b.Integer(j)));
  });
}

template <typename Function, typename Number>
Number Apply(Number a, Number b) {
  return Function{}(a, b);
}

template <typename Function>
void Combine(const BinaryParams& params, const Call& call) {
  CombineReals(params, call, Apply<Function>);
}

template <typename Function>
void Calculate(const BinaryParams& params, const Call& call) {
  if (call.operation().input(0).type() == Type::kInt32) {
    CombineIntegers(params, call, Apply<Function>);
  } else {
    CombineReals(params, call, Apply<Function>);
  }
}

template <typename Function>
constexpr auto kBinary = Decoded<DecodeBinary, Combine<Function>>;
template <typename Function>
constexpr auto kArithmetic = Decoded<DecodeBinary, Calculate<Function>>;

struct Divide {
  double operator()(double a, double b) const { return a / b; }
  // Rounds down. As on Android, a division by zero gives 0.
  int64_t operator()(int64_t a, int64_t b) const {
    return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
  }
};
struct Maximum {
  double operator()(double a, double b) const { return std::max(a, b); }
};
struct Minimum {
  double operator()(double a, double b) const { return std::min(a, b); }
};
struct Power {
  double operator()(double base, double exponent) const { return std::pow(base, exponent); }
};
struct Prelu {
  double operator()(double x, double alpha) const { return x >= 0 ? x : alpha * x; }
};

void Select(const Call& call) {
  const Input condition = call.input(0);
  const Input if_true = call.input(1);
  const Input if_false = call.input(2);
  const Output output = call.output();
  for (int64_t i = 0, count = output.count(); i < count; ++i) {
    output.Copy(i, condition[i] != 0 ? if_true : if_false, i);
  }
}

constexpr Kernel kElementwiseKernels[] = {
    {ANEURALNETWORKS_ADD, kArithmetic<std::plus<>>},
    {ANEURALNETWORKS_SUB, kArithmetic<std::minus<>>},
    {ANEURALNETWORKS_MUL, kArithmetic<std::multiplies<>>},
    {ANEURALNETWORKS_DIV, kArithmetic<Divide>},
    {ANEURALNETWORKS_MAXIMUM, kBinary<Maximum>},
    {ANEURALNETWORKS_MINIMUM, kBinary<Minimum>},
    {ANEURALNETWORKS_POW, kBinary<Power>},
    {ANEURALNETWORKS_PRELU, kBinary<Prelu>},
    {ANEURALNETWORKS_EQUAL, kBinary<std::equal_to<>>},
    {ANEURALNETWORKS_NOT_EQUAL, kBinary<std::not_equal_to<>>},
    {ANEURALNETWORKS_LESS, kBinary<std::less<>>},
    {ANEURALNETWORKS_LESS_EQUAL, kBinary<std::less_equal<>>},
    {ANEURALNETWORKS_GREATER, kBinary<std::greater<>>},
    {ANEURALNETWORKS_GREATER_EQUAL, kBinary<std::greater_equal<>>},
    {ANEURALNETWORKS_LOGICAL_AND, kBinary<Minimum>},
    {ANEURALNETWORKS_LOGICAL_OR, kBinary<Maximum>},
    {ANEURALNETWORKS_SELECT, Plain<Select>},

    {ANEURALNETWORKS_ABS, Plain<MapSigned<Abs>>},
    {ANEURALNETWORKS_NEG, Plain<MapSigned<Negate>>},
    {ANEURALNETWORKS_LOGICAL_NOT, kUnary<Not>},
    {ANEURALNETWORKS_FLOOR, kUnary<Floor>},
    {ExtensionCode(NNSL_ROUND), kUnary<RoundToEven>},
    {ANEURALNETWORKS_EXP, kUnary<Exp>},
    {ANEURALNETWORKS_LOG, kUnary<Log>},
    {ANEURALNETWORKS_SIN, kUnary<Sin>},
    {ExtensionCode(NNSL_COS), kUnary<Cos>},
    {ANEURALNETWORKS_SQRT, kUnary<Sqrt>},
    {ANEURALNETWORKS_RSQRT, kUnary<Rsqrt>},
    {ANEURALNETWORKS_TANH, kUnary<Tanh>},
    {ANEURALNETWORKS_LOGISTIC, kUnary<Sigmoid>},
    {ANEURALNETWORKS_RELU, kUnary<Relu>},
    {ANEURALNETWORKS_RELU1, kUnary<Relu1>},
    {ANEURALNETWORKS_RELU6, kUnary<Relu6>},
    {ANEURALNETWORKS_HARD_SWISH, kUnary<HardSwish>},
    {ANEURALNETWORKS_ELU, Decoded<DecodeEluAlpha, Elu>},
    {ExtensionCode(NNSL_GELU), Decoded<DecodeGeluIsApproximate, Gelu>},

    {ANEURALNETWORKS_QUANTIZE, kUnary<Identity>},
    {ANEURALNETWORKS_DEQUANTIZE, kUnary<Identity>},
    {ANEURALNETWORKS_CAST, Plain<Cast>},
    {ExtensionCode(NNSL_CAST), Plain<CastExactly>},
    {ExtensionCode(NNSL_DYNAMIC_QUANTIZATION), Decoded<DecodeGridIsAsymmetric, SnapToGrid>},
};

}  // namespace

std::span<const Kernel> ElementwiseKernels() { return kElementwiseKernels; }

}  // namespace nnsl::reference
