#include "hal/ops/detection.h"

#include "hal/ops/arguments.h"
#include "hal/ops/box_slots.h"
#include "hal/ops/families.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

using enum Type;

absl::Status CheckInput(const Arguments& arguments, std::string_view name, const Shape& expected) {
  return CheckShape(name, arguments[name].shape(), expected);
}

int32_t BoxesLength(int32_t boxes) { return ToExtent(int64_t{boxes} * kBoxLength); }

absl::Status CheckHasObjectClass(int32_t classes) {
  return classes > 1 ? absl::OkStatus() : BadData("the scores have no class but the background");
}

template <auto kDecode, auto kShapes>
absl::Status InferSelection(Operation operation, std::span<Shape> outputs) {
  NNSL_RETURN_IF_ERROR(kDecode(operation).status());
  std::ranges::copy(kShapes(kUnknown), outputs.begin());
  return absl::OkStatus();
}

absl::Status InferDetection(Operation operation, std::span<Shape> outputs) {
  NNSL_ASSIGN_OR_RETURN(const DetectionParams params, DecodeDetection(operation));
  outputs[0] = outputs[2] = {params.batches, params.capacity};
  outputs[1] = {params.batches, params.capacity, kBoxLength};
  outputs[3] = {params.batches};
  return absl::OkStatus();
}

absl::Status InferSuppression(Operation operation, std::span<Shape> outputs) {
  NNSL_ASSIGN_OR_RETURN(const SuppressionParams params, DecodeSuppression(operation));
  outputs[0] = outputs[1] = {params.limit};
  outputs[2] = {1};
  return absl::OkStatus();
}

constexpr MainType kCoordinateTypes[] = {{kFloat32}, {kFloat16}, {kUint16}};
constexpr Slot kScores = Tensor("scores").Main();
constexpr Slot kSelectedScores = Tensor("scores").Quantized(kLikeMain);
constexpr Slot kScoreThreshold = Real("score_threshold");
constexpr Slot kOverlapThreshold = Real("overlap_threshold");

constexpr std::array kBoxTransform = {Coordinates("boxes").Main(),
                                      Tensor("deltas", FloatOr<kUint8, kInt8>).Rank(2),
                                      kBatchIndices, Coordinates("image_sizes")};
constexpr std::array kBoxTransformOutputs = {Coordinates("boxes")};

constexpr std::array kBoxWithNms = {
    kScores.Rank(2),   Coordinates("boxes"), kBatchIndices,
    kScoreThreshold,   Int("limit"),         Int("decay"),
    kOverlapThreshold, Real("sigma"),        Real("decayed_score_threshold")};
constexpr std::array kBoxWithNmsOutputs = {kSelectedScores, Coordinates("boxes"),
                                           IntTensor("classes"), kBatchIndices};

constexpr std::array kProposals = {kScores.Rank(4),
                                   Tensor("deltas").Rank(4),
                                   Tensor("anchors", FloatOr<kInt16>).Rank(2).Quantized(kEighths),
                                   Coordinates("image_sizes"),
                                   Real("stride_y"),
                                   Real("stride_x"),
                                   Int("limit_before"),
                                   Int("limit_after"),
                                   kOverlapThreshold,
                                   Real("min_size"),
                                   kLayout};
constexpr std::array kProposalOutputs = {kSelectedScores, Coordinates("boxes"), kBatchIndices};

constexpr std::array<std::string_view, kBoxLength> kScaleNames = {"scale_y", "scale_x",
                                                                  "scale_height", "scale_width"};
constexpr std::array kDetection = {
    kScores.Rank(3),        Tensor("deltas").Rank(3),    Tensor("anchors").Rank(2),
    Real(kScaleNames[0]),   Real(kScaleNames[1]),        Real(kScaleNames[2]),
    Real(kScaleNames[3]),   Flag("per_class"),           Int("limit"),
    Int("classes_per_box"), Int("limit_per_class"),      kScoreThreshold,
    kOverlapThreshold,      Flag("background_has_label")};
