// The last steps of object detectors.
#include <algorithm>
#include <cmath>

#include "clients/tflite/error.h"
#include "clients/tflite/lowerings/custom_options.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/arithmetic.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/folding.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

// Version 5 adds soft suppression, and the selected scores as an output.
template <int kVersion>
void NonMaxSuppression(const Operator& op) {
  Tensors limits;
  for (size_t i = 2; i < (kVersion == 5 ? 6 : 5); ++i) limits.push_back(op.input(i));
  Settle(limits);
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

void DetectionPostProcess(const Operator& op) {
  constexpr int64_t kDefaultDetectionsPerClass = 100;
  const CustomOptions options(op);
  const bool is_regular = options.flag("use_regular_nms");
  const int64_t most = options.integer("max_detections");
  const int64_t room_each = options.integer("max_classes_per_detection");
  const int64_t classes_each = is_regular ? 1 : std::min(room_each, options.integer("num_classes"));
  const int64_t most_per_class = options.has("detections_per_class")
                                     ? options.integer("detections_per_class")
                                     : kDefaultDetectionsPerClass;
  Require(most > 0 && room_each > 0, "it has room for ", most, " boxes of ", room_each, " classes");

  // NNAPI always expects a first column for the background.
  const Tensor given = ToFloat(op.input(1, 3));
  const int64_t missing = options.integer("num_classes") + 1 - given.extent(2);
  Require(missing == 0 || missing == 1, given.type(), " does not hold ",
          options.integer("num_classes"), " classes");
  const Tensor scores = Pad(given, {0, 0, 0, 0, missing, 0});
  // TensorFlow Lite keeps a box that is exactly on either threshold, as quantized scores often are.
  const float score_threshold = std::nextafter(options.number("nms_score_threshold"), -INFINITY);
  const float overlap_threshold = std::nextafter(options.number("nms_iou_threshold"), INFINITY);
  const int64_t batch = scores.extent(0);
  const int64_t rows = most * classes_each;
  const Tensors found = op.graph().AddMany(
      ANEURALNETWORKS_DETECTION_POSTPROCESSING,
      {scores, op.real(0), op.real(2), options.number("y_scale"), options.number("x_scale"),
       options.number("h_scale"), options.number("w_scale"), is_regular, most, classes_each,
       most_per_class, score_threshold, overlap_threshold, false},
      {{kFloat32, {batch, rows}},
       {kFloat32, {batch, rows, 4}},
       {kInt32, {batch, rows}},
       {kInt32, {batch}}});

  // The outputs have `room_each` rows for a box. The regular mode leaves the spare ones at the end.
  const int64_t groups = is_regular ? 1 : most;
  const auto filled_up = [&](Tensor x) {
    const int64_t width = x.shape().Product(2, x.rank());
    const int64_t spare = ToInt32(most * room_each - rows) / groups;
    const Tensor grouped = Reshape(ToFloat(x), {batch, groups, rows / groups, width});
    return Reshape(Pad(grouped, {0, 0, 0, 0, 0, spare, 0, 0}), x.shape().With(1, most * room_each));
  };
  // NNAPI counts the rows, and TensorFlow Lite the boxes.
  Tensor count = ToFloat(found[3]);
  if (classes_each > 1) {
    const Tensor each = op.graph().Int(classes_each);
    count = ToFloat(Apply(NNSL_FUNCTION_FLOOR_DIVIDE, found[3], each));
  }
  op.SetOutputs({filled_up(found[1]), filled_up(found[2]), filled_up(found[0]), count});
}

constexpr Lowering kDetectionLowerings[] = {
    {"NON_MAX_SUPPRESSION_V4", NonMaxSuppression<4>},
    {"NON_MAX_SUPPRESSION_V5", NonMaxSuppression<5>},
    {"TFLite_Detection_PostProcess", DetectionPostProcess, "A custom operator."},
};

}  // namespace

Family DetectionFamily() { return {"Detection", kDetectionLowerings}; }

}  // namespace nnsl::tflite
