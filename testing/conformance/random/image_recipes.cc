// Convolutions, matrix products, pooling and resizing.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "testing/conformance/random/layers.h"
#include "testing/conformance/random/recipe.h"

namespace nnsl::conformance {
namespace {

// An input for the window, which it gives a layout and a padding.
Id ImageFor(CaseBuilder& b, Window& window, int channels, int64_t work_per_pixel) {
  const Shape image = AnyImage(b.dice(), channels, work_per_pixel);
  window.nchw = b.dice().Chance(0.2);
  ChoosePadding(b.dice(), image, window);
  return b.Input(InLayout(image, window.nchw));
}

// Output channels, but few enough that an image of several pixels is affordable.
int ChannelsAfter(Dice& dice, int fan_in) {
  return std::min(AnyChannels(dice), std::max(100'000 / fan_in, 1));
}

void Convolve(CaseBuilder& b, int32_t) {
  Window window = AnyWindow(b.dice(), true);
  const int depth = AnyChannels(b.dice());
  const int channels = ChannelsAfter(b.dice(), window.area() * depth);
  const Id x =
      ImageFor(b, window, depth, int64_t{window.area()} * depth * channels + 40L * channels);
  Convolution(b, x, window, channels, AnyFusedActivation(b.dice()));
}

void ConvolveDepthwise(CaseBuilder& b, int32_t) {
  Window window = AnyWindow(b.dice(), true);
  if (window.area() == 1 && b.dice().Chance(0.8)) window.height.size = window.width.size = 3;
  const int multiplier = b.dice().Pick({1, 1, 1, 1, 2, 3, 8});
  const int depth = std::max(AnyChannels(b.dice()) / multiplier, 1);
  const Id x = ImageFor(b, window, depth, int64_t{40 + window.area()} * depth * multiplier);
  Depthwise(b, x, window, multiplier, AnyFusedActivation(b.dice()));
}

void ConvolveGroups(CaseBuilder& b, int32_t code) {
  Window window = AnyWindow(b.dice(), false);
  const int groups = b.dice().Between(1, 4);
  const int depth = b.dice().Between(1, 20);
  const int channels = groups * b.dice().Between(1, 20);
  const int fan_in = window.area() * depth;
  const Id x = ImageFor(b, window, groups * depth, int64_t{fan_in + 40} * channels);
  const Filter filter =
      MakeFilter(b, x, {{channels, window.height.size, window.width.size, depth}, fan_in});
  Ids inputs = {x, filter.weights, filter.bias};
  AppendPlacement(b, window, inputs);
  inputs.insert(inputs.end(),
                {b.Int(groups), b.Int(AnyFusedActivation(b.dice())), b.Bool(window.nchw)});
  b.Apply(code, inputs, b.AnyFormat());
}

// Chooses the output's extent: one from which the forward convolution would give `extent`.
int TransposedExtent(Dice& dice, int32_t padding, int extent, WindowAxis& axis) {
  const int full = (extent - 1) * axis.stride + axis.size;
  axis.before = dice.Between(0, (axis.size - 1) / 2);
  axis.after = dice.Between(0, (axis.size - 1) / 2);
  if (padding != ANEURALNETWORKS_PADDING_SAME) return full;
  return extent * axis.stride - dice.Pick({0, 0, axis.stride - 1});
}

void ConvolveTransposed(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  Window window = AnyWindow(dice, false);
  for (WindowAxis* axis : {&window.height, &window.width}) {
    axis->size = std::clamp(axis->size, axis->stride, 5);
  }
  window.nchw = dice.Chance(0.2);
  window.padding = dice.Pick<int32_t>(
      {kExplicitPadding, ANEURALNETWORKS_PADDING_SAME, ANEURALNETWORKS_PADDING_VALID});
  const int depth = AnyChannels(dice);
  const int fan_in = window.area() * depth;
  const int channels = ChannelsAfter(dice, fan_in);
  const int growth = window.height.stride * window.width.stride;
  const Shape image = AnyImage(dice, depth, int64_t{fan_in + 40 * growth} * channels);
  const Shape output = {image[0], TransposedExtent(dice, window.padding, image[1], window.height),
                        TransposedExtent(dice, window.padding, image[2], window.width), channels};

  const Id x = b.Input(InLayout(image, window.nchw));
  const Filter filter =
      MakeFilter(b, x, {{channels, window.height.size, window.width.size, depth}, fan_in});
  Ids inputs = {x, filter.weights, filter.bias};
  if (window.padding != kExplicitPadding) inputs.push_back(b.Ints(InLayout(output, window.nchw)));
  AppendPlacement(b, window, inputs);
  inputs.insert(inputs.end(), {b.Int(AnyFusedActivation(dice)), b.Bool(window.nchw)});
  b.Apply(code, inputs, b.AnyFormat());
}

void FullyConnect(CaseBuilder& b, int32_t) {
  Dice& dice = b.dice();
  const int depth = AnyChannels(dice) * dice.Pick({1, 1, 1, 7});
  const int units = AnyChannels(dice);
  const int rows = dice.Pick({1, dice.Between(1, std::min(40, 1'000'000 / (depth * units)))});
  const Shape shape = dice.Pick<Shape>({{rows, depth}, {1, rows, depth}, {rows, 1, 1, depth}});
  const Id x = b.Input(shape);
  Dense(b, x, units, AnyFusedActivation(dice));
}

void MultiplyMatrices(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  Shape left;
  for (int axes = dice.Between(0, 2); axes > 0; --axes) left.push_back(dice.Between(1, 3));
  Shape right = left;
  const int depth = AnyChannels(dice);
  const auto append = [&](Shape& shape, bool depth_first) {
    const int other = dice.Between(1, 40);
    shape.push_back(depth_first ? depth : other);
    shape.push_back(depth_first ? other : depth);
  };
  const bool transpose_left = dice.Chance(0.3);
  const bool transpose_right = dice.Chance(0.5);
  append(left, transpose_left);
  append(right, !transpose_right);
  const Id x = b.Input(left);
  const double limit = b.type() == Type::kInt32 ? 50 : 3 / b.Magnitude(x) / std::sqrt(depth);
  const Id y = b.Input(right, {-limit, limit}, dice.Chance(0.7) ? Role::kInput : Role::kWeights);
  b.WillSum(depth, {x, y});
  const Ids inputs = {x, y, b.Bool(transpose_left), b.Bool(transpose_right)};
  b.Apply(code, inputs, b.AnyFormat());
}

void PoolImage(CaseBuilder& b, int32_t code) {
  Window window = AnyWindow(b.dice(), false);
  if (window.area() == 1 && b.dice().Chance(0.8)) window = SquareWindow(2, 2);
  const int channels = AnyChannels(b.dice());
  const Id x = ImageFor(b, window, channels, int64_t{window.area()} * channels);
  if (b.dice().Chance(0.2)) {  // Global pooling.
    const Shape shape = b.shape(x);
    window.height = {.size = shape[window.nchw ? 2 : 1]};
    window.width = {.size = shape[window.nchw ? 3 : 2]};
    window.padding = ANEURALNETWORKS_PADDING_VALID;
  }
  Pool(b, code, x, window, AnyFusedActivation(b.dice()));
}

// Whether the choice of a nearest pixel could depend on how a driver rounds its coordinates: an
// output lies on the border between two inputs, and the ratio of the sizes is not exact in binary.
bool IsAmbiguous(int from, int to, Sampling sampling) {
  const int corners = sampling == Sampling::kAlignCorners ? 1 : 0;
  const int numerator = from - corners;
  const int denominator = to - corners;
  if (denominator == 0) return false;
  const int reduced = denominator / std::gcd(numerator, denominator);
  if ((reduced & (reduced - 1)) == 0) return false;
  for (int i = 0; i < to; ++i) {
    // The coordinate that is rounded down, times twice the denominator.
    const int coordinate =
        (2 * i + (sampling == Sampling::kHalfPixel ? 1 : 0)) * numerator + corners * denominator;
    if (coordinate > 0 && coordinate % (2 * denominator) == 0) return true;
  }
  return false;
}

void ResizeImage(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  const Sampling sampling = AnySampling(dice);
  const bool nchw = dice.Chance(0.2);
  const bool by_scale = dice.Chance(0.3);
  Shape image = {dice.Between(1, 2), 0, 0, std::min(AnyChannels(dice), 70)};
  Id targets[3] = {};
  for (const int axis : {1, 2}) {
    double scale = 0;
    int extent = 0;
    do {
      image[axis] = dice.Between(1, 12);
      scale = dice.Pick({0.5, 0.75, 1.5, 2.0, 2.0, 3.0});
      extent = by_scale || dice.Chance(0.5) ? static_cast<int>(image[axis] * scale)
                                            : dice.Between(1, 20);
    } while (extent == 0 || (code == ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR &&
                             IsAmbiguous(image[axis], extent, sampling)));
    targets[axis] = by_scale ? b.Real(scale) : b.Int(extent);
  }
  // An error in a coordinate is multiplied by the step between neighbours, so those are small.
  const Id x = b.Input(InLayout(image, nchw), b.quantized() ? b.AnyRange() : Range{-1, 1});
  Resize(b, code, x, targets[2], targets[1], sampling, nchw);
}

constexpr Type kMatrixTypes[] = {Type::kFloat32, Type::kInt8, Type::kFloat16, Type::kInt32};

constexpr OperationRecipe kImageRecipes[] = {
    {ANEURALNETWORKS_CONV_2D, kReals, Convolve, 12},
    {ANEURALNETWORKS_DEPTHWISE_CONV_2D, kReals, ConvolveDepthwise, 8},
    {ANEURALNETWORKS_GROUPED_CONV_2D, kReals, ConvolveGroups, 2},
    {ANEURALNETWORKS_TRANSPOSE_CONV_2D, kReals, ConvolveTransposed, 3},
    {ANEURALNETWORKS_FULLY_CONNECTED, kReals, FullyConnect, 4},
    {ANEURALNETWORKS_BATCH_MATMUL, kMatrixTypes, MultiplyMatrices, 2},
    {ANEURALNETWORKS_AVERAGE_POOL_2D, kReals, PoolImage, 3},
    {ANEURALNETWORKS_MAX_POOL_2D, kReals, PoolImage, 3},
    {ANEURALNETWORKS_L2_POOL_2D, kFloats, PoolImage},
    {ANEURALNETWORKS_RESIZE_BILINEAR, kReals, ResizeImage, 2},
    {ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR, kReals, ResizeImage, 2},
};

}  // namespace

std::span<const OperationRecipe> ImageRecipes() { return kImageRecipes; }

}  // namespace nnsl::conformance
