// Operations that treat each element alone.
#include <vector>

#include "testing/conformance/random/layers.h"
#include "testing/conformance/random/recipe.h"

namespace nnsl::conformance {
namespace {

Role AnyRole(Dice& dice) { return dice.Chance(0.6) ? Role::kInput : Role::kWeights; }

// NNAPI's oldest operations stop at rank 4.
int HighestRank(int32_t code) { return code < ANEURALNETWORKS_ABS ? 4 : 5; }

// A function of x in [kLow, kHigh] / 4.
template <int kLow, int kHigh>
void Function(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, HighestRank(code));
  const double reach = b.quantized() ? b.dice().Real(0.5, 1) : 1;
  Unary(b, code, b.Input(shape, {kLow / 4.0, kHigh / 4.0 * reach}));
}
constexpr auto kOfAnyNumber = Function<-32, 32>;
constexpr auto kOfSmallNumber = Function<-12, 12>;
constexpr auto kOfPositiveNumber = Function<1, 32>;

void Elu(CaseBuilder& b, int32_t code) {
  b.Apply(code, {b.Input(AnyShape(b.dice(), 1, 5)), b.Real(b.dice().Pick({0.25, 1.0, 1.5}))});
}

// Divisors stay clear of zero.
Id Divisor(CaseBuilder& b, const Shape& shape) {
  std::vector<double> values(shape.count());
  const Range range = IsFloat(b.type()) ? Range{0.5, 3} : Range{1, 9};
  for (double& value : values) {
    value = b.dice().Real(range.low, range.high);
    if (b.dice().Chance(0.5)) value = -value;
  }
  return b.Tensor({b.type()}, shape, values, AnyRole(b.dice()));
}

void WithActivation(CaseBuilder& b, int32_t code) {
  const auto [left, right] = BroadcastPair(b.dice(), 4);
  const bool constant_first = code != ANEURALNETWORKS_DIV && b.dice().Chance(0.15);
  const Id x = b.Input(left, constant_first ? Role::kWeights : Role::kInput);
  const Id y = code == ANEURALNETWORKS_DIV
                   ? Divisor(b, right)
                   : b.Input(right, constant_first ? Role::kInput : AnyRole(b.dice()));
  Arithmetic(b, code, x, y, b.type() == Type::kInt32 ? kLinear : AnyFusedActivation(b.dice()));
}

// Quantized operands have one format half of the time, as drivers tend to have a path for that.
Ids AlikeInputs(CaseBuilder& b, const Shape& left, const Shape& right) {
  const Range range = b.AnyRange();
  const Range other = b.dice().Chance(0.5) ? range : b.AnyRange();
  return {b.Input(left, range), b.Input(right, other, AnyRole(b.dice()))};
}

void Extremum(CaseBuilder& b, int32_t code) {
  const auto [left, right] = BroadcastPair(b.dice(), 5);
  const Ids inputs = AlikeInputs(b, left, right);
  b.Apply(code, inputs, b.dice().Chance(0.6) ? b.format(inputs[0]) : b.AnyFormat());
}

void Select(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, 5);
  const Id mask = b.Random({Type::kBool}, shape, {});
  const Ids choices = AlikeInputs(b, shape, shape);
  b.Apply(code, {mask, choices[0], choices[1]},
          b.dice().Chance(0.6) ? b.format(choices[0]) : b.AnyFormat());
}

void Prelu(CaseBuilder& b, int32_t code) {
  const auto [left, right] = BroadcastPair(b.dice(), 5);
  const Ids inputs = {b.Input(left), b.Input(right, {-0.5, 1}, Role::kWeights)};
  b.Apply(code, inputs, b.AnyFormat());
}

void Pow(CaseBuilder& b, int32_t code) {
  const auto [left, right] = BroadcastPair(b.dice(), 5);
  if (b.dice().Chance(0.3)) {  // A whole exponent takes a negative base too.
    b.Apply(code, {b.Input(left, {-2, 2}),
                   b.Tensor({b.type()}, {1}, {b.dice().Pick({2.0, 3.0})}, Role::kWeights)});
  } else {
    b.Apply(code, {b.Input(left, {0.5, 2}), b.Input(right, {-2, 2}, AnyRole(b.dice()))});
  }
}

// The operands are small whole numbers that every format holds exactly, so that ties are common and
// no rounding decides one.
void Compare(CaseBuilder& b, int32_t code) {
  Ids inputs;
  for (const Shape& shape : BroadcastPair(b.dice(), 5)) {
    Format format = {b.type()};
    if (b.quantized()) {
      format.scale = b.dice().Pick({1.0F, 0.25F, 0.0625F});
      format.zero_point = InfoOf(b.type()).lowest + b.dice().Between(64, 191);
    }
    std::vector<double> values(shape.count());
    for (double& value : values) {
      value = b.type() == Type::kBool ? b.dice().Between(0, 1) : b.dice().Between(-3, 3);
    }
    inputs.push_back(
        b.Tensor(format, shape, values, inputs.empty() ? Role::kInput : AnyRole(b.dice())));
  }
  b.Apply(code, inputs, {Type::kBool});
}

