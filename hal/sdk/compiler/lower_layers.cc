// The operations that compute each output from many inputs.
#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <vector>

#include "hal/ops/convolution.h"
#include "hal/ops/extension.h"
#include "hal/ops/matmul.h"
#include "hal/ops/normalization.h"
#include "hal/ops/pooling.h"
#include "hal/ops/reduction.h"
#include "hal/ops/resize.h"
#include "hal/sdk/compiler/builder.h"

namespace nnsl::ir {
namespace {

Window ToWindow(const nnsl::Window& window) {
  const auto to_axis = [](const nnsl::WindowAxis& axis) {
    return WindowAxis{axis.size, axis.stride, axis.size == 1 ? 1 : axis.dilation, axis.before};
  };
  return {to_axis(window.y), to_axis(window.x)};
}

Axes AxisOf(const AxisView& view) { return {view.axis, view.axis + 1}; }

constexpr Axes kPixels = {1, 3};

void EmitFiltered(Builder& builder, const decltype(Node::kind)& kind,
                  const ConvolutionParams& params, TensorId filter) {
  builder.EmitImage(kind, {builder.ImageInput(params.input), filter, builder.In(2)}, params.output,
                    params.activation);
}

absl::Status LowerConvolution(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const ConvolutionParams params, DecodeConvolution(builder.operation()));
  const auto is_pointwise = [](const nnsl::WindowAxis& axis) {
    return axis.size == 1 && axis.stride == 1 && axis.before == 0 && axis.after == 0;
  };
  if (params.groups == 1 && is_pointwise(params.window.y) && is_pointwise(params.window.x)) {
    const TensorId matrix =
        builder.graph().AddLike(builder.In(1), {params.output.depth, params.input.depth});
    EmitFiltered(builder, Dense{}, params, builder.Emit(Reshape{}, {builder.In(1)}, matrix));
  } else if (params.groups == params.input.depth && params.groups > 1) {
    const Shape shape = {1, params.window.y.size, params.window.x.size, params.output.depth};
    const TransposeParams channels_last = {builder.tensor(builder.In(1)).shape, {3, 1, 2, 0}};
    EmitFiltered(builder, Depthwise{ToWindow(params.window)}, params,
                 builder.Permute(builder.In(1), channels_last,
                                 builder.graph().AddLike(builder.In(1), shape)));
  } else {
    EmitFiltered(builder, Convolution{ToWindow(params.window), params.groups}, params,
                 builder.In(1));
  }
  return absl::OkStatus();
}

template <typename Kind, absl::StatusOr<ConvolutionParams> (*kDecode)(Operation)>
absl::Status LowerFiltered(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const ConvolutionParams params, kDecode(builder.operation()));
  EmitFiltered(builder, Kind{ToWindow(params.window)}, params, builder.In(1));
  return absl::OkStatus();
}

absl::Status LowerFullyConnected(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const MatmulParams params, DecodeFullyConnected(builder.operation()));
  builder.EmitActivated(Dense{}, {builder.In(0), builder.In(1), builder.In(2)}, params.activation,
                        builder.Out());
  return absl::OkStatus();
}

absl::Status CheckBatchMatmul(Operation operation, const Capabilities&) {
  return operation.input(0).type() == Type::kInt32 ? OpFailed("no product of integers")
                                                   : absl::OkStatus();
}

absl::Status LowerBatchMatmul(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const MatmulParams params, DecodeBatchMatmul(builder.operation()));
  builder.Emit(MatMul{params.transpose_left, params.transpose_right},
               {builder.In(0), builder.In(1)}, builder.Out());
  return absl::OkStatus();
}

template <Pool::Kind kKind>
absl::Status LowerPool(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const PoolingParams params, DecodePooling(builder.operation()));
  const auto covers = [](const nnsl::WindowAxis& axis, int32_t inputs, int32_t outputs) {
    return outputs == 1 && axis.size - axis.before >= inputs;
  };
  decltype(Node::kind) kind = Pool{kKind, ToWindow(params.window)};
  if (kKind != Pool::kL2 && covers(params.window.y, params.input.height, params.output.height) &&
      covers(params.window.x, params.input.width, params.output.width)) {
    kind = Reduce{kKind == Pool::kAverage ? Reduce::kMean : Reduce::kMaximum, kPixels};
  }
  builder.EmitImage(kind, {builder.ImageInput(params.input)}, params.output, params.activation);
  return absl::OkStatus();
}

