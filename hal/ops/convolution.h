// CONV_2D, DEPTHWISE_CONV_2D, GROUPED_CONV_2D and TRANSPOSE_CONV_2D. The inputs of each begin with
// the image, the filter and the bias. A quantized bias counts in units of the image's scale times
// the filter's scale for its channel.
#ifndef NNSL_HAL_OPS_CONVOLUTION_H_
#define NNSL_HAL_OPS_CONVOLUTION_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"
#include "hal/ops/activation.h"
#include "hal/ops/image.h"

namespace nnsl {

struct ConvolutionParams {
  Image input;
  Image output;
  Window window;
  int32_t groups = 1;  // The g-th share of the output channels sees the g-th share of the input's.
  Activation activation;
};

// CONV_2D and GROUPED_CONV_2D. The filter is [output depth, height, width, input depth / groups].
absl::StatusOr<ConvolutionParams> DecodeConvolution(Operation operation);

// The filter is [1, height, width, output depth], and each input channel is a group.
absl::StatusOr<ConvolutionParams> DecodeDepthwiseConvolution(Operation operation);

// The filter is [output depth, height, width, input depth], and the padding is cut from the output.
// `after` is negative where the output reaches past the last tap; those pixels hold only the bias.
absl::StatusOr<ConvolutionParams> DecodeTransposeConvolution(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_CONVOLUTION_H_