constexpr std::array kDetectionOutputs = {Tensor("scores"), Tensor("boxes"), IntTensor("classes"),
                                          IntTensor("counts")};

constexpr std::array kSuppression = {Tensor("boxes").Main().Rank(2),
                                     Tensor("scores").Rank(1),
                                     Int("limit"),
                                     kOverlapThreshold,
                                     kScoreThreshold,
                                     Real("sigma")};
constexpr std::array kSuppressionOutputs = {IntTensor("indices"), Tensor("scores"),
                                            IntTensor("count")};

constexpr Definition kDetectionDefinitions[] = {
    {.id = NNSL_NNAPI_ID(AXIS_ALIGNED_BBOX_TRANSFORM),
     .since = kLevel3,
     .types = kCoordinateTypes,
     .signature = {kBoxTransform, kBoxTransformOutputs},
     .infer = InferFrom<DecodeBoxTransform>},
    {.id = NNSL_NNAPI_ID(BOX_WITH_NMS_LIMIT),
     .since = kLevel3,
     .types = kReals,
     .signature = {kBoxWithNms, kBoxWithNmsOutputs},
     .infer = InferSelection<DecodeBoxWithNms, BoxWithNmsShapes>,
     .data_dependent_shape = true},
    {.id = NNSL_NNAPI_ID(GENERATE_PROPOSALS),
     .since = kLevel3,
     .types = kReals,
     .signature = {kProposals, kProposalOutputs},
     .infer = InferSelection<DecodeProposals, ProposalShapes>,
     .data_dependent_shape = true},
    {.id = NNSL_NNAPI_ID(DETECTION_POSTPROCESSING),
     .since = kLevel3,
     .types = kFloats,
     .signature = {kDetection, kDetectionOutputs},
     .infer = InferDetection},
    {.id = NNSL_EXTENSION_ID(NON_MAX_SUPPRESSION),
     .since = kLevel3,
     .types = kFloat32Only,
     .signature = {kSuppression, kSuppressionOutputs},
     .infer = InferSuppression},
};

}  // namespace

absl::StatusOr<BoxTransformParams> DecodeBoxTransform(Operation operation) {
  const Arguments arguments(operation);
  const int32_t boxes = arguments["boxes"].extent(0);
  const int32_t classes = std::max(arguments["deltas"].extent(1) / kBoxLength, 1);
  const BoxTransformParams params = {
      boxes, classes, arguments["image_sizes"].extent(0), {boxes, BoxesLength(classes)}};
  NNSL_RETURN_IF_ERROR(CheckInput(arguments, "boxes", {boxes, kBoxLength}));
  NNSL_RETURN_IF_ERROR(CheckInput(arguments, "deltas", params.output));
  NNSL_RETURN_IF_ERROR(CheckInput(arguments, "batch_indices", {boxes}));
  NNSL_RETURN_IF_ERROR(CheckInput(arguments, "image_sizes", {params.images, 2}));
  return params;
}

absl::StatusOr<BoxWithNmsParams> DecodeBoxWithNms(Operation operation) {
  const Arguments arguments(operation);
  NNSL_ASSIGN_OR_RETURN(const int32_t decay, arguments.IntBetween("decay", 0, 2));
  const int32_t limit = arguments.Int("limit");
  const BoxWithNmsParams params = {
      .boxes = arguments["scores"].extent(0),
      .classes = arguments["scores"].extent(1),
      .score_threshold = arguments.Real("score_threshold"),
      .limit = limit < 0 ? kNoLimit : limit,
      .decay = Decay{decay},
      .overlap_threshold = arguments.Real("overlap_threshold"),
      .sigma = arguments.Real("sigma"),
      .decayed_score_threshold = arguments.Real("decayed_score_threshold")};
  NNSL_RETURN_IF_ERROR(CheckHasObjectClass(params.classes));
  NNSL_RETURN_IF_ERROR(CheckInput(arguments, "boxes", {params.boxes, BoxesLength(params.classes)}));
  NNSL_RETURN_IF_ERROR(CheckInput(arguments, "batch_indices", {params.boxes}));
  return params;
}