template <Resize::Kind kKind>
absl::Status LowerResize(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const ResizeParams params, DecodeResize(builder.operation()));
  if (params.input.shape() == params.output.shape()) {
    builder.Emit(Reshape{}, {builder.In()}, builder.Out());
    return absl::OkStatus();
  }
  const auto to_axis = [](const ResizeAxis& axis) {
    const float before = axis.half_pixel_centers ? 0.5F : 0;
    const float rounding = axis.align_corners ? 0.5F : 0;
    return Resize::Axis{axis.scale, before, kKind == Resize::kBilinear ? -before : rounding};
  };
  builder.EmitImage(Resize{kKind, to_axis(params.y), to_axis(params.x)},
                    {builder.ImageInput(params.input)}, params.output);
  return absl::OkStatus();
}

float IdentityOf(Reduce::Kind kind) {
  if (kind == Reduce::kMaximum) return -std::numeric_limits<float>::infinity();
  if (kind == Reduce::kMinimum) return std::numeric_limits<float>::infinity();
  if (kind == Reduce::kMean) return std::numeric_limits<float>::quiet_NaN();
  return kind == Reduce::kProduct ? 1 : 0;
}

// The runs of reduced axes that have only extents of 1 between them, from the largest down.
std::vector<Axes> GroupsOf(const ReductionParams& params, const Shape& input) {
  std::vector<Axes> groups;
  for (int axis = 0; axis < input.rank; ++axis) {
    if (!params.axes[axis] || input[axis] == 1) continue;
    if (groups.empty() || input.Product(groups.back().last, axis) > 1) groups.push_back({axis});
    groups.back().last = axis + 1;
  }
  std::ranges::stable_sort(groups, std::greater(), [&](Axes axes) { return axes.Extent(input); });
  return groups;
}

void EmitReduction(Builder& builder, Reduce::Kind kind, const ReductionParams& params) {
  const Tensor input = builder.tensor(builder.In());
  if (input.shape.count() == 0) {
    const bool none = input.type == Type::kBool && kind == Reduce::kMaximum;
    builder.Fill(none ? 0 : IdentityOf(kind), builder.Out());
    return;
  }
  std::vector<Axes> groups = GroupsOf(params, input.shape);
  if (groups.empty() && input.type != Type::kBool) {
    builder.Store(builder.In(), builder.Out());
    return;
  }
  groups.resize(std::max<size_t>(groups.size(), 1));
  // Sums of real values are not rounded in between.
  const bool is_real = IsFloat(input.type) || IsQuantized(input.type);
  const bool widens = is_real && kind != Reduce::kMaximum && kind != Reduce::kMinimum;
  TensorId source = builder.In();
  Shape shape = input.shape;
  for (const Axes axes : std::span(groups).first(groups.size() - 1)) {
    std::fill(shape.begin() + axes.first, shape.begin() + axes.last, 1);
    const TensorId partial =
        widens ? builder.graph().Add({.shape = shape}) : builder.graph().AddLike(source, shape);
    source = builder.Emit(Reduce{kind, axes}, {source}, partial);
  }
  builder.Emit(Reduce{kind, groups.back()}, {source}, builder.Out());
}

template <Reduce::Kind kKind>
absl::Status LowerReduction(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const ReductionParams params, DecodeReduction(builder.operation()));
  EmitReduction(builder, kKind, params);
  return absl::OkStatus();
}

absl::Status LowerIntegerReduction(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const IntegerReductionParams params,
                        DecodeIntegerReduction(builder.operation()));
  Reduce::Kind kind = Reduce::kSum;
  if (params.function == NNSL_FUNCTION_MULTIPLY) kind = Reduce::kProduct;
  if (params.function == NNSL_FUNCTION_MINIMUM) kind = Reduce::kMinimum;
  if (params.function == NNSL_FUNCTION_MAXIMUM) kind = Reduce::kMaximum;
  EmitReduction(builder, kind, params);
  return absl::OkStatus();
}

template <Reduce::Kind kKind>
absl::Status LowerArgExtreme(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const ArgExtremeParams params, DecodeArgExtreme(builder.operation()));
  if (params.input.extent == 1) {
    builder.Fill(0, builder.Out());
  } else {
    builder.Emit(Reduce{kKind, AxisOf(params.input)}, {builder.In()}, builder.Out());
  }
  return absl::OkStatus();
}

template <bool kLogarithm>
absl::Status LowerSoftmax(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const SoftmaxParams params, DecodeSoftmax(builder.operation()));
  builder.Emit(Softmax{AxisOf(params.input), params.beta, kLogarithm}, {builder.In()},
               builder.Out());
  return absl::OkStatus();
}

absl::Status LowerL2Normalization(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const AxisView view, DecodeL2Normalization(builder.operation()));
  builder.Emit(Normalize{Normalize::kL2, AxisOf(view), kL2NormalizationEpsilon}, {builder.In()},
               builder.Out());
  return absl::OkStatus();
}

