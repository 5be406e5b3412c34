// The operations whose course depends on their data, for back ends with Capabilities::irregular.
#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "hal/ops/arguments.h"
#include "hal/ops/detection.h"
#include "hal/ops/extension.h"
#include "hal/sdk/compiler/builder.h"

namespace nnsl::ir {
namespace {

template <absl::Status (*kCheck)(Operation) = nullptr>
absl::Status CheckIrregular(Operation operation, const Capabilities& capabilities) {
  if (!capabilities.irregular) return OpFailed("no kernel for this operation");
  if constexpr (kCheck != nullptr) return kCheck(operation);
  return absl::OkStatus();
}

void EmitToAllOutputs(Builder& builder, const decltype(Node::kind)& kind,
                      std::vector<TensorId> inputs) {
  Node node = {.kind = kind, .inputs = std::move(inputs)};
  for (int output = 0; output < builder.operation().output_count(); ++output) {
    node.outputs.push_back(builder.Out(output));
  }
  builder.Emit(std::move(node));
}

absl::Status CheckCumsum(Operation operation) {
  return operation.input(0).type() == Type::kInt64 ? OpFailed("no sums of int64")
                                                   : absl::OkStatus();
}

absl::Status LowerCumsum(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const CumsumParams params, DecodeCumsum(builder.operation()));
  const int axis = params.input.axis;
  builder.Emit(RunningSum{{axis, axis + 1}, params.exclusive, params.reversed}, {builder.In()},
               builder.Out());
  return absl::OkStatus();
}

std::optional<Scatter::Kind> ScatterKindOf(Operation operation) {
  const std::span<const int32_t> function = operation.input(3).values<int32_t>();
  if (function.empty()) return std::nullopt;
  if (function[0] == NNSL_FUNCTION_REPLACE) return Scatter::kReplace;
  if (operation.input(0).type() != Type::kFloat32) return std::nullopt;
  if (function[0] == NNSL_FUNCTION_ADD) return Scatter::kAdd;
  if (function[0] == NNSL_FUNCTION_MULTIPLY) return Scatter::kMultiply;
  if (function[0] == NNSL_FUNCTION_MINIMUM) return Scatter::kMinimum;
  if (function[0] == NNSL_FUNCTION_MAXIMUM) return Scatter::kMaximum;
  return std::nullopt;
}

absl::Status CheckScatter(Operation operation) {
  return ScatterKindOf(operation) ? absl::OkStatus() : OpFailed("no kernel for this function");
}

absl::Status LowerScatter(Builder& builder) {
  const bool updates = builder.tensor(builder.In(1)).shape.count() > 0;
  if (!updates) {
    builder.Emit(Reshape{}, {builder.In()}, builder.Out());
  } else {
    builder.Emit(Scatter{*ScatterKindOf(builder.operation())},
                 {builder.In(0), builder.In(1), builder.In(2)}, builder.Out());
  }
  return absl::OkStatus();
}

absl::Status LowerTopK(Builder& builder) {
  EmitToAllOutputs(builder, TopK{}, {builder.In()});
  return absl::OkStatus();
}

// Decay would raise a negative score.
absl::Status CheckSuppression(Operation operation) {
  const std::span<const float> threshold = operation.input(4).values<float>();
  const std::span<const float> sigma = operation.input(5).values<float>();
  const bool never_rises =
      (!sigma.empty() && !(sigma[0] > 0)) || (!threshold.empty() && threshold[0] >= 0);
  return never_rises ? absl::OkStatus() : OpFailed("no soft suppression of negative scores");
}

absl::Status LowerSuppression(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const SuppressionParams params, DecodeSuppression(builder.operation()));
  EmitToAllOutputs(builder, Suppress{params}, {builder.In(0), builder.In(1)});
  return absl::OkStatus();
}

absl::Status LowerDetection(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const DetectionParams params, DecodeDetection(builder.operation()));
  const int64_t batch = int64_t{params.anchors} * params.classes;
  Shape shape = {params.batches, params.anchors, params.classes - 1};
  std::array<int64_t, 3> strides = {batch, params.classes, 1};
  if (params.per_class) {
    std::swap(shape[1], shape[2]);
    std::swap(strides[1], strides[2]);
  }
  TensorId lists = builder.Emit(MakeCopy({shape.begin(), shape.end()}, strides, 1), {builder.In()},
                                builder.graph().AddLike(builder.In(), shape));
  if (!params.per_class) {
    lists = builder.Emit(Reduce{Reduce::kMaximum, {2, 3}}, {lists},
                         builder.graph().AddLike(lists, {params.batches, 1, params.anchors}));
  }
  EmitToAllOutputs(builder, Detect{params}, {builder.In(0), builder.In(1), builder.In(2), lists});
  return absl::OkStatus();
}

absl::Status LowerBoxTransform(Builder& builder) {
  EmitToAllOutputs(builder, AdjustBoxes{},
                   {builder.In(0), builder.In(1), builder.In(2), builder.In(3)});
  return absl::OkStatus();
}

// For an operation whose outputs have `shapes` at the most, and as many rows as it finds.
void EmitCounted(Builder& builder, const decltype(Node::kind)& kind, std::vector<TensorId> inputs,
                 std::span<const Shape> shapes) {
  Graph& graph = builder.graph();
  Node node = {.kind = kind, .inputs = std::move(inputs)};
  for (int output = 0; output < std::ssize(shapes); ++output) {
    graph.tensors[node.outputs.emplace_back(builder.Out(output))].shape = shapes[output];
  }
  node.outputs.push_back(graph.outputs.emplace_back(graph.Add({Type::kInt32, {1}})));
  if (shapes[0].count() == 0) {
    builder.Fill(0, node.outputs.back());
  } else {
    builder.Emit(std::move(node));
  }
}

