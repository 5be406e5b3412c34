// Convolutions in two and three dimensions.
#include <cstring>

#include "clients/tflite/error.h"
#include "clients/tflite/lowerings/fused_activation.h"
#include "clients/tflite/lowerings/layer.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/lowerings/window.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/folding.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

Layer ReadConvolution(const Operator& op, int64_t channel_axis) {
  const Tensor input = op.input(0, 4);
  const Tensor weights = op.input(1, 4);
  Layer layer = ReadLayer(op, {}, channel_axis);
  if (IsHybrid(input, weights)) {
    layer.input = QuantizeRows(layer.input, weights.format().is_per_channel());
  }
  return layer;
}

// How many times `part` goes into `whole`, which are numbers of channels.
int64_t ChannelRatio(int64_t whole, int64_t part) {
  Require(part > 0 && whole > 0 && whole % part == 0, whole, " channels are not a multiple of ",
          part);
  return whole / part;
}

// NNAPI's grouped convolution has no dilation, so the gaps become zeros in the weights.
Tensor DilateWeights(Tensor weights, const Window& y, const Window& x) {
  Format plain = weights.format();
  plain.channel_scales = {};
  const Tensor dilated =
      Dilate(Dilate(Reinterpret(weights, {plain, weights.shape()}), 1, y.dilation), 2, x.dilation);
  if (dilated->is_static) Fold({dilated});
  return Reinterpret(dilated, {weights.format(), dilated.shape()});
}

void Conv2d(const Operator& op) {
  const auto& options = op.options<schema::Conv2DOptions>();
  Layer layer = ReadConvolution(op, 0);
  const Window y(options.padding(), layer.input.extent(1), layer.weights.extent(1),
                 options.stride_h(), options.dilation_h());
  const Window x(options.padding(), layer.input.extent(2), layer.weights.extent(2),
                 options.stride_w(), options.dilation_w());
  const FuseCode activation = FuseCodeOf(options.activation());
  const int64_t groups = ChannelRatio(layer.input.extent(3), layer.weights.extent(3));
  if (groups == 1)
    return op.SetOutput(Convolve(ANEURALNETWORKS_CONV_2D, layer, y, x, {}, activation));
  if (y.dilation != 1 || x.dilation != 1) layer.weights = DilateWeights(layer.weights, y, x);
  op.SetOutput(Convolve(ANEURALNETWORKS_GROUPED_CONV_2D, layer, y, x, {groups}, activation));
}

void DepthwiseConv2d(const Operator& op) {
  const auto& options = op.options<schema::DepthwiseConv2DOptions>();
  const Layer layer = ReadConvolution(op, 3);
  const Window y(options.padding(), layer.input.extent(1), layer.weights.extent(1),
                 options.stride_h(), options.dilation_h());
  const Window x(options.padding(), layer.input.extent(2), layer.weights.extent(2),
                 options.stride_w(), options.dilation_w());
  // The multiplier in the options is not reliable, and TensorFlow Lite ignores it too.
  const int64_t multiplier = ChannelRatio(layer.weights.extent(3), layer.input.extent(3));
  op.SetOutput(Convolve(ANEURALNETWORKS_DEPTHWISE_CONV_2D, layer, y, x, {multiplier},
                        FuseCodeOf(options.activation())));
}

Tensor ConvolveTransposed(const Layer& layer, const Shape& shape, schema::Padding padding,
                          int64_t stride_y, int64_t stride_x, FuseCode activation) {
  Graph& graph = layer.input.graph();
  const PaddingCode scheme = padding == schema::Padding::SAME ? ANEURALNETWORKS_PADDING_SAME
                                                              : ANEURALNETWORKS_PADDING_VALID;
  return graph.Add(ANEURALNETWORKS_TRANSPOSE_CONV_2D,
                   {layer.input, layer.weights, layer.bias, graph.Ints(shape), scheme, stride_x,
                    stride_y, activation, false},
                   {layer.result, shape});
}