absl::Status LowerLocalResponse(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const LocalResponseParams params, DecodeLocalResponse(builder.operation()));
  builder.Emit(Normalize{Normalize::kLocal, AxisOf(params.input), params.bias, params.alpha,
                         params.beta, params.radius},
               {builder.In()}, builder.Out());
  return absl::OkStatus();
}

absl::Status LowerInstanceNormalization(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const InstanceNormalizationParams params,
                        DecodeInstanceNormalization(builder.operation()));
  const Axes axes = params.input.layout == Layout::kNhwc ? kPixels : Axes{2, 4};
  builder.Emit(Normalize{Normalize::kStandard, axes, params.epsilon, params.gamma, params.beta},
               {builder.In()}, builder.Out());
  return absl::OkStatus();
}

absl::Status CheckHybrid(Operation, const Capabilities& capabilities) {
  return capabilities.hybrid ? absl::OkStatus() : OpFailed("no kernel for this operation");
}

absl::Status LowerDynamicQuantization(Builder& builder) {
  const bool asymmetric = builder.operation().input(1).values<uint8_t>()[0] != 0;
  builder.Emit(DynamicQuantization{builder.tensor(builder.In()).shape[0], asymmetric},
               {builder.In()}, builder.Out());
  return absl::OkStatus();
}

constexpr Lowering kLayerLowerings[] = {
    {ANEURALNETWORKS_CONV_2D, LowerConvolution},
    {ANEURALNETWORKS_GROUPED_CONV_2D, LowerConvolution},
    {ANEURALNETWORKS_DEPTHWISE_CONV_2D, LowerFiltered<Depthwise, DecodeDepthwiseConvolution>},
    {ANEURALNETWORKS_TRANSPOSE_CONV_2D,
     LowerFiltered<TransposedConvolution, DecodeTransposeConvolution>},
    {ANEURALNETWORKS_FULLY_CONNECTED, LowerFullyConnected},
    {ANEURALNETWORKS_BATCH_MATMUL, LowerBatchMatmul, CheckBatchMatmul},
    {ANEURALNETWORKS_AVERAGE_POOL_2D, LowerPool<Pool::kAverage>},
    {ANEURALNETWORKS_MAX_POOL_2D, LowerPool<Pool::kMaximum>},
    {ANEURALNETWORKS_L2_POOL_2D, LowerPool<Pool::kL2>},
    {ANEURALNETWORKS_RESIZE_BILINEAR, LowerResize<Resize::kBilinear>},
    {ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR, LowerResize<Resize::kNearest>},
    {ANEURALNETWORKS_MEAN, LowerReduction<Reduce::kMean>, nullptr, true},
    {ANEURALNETWORKS_REDUCE_SUM, LowerReduction<Reduce::kSum>, nullptr, true},
    {ANEURALNETWORKS_REDUCE_PROD, LowerReduction<Reduce::kProduct>, nullptr, true},
    {ANEURALNETWORKS_REDUCE_MAX, LowerReduction<Reduce::kMaximum>, nullptr, true},
    {ANEURALNETWORKS_REDUCE_MIN, LowerReduction<Reduce::kMinimum>, nullptr, true},
    {ANEURALNETWORKS_REDUCE_ANY, LowerReduction<Reduce::kMaximum>, nullptr, true},
    {ANEURALNETWORKS_REDUCE_ALL, LowerReduction<Reduce::kMinimum>, nullptr, true},
    {ExtensionCode(NNSL_REDUCE), LowerIntegerReduction},
    {ANEURALNETWORKS_ARGMAX, LowerArgExtreme<Reduce::kArgMaximum>},
    {ANEURALNETWORKS_ARGMIN, LowerArgExtreme<Reduce::kArgMinimum>},
    {ANEURALNETWORKS_SOFTMAX, LowerSoftmax<false>},
    {ANEURALNETWORKS_LOG_SOFTMAX, LowerSoftmax<true>},
    {ANEURALNETWORKS_L2_NORMALIZATION, LowerL2Normalization},
    {ANEURALNETWORKS_LOCAL_RESPONSE_NORMALIZATION, LowerLocalResponse},
    {ANEURALNETWORKS_INSTANCE_NORMALIZATION, LowerInstanceNormalization},
    {ExtensionCode(NNSL_DYNAMIC_QUANTIZATION), LowerDynamicQuantization, CheckHybrid},
};

}  // namespace

std::span<const Lowering> LayerLowerings() { return kLayerLowerings; }

}  // namespace nnsl::ir
