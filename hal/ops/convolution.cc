#include "hal/ops/convolution.h"

#include <array>

#include "hal/ops/arguments.h"
#include "hal/ops/families.h"
#include "hal/ops/slots.h"
#include "hal/ops/weights.h"
#include "hal/ops/window_slots.h"

namespace nnsl {
namespace {

// The axis of the filter that runs over the output channels.
constexpr int kChannelAxis = 0;
constexpr int kDepthwiseChannelAxis = 3;

// A model may set the scales after it adds the operation, so this passes while there are none.
template <int kAxis>
absl::Status CheckChannelAxis(Operation operation) {
  const Operand filter = operation.input(1);
  if (filter.channel_scales().empty() || filter.channel_axis() == kAxis) return absl::OkStatus();
  return BadData("the filter is quantized along axis ", filter.channel_axis(), ", not ", kAxis);
}

// What all four kinds have in common: everything but the window and the output's size.
template <int kAxis>
absl::StatusOr<ConvolutionParams> DecodeChannels(Operation operation) {
  const Operand filter = operation.input(1);
  const int32_t channels = filter.extent(kAxis);
  NNSL_RETURN_IF_ERROR(CheckChannelAxis<kAxis>(operation));
  if (filter.type() == Type::kInt8PerChannel && std::ssize(filter.channel_scales()) != channels) {
    return BadData("the filter has ", filter.channel_scales().size(), " scales for ", channels,
                   " channels");
  }
  NNSL_RETURN_IF_ERROR(CheckBias(operation, channels));
  ConvolutionParams params = {.input = DecodeImage(operation)};
  if (params.input.depth == 0) return BadData("the input has no channels");
  params.output = params.input;
  params.output.depth = channels;
  NNSL_ASSIGN_OR_RETURN(params.activation, DecodeActivation(operation));
  return params;
}

template <int kAxis>
absl::StatusOr<ConvolutionParams> DecodeForward(Operation operation) {
  const Operand filter = operation.input(1);
  NNSL_ASSIGN_OR_RETURN(ConvolutionParams params, DecodeChannels<kAxis>(operation));
  NNSL_ASSIGN_OR_RETURN(params.window,
                        DecodeWindow(operation, params.input, filter.extent(1), filter.extent(2)));
  NNSL_ASSIGN_OR_RETURN(params.output,
                        SlideWindow(params.window, params.input, params.output.depth));
  return params;
}

absl::Status CheckFilterDepth(Operation operation, const ConvolutionParams& params) {
  const int64_t depth = operation.input(1).extent(3);
  if (depth * params.groups == params.input.depth) return absl::OkStatus();
  return BadData("filter depth ", depth,
                 params.groups == 1 ? "" : absl::StrCat(" in ", params.groups, " groups"),
                 " does not match input depth ", params.input.depth);
}

// How far the taps of a transposed convolution reach, before any padding is cut.
int64_t Reach(const WindowAxis& axis, int32_t input) {
  return int64_t{input - 1} * axis.stride + axis.size;
}

// The output's size is given, and the padding is that of the convolution which is transposed.
absl::Status FitToOutputShape(Operation operation, ConvolutionParams& params) {
  const Operand filter = operation.input(1);
  NNSL_ASSIGN_OR_RETURN(const auto extents, Arguments(operation).IntsOfShape("output_shape", {4}));
  const Image wanted = Image::Of(Shape(extents), params.input.layout);
  if (wanted.height < 1 || wanted.width < 1) {
    return BadData("output_shape ", Shape(extents), " has no pixels");
  }
  NNSL_ASSIGN_OR_RETURN(params.window,
                        DecodeWindow(operation, wanted, filter.extent(1), filter.extent(2)));
  NNSL_ASSIGN_OR_RETURN(const Image source, SlideWindow(params.window, wanted, 0));
  if (source.height != params.input.height || source.width != params.input.width) {
    return BadData("output_shape ", Shape(extents), " needs an input of ", source.height, " by ",
                   source.width, ", not ", params.input.height, " by ", params.input.width);
  }
  params.output.height = wanted.height;
  params.output.width = wanted.width;
  auto& [y, x] = params.window;
  y.after = ToExtent(Reach(y, source.height) - y.before - wanted.height);
  x.after = ToExtent(Reach(x, source.width) - x.before - wanted.width);
  return absl::OkStatus();
}

absl::Status CutExplicitPadding(Operation operation, ConvolutionParams& params) {
  const Operand filter = operation.input(1);
  NNSL_ASSIGN_OR_RETURN(params.window,
                        DecodeWindow(operation, params.input, filter.extent(1), filter.extent(2)));
  const auto& [y, x] = params.window;
  const int64_t height = Reach(y, params.input.height) - y.before - y.after;
  const int64_t width = Reach(x, params.input.width) - x.before - x.after;
  if (height < 1 || width < 1) return BadData("the padding leaves no pixel of the output");
  params.output.height = ToExtent(height);
  params.output.width = ToExtent(width);
  return absl::OkStatus();
}

template <int kAxis>
double ForwardWork(Operation operation) {
  const Operand filter = operation.input(1);
  return RoughCount(operation.output(0)) * RoughCount(filter) / RoughExtent(filter, kAxis);
}

double TransposeWork(Operation operation) {
  const Operand filter = operation.input(1);
  return RoughCount(operation.input(0)) * RoughCount(filter) / RoughExtent(filter, 3);
}

bool FilterType(Type main, Type type) {
  return type == main || (IsQuantized(main) && type == Type::kInt8PerChannel);
}

constexpr std::array kTensors = {kImageInput, Tensor("filter", FilterType).Rank(4).Early(), kBias};
constexpr std::array kRequiredTail = {kActivation, kLayout};
constexpr auto kOptionalTail = Join(std::array{kActivation, Defaulted(kLayout)}, kDilations);
constexpr std::array kMultiplier = {Int("depth_multiplier")};
constexpr std::array kGroups = {Int("groups")};

constexpr auto kPlainExplicit = Join(kTensors, kExplicitWindow, kOptionalTail);
constexpr auto kPlainImplicit = Join(kTensors, kImplicitWindow, kOptionalTail);
constexpr auto kDepthwiseExplicit = Join(kTensors, kExplicitWindow, kMultiplier, kOptionalTail);
constexpr auto kDepthwiseImplicit = Join(kTensors, kImplicitWindow, kMultiplier, kOptionalTail);
constexpr auto kGroupedExplicit = Join(kTensors, kExplicitWindow, kGroups, kRequiredTail);
constexpr auto kGroupedImplicit = Join(kTensors, kImplicitWindow, kGroups, kRequiredTail);
constexpr auto kTransposeExplicit = Join(kTensors, kExplicitWindow, kRequiredTail);
constexpr auto kTransposeImplicit =
    Join(kTensors, std::array{IntList("output_shape")}, kImplicitWindow, kRequiredTail);

constexpr Definition kConvolutionDefinitions[] = {
    {.id = NNSL_NNAPI_ID(CONV_2D),
     .since = kLevel1,
     .types = kReals,
     .signature = {kPlainExplicit, kOutput},
     .alternative = {kPlainImplicit, kOutput},
     .infer = InferFrom<DecodeConvolution>,
     .rule = CheckChannelAxis<kChannelAxis>,
     .level = LevelOfScales,
     .work = ForwardWork<kChannelAxis>},
    {.id = NNSL_NNAPI_ID(DEPTHWISE_CONV_2D),
     .since = kLevel1,
     .types = kReals,
     .signature = {kDepthwiseExplicit, kOutput},
     .alternative = {kDepthwiseImplicit, kOutput},
     .infer = InferFrom<DecodeDepthwiseConvolution>,
     .rule = CheckChannelAxis<kDepthwiseChannelAxis>,
     .level = LevelOfScales,
     .work = ForwardWork<kDepthwiseChannelAxis>},
    {.id = NNSL_NNAPI_ID(GROUPED_CONV_2D),
     .since = kLevel3,
     .types = kReals,
     .signature = {kGroupedExplicit, kOutput},
     .alternative = {kGroupedImplicit, kOutput},
     .infer = InferFrom<DecodeConvolution>,
     .rule = CheckChannelAxis<kChannelAxis>,
     .work = ForwardWork<kChannelAxis>},
    {.id = NNSL_NNAPI_ID(TRANSPOSE_CONV_2D),
     .since = kLevel3,
     .types = kReals,
     .signature = {kTransposeExplicit, kOutput},
     .alternative = {kTransposeImplicit, kOutput},
     .infer = InferFrom<DecodeTransposeConvolution>,
     .rule = CheckChannelAxis<kChannelAxis>,
     .work = TransposeWork},
};

}  // namespace

absl::StatusOr<ConvolutionParams> DecodeConvolution(Operation operation) {
  NNSL_ASSIGN_OR_RETURN(ConvolutionParams params, DecodeForward<kChannelAxis>(operation));
  NNSL_ASSIGN_OR_RETURN(params.groups, Arguments(operation).IntAtLeast("groups", 1));
  NNSL_RETURN_IF_ERROR(CheckFilterDepth(operation, params));
  if (params.output.depth % params.groups != 0) {
    return BadData(params.output.depth, " filters do not divide into ", params.groups, " groups");
  }
  return params;
}

absl::StatusOr<ConvolutionParams> DecodeDepthwiseConvolution(Operation operation) {
  const Shape filter = operation.input(1).shape();
  NNSL_RETURN_IF_ERROR(CheckShape("filter", filter, {1, filter[1], filter[2], filter[3]}));
  NNSL_ASSIGN_OR_RETURN(ConvolutionParams params, DecodeForward<kDepthwiseChannelAxis>(operation));
  NNSL_ASSIGN_OR_RETURN(const int64_t multiplier,
                        Arguments(operation).IntAtLeast("depth_multiplier", 1));
  if (params.input.depth * multiplier != params.output.depth) {
    return BadData("filter depth ", params.output.depth, " does not match input depth ",
                   params.input.depth, " times depth_multiplier ", multiplier);
  }
  params.groups = params.input.depth;
  return params;
}

absl::StatusOr<ConvolutionParams> DecodeTransposeConvolution(Operation operation) {
  NNSL_ASSIGN_OR_RETURN(ConvolutionParams params, DecodeChannels<kChannelAxis>(operation));
  NNSL_RETURN_IF_ERROR(CheckFilterDepth(operation, params));
  NNSL_RETURN_IF_ERROR(Arguments(operation).Has("output_shape")
                           ? FitToOutputShape(operation, params)
                           : CutExplicitPadding(operation, params));
  return params;
}

std::span<const Definition> ConvolutionDefinitions() { return kConvolutionDefinitions; }

}  // namespace nnsl
