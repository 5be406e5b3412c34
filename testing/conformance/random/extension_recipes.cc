// The operations of nnsl/extension.h.
#include <vector>

#include "testing/conformance/random/boxes.h"
#include "testing/conformance/random/layers.h"
#include "testing/conformance/random/recipe.h"

namespace nnsl::conformance {
namespace {

constexpr Format kIndexFormat = {Type::kInt32};

void Bitcast(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, 6);
  Shape target;
  for (const int axis : b.dice().Permutation(shape.rank)) target.push_back(shape[axis]);
  const Id x = b.Input(shape);
  if (b.dice().Chance(0.7)) {
    b.Apply(code, {x, b.Ints(target)});
  } else {
    target.push_back(ElementBytes(b.type()));
    b.Apply(code, {x, b.Ints(target)}, {Type::kUint8, 1});
  }
}

void WideCast(CaseBuilder& b, int32_t code) {
  const auto unscaled = [](Type type) { return Format{type, IsQuantized(type) ? 1.0F : 0.0F}; };
  const Id x = b.Random(unscaled(b.type()), AnyShape(b.dice(), 1, 5), {0, 127});
  b.Apply(code, {x},
          unscaled(b.dice().Pick({Type::kFloat32, Type::kFloat16, Type::kInt32, Type::kInt64,
                                  Type::kBool, Type::kInt8, Type::kUint8, Type::kInt16})));
}

void Function(CaseBuilder& b, int32_t code) {
  b.Apply(code, {b.Input(AnyShape(b.dice(), 1, 5), {-8, 8})});
}

void Gelu(CaseBuilder& b, int32_t code) {
  b.Apply(code, {b.Input(AnyShape(b.dice(), 1, 5), {-6, 6}), b.Bool(b.dice().Chance(0.5))});
}

// Whole numbers, none of them zero, so that quotients and remainders are beyond doubt.
Id WholeNumbers(CaseBuilder& b, const Shape& shape, int limit) {
  std::vector<double> values(shape.count());
  for (double& value : values) {
    value = b.dice().Between(1, limit);
    if (b.dice().Chance(0.5)) value = -value;
  }
  return b.Tensor({b.type()}, shape, values);
}

void Binary(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  const auto [left, right] = BroadcastPair(dice, 5);
  int function = dice.Between(NNSL_FUNCTION_ADD, NNSL_FUNCTION_ATAN2);
  if (function == NNSL_FUNCTION_ATAN2 && !IsFloat(b.type())) {
    function = dice.Pick({NNSL_FUNCTION_XOR, NNSL_FUNCTION_SHIFT_RIGHT});
  }
  b.Apply(code, {WholeNumbers(b, left, 99), WholeNumbers(b, right, 9), b.Int(function)});
}

void CumulativeSum(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  const Shape shape = AnyShape(dice, 1, 5);
  b.Apply(code, {WholeNumbers(b, shape, 9), b.Int(AnyAxis(dice, shape.rank)),
                 b.Bool(dice.Chance(0.5)), b.Bool(dice.Chance(0.5))});
}

// `count` positions in the first `depth` axes of a shape.
Id Coordinates(CaseBuilder& b, const Shape& shape, int count, int depth) {
  std::vector<double> values;
  values.reserve(count * depth);
  for (int i = 0; i < count * depth; ++i) {
    values.push_back(b.dice().Between(0, shape[i % depth] - 1));
  }
  return b.Tensor(kIndexFormat, {count, depth}, values);
}

void GatherSlices(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, 4);
  const int count = b.dice().Between(1, 6);
  b.Apply(code, {b.Input(shape), Coordinates(b, shape, count, b.dice().Between(1, shape.rank))});
}

void ScatterSlices(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  const Shape shape = AnyShape(dice, 1, 4);
  const int depth = dice.Between(1, shape.rank);
  Shape updates = {dice.Between(1, 4)};
  for (int axis = depth; axis < shape.rank; ++axis) updates.push_back(shape[axis]);
  b.Apply(code, {WholeNumbers(b, shape, 9), Coordinates(b, shape, updates[0], depth),
                 WholeNumbers(b, updates, 5),
                 b.Int(dice.Pick({NNSL_FUNCTION_ADD, NNSL_FUNCTION_MULTIPLY, NNSL_FUNCTION_MINIMUM,
                                  NNSL_FUNCTION_MAXIMUM, NNSL_FUNCTION_REPLACE}))});
}

