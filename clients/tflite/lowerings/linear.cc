// Convolutions and matrix products.
#include <cstring>

#include "clients/tflite/error.h"
#include "clients/tflite/lowerings/fused_activation.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/lowerings/window.h"
#include "clients/tflite/tensor/arithmetic.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/folding.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

// The operands of a layer that multiplies by weights and adds a bias, in formats that NNAPI takes.
struct Layer {
  Tensor input;
  Tensor weights;
  Tensor bias;
  Format result;
};

// Where an operator keeps those operands.
struct LayerInputs {
  size_t input = 0;
  size_t weights = 1;
  size_t bias = 2;
};

// A hybrid layer has float activations and 8-bit weights, and quantizes its input as it runs.
bool IsHybrid(Tensor input, Tensor weights) {
  return input.element() == Element::kFloat32 && weights.format().is_byte() &&
         weights.format().is_quantized();
}

Tensor QuantizeRows(Tensor x, bool asymmetric) {
  return x.graph().Add(NNSL_DYNAMIC_QUANTIZATION, {x, asymmetric}, x.type());
}

bool IsQuant8Layer(const Layer& layer) {
  const Format& weights = layer.weights.format();
  return layer.input.format().is_quant8() && layer.result.is_quant8() &&
         layer.input.element() == layer.result.element &&
         (weights.is_per_channel() ||
          (weights.is_quant8() && weights.element == layer.result.element)) &&
         (!layer.bias || layer.bias.format() == kInt32);
}

Layer ReadLayer(const Operator& op, const LayerInputs& at, int64_t channel_axis) {
  Layer layer{op.input(at.input), op.input(at.weights), op.optional_input(at.bias),
              op.output_format()};
  const Shape channels{layer.weights.extent(channel_axis)};
  if (IsQuant8Layer(layer)) {
    // NNAPI wants the bias to declare the scale that the format implies. Per channel, that is 0.
    const TensorType bias{
        {Element::kInt32, layer.input.format().scale * layer.weights.format().scale}, channels};
    layer.bias = layer.bias ? Reinterpret(layer.bias, bias) : op.graph().Zeros(bias);
    return layer;
  }
  if (IsHybrid(layer.input, layer.weights) && layer.weights.element() == Element::kUint8) {
    // Early converters wrote symmetric int8 weights under the type uint8.
    layer.weights = Reinterpret(
        layer.weights, {{Element::kInt8, layer.weights.format().scale}, layer.weights.shape()});
  }
  return {ToFloat(layer.input), ToFloat(layer.weights),
          layer.bias ? Reshape(op.real(at.bias), channels) : op.graph().Zeros({kFloat32, channels}),
          kFloat32};
}

Layer ReadConvolution(const Operator& op, int64_t channel_axis) {
  const Tensor input = op.input(0, 4);
  const Tensor weights = op.input(1, 4);
  Layer layer = ReadLayer(op, {}, channel_axis);
  if (IsHybrid(input, weights)) {
    layer.input = QuantizeRows(layer.input, weights.format().is_per_channel());
  }
  return layer;
}

