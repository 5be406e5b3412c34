// Elementwise operations, on both sides of every width at which a kernel changes its method.
#include <limits>
#include <utility>
#include <vector>

#include "testing/conformance/random/layers.h"
#include "testing/onednn/recipe.h"

namespace nnsl::conformance {
namespace {

void Broadcasting(CaseBuilder& b) {
  const Shape shape = AwkwardImage(b.dice());
  Shape other = shape;
  for (int32_t& extent : other) extent = b.dice().Chance(0.4) ? 1 : extent;
  Arithmetic(b, b.dice().Pick({ANEURALNETWORKS_ADD, ANEURALNETWORKS_SUB, ANEURALNETWORKS_MUL}),
             b.Input(shape), b.Input(other), AnyFusedActivation(b.dice()));
}

// Rows on both sides of a vector, against a scalar, a column, a row or a plane. Threads part the
// largest in the middle of one.
void BinaryRows(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Shape shape = {dice.Pick({1, 2, 23}), dice.Between(1, 3), dice.Pick({1, 9, 40}),
                       dice.Pick({5, 17, 67, 150})};
  Shape other = shape;
  for (int32_t& extent : other) extent = dice.Chance(0.5) ? 1 : extent;
  const Id x = b.Input(shape);
  Ids inputs = {x, b.Random(b.format(x), other, {0.5, 2})};
  if (dice.Chance(0.5)) std::swap(inputs[0], inputs[1]);
  const int choice = dice.Between(0, b.quantized() ? 0 : 3);
  if (choice == 0) {
    b.Apply(dice.Pick({ANEURALNETWORKS_MAXIMUM, ANEURALNETWORKS_MINIMUM}), inputs);
  } else if (choice == 1) {
    b.Apply(dice.Pick({ANEURALNETWORKS_GREATER, ANEURALNETWORKS_LESS_EQUAL, ANEURALNETWORKS_EQUAL,
                       ANEURALNETWORKS_NOT_EQUAL}),
            inputs, {Type::kBool});
  } else if (choice == 2) {
    b.Apply(ANEURALNETWORKS_PRELU, inputs);
  } else {
    Arithmetic(b, dice.Pick({ANEURALNETWORKS_SUB, ANEURALNETWORKS_DIV}), inputs[0], inputs[1],
               AnyFusedActivation(dice));
  }
}

// Mostly usual values, with a few that only the scalar code takes.
Id Sprinkled(CaseBuilder& b, Range range, std::initializer_list<double> rare) {
  std::vector<double> values(203);
  for (double& value : values) {
    value = b.dice().Chance(0.03) ? b.dice().Pick(rare) : b.dice().Real(range.low, range.high);
  }
  return b.Tensor({b.type()}, {203}, std::move(values));
}

void UnusualFloats(CaseBuilder& b) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto any = [&](Range range) {
    return Sprinkled(b, range, {0.0, -0.0, -2, 1e-40, 1e30, kInfinity, -kInfinity});
  };
  b.Apply(ANEURALNETWORKS_POW, {any({0.01, 50}), any({-25, 25})});
  for (const int32_t root : {ANEURALNETWORKS_SQRT, ANEURALNETWORKS_RSQRT}) {
    b.Apply(root, {any({0, b.dice().Pick({1e-30, 1e-3, 9.0})})});
  }
  b.Apply(ExtensionCode(NNSL_GELU), {Sprinkled(b, {-7, 7}, {0, -1e30, 1e30}), b.Bool(false)});
  for (const int function : {NNSL_FUNCTION_ATAN2, NNSL_FUNCTION_FLOOR_MODULO}) {
    b.Apply(ExtensionCode(NNSL_BINARY), {any({-99, 99}), any({-3, 3}), b.Int(function)});
  }
}

void UnusualIntegers(CaseBuilder& b) {
  const Id divisors = Sprinkled(b, {2, 40}, {-7, -2, 1, INT32_MIN, INT32_MAX});
  for (const int function : {NNSL_FUNCTION_DIVIDE, NNSL_FUNCTION_FLOOR_DIVIDE,
                             NNSL_FUNCTION_FLOOR_MODULO, NNSL_FUNCTION_SHIFT_RIGHT}) {
    b.Apply(ExtensionCode(NNSL_BINARY),
            {Sprinkled(b, {-2e9, 2e9}, {0, INT32_MIN, INT32_MAX}), divisors, b.Int(function)});
  }
}

// Sums, differences and products up to the very ends of the range.
void LargeIntegers(CaseBuilder& b) {
  const Id small = Sprinkled(b, {-1, 1}, {0});
  for (const int function :
       {NNSL_FUNCTION_ADD, NNSL_FUNCTION_SUBTRACT, NNSL_FUNCTION_MULTIPLY, NNSL_FUNCTION_XOR}) {
    b.Apply(ExtensionCode(NNSL_BINARY),
            {Sprinkled(b, {-2e9, 2e9}, {INT32_MIN + 1, INT32_MAX - 1}), small, b.Int(function)});
  }
}

// Several blocks of bytes, against a period that is short, long or none, at scales on both sides of
// what words can weigh.
void LongByteArithmetic(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Shape shape = {3, dice.Pick({17, 41}), dice.Pick({101, 300})};
  const Shape other = dice.Pick(
      {Shape{1}, Shape{shape[2]}, Shape{shape[1], shape[2]}, Shape{3, 1, shape[2]}, shape});
  Ids inputs = {b.Input(shape, {-2, 3}), b.Input(other, {-1, dice.Real(0.1, 4)})};
  if (dice.Chance(0.5)) std::swap(inputs[0], inputs[1]);
  inputs.push_back(b.Int(AnyFusedActivation(dice)));
  const double reach = dice.Pick({0.7, 1.4, 5.0, 90.0});
  b.Apply(dice.Pick({ANEURALNETWORKS_ADD, ANEURALNETWORKS_SUB, ANEURALNETWORKS_MUL}), inputs,
          Format::Spanning(b.type(), {-reach, reach}));
}

// Each is one pass, also where its first step has another reader.
void Idioms(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id x = b.Input({dice.Pick({1, 19}), Awkward(dice)}, {-5, 5});
  const auto scalar = [&] { return b.Input({1}, {-1, 1}); };
  const int choice = dice.Between(0, 2);
  if (choice == 0) {
    const Id negated = b.Apply(ANEURALNETWORKS_NEG, {x});
    const Id ceiling = b.Apply(ANEURALNETWORKS_NEG, {b.Apply(ANEURALNETWORKS_FLOOR, {negated})});
    Arithmetic(b, ANEURALNETWORKS_ADD, ceiling, scalar());
  } else if (choice == 1) {
    b.Apply(ExtensionCode(NNSL_BINARY),
            {x, dice.Chance(0.5) ? scalar() : b.Apply(ExtensionCode(NNSL_ROUND), {x}),
             b.Int(NNSL_FUNCTION_COMPARE)});
  } else {
    const Id difference = Arithmetic(b, ANEURALNETWORKS_SUB, x, scalar());
    const Id square = Arithmetic(b, ANEURALNETWORKS_MUL, difference, difference);
    if (dice.Chance(0.5)) Arithmetic(b, ANEURALNETWORKS_MUL, square, difference);
  }
}

void IntegerFunctions(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int function =
      dice.Pick({NNSL_FUNCTION_MULTIPLY, NNSL_FUNCTION_DIVIDE, NNSL_FUNCTION_FLOOR_DIVIDE,
                 NNSL_FUNCTION_FLOOR_MODULO, NNSL_FUNCTION_XOR, NNSL_FUNCTION_SHIFT_RIGHT});
  const int sign = dice.Pick({-1, 1});
  const Id divisors = Whole(b, {dice.Pick({1, 9}), 1}, 3 * sign - 2, 3 * sign + 2);
  b.Apply(ExtensionCode(NNSL_BINARY),
          {Whole(b, {9, Awkward(dice)}, -999, 999), divisors, b.Int(function)});
}

void CosineAndRounding(CaseBuilder& b) {
  b.Apply(ExtensionCode(NNSL_COS),
          {b.Apply(ExtensionCode(NNSL_ROUND), {b.Input({Awkward(b.dice())}, {-50, 50})})});
}

// A constant of any type folds.
void Int16Constant(CaseBuilder& b) {
  const Id stored = b.Random({Type::kInt16, 0.001F}, {19}, {-2, 2}, Role::kConstant);
  Arithmetic(b, ANEURALNETWORKS_ADD, b.Input({19}),
             b.Apply(ExtensionCode(NNSL_CAST), {stored}, {}));
}

const Recipe kElementwiseCorners[] = {
    {"Broadcasting", kFloatAndBytes, Broadcasting, "elementwise", 16},
    {"BinaryRows", kFloatAndBytes, BinaryRows, "elementwise", 40},
    {"UnusualFloats", kOnlyFloat32, UnusualFloats, "(elementwise; ){4}function; function"},
    {"UnusualIntegers", kOnlyInt32, UnusualIntegers, "(function; ){3}function", 4},
    {"LargeIntegers", kOnlyInt32, LargeIntegers, "(function; ){3}function", 4},
    {"LongByteArithmetic", kBytes, LongByteArithmetic, "elementwise", 24},
    {"Idioms", kOnlyFloat32, Idioms, "elementwise(; elementwise)?", 24},
    {"IntegerFunctions", kOnlyInt32, IntegerFunctions, "function", 24},
    {"CosineAndRounding", kOnlyFloat32, CosineAndRounding, "elementwise"},
    {"Int16Constant", kOnlyFloat32, Int16Constant, "elementwise", 1},
};

}  // namespace

std::span<const Recipe> ElementwiseCorners() { return kElementwiseCorners; }

}  // namespace nnsl::conformance