// Each row holds the ends of its grid, and its other values are far from a tie.
void QuantizeDynamically(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  const Shape shape = {dice.Between(1, 5), AnyChannels(dice) + 1};
  const bool asymmetric = dice.Chance(0.5);
  std::vector<double> values;
  for (int row = 0; row < shape[0]; ++row) {
    const double step = dice.Pick({1.0 / 16, 1.0 / 64});
    const int low = asymmetric ? -dice.Between(0, 255) : -127;
    const int high = asymmetric ? low + 255 : 127;
    values.insert(values.end(), {low * step, high * step});
    for (int i = 2; i < shape[1]; ++i) {
      const int level = dice.Between(low, high - 1);
      values.push_back((level + dice.Pick({0.25, 0.75})) * step);
    }
  }
  b.Apply(code, {b.Tensor({b.type()}, shape, values), b.Bool(asymmetric)});
}

// One step only: over more, a state that is rounded the other way would spread.
void QuantizedSequenceLstm(CaseBuilder& b, int32_t code) {
  constexpr Format kHidden = {Type::kInt8, 1.0F / 128};
  constexpr Format kCell = {Type::kInt16, 1.0F / 2048};
  constexpr Format kWeights = {Type::kInt8Symmetric, 1.0F / 256};
  Dice& dice = b.dice();
  const int batches = dice.Between(1, 3);
  const int features = dice.Between(1, 40);
  const int units = dice.Between(1, 40);
  const bool time_major = dice.Chance(0.5);
  Ids inputs = {b.Input(time_major ? Shape{1, batches, features} : Shape{batches, 1, features})};
  for (int i = 0; i < 8; ++i) {
    inputs.push_back(
        b.Random(kWeights, {units, i < 4 ? features : units}, {-0.3, 0.3}, Role::kWeights));
  }
  for (int gate = 0; gate < 4; ++gate) {
    inputs.push_back(b.Random(kIndexFormat, {units}, {-5000, 5000}, Role::kWeights));
  }
  inputs.insert(inputs.end(), {b.Random(kHidden, {batches, units}, {-1, 1}),
                               b.Random(kCell, {batches, units}, {-2, 2}),
                               b.Real(dice.Pick({0.0, 1.0})), b.Bool(time_major)});
  b.ApplyMany(code, inputs, {kHidden, kHidden, kCell});
}

void SuppressPlainBoxes(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  const int boxes = dice.Between(1, 30);
  b.ApplyMany(
      code,
      {b.Tensor({b.type()}, {boxes, 4}, ClusteredBoxes(dice, boxes)),
       b.Tensor({b.type()}, {boxes}, DistinctScores(dice, boxes)), b.Int(dice.Between(1, 8)),
       b.Real(kOverlapLimit), b.Real(kScoreThreshold), b.Real(dice.Pick({0.0, 0.5}))},
      {kIndexFormat, {b.type()}, kIndexFormat});
}

constexpr Type kWide[] = {Type::kFloat32, Type::kInt32, Type::kInt64};
constexpr Type kAny[] = {Type::kFloat32, Type::kInt8,  Type::kInt64, Type::kUint8,
                         Type::kFloat16, Type::kInt32, Type::kBool};

constexpr OperationRecipe kExtensionRecipes[] = {
    {ExtensionCode(NNSL_BITCAST), kAny, Bitcast},
    {ExtensionCode(NNSL_CAST), kAny, WideCast},
    {ExtensionCode(NNSL_GELU), kOnlyFloat32, Gelu},
    {ExtensionCode(NNSL_COS), kOnlyFloat32, Function},
    {ExtensionCode(NNSL_ROUND), kOnlyFloat32, Function},
    {ExtensionCode(NNSL_BINARY), kWide, Binary, 2},
    {ExtensionCode(NNSL_CUMSUM), kWide, CumulativeSum},
    {ExtensionCode(NNSL_GATHER_ND), kAny, GatherSlices},
    {ExtensionCode(NNSL_SCATTER_ND), kWide, ScatterSlices},
    {ExtensionCode(NNSL_DYNAMIC_QUANTIZATION), kOnlyFloat32, QuantizeDynamically},
    {ExtensionCode(NNSL_QUANTIZED_SEQUENCE_LSTM), kOnlyInt8, QuantizedSequenceLstm},
    {ExtensionCode(NNSL_NON_MAX_SUPPRESSION), kOnlyFloat32, SuppressPlainBoxes},
};

}  // namespace

std::span<const OperationRecipe> ExtensionRecipes() { return kExtensionRecipes; }

}  // namespace nnsl::conformance
