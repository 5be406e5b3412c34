// RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR.
#ifndef NNSL_HAL_OPS_RESIZE_H_
#define NNSL_HAL_OPS_RESIZE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"
#include "hal/ops/image.h"

namespace nnsl {

// Where the outputs along one axis come from. The arithmetic is float32 on purpose: it decides
// which pixel is the nearest.
struct ResizeAxis {
  int32_t input_extent = 1;
  float scale = 1;  // Input pixels per output pixel.
  bool align_corners = false;
  bool half_pixel_centers = false;

  // input[low] * (1 - fraction) + input[high] * fraction.
  struct Blend {
    int32_t low;
    int32_t high;
    float fraction;
  };

  // Both give indices inside the input.
  Blend Bilinear(int32_t output) const;
  int32_t Nearest(int32_t output) const;
};

struct ResizeParams {
  Image input;
  Image output;
  ResizeAxis y;
  ResizeAxis x;
};

absl::StatusOr<ResizeParams> DecodeResize(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_RESIZE_H_
