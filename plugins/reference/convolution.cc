// Convolutions: each output element is a dot product plus a bias.
#include "hal/ops/convolution.h"

#include <vector>

#include "plugins/reference/bias.h"
#include "plugins/reference/index.h"
#include "plugins/reference/kernel.h"
#include "plugins/reference/statistics.h"

namespace nnsl::reference {
namespace {

// Which input a tap meets for some output, along one axis. It may lie outside the image.
using Source = int64_t (*)(const WindowAxis& axis, int64_t output, int64_t tap);

int64_t ForwardSource(const WindowAxis& axis, int64_t output, int64_t tap) {
  return output * axis.stride + tap * axis.dilation - axis.before;
}

int64_t TransposedSource(const WindowAxis& axis, int64_t output, int64_t tap) {
  const int64_t spread = output + axis.before - tap;
  return spread % axis.stride == 0 ? spread / axis.stride : -1;
}

// One filter for each output channel, as [height, width, depth of a group].
using Filters = std::vector<std::vector<double>>;

Filters ReadFilters(const Input& filter, int channel_axis) {
  const int32_t channels = filter.shape()[channel_axis];
  const int64_t length = filter.count() / channels;
  Filters filters;
  for (int32_t channel = 0; channel < channels; ++channel) {
    filters.push_back(channel_axis == 0 ? filter.Read(channel * length, length)
                                        : filter.Read(channel, length, channels));
  }
  return filters;
}

// What the filters of a group see for one output pixel, in their order. `place` is the batch, y, x
// and the group.
void ReadPatch(const ConvolutionParams& params, Source source, const Input& input,
               const Index& place, std::vector<double>& patch) {
  const Image& image = params.input;
  const int64_t depth = image.depth / params.groups;
  auto next = patch.begin();
  for (int32_t tap_y = 0; tap_y < params.window.y.size; ++tap_y) {
    for (int32_t tap_x = 0; tap_x < params.window.x.size; ++tap_x) {
      const int64_t y = source(params.window.y, place[1], tap_y);
      const int64_t x = source(params.window.x, place[2], tap_x);
      const bool inside = y >= 0 && y < image.height && x >= 0 && x < image.width;
      for (int64_t c = place[3] * depth; c < (place[3] + 1) * depth; ++c) {
        *next++ = inside ? input[image.Offset(place[0], y, x, c)] : 0;
      }
    }
  }
}

void Convolve(const ConvolutionParams& params, const Call& call, int channel_axis, Source source) {
  const Input input = call.input(0);
  const Filters filters = ReadFilters(call.input(1), channel_axis);
  const std::vector<double> bias = ReadBias(call);
  const Output output = call.output();
  const Image& image = params.output;
  const int32_t depth = image.depth / params.groups;
  std::vector<double> patch(filters[0].size());
  ForEachIndex({image.batches, image.height, image.width, params.groups},
               [&](int64_t, const Index& place) {
                 ReadPatch(params, source, input, place, patch);
                 for (int32_t c = place[3] * depth; c < (place[3] + 1) * depth; ++c) {
                   output.Set(image.Offset(place[0], place[1], place[2], c),
                              params.activation(Dot(patch, filters[c]) + bias[c]));
                 }
               });
}

void Convolution(const ConvolutionParams& params, const Call& call) {
  Convolve(params, call, 0, ForwardSource);
}

void DepthwiseConvolution(const ConvolutionParams& params, const Call& call) {
  Convolve(params, call, 3, ForwardSource);
}

void TransposeConvolution(const ConvolutionParams& params, const Call& call) {
  Convolve(params, call, 0, TransposedSource);
}

constexpr Kernel kConvolutionKernels[] = {
    {ANEURALNETWORKS_CONV_2D, Decoded<DecodeConvolution, Convolution>},
    {ANEURALNETWORKS_GROUPED_CONV_2D, Decoded<DecodeConvolution, Convolution>},
    {ANEURALNETWORKS_DEPTHWISE_CONV_2D, Decoded<DecodeDepthwiseConvolution, DepthwiseConvolution>},
    {ANEURALNETWORKS_TRANSPOSE_CONV_2D, Decoded<DecodeTransposeConvolution, TransposeConvolution>},
};

}  // namespace

std::span<const Kernel> ConvolutionKernels() { return kConvolutionKernels; }

}  // namespace nnsl::reference
