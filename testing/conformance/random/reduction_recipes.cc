// Operations that reduce, rank or normalize along axes.
#include <algorithm>
#include <utility>
#include <vector>

#include "testing/conformance/random/layers.h"
#include "testing/conformance/random/recipe.h"

namespace nnsl::conformance {
namespace {

std::vector<int32_t> AnyAxes(Dice& dice, int rank) {
  std::vector<int32_t> axes = dice.Permutation(rank);
  axes.resize(dice.Between(1, rank));
  for (int32_t& axis : axes) axis -= dice.Pick({0, 0, rank});
  return axes;
}

void AnyMean(CaseBuilder& b, int32_t) {
  Dice& dice = b.dice();
  const bool over_image = dice.Chance(0.4);
  const Id x = b.Input(over_image ? AnyImage(dice, AnyChannels(dice), 0) : AnyShape(dice, 1, 4));
  const std::vector<int32_t> axes = over_image ? std::vector{1, 2} : AnyAxes(dice, b.shape(x).rank);
  Mean(b, x, axes, dice.Chance(0.5));
}

void Reduce(CaseBuilder& b, int32_t code, Id x) {
  b.Apply(code, {x, b.Ints(AnyAxes(b.dice(), b.shape(x).rank)), b.Bool(b.dice().Chance(0.5))});
}

void ReduceNumbers(CaseBuilder& b, int32_t code) {
  const Id x = b.Input(AnyShape(b.dice(), 1, 4));
  // Unlike those of a mean or a filter, the partial sums grow, so none may be inexact.
  if (code == ANEURALNETWORKS_REDUCE_SUM) b.WillSum(kTensorByteLimit, {x});
  Reduce(b, code, x);
}

void ReduceProduct(CaseBuilder& b, int32_t code) {
  Shape shape = AnyShape(b.dice(), 1, 4);
  for (int32_t& extent : shape) extent = std::min(extent, shape.rank > 2 ? 2 : 5);
  std::vector<double> values(shape.count());
  for (double& value : values) {
    value = b.dice().Real(0.7, 1.3);
    if (b.dice().Chance(0.5)) value = -value;
  }
  Reduce(b, code, b.Tensor({b.type()}, shape, std::move(values)));
}

// Sums and products of int32 may wrap. An int64 product has so few large factors that it fits.
void ReduceIntegers(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  const Shape shape = AnyShape(dice, 1, 5);
  const int function = dice.Pick(
      {NNSL_FUNCTION_ADD, NNSL_FUNCTION_MULTIPLY, NNSL_FUNCTION_MINIMUM, NNSL_FUNCTION_MAXIMUM});
  const bool is_modest = function == NNSL_FUNCTION_MULTIPLY && b.type() == Type::kInt64;
  std::vector<double> values(shape.count());
  // Odd factors keep a product that wraps from becoming 0.
  for (double& value : values)
    value = is_modest ? dice.Pick({-1, 1}) : 2.0 * dice.Between(-1'000'000'000, 1'000'000'000) + 1;
  for (int i = 0; is_modest && i < 5; ++i)
    values[dice.Between(0, static_cast<int>(values.size()) - 1)] = dice.Between(2, 999);
  b.Apply(code, {b.Tensor({b.type()}, shape, std::move(values)), b.Ints(AnyAxes(dice, shape.rank)),
                 b.Bool(dice.Chance(0.5)), b.Int(function)});
}

// The value that decides the result is rare, or nearly every result would be the same.
void ReduceLogically(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, 4);
  const double decisive = code == ANEURALNETWORKS_REDUCE_ANY ? 1 : 0;
  const double rate = b.dice().Pick({0.01, 0.2});
  std::vector<double> values(shape.count());
  for (double& value : values) value = b.dice().Chance(rate) ? decisive : 1 - decisive;
  Reduce(b, code, b.Tensor({Type::kBool}, shape, std::move(values)));
}

// An input with no ties along the axis, in any type.
Id DistinctAlong(CaseBuilder& b, const Shape& shape, int axis) {
  constexpr int kLevels = 256;
  const double step = b.type() == Type::kInt32 ? 3 : 1.0 / 32;
  const int64_t inner = shape.Product(axis + 1, shape.rank);
  std::vector<double> values(shape.count());
  for (int64_t line = 0; line < shape.count() / shape[axis]; ++line) {
    const std::vector<int32_t> levels = b.dice().Permutation(kLevels);
    for (int i = 0; i < shape[axis]; ++i) {
      values[(line / inner * shape[axis] + i) * inner + line % inner] = (levels[i] - 100) * step;
    }
  }
  return b.Tensor(Format::Spanning(b.type(), {-100 * step, 155 * step}), shape, std::move(values));
}

void FindExtreme(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, 5);
  const int axis = AnyAxis(b.dice(), shape.rank);
  b.Apply(code, {DistinctAlong(b, shape, FromFront(axis, shape.rank)), b.Int(axis)},
          {Type::kInt32});
}