// `middle` holds the inputs between the strides and the activation, which differ with the code.
Tensor Convolve(OperationCode code, const Layer& layer, const Window& y, const Window& x,
                const Arguments& middle, FuseCode activation) {
  Arguments inputs{layer.input, layer.weights, layer.bias, x.before, x.after,
                   y.before,    y.after,       x.stride,   y.stride};
  inputs.insert(inputs.end(), middle.begin(), middle.end());
  inputs.emplace_back(activation);
  const bool is_dilated = x.dilation != 1 || y.dilation != 1;
  if (code == ANEURALNETWORKS_GROUPED_CONV_2D) {
    inputs.emplace_back(false);
  } else if (is_dilated) {
    inputs.insert(inputs.end(), {false, x.dilation, y.dilation});
  }
  const Shape shape{layer.input.extent(0), y.output, x.output, layer.bias.extent(0)};
  return layer.input.graph().Add(code, std::move(inputs), {layer.result, shape});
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

// `x` as rows of `depth` elements.
Tensor AsRows(Tensor x, int64_t depth) {
  Require(depth > 0 && x.count() % depth == 0, x.type(), " has no rows of ", depth);
  return Reshape(x, {x.count() / depth, depth});
}

// The input is [rows, depth], and the weights are [units, depth].
Tensor Multiply(const Layer& layer, FuseCode activation) {
  Graph& graph = layer.input.graph();
  const Shape shape{layer.input.extent(0), layer.weights.extent(0)};
  if (!layer.weights.format().is_per_channel()) {
    return graph.Add(ANEURALNETWORKS_FULLY_CONNECTED,
                     {layer.input, layer.weights, layer.bias, activation}, {layer.result, shape});
  }
  // Only NNAPI's convolutions take weights with a scale for each channel.
  const int64_t depth = layer.weights.extent(1);
  const Layer pixels{Reshape(layer.input, {1, 1, shape[0], depth}),
                     Reinterpret(layer.weights, {layer.weights.format(), {shape[1], 1, 1, depth}}),
                     layer.bias, layer.result};
  const Window y(schema::Padding::SAME, 1, 1, 1);
  const Window x(schema::Padding::SAME, shape[0], 1, 1);
  return Reshape(Convolve(ANEURALNETWORKS_CONV_2D, pixels, y, x, {}, activation), shape);
}

void FullyConnected(const Operator& op) {
  const auto& options = op.options<schema::FullyConnectedOptions>();
  Require(options.weights_format() == 0, "shuffled weights are not supported");
  const Tensor input = op.input(0);
  const Tensor weights = op.input(1, 2);
  Layer layer = ReadLayer(op, {}, 0);
  layer.input = AsRows(layer.input, weights.extent(1));
  if (IsHybrid(input, weights)) {
    layer.input = QuantizeRows(layer.input, options.asymmetric_quantize_inputs());
  }
  const Tensor product = Multiply(layer, FuseCodeOf(options.activation()));
  op.SetOutput(options.keep_num_dims() ? Reshape(product, input.shape().With(-1, weights.extent(0)))
                                       : product);
}

// A product with one constant matrix is a fully connected layer, whose weights drivers pack.
Tensor MultiplyByWeights(Tensor a, Tensor b, const Format& result,
                         const schema::BatchMatMulOptions& options) {
  const bool is_hybrid = IsHybrid(a, b);
  if (options.adj_x()) a = SwapAxes(a, -1, -2);
  b = Reshape(b, {b.extent(-2), b.extent(-1)});
  if (!options.adj_y()) b = SwapAxes(b, 0, 1);
  if (b.format().is_byte()) Fold({b});
  Require(a.extent(-1) == b.extent(1), "rows of ", a.extent(-1), " do not match columns of ",
          b.extent(1));
  a = AsRows(a, b.extent(1));
  if (is_hybrid) a = QuantizeRows(a, options.asymmetric_quantize_inputs());
  Layer layer{a, is_hybrid ? ToFloat(b) : b, {}, result};
  const Format bias =
      result.is_quant8() ? Format{Element::kInt32, a.format().scale * b.format().scale} : kFloat32;
  layer.bias = a.graph().Zeros({bias, {b.extent(0)}});
  return Multiply(layer, ANEURALNETWORKS_FUSED_NONE);
}

// NNAPI's operation neither broadcasts nor goes past rank 4.
Tensor MultiplyBatches(Tensor a, Tensor b, const TensorType& type,
                       const schema::BatchMatMulOptions& options) {
  const int64_t rank = type.shape.rank();
  const Shape batches = type.shape.Part(0, rank - 2);
  const auto folded = [&](const Shape& shape) {
    const Shape matrix = shape.Part(shape.rank() - 2, shape.rank());
    return Join(rank > kNnapiMaxRank ? Shape{batches.count()} : batches, matrix);
  };
  const auto spread = [&](Tensor x) {
    return Reshape(BroadcastTo(x, Join(batches, {x.extent(-2), x.extent(-1)})), folded(x.shape()));
  };
  return a.graph().Add(ANEURALNETWORKS_BATCH_MATMUL,
                       {spread(a), spread(b), options.adj_x(), options.adj_y()},
                       {type.format, folded(type.shape)});
}

void BatchMatMul(const Operator& op) {
  const auto& options = op.options<schema::BatchMatMulOptions>();
  Tensor a = op.input(0);
  Tensor b = op.input(1);
  const Shape matrix{a.extent(options.adj_x() ? -1 : -2), b.extent(options.adj_y() ? -2 : -1)};
  const auto batches = [](Tensor x) { return x.shape().Without(-1).Without(-1); };
  TensorType type{op.output_format(), Join(Broadcast(batches(a), batches(b)), matrix)};
  const bool has_weights = b->is_static && batches(b).count() == 1;

  const auto is_int8 = [](const Format& f) { return f.is_quant8() && f.element == Element::kInt8; };
  const bool is_int32 = type.format == kInt32;
  if (a.count() == 0 && b.count() == 0) return op.SetOutput(op.graph().Zeros(type));
  if (is_int32) {  // Products of bytes may have such a result too, which is their plain sum.
    for (Tensor* x : {&a, &b}) {
      const int64_t zero_point = x->format().zero_point;
      *x = ToIndices(*x);
      if (zero_point != 0) *x = *x - op.graph().Int(zero_point);
    }
  } else if (!(is_int8(a.format()) && is_int8(b.format()) && is_int8(type.format))) {
    a = ToFloat(a);
    if (!has_weights || !IsHybrid(op.input(0), b)) b = ToFloat(b);
    type.format = kFloat32;
  }
  const Tensor product = has_weights && !is_int32 ? MultiplyByWeights(a, b, type.format, options)
                                                  : MultiplyBatches(a, b, type, options);
  op.SetOutput(Reshape(product, type.shape));
}

constexpr Lowering kLinearLowerings[] = {
    {"BATCH_MATMUL", BatchMatMul},
    {"CONV_2D", Conv2d},
    {"CONV_3D", Conv3d},
    {"CONV_3D_TRANSPOSE", Conv3dTranspose},
    {"DEPTHWISE_CONV_2D", DepthwiseConv2d},
    {"FULLY_CONNECTED", FullyConnected, "No shuffled weights."},
    {"TRANSPOSE_CONV", TransposeConv},
    {"Convolution2DTransposeBias", Convolution2dTransposeBias, "MediaPipe's custom operator."},
};

}  // namespace

Family LinearFamily() { return {"Convolutions and matrix products", kLinearLowerings}; }

}  // namespace nnsl::tflite
