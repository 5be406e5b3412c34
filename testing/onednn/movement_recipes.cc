// Copies, pads and gathers, on both sides of every width at which a kernel changes its method.
#include <algorithm>
#include <vector>

#include "testing/conformance/random/layers.h"
#include "testing/onednn/recipe.h"

namespace nnsl::conformance {
namespace {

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

// The data is a temporary, so it is written where the result belongs.
void Replacing(CaseBuilder& b) {
  const int length = b.dice().Pick({1, 4, 37});
  const Id row = b.Input({1, length});
  const Id data = b.Apply(ANEURALNETWORKS_TILE, {row, b.Ints(std::vector{9, 1})});
  b.Apply(ExtensionCode(NNSL_SCATTER_ND),
          {data, Whole(b, {4, 1}, 0, 8), b.Random(b.format(row), {4, length}, {0, 2}),
           b.Int(NNSL_FUNCTION_REPLACE)});
}

void Shuffling(CaseBuilder& b) {
  const int groups = b.dice().Pick({2, 3, 8});
  b.Apply(ANEURALNETWORKS_CHANNEL_SHUFFLE,
          {b.Input({1, 3, 5, groups * b.dice().Pick({5, 16, 30})}), b.Int(groups), b.Int(3)});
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

// Runs that are long enough to be padded one row of them at a time.
void LongRuns(CaseBuilder& b) {
  Dice& dice = b.dice();
  std::vector<int32_t> amounts(6);
  for (int32_t& amount : amounts) amount = dice.Between(0, 2);
  amounts.back() = 1;
  const Id x =
      b.Input({dice.Pick({1, 20}), dice.Between(2, 9), dice.Pick({16, 64, 67, 300, 2100})});
  const Id value = IsQuantized(b.operand(x).type) ? b.Int(77) : b.Real(0.3);
  b.Apply(ANEURALNETWORKS_PAD_V2, {x, b.Ints({3, 2}, amounts), value});
}

// As a transformer cuts an image into windows, and takes part of each.
void JoinedCopies(CaseBuilder& b) {
  const int depth = Awkward(b.dice()) + 1;
  Id x = Transpose(b, b.Input({3, 4, 5, 2 * depth}), {0, 2, 1, 3});
  x = Reshape(b, x, {15, 4, 2, depth});
  x = Transpose(b, x, {2, 0, 3, 1});
  b.Apply(ANEURALNETWORKS_SLICE,
          {x, b.Ints(std::vector{0, 5, 1, 1}), b.Ints(std::vector{2, 10, depth - 1, 2})});
}

void RepeatedBlocks(CaseBuilder& b) {
  Dice& dice = b.dice();
  b.Apply(ANEURALNETWORKS_TILE,
          {b.Input({dice.Between(30, 40), dice.Pick({4, 9, 70}), dice.Between(3, 9)}),
           b.Ints(std::vector{dice.Between(2, 3), dice.Between(2, 3), 3})});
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

const Recipe kMovementCorners[] = {
    {"Transposition", kFloatAndUint8, Transposition, "copy", 40},
    {"Reversal", kFloatAndUint8, Reversal, "copy", 12},
    {"Repetition", kFloatAndUint8, Repetition, "copy", 16},
    {"Padding", kFloatAndUint8, Padding, "pad|copy", 12},
    {"Gathering", kFloatAndUint8, Gathering, "gather", 12},
    {"Joining", kFloatAndUint8, Joining, "concatenate"},
    {"Replacing", kFloatAndBytes, Replacing, "copy; scatter", 6},
    {"Shuffling", kFloatAndUint8, Shuffling, "copy", 16},
    {"SmallPlanes", kFloatAndUint8, SmallPlanes, "pad|copy", 16},
    {"LongRuns", kFloatAndUint8, LongRuns, "pad", 20},
    {"JoinedCopies", kFloatAndUint8, JoinedCopies, "copy"},
    {"RepeatedBlocks", kFloatAndUint8, RepeatedBlocks, "copy", 16},
    {"WideIntegers", kOnlyInt32, WideIntegers, "elementwise; narrow; copy", 2},
    {"JoinedIntegers", kOnlyInt32, JoinedIntegers,
     "(elementwise; view; ){2}view; (view; elementwise|copy)"},
};

}  // namespace

std::span<const Recipe> MovementCorners() { return kMovementCorners; }

}  // namespace nnsl::conformance