void TopK(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, 5);
  const Id x = DistinctAlong(b, shape, shape.rank - 1);
  b.ApplyMany(code, {x, b.Int(b.dice().Between(1, shape.back()))}, {b.format(x), {Type::kInt32}});
}

// Applies an operation whose last operand is an axis, which may be optional.
void AlongAxis(CaseBuilder& b, int32_t code, Ids inputs, bool optional = true) {
  const Id x = inputs[0];
  if (!optional || b.dice().Chance(0.5))
    inputs.push_back(b.Int(AnyAxis(b.dice(), b.shape(x).rank)));
  b.Apply(code, inputs, ResultFormat(b, code, x));
}

void Softmax(CaseBuilder& b, int32_t code) {
  const Id x = b.Input(AnyShape(b.dice(), 1, 4));
  AlongAxis(b, code, {x, b.Real(b.dice().Pick({1.0, 1.0, 0.25, 2.0}))},
            code == ANEURALNETWORKS_SOFTMAX);
}

void L2Normalize(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, 4);
  std::vector<double> values(shape.count());
  // Near zero, the result would hang on the epsilon that a driver guards its division with.
  for (double& value : values) {
    value = b.dice().Real(0.2, 2);
    if (b.dice().Chance(0.5)) value = -value;
  }
  const Format format = Format::Spanning(b.type(), {-b.dice().Real(2, 3), 2});
  AlongAxis(b, code, {b.Tensor(format, shape, std::move(values))});
}

void NormalizeLocally(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  AlongAxis(
      b, code,
      {b.Input(AnyShape(dice, 1, 4)), b.Int(dice.Between(0, 5)), b.Real(dice.Pick({1.0, 2.0})),
       b.Real(dice.Pick({0.0625, 1.0})), b.Real(dice.Pick({0.5, 0.75, 1.0}))});
}

void NormalizeInstances(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  const bool nchw = dice.Chance(0.3);
  const Shape image = {dice.Between(1, 2), dice.Between(3, 9), dice.Between(3, 9),
                       AnyChannels(dice)};
  b.Apply(code, {b.Input(InLayout(image, nchw)), b.Real(dice.Real(0.5, 1.5)),
                 b.Real(dice.Real(-1, 1)), b.Real(dice.Pick({0x1p-10, 0.125})), b.Bool(nchw)});
}

void Multinomial(CaseBuilder& b, int32_t code) {
  // A share of 4096 samples has a standard deviation of at most 0.008.
  constexpr int kSamples = 4096;
  b.test().multinomial_tolerance = 0.05F;
  Dice& dice = b.dice();
  const Ids inputs = {b.Input({dice.Between(1, 3), dice.Between(2, 12)}), b.Int(kSamples),
                      b.Ints(std::vector{dice.Between(1, 1000), dice.Between(1, 1000)})};
  b.operand(b.Apply(code, inputs, {Type::kInt32})).ignored = true;
}

constexpr Type kWideIntegers[] = {Type::kInt32, Type::kInt64};

constexpr OperationRecipe kReductionRecipes[] = {
    {ANEURALNETWORKS_MEAN, kReals, AnyMean, 3},
    {ANEURALNETWORKS_REDUCE_SUM, kFloats, ReduceNumbers},
    {ANEURALNETWORKS_REDUCE_MAX, kReals, ReduceNumbers},
    {ANEURALNETWORKS_REDUCE_MIN, kReals, ReduceNumbers},
    {ANEURALNETWORKS_REDUCE_PROD, kFloats, ReduceProduct},
    {ExtensionCode(NNSL_REDUCE), kWideIntegers, ReduceIntegers},
    {ANEURALNETWORKS_REDUCE_ALL, kOnlyBool, ReduceLogically},
    {ANEURALNETWORKS_REDUCE_ANY, kOnlyBool, ReduceLogically},
    {ANEURALNETWORKS_ARGMAX, kNumbers, FindExtreme},
    {ANEURALNETWORKS_ARGMIN, kNumbers, FindExtreme},
    {ANEURALNETWORKS_TOPK_V2, kNumbers, TopK},
    {ANEURALNETWORKS_SOFTMAX, kReals, Softmax, 2},
    {ANEURALNETWORKS_LOG_SOFTMAX, kFloats, Softmax},
    {ANEURALNETWORKS_L2_NORMALIZATION, kReals, L2Normalize},
    {ANEURALNETWORKS_LOCAL_RESPONSE_NORMALIZATION, kFloats, NormalizeLocally},
    {ANEURALNETWORKS_INSTANCE_NORMALIZATION, kFloats, NormalizeInstances},
    {ANEURALNETWORKS_RANDOM_MULTINOMIAL, kFloats, Multinomial},
};

}  // namespace

std::span<const OperationRecipe> ReductionRecipes() { return kReductionRecipes; }

}  // namespace nnsl::conformance