void TransposeConv(const Operator& op) {
  const auto& options = op.options<schema::TransposeConvOptions>();
  Layer layer = ReadLayer(op, {.input = 2, .weights = 1, .bias = 3}, 0);
  if (IsHybrid(op.input(2, 4), op.input(1, 4))) layer.input = QuantizeRows(layer.input, true);
  const Shape shape = Shape(op.integers(0)).With(0, layer.input.extent(0));
  op.SetOutput(ConvolveTransposed(layer, shape, options.padding(), options.stride_h(),
                                  options.stride_w(), FuseCodeOf(options.activation())));
}

void Convolution2dTransposeBias(const Operator& op) {
  struct {
    int32_t padding;  // 1 for SAME.
    int32_t stride_x;
    int32_t stride_y;
  } options{};
  Require(op.custom_options().size() >= sizeof options, "its options are missing");
  std::memcpy(&options, op.custom_options().data(), sizeof options);
  const bool is_same = options.padding == 1;
  const Layer layer = ReadLayer(op, {}, 0);
  const auto extent = [&](int64_t axis, int64_t stride) {
    return (layer.input.extent(axis) - 1) * stride +
           (is_same ? stride : layer.weights.extent(axis));
  };
  const Shape shape{layer.input.extent(0), extent(1, options.stride_y), extent(2, options.stride_x),
                    layer.bias.extent(0)};
  op.SetOutput(ConvolveTransposed(layer, shape,
                                  is_same ? schema::Padding::SAME : schema::Padding::VALID,
                                  options.stride_y, options.stride_x, ANEURALNETWORKS_FUSED_NONE));
}

// A convolution in three dimensions is one in two, of images whose channels are the planes under
// the filter. The input is [n, z, y, x, in], and the weights are [z, y, x, in, out].
Tensor ConvolveVolume(const Layer& layer, const Window& z, const Window& y, const Window& x,
                      FuseCode activation) {
  const Shape& filter = layer.weights.shape();
  const Tensor padded = Pad(layer.input, {0, 0, z.before, z.after, 0, 0, 0, 0, 0, 0});
  Require(layer.weights.count() > 0, "the weights are empty");
  Tensors planes;
  for (int64_t tap = 0; tap < filter[0]; ++tap) {
    planes.push_back(Slice(padded, 1, {tap * z.dilation, z.output, z.stride}));
  }
  const Tensor stacked = Concatenate(planes, 4);
  const Layer flat{
      Reshape(stacked, Join({stacked.shape().Product(0, 2)}, stacked.shape().Part(2, 5))),
      Reshape(Transpose(layer.weights, {4, 1, 2, 0, 3}),
              {filter[4], filter[1], filter[2], filter[0] * filter[3]}),
      layer.bias, layer.result};
  return Reshape(Convolve(ANEURALNETWORKS_CONV_2D, flat, y, x, {}, activation),
                 {padded.extent(0), z.output, y.output, x.output, filter[4]});
}

// The window of axis 1, 2 or 3 of a volume.
Window VolumeWindow(const schema::Conv3DOptions& options, int64_t axis, int64_t extent,
                    Tensor weights) {
  const int64_t strides[] = {options.stride_d(), options.stride_h(), options.stride_w()};
  const int64_t dilations[] = {options.dilation_d(), options.dilation_h(), options.dilation_w()};
  return {options.padding(), extent, weights.extent(axis - 1), strides[axis - 1],
          dilations[axis - 1]};
}

Tensor BiasOrZeros(const Operator& op, size_t input, int64_t channels) {
  return op.has_input(input) ? op.real(input) : op.graph().Zeros({kFloat32, {channels}});
}

