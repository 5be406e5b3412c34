#include "testing/conformance/random/layers.h"

#include <cmath>

namespace nnsl::conformance {
namespace {

// The spread of a filter's outputs: enough to reach RELU6's limit now and then.
constexpr double kFilterGain = 2;

int ChannelsOf(const CaseBuilder& b, Id x, const Window& window) {
  return b.shape(x)[window.nchw ? 1 : 3];
}

// The optional end of a convolution's signature, which is sometimes there without need.
void AppendLayoutAndDilation(CaseBuilder& b, const Window& window, Ids& inputs) {
  const bool dilated =
      window.width.dilation > 1 || window.height.dilation > 1 || b.dice().Chance(0.2);
  if (dilated || window.nchw || b.dice().Chance(0.2)) inputs.push_back(b.Bool(window.nchw));
  if (dilated) {
    inputs.insert(inputs.end(), {b.Int(window.width.dilation), b.Int(window.height.dilation)});
  }
}

Id MakeWeights(CaseBuilder& b, const FilterLayout& layout, double magnitude) {
  if (layout.dequantized) {
    const Type stored =
        b.dice().Pick({Type::kUint8, Type::kInt8, Type::kInt8Symmetric, Type::kInt8PerChannel});
    return b.Apply(ANEURALNETWORKS_DEQUANTIZE,
                   {b.Weights(stored, layout.shape, magnitude, layout.channel_axis)}, {b.type()});
  }
  const bool per_channel = b.quantized() && b.style().per_channel && layout.may_be_per_channel;
  return b.Weights(per_channel ? Type::kInt8PerChannel : b.type(), layout.shape, magnitude,
                   layout.channel_axis);
}

}  // namespace

int32_t AnyFusedActivation(Dice& dice) {
  return dice.Pick<int32_t>({kLinear, kLinear, ANEURALNETWORKS_FUSED_RELU,
                             ANEURALNETWORKS_FUSED_RELU1, ANEURALNETWORKS_FUSED_RELU6});
}

Format ResultFormat(CaseBuilder& b, int32_t code, Id x) {
  const Format input = b.format(x);
  if (!IsQuantized(input.type)) return input;
  const int32_t lowest = InfoOf(input.type).lowest;
  switch (code) {
    case ANEURALNETWORKS_LOGISTIC:
    case ANEURALNETWORKS_SOFTMAX:
      return {input.type, 1.0F / 256, lowest};
    case ANEURALNETWORKS_TANH:
    case ANEURALNETWORKS_L2_NORMALIZATION:
      return {input.type, 1.0F / 128, lowest + 128};
    case ANEURALNETWORKS_RSQRT:
      return Format::Spanning(input.type, {0, b.dice().Real(1.5, 2.5)});
    case ANEURALNETWORKS_HARD_SWISH:
      return Format::Spanning(input.type, {-0.4, b.dice().Real(2, 7)});
    default:
      return input;
  }
}

Id Unary(CaseBuilder& b, int32_t code, Id x) {
  return b.Apply(code, {x}, ResultFormat(b, code, x));
}

Id AnyActivation(CaseBuilder& b, Id x) {
  return Unary(b,
               b.dice().Pick({ANEURALNETWORKS_RELU, ANEURALNETWORKS_RELU, ANEURALNETWORKS_RELU1,
                              ANEURALNETWORKS_RELU6, ANEURALNETWORKS_LOGISTIC, ANEURALNETWORKS_TANH,
                              ANEURALNETWORKS_HARD_SWISH}),
               x);
}

Id Arithmetic(CaseBuilder& b, int32_t code, Id x, Id y, int32_t activation) {
  const Id fused = b.Int(activation);
  return b.Apply(code, {x, y, fused}, Format::Spanning(b.format(x).type, b.AnyRange()));
}

Id Reshape(CaseBuilder& b, Id x, const Shape& shape) {
  return b.Apply(ANEURALNETWORKS_RESHAPE, {x, b.Ints(shape)});
}

Id Transpose(CaseBuilder& b, Id x, const std::vector<int32_t>& order) {
  return b.Apply(ANEURALNETWORKS_TRANSPOSE, {x, b.Ints(order)});
}

Id Mean(CaseBuilder& b, Id x, const std::vector<int32_t>& axes, bool keep_axes) {
  b.WillSum(b.shape(x).count(), {x});
  return b.Apply(ANEURALNETWORKS_MEAN, {x, b.Ints(axes), b.Int(keep_axes ? 1 : 0)});
}

Id Concatenate(CaseBuilder& b, Ids parts, int axis) {
  const Format format = b.dice().Chance(0.7) ? b.format(parts[0]) : b.AnyFormat();
  parts.push_back(b.Int(axis));
  return b.Apply(ANEURALNETWORKS_CONCATENATION, parts, format);
}

void AppendPlacement(CaseBuilder& b, const Window& window, Ids& inputs) {
  if (window.padding == kExplicitPadding) {
    inputs.insert(inputs.end(), {b.Int(window.width.before), b.Int(window.width.after),
                                 b.Int(window.height.before), b.Int(window.height.after)});
  } else {
    inputs.push_back(b.Int(window.padding));
  }
  inputs.insert(inputs.end(), {b.Int(window.width.stride), b.Int(window.height.stride)});
}

Filter MakeFilter(CaseBuilder& b, Id x, const FilterLayout& layout) {
  const Id weights =
      MakeWeights(b, layout, kFilterGain / b.Magnitude(x) / std::sqrt(layout.fan_in));
  const Shape channels = {layout.shape[layout.channel_axis]};
  if (!b.quantized()) {
    const Id bias = b.Input(channels, {-1, 1}, Role::kWeights);
    b.WillSum(layout.fan_in, {x, weights, bias});
    return {weights, bias};
  }
  const std::vector<float>& scales = b.operand(weights).channel_scales;
  const double unit = b.format(x).scale * (scales.empty() ? b.format(weights).scale : scales[0]);
  const Format format = {Type::kInt32, b.format(x).scale * b.format(weights).scale};
  return {weights, b.Random(format, channels, {-1 / unit, 1 / unit}, Role::kWeights)};
}

Id Convolution(CaseBuilder& b, Id x, const Window& window, int channels, int32_t activation,
               bool dequantized) {
  const int depth = ChannelsOf(b, x, window);
  const Filter filter =
      MakeFilter(b, x,
                 {.shape = {channels, window.height.size, window.width.size, depth},
                  .fan_in = window.area() * depth,
                  .dequantized = dequantized});
  Ids inputs = {x, filter.weights, filter.bias};
  AppendPlacement(b, window, inputs);
  inputs.push_back(b.Int(activation));
  AppendLayoutAndDilation(b, window, inputs);
  return b.Apply(ANEURALNETWORKS_CONV_2D, inputs, b.AnyFormat());
}

Id Depthwise(CaseBuilder& b, Id x, const Window& window, int multiplier, int32_t activation,
             bool dequantized) {
  const int channels = ChannelsOf(b, x, window) * multiplier;
  const Filter filter = MakeFilter(b, x,
                                   {.shape = {1, window.height.size, window.width.size, channels},
                                    .fan_in = window.area(),
                                    .channel_axis = 3,
                                    .dequantized = dequantized});
  Ids inputs = {x, filter.weights, filter.bias};
  AppendPlacement(b, window, inputs);
  inputs.insert(inputs.end(), {b.Int(multiplier), b.Int(activation)});
  AppendLayoutAndDilation(b, window, inputs);
  return b.Apply(ANEURALNETWORKS_DEPTHWISE_CONV_2D, inputs, b.AnyFormat());
}

Id Dense(CaseBuilder& b, Id x, int units, int32_t activation, bool dequantized) {
  const int depth = b.shape(x).back();
  const Filter filter = MakeFilter(b, x,
                                   {.shape = {units, depth},
                                    .fan_in = depth,
                                    .may_be_per_channel = false,
                                    .dequantized = dequantized});
  const Ids inputs = {x, filter.weights, filter.bias, b.Int(activation)};
  return b.Apply(ANEURALNETWORKS_FULLY_CONNECTED, inputs, b.AnyFormat());
}

Id Pool(CaseBuilder& b, int32_t code, Id x, const Window& window, int32_t activation) {
  b.WillSum(window.area(), {x});
  Ids inputs = {x};
  AppendPlacement(b, window, inputs);
  inputs.insert(inputs.end(),
                {b.Int(window.width.size), b.Int(window.height.size), b.Int(activation)});
  if (window.nchw || b.dice().Chance(0.3)) inputs.push_back(b.Bool(window.nchw));
  return b.Apply(code, inputs);
}

Sampling AnySampling(Dice& dice) {
  return dice.Pick({Sampling::kPlain, Sampling::kAlignCorners, Sampling::kHalfPixel});
}

Id Resize(CaseBuilder& b, int32_t code, Id x, Id width, Id height, Sampling sampling, bool nchw) {
  Ids inputs = {x, width, height};
  const bool plain = sampling == Sampling::kPlain && b.dice().Chance(0.7);
  if (!plain || nchw || code != ANEURALNETWORKS_RESIZE_BILINEAR || b.dice().Chance(0.5)) {
    inputs.push_back(b.Bool(nchw));
  }
  if (!plain) {
    inputs.insert(inputs.end(), {b.Bool(sampling == Sampling::kAlignCorners),
                                 b.Bool(sampling == Sampling::kHalfPixel)});
  }
  return b.Apply(code, inputs);
}

}  // namespace nnsl::conformance