void Cast(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, 5);
  if (b.dice().Chance(0.15)) {  // These can be cast only to themselves.
    const Type type = b.dice().Pick(
        {Type::kBool, Type::kInt8, Type::kInt8Symmetric, Type::kUint16, Type::kInt16});
    b.Apply(code, {b.Random(Format::Spanning(type, {-1, 1}), shape, {-1, 1})});
    return;
  }
  const Type to = b.dice().Pick({Type::kFloat32, Type::kFloat16, Type::kInt32, Type::kUint8});
  const Range range = {to == Type::kUint8 || b.quantized() ? 0.0 : -255.0, 255};
  b.Apply(code, {b.Input(shape, range)}, Format::Spanning(to, range));
}

void Quantize(CaseBuilder& b, int32_t code) {
  const Id x = b.Input(AnyShape(b.dice(), 1, 5), {-5, 5});
  const Type to = b.dice().Pick({Type::kUint8, Type::kInt8});
  b.Apply(code, {x}, Format::Spanning(to, {-b.dice().Real(0, 6), b.dice().Real(2, 6)}));
}

void Dequantize(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, 4);
  const Type from =
      b.dice().Pick({Type::kUint8, Type::kInt8, Type::kInt8Symmetric, Type::kInt8PerChannel});
  const Range range = {-b.dice().Real(0, 6), b.dice().Real(2, 6)};
  const Id x = from == Type::kInt8PerChannel
                   ? b.Weights(from, shape, 2, b.dice().Between(0, shape.rank - 1))
                   : b.Random(Format::Spanning(from, range), shape, range);
  b.Apply(code, {x}, {b.type()});
}

void Fill(CaseBuilder& b, int32_t code) {
  const Id shape = b.Ints(AnyShape(b.dice(), 1, 5));
  const Id value =
      IsFloat(b.type()) ? b.Real(b.dice().Real(-3, 3)) : b.Int(b.dice().Between(2, 99));
  b.Apply(code, {shape, value}, {b.type()});
}

constexpr Type kComparable[] = {Type::kFloat32, Type::kInt8,  Type::kUint8,
                                Type::kFloat16, Type::kInt32, Type::kBool};
constexpr Type kCastable[] = {Type::kFloat32, Type::kUint8, Type::kFloat16, Type::kInt32};

constexpr OperationRecipe kElementwiseRecipes[] = {
    {ANEURALNETWORKS_ADD, kNumbers, WithActivation, 4},
    {ANEURALNETWORKS_SUB, kNumbers, WithActivation},
    {ANEURALNETWORKS_MUL, kNumbers, WithActivation, 2},
    {ANEURALNETWORKS_DIV, kFloatsAndInt32, WithActivation},
    {ANEURALNETWORKS_MAXIMUM, kNumbers, Extremum},
    {ANEURALNETWORKS_MINIMUM, kNumbers, Extremum},
    {ANEURALNETWORKS_PRELU, kReals, Prelu},
    {ANEURALNETWORKS_POW, kFloats, Pow},
    {ANEURALNETWORKS_SELECT, kNumbers, Select},
    {ANEURALNETWORKS_EQUAL, kComparable, Compare},
    {ANEURALNETWORKS_NOT_EQUAL, kComparable, Compare},
    {ANEURALNETWORKS_LESS, kComparable, Compare},
    {ANEURALNETWORKS_LESS_EQUAL, kComparable, Compare},
    {ANEURALNETWORKS_GREATER, kComparable, Compare},
    {ANEURALNETWORKS_GREATER_EQUAL, kComparable, Compare},
    {ANEURALNETWORKS_LOGICAL_AND, kOnlyBool, Compare},
    {ANEURALNETWORKS_LOGICAL_OR, kOnlyBool, Compare},
    {ANEURALNETWORKS_LOGICAL_NOT, kOnlyBool, kOfAnyNumber},
    {ANEURALNETWORKS_RELU, kReals, kOfAnyNumber},
    {ANEURALNETWORKS_RELU1, kReals, kOfSmallNumber},
    {ANEURALNETWORKS_RELU6, kReals, kOfAnyNumber},
    {ANEURALNETWORKS_LOGISTIC, kReals, kOfAnyNumber},
    {ANEURALNETWORKS_TANH, kReals, kOfAnyNumber},
    {ANEURALNETWORKS_HARD_SWISH, kReals, kOfAnyNumber},
    {ANEURALNETWORKS_ELU, kFloats, Elu},
    {ANEURALNETWORKS_ABS, kFloatsAndInt32, kOfAnyNumber},
    {ANEURALNETWORKS_NEG, kFloatsAndInt32, kOfAnyNumber},
    {ANEURALNETWORKS_FLOOR, kFloats, kOfAnyNumber},
    {ANEURALNETWORKS_EXP, kFloats, kOfSmallNumber},
    {ANEURALNETWORKS_SIN, kFloats, kOfAnyNumber},
    {ANEURALNETWORKS_LOG, kFloats, kOfPositiveNumber},
    {ANEURALNETWORKS_SQRT, kFloats, kOfPositiveNumber},
    {ANEURALNETWORKS_RSQRT, kReals, kOfPositiveNumber},
    {ANEURALNETWORKS_CAST, kCastable, Cast},
    {ANEURALNETWORKS_QUANTIZE, kFloats, Quantize},
    {ANEURALNETWORKS_DEQUANTIZE, kFloats, Dequantize},
    {ANEURALNETWORKS_FILL, kFloatsAndInt32, Fill},
};

}  // namespace

std::span<const OperationRecipe> ElementwiseRecipes() { return kElementwiseRecipes; }

}  // namespace nnsl::conformance