void Conv3d(const Operator& op) {
  const auto& options = op.options<schema::Conv3DOptions>();
  const Tensor input = ToFloat(op.input(0, 5));
  const Tensor weights = ToFloat(op.input(1, 5));
  const auto window = [&](int64_t axis) {
    return VolumeWindow(options, axis, input.extent(axis), weights);
  };
  op.SetOutput(ConvolveVolume({input, weights, BiasOrZeros(op, 2, weights.extent(4)), kFloat32},
                              window(1), window(2), window(3), FuseCodeOf(options.activation())));
}

// A plain convolution that computes every phase of the strides as more channels. Counted from the
// start of the padding, output cell * stride + phase is the sum over j of input cell - j times tap
// j * stride + phase.
void Conv3dTranspose(const Operator& op) {
  const auto& options = op.options<schema::Conv3DOptions>();
  const Shape shape = op.integers(0);
  Require(shape.rank() == 5, "the output shape ", shape, " must have rank 5");
  const Tensor input = ToFloat(op.input(2, 5));
  Tensor weights = ToFloat(op.input(1, 5));  // [z, y, x, out, in]
  const int64_t channels = weights.extent(3);
  std::vector<Window> windows;
  Shape phases;
  Shape taps_and_phases;
  std::vector<Range> wanted = {{0, input.extent(0)}};
  for (int64_t axis = 1; axis <= 3; ++axis) {
    const Window forward = VolumeWindow(options, axis, shape[axis], weights);
    Require(forward.output == input.extent(axis), "the output shape ", shape, " does not suit ",
            input.type());
    const int64_t taps = (forward.span + forward.stride - 1) / forward.stride;
    Integers padding(10, 0);
    padding[2 * axis - 1] = taps * forward.stride - forward.span;
    weights = Pad(Dilate(weights, axis - 1, forward.dilation), padding);
    phases.push_back(forward.stride);
    taps_and_phases = Join(taps_and_phases, {taps, forward.stride});
    wanted.push_back({forward.before, shape[axis]});
    Window& window = windows.emplace_back(schema::Padding::VALID, taps, taps, 1);
    window.output = (forward.before + shape[axis] + forward.stride - 1) / forward.stride;
    window.before = taps - 1;
    window.after = window.output - input.extent(axis);
  }
  wanted.push_back({0, channels});
  weights = Transpose(Reshape(weights, Join(taps_and_phases, {channels, weights.extent(4)})),
                      {0, 2, 4, 7, 1, 3, 5, 6});
  weights = Reshape(weights, Join(weights.shape().Part(0, 4), {phases.count() * channels}));
  for (int64_t axis = 0; axis < 3; ++axis) weights = Reverse(weights, axis);
  const Tensor bias = Tile(Flatten(BiasOrZeros(op, 3, channels)), {phases.count()});
  if (weights->is_static) Fold({weights});

  const Tensor cells = ConvolveVolume({input, weights, bias, kFloat32}, windows[0], windows[1],
                                      windows[2], FuseCodeOf(options.activation()));
  const Shape grid = cells.shape().Part(0, 4);
  const Tensor interleaved =
      Transpose(Reshape(cells, Join(Join(grid, phases), {channels})), {0, 1, 4, 2, 5, 3, 6, 7});
  const Shape whole{grid[0], grid[1] * phases[0], grid[2] * phases[1], grid[3] * phases[2],
                    channels};
  op.SetOutput(Slice(Reshape(interleaved, whole), wanted));
}

constexpr Lowering kConvolutionLowerings[] = {
    {"CONV_2D", Conv2d},
    {"CONV_3D", Conv3d},
    {"CONV_3D_TRANSPOSE", Conv3dTranspose},
    {"DEPTHWISE_CONV_2D", DepthwiseConv2d},
    {"TRANSPOSE_CONV", TransposeConv},
    {"Convolution2DTransposeBias", Convolution2dTransposeBias, "MediaPipe's custom operator."},
};

}  // namespace

Family ConvolutionFamily() { return {"Convolutions", kConvolutionLowerings}; }

}  // namespace nnsl::tflite
