// The operations whose course depends on their data, for back ends with Capabilities::sequential.
#include <optional>
#include <vector>

#include "hal/ops/detection.h"
#include "hal/ops/extension.h"
#include "hal/sdk/compiler/builder.h"

namespace nnsl::ir {
namespace {

template <absl::Status (*kCheck)(Operation) = nullptr>
absl::Status CheckSequential(Operation operation, const Capabilities& capabilities) {
  if (!capabilities.sequential) return OpFailed("no kernel for this operation");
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
  if (function.empty() || operation.input(0).type() != Type::kFloat32) return std::nullopt;
  if (function[0] == NNSL_FUNCTION_REPLACE) return Scatter::kReplace;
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

constexpr Lowering kSelectionLowerings[] = {
    {ExtensionCode(NNSL_CUMSUM), LowerCumsum, CheckSequential<CheckCumsum>},
    {ExtensionCode(NNSL_SCATTER_ND), LowerScatter, CheckSequential<CheckScatter>, true},
    {ANEURALNETWORKS_TOPK_V2, LowerTopK, CheckSequential<>},
    {ExtensionCode(NNSL_NON_MAX_SUPPRESSION), LowerSuppression, CheckSequential<CheckSuppression>,
     true},
    {ANEURALNETWORKS_DETECTION_POSTPROCESSING, LowerDetection, CheckSequential<>},
};

}  // namespace

std::span<const Lowering> SelectionLowerings() { return kSelectionLowerings; }

}  // namespace nnsl::ir
