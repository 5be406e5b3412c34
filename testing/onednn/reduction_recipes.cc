// Reductions and searches, on both sides of every width at which a kernel changes its method.
#include <limits>
#include <utility>
#include <vector>

#include "testing/conformance/random/layers.h"
#include "testing/onednn/recipe.h"

namespace nnsl::conformance {
namespace {

constexpr Type kOrderable[] = {Type::kFloat32, Type::kUint8, Type::kInt8, Type::kInt32};

Id Orderable(CaseBuilder& b, const Shape& shape) {
  return b.type() == Type::kInt32 ? Whole(b, shape, -999, 999) : b.Input(shape);
}

void Pooling(CaseBuilder& b) {
  Dice& dice = b.dice();
  Shape shape = AwkwardImage(dice);
  if (dice.Chance(0.3)) shape[1] = 1;
  Pool(b, dice.Pick({ANEURALNETWORKS_MAX_POOL_2D, ANEURALNETWORKS_AVERAGE_POOL_2D}), b.Input(shape),
       SquareWindow(dice.Between(2, 4), dice.Between(1, 3)));
}

void SeparateAxes(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id x =
      b.Input({dice.Between(2, 9), dice.Between(2, 9), dice.Between(2, 9), Awkward(dice) + 1});
  Mean(b, x, dice.Pick({std::vector{0, 2}, {1, 3}, {0, 3}, {0, 1, 3}}), dice.Chance(0.5));
}

// Sixteen bits hold the sum of the lower windows only.
void TallAverages(CaseBuilder& b) {
  const int height = b.dice().Pick({128, 129, 300});
  const Id image = b.Input({1, height + 1, 2, 37});
  b.Apply(ANEURALNETWORKS_AVERAGE_POOL_2D, {image, b.Int(ANEURALNETWORKS_PADDING_VALID), b.Int(1),
                                            b.Int(1), b.Int(1), b.Int(height), b.Int(0)});
}

Id ManyRows(CaseBuilder& b) { return b.Input({b.dice().Pick({3, 40, 300}), Awkward(b.dice())}); }

void Extremes(CaseBuilder& b) {
  b.Apply(b.dice().Pick({ANEURALNETWORKS_ARGMAX, ANEURALNETWORKS_ARGMIN}), {ManyRows(b), b.Int(1)},
          {Type::kInt32});
}

// Bytes have many ties, and the first must win.
void ExtremesOfColumns(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Shape shape = dice.Pick({Shape{2, 3, 2}, Shape{3, 21, 131}, Shape{1, 90, 1100},
                                 Shape{2, 300, 67}, Shape{2, 1201, 17}, Shape{1, 9001, 3}});
  b.Apply(dice.Pick({ANEURALNETWORKS_ARGMAX, ANEURALNETWORKS_ARGMIN}),
          {Orderable(b, shape), b.Int(1)}, {Type::kInt32});
}

// Several batches of them, or fewer than fill a vector.
Shape SmallMatrices(Dice& dice) {
  return {dice.Pick({1, 3, 90, 700}), dice.Pick({2, 3, 5, 14}), Awkward(dice)};
}

void ExtremesOfSmallMatrices(CaseBuilder& b) {
  b.Apply(b.dice().Pick({ANEURALNETWORKS_ARGMAX, ANEURALNETWORKS_ARGMIN}),
          {Orderable(b, SmallMatrices(b.dice())), b.Int(1)}, {Type::kInt32});
}

void FoldsOfSmallMatrices(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id x = b.Input(SmallMatrices(dice), {-1, 1});
  if (dice.Chance(0.3)) return void(Mean(b, x, {1}, true));
  const int32_t operation =
      !b.quantized() && dice.Chance(0.5)
          ? dice.Pick({ANEURALNETWORKS_REDUCE_SUM, ANEURALNETWORKS_REDUCE_PROD})
          : dice.Pick({ANEURALNETWORKS_REDUCE_MAX, ANEURALNETWORKS_REDUCE_MIN});
  b.Apply(operation, {x, b.Ints(std::vector{1}), b.Bool(true)});
}

// A NaN must not hide what came before it. None comes first, where it would win on `reference`.
void ExtremesAmongNans(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Shape shape = {3, dice.Pick({5, 41, 200, 600}), dice.Pick({1, 1, 3, 20, 70})};
  std::vector<double> values(shape.count());
  for (int64_t i = 0; i < shape.count(); ++i) {
    const bool is_nan = i / shape[2] % shape[1] > 0 && dice.Chance(0.3);
    values[i] = is_nan ? std::numeric_limits<double>::quiet_NaN() : dice.Real(-9, 9);
  }
  const Id x = b.Tensor({b.type()}, shape, std::move(values));
  b.Apply(dice.Pick({ANEURALNETWORKS_ARGMAX, ANEURALNETWORKS_ARGMIN}), {x, b.Int(1)},
          {Type::kInt32});
  b.Apply(dice.Pick({ANEURALNETWORKS_REDUCE_MAX, ANEURALNETWORKS_REDUCE_MIN}),
          {x, b.Ints(std::vector{1}), b.Bool(true)});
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

// Bytes have many ties. Many rows are ranked side by side, and few are searched one by one.
void Largest(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int count = dice.Pick({1, 5, 16, 40});
  const int rows = dice.Pick({1, 3, 9, 90});
  const Id x = Orderable(b, {rows, dice.Between(count, dice.Pick({count + 3, 64, 9000 / rows}))});
  b.ApplyMany(ANEURALNETWORKS_TOPK_V2, {x, b.Int(count)}, {b.format(x), {Type::kInt32}});
}

// Mostly NaN, which is below all else, so that the best so far long include one.
void LargestAmongNans(CaseBuilder& b) {
  Dice& dice = b.dice();
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Shape shape = {dice.Pick({1, 20}), 200};
  std::vector<double> values(shape.count(), std::numeric_limits<double>::quiet_NaN());
  for (double& value : values) {
    if (dice.Chance(0.1)) value = dice.Pick({-kInfinity, -0.0, 0.0, 1.0, kInfinity});
  }
  b.ApplyMany(ANEURALNETWORKS_TOPK_V2,
              {b.Tensor({b.type()}, shape, std::move(values)), b.Int(dice.Pick({3, 12, 20}))},
              {{}, {Type::kInt32}});
}

void RunningSums(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Shape shape = {2, 9, Awkward(dice) % 40};
  Id x = Whole(b, shape, -9, 9);
  if (IsFloat(b.type())) x = b.Apply(ANEURALNETWORKS_CAST, {x}, {});
  b.Apply(ExtensionCode(NNSL_CUMSUM),
          {x, b.Int(dice.Between(0, 2)), b.Bool(dice.Chance(0.5)), b.Bool(dice.Chance(0.5))});
}

const Recipe kReductionCorners[] = {
    {"Pooling", kFloatAndBytes, Pooling, "pool|reduce", 20},
    {"TallAverages", kBytes, TallAverages, "pool", 6},
    {"Extremes", kFloatAndBytes, Extremes, "extremes|elementwise", 16},
    {"ExtremesOfColumns", kOrderable, ExtremesOfColumns, "extremes", 16},
    {"ExtremesOfSmallMatrices", kOrderable, ExtremesOfSmallMatrices, "extremes", 16},
    {"FoldsOfSmallMatrices", kFloatAndBytes, FoldsOfSmallMatrices, "reduce", 24},
    {"ExtremesAmongNans", kOnlyFloat32, ExtremesAmongNans, "extremes; reduce", 40},
    {"Truths", kOnlyFloat32, Truths, "reduce", 12},
    {"SeparateAxes", kFloatAndBytes, SeparateAxes, "reduce; reduce"},
    {"Means", kFloatAndBytes, Means, "(reduce|copy|table)", 16},
    {"Normalizations", kOnlyFloat32, Normalizations, "softmax|normalize", 32},
    {"Largest", kOrderable, Largest, "top k", 24},
    {"LargestAmongNans", kOnlyFloat32, LargestAmongNans, "top k", 12},
    {"RunningSums", kFloatAndInt32, RunningSums, "(elementwise; )?running sum"},
};

}  // namespace

std::span<const Recipe> ReductionCorners() { return kReductionCorners; }

}  // namespace nnsl::conformance
