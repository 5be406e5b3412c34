// The last steps of object detectors.
#include <cmath>

#include "clients/tflite/error.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/folding.h"
#include "clients/tflite/tensor/movement.h"
#include "flatbuffers/flexbuffers.h"

namespace nnsl::tflite {
namespace {

// Version 5 adds soft suppression, and the selected scores as an output.
template <int kVersion>
void NonMaxSuppression(const Operator& op) {
  const Shape selected{op.integer(2)};
  const float sigma = kVersion == 5 ? FloatOf(op.input(5)) : 0.0f;
  Graph& graph = op.graph();
  Tensors results{graph.Zeros({kInt32, selected}), graph.Zeros({kFloat32, selected}), graph.Int(0)};
  if (selected.count() > 0 && op.input(1).count() > 0) {
    results = graph.AddMany(
        NNSL_NON_MAX_SUPPRESSION,
        {op.real(0), op.real(1), selected[0], FloatOf(op.input(3)), FloatOf(op.input(4)), sigma},
        {results[0].type(), results[1].type(), results[2].type()});
  }
  if (kVersion == 4) results.erase(results.begin() + 1);
  op.SetOutputs(results);
}

flexbuffers::Map ReadOptions(const Operator& op) {
  // A copy is aligned, which the verifier demands.
  const Bytes bytes = op.graph().Copy(op.custom_options());
  const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
  std::vector<uint8_t> seen;  // Keeps the time linear when values are shared.
  Require(!bytes.empty() && flexbuffers::VerifyBuffer(data, bytes.size(), &seen),
          "its options are corrupt");
  return flexbuffers::GetRoot(data, bytes.size()).AsMap();
}

void DetectionPostProcess(const Operator& op) {
  constexpr int64_t kDefaultDetectionsPerClass = 100;
  const flexbuffers::Map options = ReadOptions(op);
  const auto number = [&](const char* key) { return options[key].AsFloat(); };
  const auto integer = [&](const char* key) -> int64_t { return options[key].AsInt32(); };
  const bool is_regular = options["use_regular_nms"].AsBool();
  const int64_t most = integer("max_detections");
  const int64_t classes_each = integer("max_classes_per_detection");
  const int64_t most_per_class = options["detections_per_class"].IsNull()
                                     ? kDefaultDetectionsPerClass
                                     : integer("detections_per_class");
  Require(is_regular || classes_each == 1, "more than one class for a detection is not supported");

  // NNAPI always expects a first column for the background.
  const Tensor given = ToFloat(op.input(1, 3));
  const int64_t missing = integer("num_classes") + 1 - given.extent(2);
  Require(missing == 0 || missing == 1, given.type(), " does not hold ", integer("num_classes"),
          " classes");
  const Tensor scores = Pad(given, {0, 0, 0, 0, missing, 0});
  // TensorFlow Lite keeps a box that is exactly on either threshold, as quantized scores often are.
  const float score_threshold = std::nextafter(number("nms_score_threshold"), -INFINITY);
  const float overlap_threshold = std::nextafter(number("nms_iou_threshold"), INFINITY);
  const int64_t batch = scores.extent(0);
  const Tensors found =
      op.graph().AddMany(ANEURALNETWORKS_DETECTION_POSTPROCESSING,
                         {scores, op.real(0), op.real(2), number("y_scale"), number("x_scale"),
                          number("h_scale"), number("w_scale"), is_regular, most, classes_each,
                          most_per_class, score_threshold, overlap_threshold, false},
                         {{kFloat32, {batch, most}},
                          {kFloat32, {batch, most, 4}},
                          {kInt32, {batch, most}},
                          {kInt32, {batch}}});

  const auto filled_up = [&](Tensor x) {
    Integers padding(2 * x.rank(), 0);
    padding[3] = most * (classes_each - 1);
    return Pad(x, padding);
  };
  op.SetOutputs({filled_up(found[1]), filled_up(ToFloat(found[2])), filled_up(found[0]), found[3]});
}

constexpr std::string_view kConstantThresholds = "The thresholds must be constants.";

constexpr Lowering kDetectionLowerings[] = {
    {"NON_MAX_SUPPRESSION_V4", NonMaxSuppression<4>, kConstantThresholds},
    {"NON_MAX_SUPPRESSION_V5", NonMaxSuppression<5>, kConstantThresholds},
    {"TFLite_Detection_PostProcess", DetectionPostProcess,
     "A custom operator. Its fast mode gives one class for each detection."},
};

}  // namespace

Family DetectionFamily() { return {"Detection", kDetectionLowerings}; }

}  // namespace nnsl::tflite
