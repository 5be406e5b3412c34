// Operations that make and select bounding boxes: AXIS_ALIGNED_BBOX_TRANSFORM, BOX_WITH_NMS_LIMIT,
// GENERATE_PROPOSALS, DETECTION_POSTPROCESSING and NNSL_NON_MAX_SUPPRESSION.
#ifndef NNSL_HAL_OPS_DETECTION_H_
#define NNSL_HAL_OPS_DETECTION_H_

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"
#include "hal/ops/image.h"

namespace nnsl {

// A limit on a number of boxes that was given as "none".
inline constexpr int32_t kNoLimit = std::numeric_limits<int32_t>::max();

struct BoxTransformParams {
  int32_t boxes = 0;
  int32_t classes = 0;
  int32_t images = 0;
  Shape output;
};

absl::StatusOr<BoxTransformParams> DecodeBoxTransform(Operation operation);

// What a selected box does to the score of one that overlaps it by u (intersection over union).
enum class Decay {
  kHard = 0,      // 0, if u reaches the threshold.
  kLinear = 1,    // Times 1 - u, if u reaches the threshold.
  kGaussian = 2,  // Times exp(-u^2 / sigma).
};

struct BoxWithNmsParams {
  int32_t boxes = 0;
  int32_t classes = 0;  // Class 0 is the background, and never selected.
  float score_threshold = 0;
  int32_t limit = kNoLimit;  // For each image.
  Decay decay = Decay::kHard;
  float overlap_threshold = 0;
  float sigma = 0;
  float decayed_score_threshold = 0;
};

absl::StatusOr<BoxWithNmsParams> DecodeBoxWithNms(Operation operation);

// The shapes of the outputs when `count` boxes are selected, which may be kUnknown.
std::vector<Shape> BoxWithNmsShapes(int32_t count);
std::vector<Shape> ProposalShapes(int32_t count);

struct ProposalParams {
  Image scores;  // One channel for each anchor.
  Image deltas;
  float stride_y = 0;  // Pixels of the image per pixel of the scores.
  float stride_x = 0;
  int32_t limit_before = kNoLimit;  // Before and after suppression, for each image.
  int32_t limit_after = kNoLimit;
  float overlap_threshold = 0;
  float min_size = 0;
};

absl::StatusOr<ProposalParams> DecodeProposals(Operation operation);

struct DetectionParams {
  int32_t batches = 0;
  int32_t anchors = 0;
  int32_t classes = 0;  // Class 0 is the background, and never selected.
  int32_t delta_length = 0;
  std::array<float, 4> scales = {};  // The divisors of the deltas: y, x, height, width.
  bool per_class = false;            // Suppress within each class, not by each box's best class.
  int32_t limit = 0;
  int32_t classes_per_box = 1;  // Unless per_class.
  int32_t limit_per_class = 0;  // If per_class.
  float score_threshold = 0;
  float overlap_threshold = 0;
  int32_t first_label = 0;  // What class 1 is called in the output.
  int32_t capacity = 0;     // The detections that each batch has room for.
};

absl::StatusOr<DetectionParams> DecodeDetection(Operation operation);

struct SuppressionParams {
  int32_t boxes = 0;
  int32_t limit = 0;
  float overlap_threshold = 0;
  float score_threshold = 0;
  float sigma = 0;
};

absl::StatusOr<SuppressionParams> DecodeSuppression(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_DETECTION_H_
