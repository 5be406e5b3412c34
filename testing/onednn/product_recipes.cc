// Convolutions and products, on the shapes and weights for which their kernels have special
// ways.
#include <algorithm>
#include <cstdint>
#include <vector>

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

// A row of the filter is several lines of taps, or too dilated for so narrow an image to slide.
void LongDepthwise(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id x = b.Input({1, 3, dice.Pick({9, 30, 70}), LaneChannels(dice)});
  Window window = {.height = {dice.Between(1, 2)}, .width = {dice.Pick({3, 6, 9, 14, 15})}};
  (dice.Chance(0.5) ? window.width.stride : window.width.dilation) = dice.Between(1, 3);
  Depthwise(b, x, window);
}

// Its rows are padded, and some are skipped.
void SparseRows(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id x = b.Input({2, dice.Between(9, 60), dice.Between(9, 20), dice.Between(2, 20)});
  Convolution(b, x, {.height = {dice.Between(1, 2), dice.Between(3, 4)}, .width = {5}},
              dice.Between(2, 40));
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

// One row by weights that outgrow any core's cache: alone, with a residual that may be
// narrower, and into a function.
void MatrixVectors(CaseBuilder& b) {
  Dice& dice = b.dice();
  const auto layer = [&](Id x, int channels) {
    return Convolution(b, x, SquareWindow(1), channels, AnyFusedActivation(dice));
  };
  const int channels = dice.Between(1260, 1300);
  const int more = dice.Between(0, 20);
  const Id x = layer(b.Input({1, 1, 1, 1280}), channels);
  const Id padded =
      b.Apply(ANEURALNETWORKS_PAD, {x, b.Ints({4, 2}, std::vector{0, 0, 0, 0, 0, 0, 0, more})});
  const Id sum = Arithmetic(b, ANEURALNETWORKS_ADD, padded, layer(x, channels + more),
                            AnyFusedActivation(dice));
  Unary(b, ANEURALNETWORKS_TANH, layer(sum, dice.Between(1260, 1300)));
}

// Runs of any length, to as many channels as stack for some width of vector, or for all. The
// residual is the output of the layer beside it.
template <bool kForAll>
void Stacks(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int channels = kForAll ? 2 : dice.Pick({3, 4, 6, 7, 8, 12, 13, 16, 24});
  const Id x = b.Input({1, dice.Between(3, 9), dice.Between(3, 9), dice.Between(21, 40)});
  const Id first = Convolution(b, x, SquareWindow(1), channels, AnyFusedActivation(dice));
  Arithmetic(b, ANEURALNETWORKS_ADD, first,
             Convolution(b, x, SquareWindow(dice.Pick({1, 2, 4})), channels));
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

void TransposedConvolution(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int depth = dice.Between(2, 20);
  const Id x = b.Input({dice.Between(1, 2), dice.Between(3, 6), dice.Between(3, 9), depth});
  const int size = dice.Between(3, 5);
  const Filter filter =
      MakeFilter(b, x, {{dice.Between(1, 9), size, size, depth}, depth * size * size});
  const auto padding = [&] { return b.Int(dice.Between(0, 2)); };
  b.Apply(ANEURALNETWORKS_TRANSPOSE_CONV_2D,
          {x, filter.weights, filter.bias, padding(), padding(), padding(), padding(),
           b.Int(dice.Between(2, 3)), b.Int(dice.Between(1, 2)), b.Int(kLinear), b.Bool(false)});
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

const Recipe kProducts[] = {
    {"AnyDepthwise", kFloatAndBytes, AnyDepthwise, "depthwise( \\+ table)?(; copy)?", 60},
    {"LongDepthwise", kOnlyFloat32, LongDepthwise, "depthwise", 30},
    {"SparseRows", kFloatAndBytes, SparseRows, "convolution( \\+ table)?"},
    {"NarrowStridedDepthwise", kBytes, NarrowStridedDepthwise, "depthwise( \\+ table)?; copy", 16},
    {"Stacks", kOnlyFloat32, Stacks<true>,
     "dense of stacks; (dense|convolution) of stacks . residual"},
    {"WiderStacks", kOnlyFloat32, Stacks<false>, "dense; (dense|convolution) . residual", 40},
    {"AnyDense", kFloatAndBytes, AnyDense, "dense( of folded bytes)?( \\+ table)?", 60},
    {"MatrixVectors", kOnlyFloat32, MatrixVectors,
     "dense in place; dense in place . residual; dense in place . function", 3},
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
    {"SmallProducts", kFloatAndInt8, SmallProducts,
     "(copy; )*(elementwise; )?small product(; elementwise)?", 24},
    {"PackedProducts", kFloatAndInt8, PackedProducts<false>, "matmul", 16},
    {"SharedProducts", kFloatAndInt8, PackedProducts<true>, "((copy|view); )+matmul; view"},
    {"LargeProducts", kOnlyFloat32, LargeProducts, "onednn matmul", 2},
    {"TransposedConvolution", kFloatAndBytes, TransposedConvolution,
     "(convolution|winograd)(; copy(; copy|; view)?)?; view", 24},
    {"WideTransposedConvolution", kFloatAndBytes, WideTransposedConvolution<false>,
     "((copy; )?(convolution|winograd|dense); ){2,3}concatenate(; copy)?; view", 6},
    {"DeepTransposedConvolution", kFloatAndBytes, WideTransposedConvolution<true>,
     "(((copy; )?(convolution|winograd|dense); ){2,3}view; ){2,3}concatenate; view", 6},
    {"GroupedConvolution", kFloatAndBytes, GroupedConvolution,
     "((copy|view|convolution|winograd); )+(view|concatenate)"},
};

}  // namespace

std::span<const Recipe> ProductCorners() { return kProducts; }

}  // namespace nnsl::conformance
