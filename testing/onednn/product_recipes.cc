// Convolutions and dense layers, on the shapes and weights for which their kernels have special
// ways.
#include <algorithm>
#include <cstdint>

#include "testing/conformance/random/layers.h"
#include "testing/onednn/recipe.h"

namespace nnsl::conformance {
namespace {

// Parts of a vector, whole vectors, and neither.
int LaneChannels(Dice& dice) {
  return dice.Pick({1, 3, 4, 8, 8, 16, 16, 24, 32, 48, 64, 144, dice.Between(2, 100)});
}

// Leaves the last operation's unsigned weights near their zero point, but for a few, as training
// does. Others stay as they are.
void GatherWeights(CaseBuilder& b) {
  CaseOperand& filter = b.operand(b.test().main.operations.back().inputs[1]);
  if (filter.type != Type::kUint8) return;
  for (std::byte& stored : filter.data) {
    const int weight = static_cast<uint8_t>(stored) - filter.zero_point;
    stored = static_cast<std::byte>(filter.zero_point + weight / 4);
  }
  for (int outliers = b.dice().Between(0, 5); outliers > 0; --outliers) {
    const int last = static_cast<int>(filter.data.size()) - 1;
    filter.data[b.dice().Between(0, last)] = static_cast<std::byte>(b.dice().Pick({0, UINT8_MAX}));
  }
}

void AnyDepthwise(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Shape shape = {dice.Between(1, 2), dice.Between(2, 20), dice.Between(2, 40),
                       LaneChannels(dice)};
  Window window = dice.Chance(0.6) ? SquareWindow(dice.Pick({3, 3, 5}), dice.Between(1, 2))
                                   : AnyWindow(dice, true);
  ChoosePadding(dice, shape, window);
  Depthwise(b, b.Input(shape), window, 1, AnyFusedActivation(dice));
  if (dice.Chance(0.5)) GatherWeights(b);
}

void NarrowStridedDepthwise(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Shape shape = {dice.Between(1, 2), dice.Between(6, 20), dice.Between(4, 70),
                       dice.Between(1, 2)};
  Depthwise(b, b.Input(shape), SquareWindow(dice.Pick({2, 3, 5}), 2), 1, AnyFusedActivation(dice));
}

// A range from 0 is what a rectifier leaves.
void AnyDense(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Shape shape = {dice.Between(1, 70),
                       dice.Chance(0.5) ? LaneChannels(dice) : dice.Between(90, 300)};
  const Id x = dice.Chance(0.5) ? b.Input(shape, {0, 4}) : b.Input(shape);
  Dense(b, x, LaneChannels(dice), AnyFusedActivation(dice));
  if (dice.Chance(0.5)) GatherWeights(b);
}

// A row or two, and weights of every value.
void FoldedBytes(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id x = b.Input({dice.Between(1, 2), dice.Pick({96, 128, dice.Between(97, 700)})}, {-2, 3});
  Dense(b, x, dice.Between(8, 150), AnyFusedActivation(dice));
  CaseOperand& filter = b.operand(b.test().main.operations.back().inputs[1]);
  for (std::byte& stored : filter.data) stored = static_cast<std::byte>(dice.Between(0, UINT8_MAX));
}

void FirstLayer(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id x = b.Input({1, dice.Between(5, 20), dice.Between(5, 40), dice.Between(1, 4)});
  Convolution(b, x, SquareWindow(dice.Pick({3, 3, 5}), dice.Between(1, 2)),
              std::clamp(LaneChannels(dice), 2, 64), AnyFusedActivation(dice));
  if (dice.Chance(0.5)) GatherWeights(b);
}

// The first layer's grid decides whether few of its results lie far from the middle, or most.
void CenteredBytes(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id image = b.Input({1, dice.Between(3, 12), dice.Between(3, 12), dice.Between(2, 20)});
  const Id x =
      Convolution(b, image, SquareWindow(1), dice.Pick({24, 32, 64, dice.Between(24, 200)}));
  const double reach = dice.Pick({1.0, 3.0, 5.0, 8.0});
  const Format grid = Format::Spanning(b.type(), {-reach * dice.Real(0.5, 1.5), reach});
  b.operand(x).scale = grid.scale;
  b.operand(x).zero_point = grid.zero_point;
  Convolution(b, x, SquareWindow(1, dice.Between(1, 2)), dice.Between(48, 100),
              AnyFusedActivation(dice));
}

// Layers with one filter share its packed form, unless their grids make that differ.
void SharedFilter(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Shape shape = {dice.Between(2, 9), dice.Between(2, 120)};
  const Id first = b.Input(shape);
  const Id result = Dense(b, first, LaneChannels(dice));
  Ids inputs = b.test().main.operations.back().inputs;
  Format input = b.format(first);
  if (b.quantized() && dice.Chance(0.4)) input.zero_point += 20;
  inputs[0] = b.Random(input, shape, {-2, 2});
  b.Apply(ANEURALNETWORKS_FULLY_CONNECTED, inputs,
          dice.Chance(0.6) ? b.format(result) : b.AnyFormat());
}

void MeanOfImage(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id x = b.Input({1, dice.Between(20, 30), dice.Between(20, 30), dice.Between(60, 140)});
  Mean(b, Convolution(b, x, SquareWindow(1), dice.Between(60, 70)), {1, 2}, dice.Chance(0.5));
}

const Recipe kProducts[] = {
    {"AnyDepthwise", kFloatAndBytes, AnyDepthwise, "depthwise( \\+ table)?(; copy)?", 60},
    {"NarrowStridedDepthwise", kBytes, NarrowStridedDepthwise, "depthwise( \\+ table)?; copy", 16},
    {"AnyDense", kFloatAndBytes, AnyDense, "dense( of folded bytes)?( \\+ table)?", 60},
    {"FirstLayer", kFloatAndBytes, FirstLayer, "convolution( \\+ table)?", 16},
    {"SharedFilter", kFloatAndUint8, SharedFilter, "dense[a-z ]*; (copy; )?dense[a-z ]*", 16},
    {.name = "MeanOfImage",
     .types = kFloatAndBytes,
     .build = MeanOfImage,
     .steps = "dense; view; reduce; reduce",
     .rounds = 4,
     .needs_threads = true},
    {.name = "CenteredBytes",
     .types = kBytes,
     .build = CenteredBytes,
     .steps = "dense; (dense|convolution) of centered bytes( \\+ table)?",
     .rounds = 40,
     .needs_pairs = true},
    {.name = "FoldedBytes",
     .types = kBytes,
     .build = FoldedBytes,
     .steps = "dense of folded bytes( \\+ table)?",
     .rounds = 40,
     .needs_pairs = true},
};

}  // namespace

std::span<const Recipe> ProductRecipes() { return kProducts; }

}  // namespace nnsl::conformance