absl::Status CheckBoxWithNms(Operation operation) {
  const Arguments arguments(operation);
  const auto is_constant = [&](std::string_view name) {
    return arguments.Has(name) && arguments[name].is_constant();
  };
  const bool never_rises =
      std::ranges::all_of(std::array{"score_threshold", "decay", "sigma"}, is_constant) &&
      arguments.Real("score_threshold") >= 0 &&
      (Decay{arguments.Int("decay")} != Decay::kGaussian || arguments.Real("sigma") > 0);
  return never_rises ? absl::OkStatus() : OpFailed("no decay that may raise a score");
}

absl::Status LowerBoxWithNms(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const BoxWithNmsParams params, DecodeBoxWithNms(builder.operation()));
  // Every box may be in an image of its own.
  const int32_t most = params.boxes * std::min(params.classes - 1, params.limit);
  EmitCounted(builder, SelectBoxes{params}, {builder.In(0), builder.In(1), builder.In(2)},
              BoxWithNmsShapes(most));
  return absl::OkStatus();
}

absl::Status LowerProposals(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const ProposalParams params, DecodeProposals(builder.operation()));
  const int64_t most =
      params.scores.batches * std::min<int64_t>({params.scores.shape().Product(1, 4),
                                                 params.limit_before, params.limit_after});
  const TensorId scores =
      most == 0 ? builder.In() : builder.AsFloats(builder.ImageInput(params.scores));
  EmitCounted(builder, Propose{params}, {scores, builder.In(1), builder.In(2), builder.In(3)},
              ProposalShapes(static_cast<int32_t>(most)));
  return absl::OkStatus();
}

template <Regions::Kind kKind>
absl::Status LowerRegions(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const RegionParams params, DecodeRegion(builder.operation()));
  builder.EmitImage(
      Regions{kKind, params},
      {builder.ImageInput(params.input), builder.AsFloats(builder.In(1)), builder.In(2)},
      params.output);
  return absl::OkStatus();
}

absl::Status LowerKeypoints(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const Image heatmaps, DecodeHeatmaps(builder.operation()));
  const Axes pixels = heatmaps.layout == Layout::kNhwc ? Axes{1, 3} : Axes{2, 4};
  const TensorId peaks =
      builder.Emit(Reduce{Reduce::kArgMaximum, pixels}, {builder.In()},
                   builder.graph().Add({Type::kInt32, {heatmaps.batches, heatmaps.depth}}));
  const std::vector results = {builder.Floats({heatmaps.batches, heatmaps.depth}),
                               builder.Floats({heatmaps.batches, heatmaps.depth, 2})};
  builder.Emit({.kind = Keypoints{heatmaps},
                .inputs = {builder.In(), builder.AsFloats(builder.In(1)), peaks},
                .outputs = results});
  for (int output = 0; output < 2; ++output) builder.Store(results[output], builder.Out(output));
  return absl::OkStatus();
}

absl::Status LowerMultinomial(Builder& builder) {
  const TensorId shares = builder.Emit(Softmax{{1, 2}}, {builder.AsFloats(builder.In())},
                                       builder.Floats(builder.operation().input(0).shape()));
  builder.Emit(Draw{}, {shares, builder.In(2)}, builder.Out());
  return absl::OkStatus();
}

// With no keys, or with empty rows, there are still hits to report.
absl::Status CheckHashtable(Operation operation) {
  const Shape table = operation.input(2).shape();
  return table.is_known() && table.count() == 0 ? OpFailed("no empty table") : absl::OkStatus();
}

absl::Status LowerHashtable(Builder& builder) {
  EmitToAllOutputs(builder, Hashtable{}, {builder.In(0), builder.In(1), builder.In(2)});
  return absl::OkStatus();
}

constexpr Lowering kSelectionLowerings[] = {
    {ExtensionCode(NNSL_CUMSUM), LowerCumsum, CheckIrregular<CheckCumsum>},
    {ExtensionCode(NNSL_SCATTER_ND), LowerScatter, CheckIrregular<CheckScatter>, true},
    {ANEURALNETWORKS_TOPK_V2, LowerTopK, CheckIrregular<>},
    {ExtensionCode(NNSL_NON_MAX_SUPPRESSION), LowerSuppression, CheckIrregular<CheckSuppression>,
     true},
    {ANEURALNETWORKS_DETECTION_POSTPROCESSING, LowerDetection, CheckIrregular<>},
    {ANEURALNETWORKS_AXIS_ALIGNED_BBOX_TRANSFORM, LowerBoxTransform, CheckIrregular<>},
    {ANEURALNETWORKS_BOX_WITH_NMS_LIMIT, LowerBoxWithNms, CheckIrregular<CheckBoxWithNms>, true},
    {ANEURALNETWORKS_GENERATE_PROPOSALS, LowerProposals, CheckIrregular<>, true},
    {ANEURALNETWORKS_ROI_ALIGN, LowerRegions<Regions::kMean>, CheckIrregular<>},
    {ANEURALNETWORKS_ROI_POOLING, LowerRegions<Regions::kMaximum>, CheckIrregular<>},
    {ANEURALNETWORKS_HEATMAP_MAX_KEYPOINT, LowerKeypoints, CheckIrregular<>},
    {ANEURALNETWORKS_RANDOM_MULTINOMIAL, LowerMultinomial, CheckIrregular<>},
    {ANEURALNETWORKS_HASHTABLE_LOOKUP, LowerHashtable, CheckIrregular<CheckHashtable>},
};

}  // namespace

std::span<const Lowering> SelectionLowerings() { return kSelectionLowerings; }

}  // namespace nnsl::ir
