// Operations on the parts of feature maps that boxes mark: ROI_ALIGN, ROI_POOLING and
// HEATMAP_MAX_KEYPOINT. Input 1 of each is the boxes, as rows of left, top, right and bottom.
#ifndef NNSL_HAL_OPS_REGION_H_
#define NNSL_HAL_OPS_REGION_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"
#include "hal/ops/image.h"

namespace nnsl {

struct RegionParams {
  Image input;
  Image output;        // One batch for each box.
  float stride_y = 1;  // Units of the boxes per pixel of the input.
  float stride_x = 1;
  int32_t samples_y = 0;  // ROI_ALIGN's, for each output pixel. 0 means one for each input pixel.
  int32_t samples_x = 0;
};

absl::StatusOr<RegionParams> DecodeRegion(Operation operation);

// The heatmaps: one batch for each box and one channel for each keypoint, square and at least 2
// wide.
absl::StatusOr<Image> DecodeHeatmaps(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_REGION_H_
