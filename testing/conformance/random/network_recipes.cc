// Parts of real networks, which a graph compiler is likely to fuse.
#include <algorithm>
#include <cmath>
#include <vector>

#include "testing/conformance/random/layers.h"
#include "testing/conformance/random/recipe.h"

namespace nnsl::conformance {
namespace {

constexpr int32_t kAdd = ANEURALNETWORKS_ADD;
constexpr int32_t kMul = ANEURALNETWORKS_MUL;
constexpr int32_t kRelu6 = ANEURALNETWORKS_FUSED_RELU6;

// An image that is cheap enough for a network with this many multiply-adds for each element.
Id Image(CaseBuilder& b, int channels, int work_per_element) {
  return b.Input(AnyImage(b.dice(), channels, int64_t{channels} * (work_per_element + 80)));
}

// Sometimes makes an intermediate result an output too, which must survive being fused.
Id Tap(CaseBuilder& b, Id x) {
  if (b.dice().Chance(0.12)) b.Expose(x);
  return x;
}

Id Constant(CaseBuilder& b, double value) {
  return b.Tensor(Format::Spanning(b.type(), {0, value}), {1}, {value}, Role::kConstant);
}

Id PerChannel(CaseBuilder& b, Id x, Range range) {
  return b.Input({b.shape(x).back()}, range, Role::kWeights);
}

Id EitherOrder(CaseBuilder& b, int32_t code, Id x, Id y, int32_t activation = kLinear) {
  return Tap(b, b.dice().Chance(0.5) ? Arithmetic(b, code, x, y, activation)
                                     : Arithmetic(b, code, y, x, activation));
}

Id Pointwise(CaseBuilder& b, Id x, int channels, int32_t activation = kLinear) {
  return Tap(b, Convolution(b, x, SquareWindow(1), channels, activation));
}

Window AnyWindowOn(CaseBuilder& b, Id x, bool may_dilate) {
  Window window = AnyWindow(b.dice(), may_dilate);
  ChoosePadding(b.dice(), b.shape(x), window);
  return window;
}

// A convolution of some kind that keeps the shape.
Id SameShapeLayer(CaseBuilder& b, Id x, int32_t activation = kLinear) {
  const int channels = b.shape(x).back();
  if (b.dice().Chance(0.35)) {
    return Tap(b, Depthwise(b, x, SquareWindow(b.dice().Pick({3, 3, 5, 7})), 1, activation));
  }
  const int size = channels <= 40 ? b.dice().Pick({1, 3}) : 1;
  return Tap(b, Convolution(b, x, SquareWindow(size), channels, activation));
}

// An image for that many SameShapeLayers.
Id ImageForLayers(CaseBuilder& b, int layers) {
  const int channels = AnyChannels(b.dice());
  return Image(b, channels, layers * channels * (channels <= 40 ? 5 : 1));
}

Id Swish(CaseBuilder& b, Id x) {
  return EitherOrder(b, kMul, x, Tap(b, Unary(b, ANEURALNETWORKS_LOGISTIC, x)));
}

Id HardSigmoid(CaseBuilder& b, Id x) {
  const Id shifted = Arithmetic(b, kAdd, x, Constant(b, 3), kRelu6);
  return b.Apply(kMul, {shifted, Constant(b, 1.0 / 6), b.Int(kLinear)},
                 Format::Spanning(b.type(), {0, 1}));
}

Id HardSwish(CaseBuilder& b, Id x) {
  if (b.dice().Chance(0.4)) return Unary(b, ANEURALNETWORKS_HARD_SWISH, x);
  if (b.dice().Chance(0.5)) return EitherOrder(b, kMul, x, HardSigmoid(b, x));
  const Id product = Arithmetic(b, kMul, x, Arithmetic(b, kAdd, x, Constant(b, 3), kRelu6));
  return Arithmetic(b, kMul, product, Constant(b, 1.0 / 6));
}

Id PadImage(CaseBuilder& b, Id x) {
  std::vector<int32_t> paddings(8);
  for (int i = 2; i < 6; ++i) paddings[i] = b.dice().Between(0, 3);
  if (b.dice().Chance(0.1)) paddings[7] = b.dice().Between(1, 5);
  return b.Apply(ANEURALNETWORKS_PAD, {x, b.Ints({4, 2}, paddings)});
}

Id AnyPool(CaseBuilder& b, Id x) {
  const int32_t code =
      b.dice().Pick({ANEURALNETWORKS_MAX_POOL_2D, ANEURALNETWORKS_AVERAGE_POOL_2D});
  return Pool(b, code, x, AnyWindowOn(b, x, false));
}

void PadThenWindow(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int channels = dice.Between(1, 40);
  const Id x = Tap(b, PadImage(b, Image(b, dice.Pick({3, dice.Between(1, 24)}), 25 * channels)));
  const Window window = AnyWindowOn(b, x, true);
  const int32_t activation = AnyFusedActivation(dice);
  const int kind = dice.Between(0, 4);
  if (kind == 0) {
    AnyPool(b, x);  // Here the padding takes part, unlike a pool's own.
  } else if (kind <= 2) {
    Depthwise(b, x, window, 1, activation);
  } else {
    Convolution(b, x, window, channels, activation);
  }
}

void Residual(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id x = ImageForLayers(b, 2);
  const Id skip = dice.Pick({0, 0, 1}) == 0 ? x : SameShapeLayer(b, x);
  const Id y = SameShapeLayer(b, x, dice.Chance(0.7) ? kLinear : AnyFusedActivation(dice));
  const Id sum = EitherOrder(b, kAdd, y, skip, AnyFusedActivation(dice));
  if (dice.Chance(0.5)) AnyActivation(b, sum);
}

// A batch normalization that the converter left unfolded, and an activation.
void ScaleAndShift(CaseBuilder& b) {
  Id x = SameShapeLayer(b, ImageForLayers(b, 1));
  if (b.dice().Chance(0.7)) x = EitherOrder(b, kMul, x, PerChannel(b, x, {-1, 1.5}));
  if (b.dice().Chance(0.7)) x = EitherOrder(b, kAdd, x, PerChannel(b, x, {-1, 1}));
  if (b.dice().Chance(0.3)) {
    const Id slopes = PerChannel(b, x, {-0.5, 1});
    b.Apply(ANEURALNETWORKS_PRELU, {x, slopes}, b.AnyFormat());
  } else {
    AnyActivation(b, x);
  }
}

void InvertedResidual(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int channels = dice.Between(1, 40);
  const int expanded = std::min(channels * dice.Between(1, 6), 150);
  const int stride = dice.Pick({1, 1, 2});
  const bool swishes = dice.Chance(0.3);
  const int32_t activation = swishes ? kLinear : kRelu6;
  const Id x = Image(b, channels, 2 * expanded + 60 * expanded / channels);
  Id y = Pointwise(b, x, expanded, activation);
  if (swishes) y = Swish(b, y);
  y = Tap(b, Depthwise(b, y, SquareWindow(dice.Pick({3, 3, 5}), stride), 1, activation));
  if (swishes) y = Swish(b, y);
  y = Pointwise(b, y, channels);
  if (stride == 1) EitherOrder(b, kAdd, x, y);
}

void SqueezeExcite(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int channels = AnyChannels(dice);
  const Id x = Tap(b, Depthwise(b, Image(b, channels, 50), SquareWindow(3), 1, kRelu6));
  const bool keep_axes = dice.Chance(0.5);
  Id gate = Mean(b, x, {1, 2}, keep_axes);
  if (!keep_axes) gate = Reshape(b, gate, {b.shape(x)[0], 1, 1, channels});
  gate = Pointwise(b, gate, (channels + 3) / 4, ANEURALNETWORKS_FUSED_RELU);
  gate = Pointwise(b, gate, channels);
  gate = dice.Chance(0.5) ? Unary(b, ANEURALNETWORKS_LOGISTIC, gate) : HardSigmoid(b, gate);
  const Id excited = EitherOrder(b, kMul, x, gate);
  if (dice.Chance(0.5)) Pointwise(b, excited, dice.Between(1, 24));
}

void ConvolutionThenSwish(CaseBuilder& b) { Swish(b, SameShapeLayer(b, ImageForLayers(b, 1))); }

void ConvolutionThenHardSwish(CaseBuilder& b) {
  HardSwish(b, SameShapeLayer(b, ImageForLayers(b, 1)));
}

void Inception(CaseBuilder& b) {
  Dice& dice = b.dice();
  const Id x = Image(b, dice.Between(1, 40), 500);
  const bool one_format = dice.Chance(0.7);
  Ids branches(dice.Between(2, 4));
  for (Id& branch : branches) {
    const Id from = dice.Chance(0.2) ? Pool(b, ANEURALNETWORKS_MAX_POOL_2D, x, SquareWindow(3)) : x;
    const Window window = SquareWindow(dice.Pick({1, 1, 3, 5}));
    branch = Tap(b, Convolution(b, from, window, dice.Between(1, 35), ANEURALNETWORKS_FUSED_RELU));
    if (one_format) {
      b.operand(branch).scale = b.format(branches[0]).scale;
      b.operand(branch).zero_point = b.format(branches[0]).zero_point;
    }
  }
  if (dice.Chance(0.3)) branches.push_back(dice.Pick({x, branches[0]}));
  const Id joined = Tap(b, Concatenate(b, branches, 3));
  if (dice.Chance(0.5)) Pointwise(b, joined, dice.Between(1, 24));
}

// The ratio 2 is exact in binary, unless the corners are aligned.
Id Double(CaseBuilder& b, Id x) {
  const Shape shape = b.shape(x);
  const int32_t code =
      b.dice().Pick({ANEURALNETWORKS_RESIZE_BILINEAR, ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR});
  const Sampling sampling = b.dice().Pick({Sampling::kPlain, Sampling::kHalfPixel});
  const Id width = b.Int(2 * shape[2]);
  return Resize(b, code, x, width, b.Int(2 * shape[1]), sampling);
}

void FeaturePyramid(CaseBuilder& b) {
  const int channels = AnyChannels(b.dice());
  const Id coarse = Pointwise(b, Image(b, b.dice().Between(1, 24), 80 * channels), channels);
  const Id enlarged = Tap(b, Double(b, coarse));
  const Id lateral = b.Input(b.shape(enlarged));
  EitherOrder(b, kAdd, enlarged, lateral, AnyFusedActivation(b.dice()));
}

void Classifier(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int channels = AnyChannels(dice);
  Id x = Image(b, dice.Between(1, 4), 30 * channels);
  const Window stem = SquareWindow(dice.Pick({3, 5, 7}), 2);
  x = Tap(b, Convolution(b, x, stem, channels, ANEURALNETWORKS_FUSED_RELU));
  x = Mean(b, Tap(b, AnyPool(b, x)), {1, 2}, dice.Chance(0.5));
  x = Tap(b, Dense(b, x, AnyChannels(dice)));
  const Id beta = b.Real(1);
  b.Apply(ANEURALNETWORKS_SOFTMAX, {x, beta}, ResultFormat(b, ANEURALNETWORKS_SOFTMAX, x));
}

void LayerNorm(CaseBuilder& b) {
  Dice& dice = b.dice();
  // A short row could have next to no variance, and the division would magnify every error.
  const Id x = b.Input({dice.Between(1, 2), dice.Between(1, 20), 8 + AnyChannels(dice)});
  const Id mean = Tap(b, Mean(b, x, {dice.Pick({2, -1})}, true));
  const Id centred = Arithmetic(b, ANEURALNETWORKS_SUB, x, mean);
  const Id variance = Mean(b, Arithmetic(b, kMul, centred, centred), {2}, true);
  const Id inverse =
      Unary(b, ANEURALNETWORKS_RSQRT, Arithmetic(b, kAdd, variance, Constant(b, 1e-3)));
  const Id gain = PerChannel(b, x, {0.5, 1.5});
  const Id shift = PerChannel(b, x, {-1, 1});
  if (dice.Chance(0.5)) {
    const Id normal = EitherOrder(b, kMul, centred, inverse);
    EitherOrder(b, kAdd, EitherOrder(b, kMul, normal, gain), shift);
    return;
  }
  // As Keras writes it: x * factor + (shift - mean * factor).
  const Id factor = Arithmetic(b, kMul, inverse, gain);
  const Id offset = Arithmetic(b, ANEURALNETWORKS_SUB, shift, Arithmetic(b, kMul, mean, factor));
  Arithmetic(b, kAdd, Arithmetic(b, kMul, x, factor), offset);
}

void Attention(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int batches = dice.Between(1, 2);
  const int tokens = dice.Between(1, 24);
  const int heads = dice.Between(1, 3);
  const int depth = dice.Between(1, 20);
  const Id x = b.Input({batches, tokens, heads * depth});
  const auto project = [&](const std::vector<int32_t>& order) {
    return Transpose(b, Reshape(b, Dense(b, x, heads * depth), {batches, tokens, heads, depth}),
                     order);
  };
  const auto multiply = [&](Id left, Id right, bool transposed, Format format) {
    return b.Apply(ANEURALNETWORKS_BATCH_MATMUL, {left, right, b.Bool(false), b.Bool(transposed)},
                   format);
  };
  const bool keys_as_rows = dice.Chance(0.5);
  const Id queries = project({0, 2, 1, 3});
  const Id keys = keys_as_rows ? project({0, 2, 1, 3}) : project({0, 2, 3, 1});
  const Id values = project({0, 2, 1, 3});
  const double spread = 4 * std::sqrt(depth);
  Id scores =
      multiply(queries, keys, keys_as_rows, Format::Spanning(b.type(), {-3 * spread, 3 * spread}));
  scores = Arithmetic(b, kMul, scores, Constant(b, 1 / spread));
  if (dice.Chance(0.3)) scores = Arithmetic(b, kAdd, scores, b.Input({batches, 1, 1, tokens}));
  const Id weights = Tap(b, b.Apply(ANEURALNETWORKS_SOFTMAX, {scores, b.Real(1)},
                                    ResultFormat(b, ANEURALNETWORKS_SOFTMAX, scores)));
  const Id mixed = Transpose(b, multiply(weights, values, false, b.AnyFormat()), {0, 2, 1, 3});
  const Id output = Dense(b, Reshape(b, mixed, b.shape(x)), heads * depth);
  EitherOrder(b, kAdd, Reshape(b, output, b.shape(x)), x);
}

void Perceptron(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int width = AnyChannels(dice);
  const Id x = b.Input({dice.Between(1, 24), width});
  const Id hidden = AnyActivation(b, Tap(b, Dense(b, x, AnyChannels(dice))));
  EitherOrder(b, kAdd, Tap(b, Dense(b, hidden, width)), x, AnyFusedActivation(dice));
}

void DequantizedWeights(CaseBuilder& b) {
  Dice& dice = b.dice();
  const int channels = dice.Between(1, 40);
  Id x = Image(b, dice.Between(1, 40), 10 * channels);
  const Window window = SquareWindow(dice.Pick({1, 3}));
  x = Tap(b, Convolution(b, x, window, channels, AnyFusedActivation(dice), true));
  if (dice.Chance(0.5)) x = Tap(b, Depthwise(b, x, SquareWindow(3), 1, kRelu6, true));
  if (dice.Chance(0.5)) Dense(b, x, dice.Between(1, 24), kLinear, true);
}

// A MEAN whose output has its own scale, which NNAPI cannot say in one operation.
void RequantizedMean(CaseBuilder& b) {
  const Id x = Image(b, AnyChannels(b.dice()), 0);
  const Id real = Tap(b, b.Apply(ANEURALNETWORKS_DEQUANTIZE, {x}, {Type::kFloat32}));
  const std::vector<int32_t> axes = b.dice().Chance(0.8) ? std::vector{1, 2} : std::vector{3};
  const Id mean = Tap(b, Mean(b, real, axes, b.dice().Chance(0.5)));
  b.Apply(ANEURALNETWORKS_QUANTIZE, {mean}, b.AnyFormat());
}

// Any step that keeps an image an image, given the earlier results.
Id AnyStep(CaseBuilder& b, const Ids& earlier) {
  Dice& dice = b.dice();
  const Id x = dice.Chance(0.8) ? earlier.back() : earlier[dice.Bits() % earlier.size()];
  const Shape shape = b.shape(x);
  const Id twin = *std::ranges::find_if(earlier, [&](Id id) { return b.shape(id) == shape; });
  const bool may_grow = shape.count() < 4000;
  const int32_t activation = AnyFusedActivation(dice);
  switch (dice.Between(0, 11)) {
    case 0:
      return SameShapeLayer(b, x, activation);
    case 1:
      return Pointwise(b, x, dice.Between(1, 40), activation);
    case 2:
      return Depthwise(b, x, AnyWindowOn(b, x, true), 1, activation);
    case 3:
      return AnyPool(b, x);
    case 4:
      return EitherOrder(b, kAdd, x, twin, activation);
    case 5:
      return EitherOrder(b, kMul, twin, Unary(b, ANEURALNETWORKS_LOGISTIC, x));
    case 6:
      return may_grow ? Concatenate(b, {x, twin}, dice.Between(0, 3)) : x;
    case 7:
      return may_grow ? PadImage(b, x) : x;
    case 8:
      return may_grow ? Double(b, x) : x;
    case 9:
      return Transpose(b, x, dice.Permutation(4));
    case 10:
      return b.Apply(ANEURALNETWORKS_SLICE,
                     {x, b.Ints(std::vector{0, shape[1] / 3, 0, dice.Between(0, shape[3] / 2)}),
                      b.Ints(std::vector{-1, -1, -1, -1})});
    default:
      return Reshape(b, x, {shape[0], shape[2], shape[1], shape[3]});
  }
}

void AnyGraph(CaseBuilder& b) {
  Ids results = {Image(b, b.dice().Between(1, 40), 300)};
  results.push_back(AnyActivation(b, results[0]));
  for (int steps = b.dice().Between(2, 7); steps > 0; --steps) {
    const Id next = Tap(b, AnyStep(b, results));
    results.push_back(b.dice().Chance(0.2) ? AnyActivation(b, next) : next);
  }
}

// float16 is rare in networks, and its tolerance soon grows too wide to say much.
constexpr Type kUsual[] = {Type::kFloat32, Type::kInt8,  Type::kUint8,  Type::kFloat32,
                           Type::kInt8,    Type::kUint8, Type::kFloat16};
constexpr Type kAttentive[] = {Type::kFloat32, Type::kInt8};

constexpr NetworkRecipe kNetworkRecipes[] = {
    {"pad", kUsual, PadThenWindow, 4},
    {"residual", kUsual, Residual, 5},
    {"scale_and_shift", kUsual, ScaleAndShift, 3},
    {"inverted_residual", kUsual, InvertedResidual, 4},
    {"squeeze_excite", kUsual, SqueezeExcite},
    {"swish", kUsual, ConvolutionThenSwish},
    {"hard_swish", kUsual, ConvolutionThenHardSwish, 3},
    {"inception", kUsual, Inception, 3},
    {"pyramid", kUsual, FeaturePyramid},
    {"classifier", kUsual, Classifier},
    {"layer_norm", kOnlyFloat32, LayerNorm},
    {"attention", kAttentive, Attention},
    {"perceptron", kUsual, Perceptron},
    {"dequantized_weights", kOnlyFloat32, DequantizedWeights},
    {"requantized_mean", kBytes, RequantizedMean},
    {"any", kUsual, AnyGraph, 8},
};

}  // namespace

std::span<const NetworkRecipe> NetworkRecipes() { return kNetworkRecipes; }

}  // namespace nnsl::conformance
