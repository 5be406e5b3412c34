// Models that the compiler's rules must rewrite, and that its scheduler must stream.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "testing/conformance/random/layers.h"
#include "testing/conformance/random/recipe.h"
#include "testing/onednn/recipe.h"

namespace nnsl::conformance {
namespace {

constexpr int32_t kAdd = ANEURALNETWORKS_ADD;
constexpr int32_t kMul = ANEURALNETWORKS_MUL;
constexpr int32_t kRelu = ANEURALNETWORKS_FUSED_RELU;
constexpr int32_t kRelu6 = ANEURALNETWORKS_FUSED_RELU6;

Id Image(CaseBuilder& b, int least_side, int most_side, int channels) {
  Dice& dice = b.dice();
  return b.Input({dice.Between(1, 2), dice.Between(least_side, most_side),
                  dice.Between(least_side, most_side), channels});
}

Id SmallImage(CaseBuilder& b) { return Image(b, 3, 14, b.dice().Between(2, 70)); }

Id Pointwise(CaseBuilder& b, Id x, int channels, int32_t activation = kLinear) {
  return Convolution(b, x, SquareWindow(1), channels, activation);
}

Id Scalar(CaseBuilder& b, double value) { return b.Tensor({}, {1}, {value}, Role::kConstant); }

void Residual(CaseBuilder& b) {
  const Id x = SmallImage(b);
  Arithmetic(b, kAdd, x, Pointwise(b, x, b.shape(x).back(), kRelu6), kRelu);
}

void NarrowResidual(CaseBuilder& b) {
  const Id x = SmallImage(b);
  const int more = b.dice().Between(1, 40);
  const Id padded =
      b.Apply(ANEURALNETWORKS_PAD, {x, b.Ints({4, 2}, std::vector{0, 0, 0, 0, 0, 0, 0, more})});
  Arithmetic(b, kAdd, padded, Pointwise(b, x, b.shape(x).back() + more));
}

void Swish(CaseBuilder& b) {
  const Id x =
      Depthwise(b, SmallImage(b), SquareWindow(b.dice().Pick({3, 5}), b.dice().Between(1, 2)));
  Arithmetic(b, kMul, x, Unary(b, ANEURALNETWORKS_LOGISTIC, x));
}

void PaddedWindows(CaseBuilder& b) {
  const auto pad = [&](Id x) {
    return b.Apply(ANEURALNETWORKS_PAD, {x, b.Ints({4, 2}, std::vector{0, 0, 1, 1, 1, 2, 0, 0})});
  };
  Window window = SquareWindow(3, 2);
  window.padding = ANEURALNETWORKS_PADDING_VALID;
  const Id x = Convolution(b, pad(SmallImage(b)), window, b.dice().Between(1, 40), kRelu);
  Pool(b, ANEURALNETWORKS_MAX_POOL_2D, pad(x), window);
}

void ChannelsFirst(CaseBuilder& b) {
  Window window = SquareWindow(3);
  window.nchw = true;
  const Id x = b.Input(InLayout({1, 5, 6, b.dice().Between(2, 30)}, true));
  const Id y = Unary(b, ANEURALNETWORKS_TANH, Depthwise(b, x, window));
  Arithmetic(b, kAdd, x, Depthwise(b, y, window));
}

void ElementwiseChain(CaseBuilder& b) {
  const Id x = SmallImage(b);
  const Id scaled = Arithmetic(b, kMul, x, b.Input({b.shape(x).back()}));
  Unary(b, ANEURALNETWORKS_TANH, Arithmetic(b, kAdd, scaled, x));
}

void UnaryChain(CaseBuilder& b) {
  Unary(b, ANEURALNETWORKS_TANH, Unary(b, ANEURALNETWORKS_HARD_SWISH, SmallImage(b)));
}

void RequantizedMean(CaseBuilder& b) {
  const Id real = b.Apply(ANEURALNETWORKS_DEQUANTIZE, {SmallImage(b)}, {});
  b.Apply(ANEURALNETWORKS_QUANTIZE, {Mean(b, real, {1, 2}, true)}, b.AnyFormat());
}

void ConcatenatedBranches(CaseBuilder& b) {
  const Id x = b.Input({1, 6, 7, b.dice().Between(2, 70)});
  const auto branch = [&](int size) {
    const Id y = Convolution(b, x, SquareWindow(size), b.dice().Between(1, 40));
    b.operand(y).scale = b.operand(x).scale;
    b.operand(y).zero_point = b.operand(x).zero_point;
    return y;
  };
  const Id pooled = Pool(b, ANEURALNETWORKS_AVERAGE_POOL_2D, x, SquareWindow(3));
  b.Apply(ANEURALNETWORKS_CONCATENATION, {branch(1), pooled, branch(2), b.Int(3)});
}

void SlicedRows(CaseBuilder& b) {
  const int width = b.dice().Between(1, 90);
  const Id x = Unary(b, ANEURALNETWORKS_TANH, b.Input({9, width}));
  Dense(
      b,
      b.Apply(ANEURALNETWORKS_SLICE, {x, b.Ints(std::vector{2, 0}), b.Ints(std::vector{4, width})}),
      5);
}

void LayerNormalization(CaseBuilder& b) {
  const int width = b.dice().Between(8, 150);
  const Id x = b.Input({2, 5, width});
  const Id mean = Mean(b, x, {2}, true);
  const Id deviation = Arithmetic(b, ANEURALNETWORKS_SUB, x, mean);
  const Id variance = Mean(b, Arithmetic(b, kMul, deviation, deviation), {2}, true);
  const Id inverse =
      Unary(b, ANEURALNETWORKS_RSQRT, Arithmetic(b, kAdd, variance, Scalar(b, 1e-3)));
  const Id scale = Arithmetic(b, kMul, inverse, b.Input({width}, Role::kConstant));
  const Id shift = Arithmetic(b, kMul, Unary(b, ANEURALNETWORKS_NEG, mean), scale);
  Arithmetic(b, kAdd, Arithmetic(b, kMul, x, scale),
             Arithmetic(b, kAdd, shift, b.Input({width}, Role::kConstant)));
}

void Attention(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Shape shape = {dice.Between(1, 2), dice.Between(2, 70), dice.Between(2, 4),
                       dice.Between(2, 40)};
  const auto heads = [&](const std::vector<int32_t>& order) {
    return Transpose(b, b.Input(shape), order);
  };
  const auto multiply = [&](Id left, Id right, bool transposed) {
    return b.Apply(ANEURALNETWORKS_BATCH_MATMUL, {left, right, b.Bool(false), b.Bool(transposed)});
  };
  const bool keys_as_rows = dice.Chance(0.5);
  Id scores = multiply(heads({0, 2, 1, 3}),
                       keys_as_rows ? heads({0, 2, 1, 3}) : heads({0, 2, 3, 1}), keys_as_rows);
  scores = Arithmetic(b, kMul, scores, Scalar(b, 0.2 / std::sqrt(shape[3])));
  if (dice.Chance(0.5)) scores = Arithmetic(b, kAdd, scores, b.Input({shape[0], 1, 1, shape[1]}));
  const Id weights = b.Apply(ANEURALNETWORKS_SOFTMAX, {scores, b.Real(1)});
  Transpose(b, multiply(weights, heads({0, 2, 1, 3}), false), {0, 2, 1, 3});
}

// A cube is two products too, but no scale.
void CubedScores(CaseBuilder& b) {
  const auto multiply = [&](Id left) {
    return b.Apply(ANEURALNETWORKS_BATCH_MATMUL,
                   {left, b.Input({1, 2, 4, 4}, {-1, 1}), b.Bool(false), b.Bool(false)});
  };
  const Id scores =
      b.Apply(ANEURALNETWORKS_POW, {multiply(b.Input({1, 2, 4, 4}, {-1, 1})), Scalar(b, 3)});
  multiply(b.Apply(ANEURALNETWORKS_SOFTMAX, {scores, b.Real(1)}));
}

void HybridProduct(CaseBuilder& b) {
  Dice& dice = b.dice();
  const bool dense = dice.Chance(0.5);
  const int depth = dice.Between(2, 70);
  const Shape shape = dense ? Shape{3, depth} : Shape{2, 5, 6, depth};
  // Every value lies on its row's grid, so that no rounding can go either way.
  const bool asymmetric = dice.Chance(0.5);
  std::vector<double> values;
  for (int row = 0; row < shape[0]; ++row) {
    const double step = dice.Pick({1.0 / 64, 1.0 / 128});
    const int low = asymmetric ? -dice.Between(0, 255) : -127;
    const int high = asymmetric ? low + 255 : 127;
    values.insert(values.end(), {low * step, high * step});
    for (int64_t i = 2; i < shape.count() / shape[0]; ++i)
      values.push_back(dice.Between(low, high) * step);
  }
  const Id x = b.Apply(ExtensionCode(NNSL_DYNAMIC_QUANTIZATION),
                       {b.Tensor({}, shape, values), b.Bool(asymmetric)});
  const int units = dice.Between(1, 70);
  const Shape filter = dense ? Shape{units, depth} : Shape{units, 3, 3, depth};
  const Type type = dice.Pick({Type::kInt8Symmetric, Type::kInt8PerChannel});
  const Id weights = b.Apply(ANEURALNETWORKS_DEQUANTIZE, {b.Weights(type, filter, 0.03)}, {});
  Ids inputs = {x, weights, b.Input({units}, Role::kConstant)};
  if (!dense) AppendPlacement(b, SquareWindow(3), inputs);
  inputs.push_back(b.Int(kLinear));
  b.Apply(dense ? ANEURALNETWORKS_FULLY_CONNECTED : ANEURALNETWORKS_CONV_2D, inputs);
}

void SequenceLstm(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int batches = dice.Between(1, 3);
  const int steps = dice.Between(1, 60);
  const int features = dice.Between(1, 40);
  const int units = dice.Between(1, 40);
  const bool time_major = dice.Chance(0.5);
  Ids inputs = {
      b.Input(time_major ? Shape{steps, batches, features} : Shape{batches, steps, features})};
  const auto add = [&](int count, const auto& make) {
    std::generate_n(std::back_inserter(inputs), count, make);
  };
  const auto omitted = [&] { return b.Omitted({}); };
  for (const int depth : {features, units})
    add(4, [&] { return b.Weights(b.type(), {units, depth}, 0.1); });
  add(3, omitted);
  add(4, [&] { return b.Input({units}, {-1, 1}, Role::kConstant); });
  add(2, omitted);
  add(2, [&] { return b.Input({batches, units}, {-1, 1}); });
  inputs.insert(inputs.end(),
                {b.Int(4), b.Real(dice.Pick({0.0, 1.0})), b.Real(0), b.Bool(time_major)});
  add(4, omitted);
  b.ApplyMany(ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_LSTM, inputs, {{}, {}, {}});
}

void NarrowedEnlargement(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id x = SmallImage(b);
  const int32_t code =
      dice.Pick({ANEURALNETWORKS_RESIZE_BILINEAR, ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR});
  const Id large = Resize(b, code, x, b.Int(dice.Between(21, 40)), b.Int(dice.Between(21, 40)),
                          AnySampling(dice));
  Pointwise(b, large, dice.Between(1, b.shape(x).back()));
}

void OneOutputChannel(CaseBuilder& b) {
  Convolution(b, SmallImage(b), SquareWindow(b.dice().Between(2, 5), b.dice().Between(1, 2)), 1,
              kRelu);
}

// Only the middle column of the filter, and some of its rows, ever meet the image.
void IdleTaps(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id x = b.Input({1, dice.Between(2, 5), dice.Between(2, 5), dice.Between(2, 20)});
  const Window window = {.height = {.size = 7, .dilation = dice.Between(1, 2)},
                         .width = {.size = 3, .dilation = 6}};
  Depthwise(b, Convolution(b, x, window, dice.Between(2, 20)), window);
}

void NarrowImages(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int width = dice.Between(1, 3);
  const Id x = b.Input({dice.Between(1, 3), dice.Between(100, 130), width, dice.Pick({3, 20, 40})});
  const Window window = {.height = {dice.Between(2, 7), dice.Between(1, 2)},
                         .width = {dice.Between(1, 3)}};
  Id y = Depthwise(b, x, window);
  if (window.height.stride == 1 && !b.quantized()) y = Arithmetic(b, kAdd, x, y, kRelu);
  y = Pool(b, dice.Pick({ANEURALNETWORKS_MAX_POOL_2D, ANEURALNETWORKS_AVERAGE_POOL_2D}), y,
           SquareWindow(3, dice.Between(1, 2)));
  Resize(b, ANEURALNETWORKS_RESIZE_BILINEAR, y, b.Int(width), b.Int(dice.Between(30, 90)),
         AnySampling(dice));
}

void TiledTransposedConvolution(CaseBuilder& b) {
  const Id x = SmallImage(b);
  const int depth = b.shape(x).back();
  const int size = b.dice().Between(2, 3);
  const Filter filter =
      MakeFilter(b, x, {{b.dice().Between(1, 9), size, size, depth}, depth, 0, false});
  b.Apply(ANEURALNETWORKS_TRANSPOSE_CONV_2D,
          {x, filter.weights, filter.bias, b.Int(0), b.Int(0), b.Int(0), b.Int(0), b.Int(size),
           b.Int(size), b.Int(kLinear), b.Bool(false)});
}

template <int kHeight, int kWidth>
void Winograd(CaseBuilder& b) {
  Window window = {.height = {kHeight}, .width = {kWidth}};
  if (b.dice().Chance(0.5)) std::swap(window.height, window.width);
  const Id x = Image(b, 17, 22, b.dice().Between(70, 90));
  Arithmetic(b, kAdd, x, Convolution(b, x, window, b.shape(x).back()), kRelu);
}

// The tiles of a dilated filter interleave, and so do the pixels that their epilogues finish.
void DilatedWinograd(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Window window = {
      .height = {.size = 3, .dilation = dice.Between(1, 3)},
      .width = {.size = 3, .dilation = dice.Between(2, 4)},
      .padding = dice.Pick({ANEURALNETWORKS_PADDING_SAME, ANEURALNETWORKS_PADDING_VALID})};
  const Id x = Image(b, 29, 34, dice.Between(70, 90));
  b.Apply(ANEURALNETWORKS_HARD_SWISH, {Convolution(b, x, window, 64)});
}

// Tensors that are large enough to stream through rings, and work enough for several threads.
void InvertedResidual(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int side = b.quantized() ? 100 : 50;
  const Id x = Image(b, side, side + 20, dice.Between(3, 12));
  Window window = SquareWindow(dice.Pick({3, 3, 4, 5}), dice.Between(1, 2));
  const Id wide = Pointwise(b, x, dice.Between(60, 90), kRelu6);
  const Id y = Pointwise(b, Depthwise(b, wide, window, 1, kRelu6), b.shape(x).back());
  if (b.shape(y) == b.shape(x)) Arithmetic(b, kAdd, x, y);
}

void StreamedBranches(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int side = b.quantized() ? 100 : 50;
  Window dilated = SquareWindow(3);
  dilated.height.dilation = dilated.width.dilation = dice.Between(1, 3);
  const Id x = Convolution(b, Image(b, side, side + 20, 3), SquareWindow(3), dice.Between(60, 70));
  const Id product = Arithmetic(b, kMul, x, Depthwise(b, x, dilated));
  const int32_t code = dice.Pick({ANEURALNETWORKS_MAX_POOL_2D, ANEURALNETWORKS_AVERAGE_POOL_2D});
  const Id pooled = Pool(b, code, product, SquareWindow(3, dice.Between(1, 2)));
  Resize(b, ANEURALNETWORKS_RESIZE_BILINEAR, pooled, b.Int(dice.Between(5, 40)),
         b.Int(dice.Between(40, 90)), AnySampling(dice));
}

void ManyColumns(CaseBuilder& b) {
  Dense(b, b.Input({b.dice().Between(1, 30), 700}), b.dice().Between(600, 700));
}

const Recipe kFusions[] = {
    {"Residual", kFloatAndBytes, Residual, "dense \\+ residual( \\+ table)?"},
    {"NarrowResidual", kOnlyFloat32, NarrowResidual, "dense \\+ residual"},
    {"Swish", kFloatAndBytes, Swish, "depthwise \\+ (function|table)"},
    {"PaddedWindows", kFloatAndBytes, PaddedWindows, "convolution; pool"},
    {"ChannelsFirst", kOnlyFloat32, ChannelsFirst, "copy; depthwise \\+ function; depthwise.*"},
    {"ElementwiseChain", kReals, ElementwiseChain, "elementwise"},
    {"UnaryChain", kBytes, UnaryChain, "table"},
    {"RequantizedMean", kBytes, RequantizedMean, "reduce"},
    {"ConcatenatedBranches", kFloatAndUint8, ConcatenatedBranches,
     "pool; (copy; )?dense; (copy; )?convolution; view"},
    {"SlicedRows", kFloatAndUint8, SlicedRows, "(elementwise; )?view; dense"},
    {"LayerNormalization", kOnlyFloat32, LayerNormalization, "normalize; elementwise"},
    {"Attention", kOnlyFloat32, Attention, "attention"},
    {"CubedScores", kOnlyFloat32, CubedScores, "small product; elementwise; softmax; small product",
     1},
    {"HybridProduct", kOnlyFloat32, HybridProduct, "dynamic quantization; [a-z]+ of dynamic bytes",
     16},
    {"SequenceLstm", kOnlyFloat32, SequenceLstm, "lstm(; view)*"},
    {"NarrowedEnlargement", kOnlyFloat32, NarrowedEnlargement, "dense; resize"},
    {"OneOutputChannel", kOnlyFloat32, OneOutputChannel, "depthwise; dense"},
    {"IdleTaps", kFloatAndBytes, IdleTaps, "convolution; depthwise.*"},
    {"NarrowImages", kFloatAndBytes, NarrowImages,
     "((copy|view); )+depthwise[^;]*; ((copy|view); )+pool; ((copy|view|elementwise); )+resize(; "
     "(copy|view|elementwise))+"},
    {"TiledTransposedConvolution", kFloatAndUint8, TiledTransposedConvolution, "dense; copy; view"},
    {"Winograd3x3", kOnlyFloat32, Winograd<3, 3>, "winograd \\+ residual", 3},
    {"Winograd5x5", kOnlyFloat32, Winograd<5, 5>, "winograd \\+ residual", 2},
    {"Winograd1x3", kOnlyFloat32, Winograd<1, 3>, "winograd \\+ residual", 2},
    {"Winograd1x5", kOnlyFloat32, Winograd<1, 5>, "winograd \\+ residual", 2},
    {"Winograd1x7", kOnlyFloat32, Winograd<1, 7>, "winograd \\+ residual", 2},
    {"WinogradOfBytes", kBytes, Winograd<3, 3>, "winograd \\+ residual.*", 2, false, true},
    {"DilatedWinograd", kOnlyFloat32, DilatedWinograd, "winograd \\+ function", 4},
    {"DilatedWinogradOfBytes", kBytes, DilatedWinograd, "winograd \\+ table", 2, false, true},
    {"InvertedResidual", kFloatAndBytes, InvertedResidual, "dense; depthwise; (copy; )?dense.*", 3,
     true},
    {"StreamedBranches", kFloatAndBytes, StreamedBranches,
     "convolution; depthwise; elementwise; pool; resize", 2, true},
    {"ManyColumns", kFloatAndBytes, ManyColumns, "dense.*", 2},
};

}  // namespace

std::span<const Recipe> FusionRecipes() { return kFusions; }

}  // namespace nnsl::conformance
