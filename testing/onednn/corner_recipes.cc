// Extents on both sides of every width at which a kernel changes its method.
#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "testing/conformance/random/layers.h"
#include "testing/onednn/recipe.h"

namespace nnsl::conformance {
namespace {

constexpr Type kOnlyInt32[] = {Type::kInt32};
constexpr Type kFloatAndInt8[] = {Type::kFloat32, Type::kInt8};
constexpr Type kOrderable[] = {Type::kFloat32, Type::kUint8, Type::kInt32};
constexpr Type kFloatAndInt32[] = {Type::kFloat32, Type::kInt32};

int Awkward(Dice& dice) { return dice.Pick({1, 2, 3, 4, 5, 8, 13, 16, 21, 33, 67, 131}); }

Shape AwkwardImage(Dice& dice) {
  return {dice.Between(1, 2), dice.Between(4, 7), dice.Pick({4, 9, 19, 35}), Awkward(dice)};
}

Id Whole(CaseBuilder& b, const Shape& shape, int low, int high) {
  std::vector<double> values(shape.count());
  for (double& value : values) value = b.dice().Between(low, high);
  return b.Tensor({Type::kInt32}, shape, std::move(values));
}

void Transposition(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id x = b.Input({dice.Between(1, 3), std::max(Awkward(dice), 2), std::max(Awkward(dice), 2),
                        dice.Pick({1, 1, 1, 2, 3, 4, 6})});
  const std::vector<std::vector<int32_t>> orders = {{0, 2, 1, 3}, {0, 3, 2, 1}, {2, 0, 3, 1}};
  Transpose(b, x, orders[dice.Between(0, 2)]);
}

void Reversal(CaseBuilder& b) {
  b.Apply(ANEURALNETWORKS_REVERSE,
          {b.Input(AwkwardImage(b.dice())), b.Ints(std::vector{b.dice().Between(2, 3)})});
}

void Repetition(CaseBuilder& b) {
  Dice& dice = b.dice();
  b.Apply(ANEURALNETWORKS_TILE, {b.Input({Awkward(dice), dice.Pick({1, 1, 3, 20})}),
                                 b.Ints(std::vector{2, Awkward(dice)})});
}

void Padding(CaseBuilder& b) {
  const Shape shape = AwkwardImage(b.dice());
  std::vector<int32_t> amounts;
  for (const int32_t extent : shape) {
    const int most = b.dice().Chance(0.5) ? extent - 1 : 0;
    amounts.insert(amounts.end(), {b.dice().Between(0, most), b.dice().Between(0, most)});
  }
  Ids inputs = {b.Input(shape), b.Ints({4, 2}, amounts)};
  const bool mirrors = b.dice().Chance(0.5);
  if (mirrors) inputs.push_back(b.Int(b.dice().Between(0, 1)));
  b.Apply(mirrors ? ANEURALNETWORKS_MIRROR_PAD : ANEURALNETWORKS_PAD, inputs);
}

void Gathering(CaseBuilder& b) {
  const Shape shape = AwkwardImage(b.dice());
  const int axis = b.dice().Between(1, 3);
  b.Apply(ANEURALNETWORKS_GATHER,
          {b.Input(shape), b.Int(axis), Whole(b, {Awkward(b.dice())}, 0, shape[axis] - 1)});
}

void Joining(CaseBuilder& b) {
  const Id x = b.Input({b.dice().Pick({3, 700}), Awkward(b.dice())});
  b.Apply(ANEURALNETWORKS_CONCATENATION, {x, x, b.Int(1)});
}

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

void NarrowResampling(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id x = b.Input({2, 5, dice.Between(33, 70), dice.Between(1, 4)}, {-1, 1});
  Resize(b, ANEURALNETWORKS_RESIZE_BILINEAR, x, b.Int(dice.Pick({9, 23, 45, 150})), b.Int(7),
         AnySampling(dice));
}

// The data is a temporary, so it is written where the result belongs.
void Replacing(CaseBuilder& b) {
  const int length = b.dice().Pick({1, 4, 37});
  const Id row = b.Input({1, length});
  const Id data = b.Apply(ANEURALNETWORKS_TILE, {row, b.Ints(std::vector{9, 1})});
  b.Apply(ExtensionCode(NNSL_SCATTER_ND),
          {data, Whole(b, {4, 1}, 0, 8), b.Random(b.format(row), {4, length}, {0, 2}),
           b.Int(NNSL_FUNCTION_REPLACE)});
}

void Pooling(CaseBuilder& b) {
  Dice& dice = b.dice();
  Pool(b, dice.Pick({ANEURALNETWORKS_MAX_POOL_2D, ANEURALNETWORKS_AVERAGE_POOL_2D}),
       b.Input(AwkwardImage(dice)), SquareWindow(dice.Between(2, 4), dice.Between(1, 3)));
}

// Sixteen bits hold the sum of the lower windows only.
void TallAverages(CaseBuilder& b) {
  const int height = b.dice().Pick({128, 129, 300});
  const Id image = b.Input({1, height + 1, 2, 37});
  b.Apply(ANEURALNETWORKS_AVERAGE_POOL_2D, {image, b.Int(ANEURALNETWORKS_PADDING_VALID), b.Int(1),
                                            b.Int(1), b.Int(1), b.Int(height), b.Int(0)});
}

void Resampling(CaseBuilder& b) {
  Dice& dice = b.dice();
  Resize(b, dice.Pick({ANEURALNETWORKS_RESIZE_BILINEAR, ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR}),
         b.Input(AwkwardImage(dice)), b.Int(dice.Between(2, 40)), b.Int(11), AnySampling(dice));
}

Id ManyRows(CaseBuilder& b) { return b.Input({b.dice().Pick({3, 40, 300}), Awkward(b.dice())}); }

void Extremes(CaseBuilder& b) {
  b.Apply(b.dice().Pick({ANEURALNETWORKS_ARGMAX, ANEURALNETWORKS_ARGMIN}), {ManyRows(b), b.Int(1)},
          {Type::kInt32});
}

// Bytes have many ties, and the first must win.
void ExtremesOfColumns(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Shape shape = dice.Pick({Shape{2, 3, 2}, Shape{3, 21, 131}, Shape{1, 9, 1100},
                                 Shape{2, 300, 67}, Shape{2, 1201, 17}, Shape{1, 9001, 3}});
  b.Apply(dice.Pick({ANEURALNETWORKS_ARGMAX, ANEURALNETWORKS_ARGMIN}),
          {b.type() == Type::kInt32 ? Whole(b, shape, -999, 999) : b.Input(shape), b.Int(1)},
          {Type::kInt32});
}

void Truths(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Shape shape = {dice.Pick({3, 70}), dice.Pick({2, 37, 150})};
  const bool any = dice.Chance(0.5);
  const int axis = dice.Between(0, 1);
  std::vector<double> values(shape.count());
  for (double& value : values) value = dice.Chance(0.7 / shape[axis]) == any ? 1 : 0;
  b.Apply(
      any ? ANEURALNETWORKS_REDUCE_ANY : ANEURALNETWORKS_REDUCE_ALL,
      {b.Tensor({Type::kBool}, shape, std::move(values)), b.Ints(std::vector{axis}), b.Bool(false)},
      {Type::kBool});
}

void Shuffling(CaseBuilder& b) {
  const int groups = b.dice().Pick({2, 3, 8});
  b.Apply(ANEURALNETWORKS_CHANNEL_SHUFFLE,
          {b.Input({1, 3, 5, groups * b.dice().Pick({5, 16, 30})}), b.Int(groups), b.Int(3)});
}

// Three batches. With `shares_right`, they have copies of one right matrix.
void Products(CaseBuilder& b, int rows, int depth, int columns, bool turn_right,
              bool shares_right = false) {
  const bool turn_left = b.dice().Chance(0.5);
  const int batches = shares_right ? 1 : 3;
  const Id left = b.Input(turn_left ? Shape{3, depth, rows} : Shape{3, rows, depth}, {-1, 1});
  Id right = b.Input(turn_right ? Shape{batches, columns, depth} : Shape{batches, depth, columns},
                     {-1, 2});
  if (shares_right) right = b.Apply(ANEURALNETWORKS_TILE, {right, b.Ints(std::vector{3, 1, 1})});
  b.Apply(ANEURALNETWORKS_BATCH_MATMUL, {left, right, b.Bool(turn_left), b.Bool(turn_right)},
          Format::Spanning(b.type(), {-6, 6}));
}

void SmallProducts(CaseBuilder& b) {
  Dice& dice = b.dice();
  if (dice.Chance(0.5)) {
    const auto few = [&] { return dice.Between(1, 3); };
    return Products(b, few(), few(), dice.Pick({1, 7, 16, 21}), dice.Chance(0.5));
  }
  Products(b, dice.Between(1, 4), dice.Pick({9, 40}), dice.Pick({21, 67, 1001}), false);
}

// The tallest take several blocks of rows, which threads part in the middle of a batch.
template <bool kSharesRight>
void PackedProducts(CaseBuilder& b) {
  Dice& dice = b.dice();
  Products(b, dice.Pick({9, 50, 301}), dice.Between(8, 21), dice.Pick({1, 7, 16, 21, 67, 300}),
           dice.Chance(0.5), kSharesRight);
}

void LargeProducts(CaseBuilder& b) { Products(b, 5, 30, 20000, b.dice().Chance(0.5)); }

void SeparateAxes(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id x =
      b.Input({dice.Between(2, 9), dice.Between(2, 9), dice.Between(2, 9), Awkward(dice) + 1});
  Mean(b, x, dice.Pick({std::vector{0, 2}, {1, 3}, {0, 3}, {0, 1, 3}}), dice.Chance(0.5));
}

// Few elements behind a long axis, which the kernels then copy along.
void SmallPlanes(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id x =
      b.Input({dice.Pick({40, 201}), dice.Between(2, 4), dice.Between(2, 4), dice.Between(2, 5)});
  if (dice.Chance(0.4)) return void(Transpose(b, x, {0, 3, 2, 1}));
  std::vector<int32_t> amounts(8);
  for (int32_t& amount : amounts) amount = dice.Between(0, 1);
  amounts.back() = 1;
  Ids inputs = {x, b.Ints({4, 2}, amounts)};
  const bool mirrors = dice.Chance(0.5);
  if (mirrors) inputs.push_back(b.Int(dice.Between(0, 1)));
  b.Apply(mirrors ? ANEURALNETWORKS_MIRROR_PAD : ANEURALNETWORKS_PAD, inputs);
}

void RepeatedBlocks(CaseBuilder& b) {
  Dice& dice = b.dice();
  b.Apply(ANEURALNETWORKS_TILE,
          {b.Input({dice.Between(30, 40), dice.Between(4, 9), dice.Between(3, 9)}),
           b.Ints(std::vector{dice.Between(2, 3), dice.Between(2, 3), 3})});
}

void Means(CaseBuilder& b) { Mean(b, ManyRows(b), {b.dice().Between(0, 1)}, true); }

void Normalizations(CaseBuilder& b) {
  const Id x = ManyRows(b);
  switch (b.dice().Between(0, 3)) {
    case 0:
      return void(b.Apply(ANEURALNETWORKS_SOFTMAX, {x, b.Real(1)}));
    case 1:
      return void(b.Apply(ANEURALNETWORKS_LOG_SOFTMAX, {x, b.Real(1), b.Int(1)}));
    case 2:
      return void(b.Apply(ANEURALNETWORKS_L2_NORMALIZATION, {x}));
    default:
      b.Apply(ANEURALNETWORKS_LOCAL_RESPONSE_NORMALIZATION,
              {x, b.Int(2), b.Real(1), b.Real(0.1), b.Real(0.75)});
  }
}

void TransposedConvolution(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int depth = dice.Between(2, 20);
  const Id x = b.Input({dice.Between(1, 2), dice.Between(3, 6), dice.Between(3, 9), depth});
  const int size = dice.Between(3, 5);
  const Filter filter =
      MakeFilter(b, x, {{dice.Between(1, 9), size, size, depth}, depth * size * size});
  const auto padding = [&] { return b.Int(dice.Between(0, 2)); };
  b.Apply(ANEURALNETWORKS_TRANSPOSE_CONV_2D,
          {x, filter.weights, filter.bias, padding(), padding(), padding(), padding(), b.Int(2),
           b.Int(2), b.Int(kLinear), b.Bool(false)});
}

// Each phase of the rows is a product of its own, and the larger images stream. In a deep one, so
// is each phase of the columns.
template <bool kDeep>
void WideTransposedConvolution(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int stride = dice.Between(2, 3);
  const int size = stride + (kDeep ? dice.Pick({1, 1 + stride}) : dice.Between(0, 3));
  const Id x =
      b.Input(kDeep ? Shape{dice.Between(1, 2), dice.Between(2, 4), dice.Between(2, 5), 67}
                    : Shape{dice.Between(1, 2), dice.Pick({3, 40}), dice.Pick({4, 33}), 3});
  const int depth = b.shape(x).back();
  const Filter filter = MakeFilter(
      b, x, {{dice.Pick({kDeep ? 32 : 16, 35}), size, size, depth}, depth * size * size});
  Ids inputs = {x, filter.weights, filter.bias};
  for (int axis = 0; axis < 2; ++axis) {
    const int before = dice.Between(0, (size - stride) / 2);
    inputs.insert(inputs.end(), {b.Int(before), b.Int(size - stride - before)});
  }
  inputs.insert(inputs.end(), {b.Int(stride), b.Int(stride), b.Int(kLinear), b.Bool(false)});
  b.Apply(ANEURALNETWORKS_TRANSPOSE_CONV_2D, inputs);
}

void GroupedConvolution(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int groups = dice.Between(2, 5);
  const int depth = dice.Between(2, 6);
  const Id x = b.Input({1, 5, 6, groups * depth});
  const Filter filter =
      MakeFilter(b, x, {{groups * dice.Pick({2, 6, 17}), 3, 3, depth}, 9 * depth});
  Ids inputs = {x, filter.weights, filter.bias};
  AppendPlacement(b, SquareWindow(3), inputs);
  inputs.insert(inputs.end(), {b.Int(groups), b.Int(kLinear), b.Bool(false)});
  b.Apply(ANEURALNETWORKS_GROUPED_CONV_2D, inputs);
}

// Bytes have many ties.
void Largest(CaseBuilder& b) {
  const int count = b.dice().Pick({1, 5, 16, 40});
  const Id x = b.Input({3, b.dice().Between(count, b.dice().Pick({64, 700}))});
  b.ApplyMany(ANEURALNETWORKS_TOPK_V2, {x, b.Int(count)}, {b.format(x), {Type::kInt32}});
}

void RunningSums(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Shape shape = {2, 9, Awkward(dice) % 40};
  Id x = Whole(b, shape, -9, 9);
  if (IsFloat(b.type())) x = b.Apply(ANEURALNETWORKS_CAST, {x}, {});
  b.Apply(ExtensionCode(NNSL_CUMSUM),
          {x, b.Int(dice.Between(0, 2)), b.Bool(dice.Chance(0.5)), b.Bool(dice.Chance(0.5))});
}

void Scattering(CaseBuilder& b) {
  const int length = Awkward(b.dice());
  const int function =
      b.dice().Pick({NNSL_FUNCTION_ADD, NNSL_FUNCTION_MAXIMUM, NNSL_FUNCTION_REPLACE});
  const int count = b.dice().Pick({7, 600});
  const int last = b.dice().Between(0, 2);  // With 0, all updates meet.
  b.Apply(ExtensionCode(NNSL_SCATTER_ND), {b.Input({3, 3, length}), Whole(b, {count, 2}, 0, last),
                                           b.Input({count, length}, {0, 1}), b.Int(function)});
}

void Suppression(CaseBuilder& b) {
  b.ApplyMany(ExtensionCode(NNSL_NON_MAX_SUPPRESSION),
              {b.Input({200, 4}, {0, 1}), b.Input({200}, {0, 1}), b.Int(b.dice().Pick({10, 300})),
               b.Real(0.4), b.Real(0.25), b.Real(b.dice().Pick({0.0, 0.5}))},
              {{Type::kInt32}, {}, {Type::kInt32}});
}

void Detection(CaseBuilder& b) {
  Dice& dice = b.dice();
  b.ApplyMany(ANEURALNETWORKS_DETECTION_POSTPROCESSING,
              {b.Input({2, 90, 6}, {0, 1}), b.Input({2, 90, 4}, {-1, 1}),
               b.Input({90, 4}, {0.2, 1}), b.Real(10), b.Real(10), b.Real(5), b.Real(5),
               b.Bool(dice.Chance(0.5)), b.Int(dice.Pick({4, 100})), b.Int(dice.Between(1, 2)),
               b.Int(3), b.Real(0.5), b.Real(0.5), b.Bool(dice.Chance(0.5))},
              {{}, {}, {Type::kInt32}, {Type::kInt32}});
}

void WideIntegers(CaseBuilder& b) {
  const Id wide =
      b.Apply(ExtensionCode(NNSL_CAST), {Whole(b, {Awkward(b.dice())}, -99, 99)}, {Type::kInt64});
  const Id narrow = b.Apply(ExtensionCode(NNSL_CAST), {wide}, {Type::kInt32});
  b.Apply(ExtensionCode(NNSL_BITCAST), {narrow, b.Ints(std::vector{b.shape(narrow)[0], 4})},
          {Type::kUint8, 1});
}

// NNAPI joins no integers, so they pass as floats.
void JoinedIntegers(CaseBuilder& b) {
  const int length = Awkward(b.dice());
  const auto as = [&](Type type, Id x) {
    return b.Apply(ExtensionCode(NNSL_BITCAST), {x, b.Ints(std::vector{b.shape(x)[0]})}, {type});
  };
  const auto negated = [&](Id x) { return b.Apply(ANEURALNETWORKS_NEG, {x}); };
  const Id first = as(Type::kFloat32, negated(Whole(b, {length}, -99, -1)));
  const Id second = as(Type::kFloat32, negated(Whole(b, {3}, -99, -1)));
  const Id joined = b.Apply(ANEURALNETWORKS_CONCATENATION, {first, second, b.Int(0)});
  const Id integers = as(Type::kInt32, joined);
  if (b.dice().Chance(0.5)) negated(integers);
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

void PlainRnn(CaseBuilder& b) {
  const bool time_major = b.dice().Chance(0.5);
  const int units = b.dice().Between(1, 20);
  b.ApplyMany(ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN,
              {b.Input({3, 2, 5}), b.Weights(b.type(), {units, 5}, 0.2),
               b.Weights(b.type(), {units, units}, 0.1), b.Input({units}, Role::kConstant),
               b.Input({time_major ? 2 : 3, units}), b.Int(4), b.Int(time_major ? 1 : 0)},
              {{}, {}});
}

// A constant of any type folds.
void Int16Constant(CaseBuilder& b) {
  const Id stored = b.Random({Type::kInt16, 0.001F}, {19}, {-2, 2}, Role::kConstant);
  Arithmetic(b, ANEURALNETWORKS_ADD, b.Input({19}),
             b.Apply(ExtensionCode(NNSL_CAST), {stored}, {}));
}

const Recipe kCorners[] = {
    {"Transposition", kFloatAndUint8, Transposition, "copy", 40},
    {"Reversal", kFloatAndUint8, Reversal, "copy", 12},
    {"Repetition", kFloatAndUint8, Repetition, "copy", 16},
    {"Padding", kFloatAndUint8, Padding, "pad|copy", 12},
    {"Gathering", kFloatAndUint8, Gathering, "gather", 12},
    {"Joining", kFloatAndUint8, Joining, "concatenate"},
    {"Broadcasting", kFloatAndBytes, Broadcasting, "elementwise", 16},
    {"BinaryRows", kFloatAndBytes, BinaryRows, "elementwise", 40},
    {"UnusualFloats", kOnlyFloat32, UnusualFloats, "(elementwise; ){4}function; function"},
    {"UnusualIntegers", kOnlyInt32, UnusualIntegers, "(function; ){3}function", 4},
    {"LargeIntegers", kOnlyInt32, LargeIntegers, "(function; ){3}function", 4},
    {"LongByteArithmetic", kBytes, LongByteArithmetic, "elementwise", 24},
    {"Idioms", kOnlyFloat32, Idioms, "elementwise(; elementwise)?", 24},
    {"NarrowResampling", kFloatAndBytes, NarrowResampling,
     "(elementwise; )?resize(; elementwise)?"},
    {"Replacing", kFloatAndBytes, Replacing, "copy; scatter", 6},
    {"Pooling", kFloatAndUint8, Pooling, "pool|reduce", 20},
    {"TallAverages", kBytes, TallAverages, "pool", 6},
    {"Resampling", kReals, Resampling, "(elementwise; )?resize(; elementwise)?", 16},
    {"Extremes", kFloatAndUint8, Extremes, "extremes|elementwise", 16},
    {"ExtremesOfColumns", kOrderable, ExtremesOfColumns, "extremes", 16},
    {"Truths", kOnlyFloat32, Truths, "reduce", 12},
    {"Shuffling", kFloatAndUint8, Shuffling, "copy", 16},
    {"SmallProducts", kFloatAndInt8, SmallProducts,
     "(copy; )*(elementwise; )?small product(; elementwise)?", 24},
    {"PackedProducts", kFloatAndInt8, PackedProducts<false>, "matmul", 16},
    {"SharedProducts", kFloatAndInt8, PackedProducts<true>, "((copy|view); )+matmul; view"},
    {"LargeProducts", kOnlyFloat32, LargeProducts, "onednn matmul", 2},
    {"SeparateAxes", kFloatAndBytes, SeparateAxes, "reduce; reduce"},
    {"SmallPlanes", kFloatAndUint8, SmallPlanes, "pad|copy", 16},
    {"RepeatedBlocks", kFloatAndUint8, RepeatedBlocks, "copy; copy", 4},
    {"WideTransposedConvolution", kFloatAndBytes, WideTransposedConvolution<false>,
     "((copy; )?(convolution|winograd|dense); ){2,3}concatenate(; copy)?; view", 6},
    {"DeepTransposedConvolution", kFloatAndBytes, WideTransposedConvolution<true>,
     "(((copy; )?(convolution|winograd|dense); ){2,3}view; ){2,3}concatenate; view", 6},
    {"Means", kFloatAndBytes, Means, "(reduce|copy|table)", 16},
    {"Normalizations", kOnlyFloat32, Normalizations, "softmax|normalize", 32},
    {"TransposedConvolution", kFloatAndBytes, TransposedConvolution,
     "(convolution|winograd); copy(; copy|; view)?; view"},
    {"GroupedConvolution", kFloatAndBytes, GroupedConvolution,
     "((copy|view|convolution|winograd); )+(view|concatenate)"},
    {"Largest", kFloatAndBytes, Largest, "(elementwise; )?top k(; elementwise)?", 16},
    {"RunningSums", kFloatAndInt32, RunningSums, "(elementwise; )?running sum"},
    {"Scattering", kOnlyFloat32, Scattering, "scatter"},
    {"Suppression", kOnlyFloat32, Suppression, "suppress"},
    {"Detection", kOnlyFloat32, Detection, "copy; (reduce; )?detect"},
    {"WideIntegers", kOnlyInt32, WideIntegers, "elementwise; narrow; copy", 2},
    {"JoinedIntegers", kOnlyInt32, JoinedIntegers,
     "(elementwise; view; ){2}view; (view; elementwise|copy)"},
    {"IntegerFunctions", kOnlyInt32, IntegerFunctions, "function", 24},
    {"CosineAndRounding", kOnlyFloat32, CosineAndRounding, "elementwise"},
    {"PlainRnn", kOnlyFloat32, PlainRnn,
     "(view; )?dense(; (view|copy|dense[^;]*|elementwise|concatenate))+"},
    {"Int16Constant", kOnlyFloat32, Int16Constant, "elementwise", 1},
};

}  // namespace

std::span<const Recipe> CornerRecipes() { return kCorners; }

}  // namespace nnsl::conformance