std::vector<Shape> BoxWithNmsShapes(int32_t count) {
  return {{count}, {count, kBoxLength}, {count}, {count}};
}

std::vector<Shape> ProposalShapes(int32_t count) { return {{count}, {count, kBoxLength}, {count}}; }

absl::StatusOr<ProposalParams> DecodeProposals(Operation operation) {
  const Arguments arguments(operation);
  const auto limit = [&](std::string_view name) {
    return arguments.Int(name) > 0 ? arguments.Int(name) : kNoLimit;
  };
  const Image scores = DecodeImage(operation);
  ProposalParams params = {.scores = scores,
                           .deltas = scores,
                           .stride_y = arguments.Real("stride_y"),
                           .stride_x = arguments.Real("stride_x"),
                           .limit_before = limit("limit_before"),
                           .limit_after = limit("limit_after"),
                           .overlap_threshold = arguments.Real("overlap_threshold"),
                           .min_size = arguments.Real("min_size")};
  params.deltas.depth = BoxesLength(scores.depth);
  NNSL_RETURN_IF_ERROR(CheckInput(arguments, "deltas", params.deltas.shape()));
  NNSL_RETURN_IF_ERROR(CheckInput(arguments, "anchors", {scores.depth, kBoxLength}));
  NNSL_RETURN_IF_ERROR(CheckInput(arguments, "image_sizes", {scores.batches, 2}));
  return params;
}

absl::StatusOr<DetectionParams> DecodeDetection(Operation operation) {
  const Arguments arguments(operation);
  const Operand scores = arguments["scores"];
  DetectionParams params = {.batches = scores.extent(0),
                            .anchors = scores.extent(1),
                            .classes = scores.extent(2),
                            .delta_length = std::max(arguments["deltas"].extent(2), kBoxLength),
                            .per_class = arguments.Flag("per_class"),
                            .score_threshold = arguments.Real("score_threshold"),
                            .overlap_threshold = arguments.Real("overlap_threshold"),
                            .first_label = arguments.Flag("background_has_label") ? 1 : 0};
  NNSL_RETURN_IF_ERROR(CheckHasObjectClass(params.classes));
  NNSL_RETURN_IF_ERROR(
      CheckInput(arguments, "deltas", {params.batches, params.anchors, params.delta_length}));
  NNSL_RETURN_IF_ERROR(CheckInput(arguments, "anchors", {params.anchors, kBoxLength}));
  for (int i = 0; i < kBoxLength; ++i) {
    NNSL_ASSIGN_OR_RETURN(params.scales[i], arguments.PositiveReal(kScaleNames[i]));
  }
  NNSL_ASSIGN_OR_RETURN(params.limit, arguments.IntAtLeast("limit", 1));
  if (params.per_class) {
    NNSL_ASSIGN_OR_RETURN(params.limit_per_class, arguments.IntAtLeast("limit_per_class", 1));
  } else {
    NNSL_ASSIGN_OR_RETURN(params.classes_per_box, arguments.IntAtLeast("classes_per_box", 1));
  }
  params.capacity = ToExtent(int64_t{params.limit} * params.classes_per_box);
  return params;
}

absl::StatusOr<SuppressionParams> DecodeSuppression(Operation operation) {
  const Arguments arguments(operation);
  SuppressionParams params = {.boxes = arguments["scores"].extent(0),
                              .overlap_threshold = arguments.Real("overlap_threshold"),
                              .score_threshold = arguments.Real("score_threshold"),
                              .sigma = arguments.Real("sigma")};
  NNSL_RETURN_IF_ERROR(CheckInput(arguments, "boxes", {params.boxes, kBoxLength}));
  NNSL_ASSIGN_OR_RETURN(params.limit, arguments.IntAtLeast("limit", 1));
  return params;
}

std::span<const Definition> DetectionDefinitions() { return kDetectionDefinitions; }

}  // namespace nnsl
