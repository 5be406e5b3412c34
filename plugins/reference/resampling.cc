// Pooling and resizing: each output pixel comes from nearby pixels of the same channel.
#include <algorithm>
#include <cmath>
#include <functional>

#include "hal/ops/pooling.h"
#include "hal/ops/resize.h"
#include "plugins/reference/kernel.h"
#include "plugins/reference/pixel.h"

namespace nnsl::reference {
namespace {

// The part of a window that is not padding.
Range Covered(const WindowAxis& axis, int64_t output, int64_t extent) {
  const int64_t begin = output * axis.stride - axis.before;
  return {std::max<int64_t>(begin, 0), std::min(begin + axis.size, extent)};
}

double Mean(const Plane& plane, Range rows, Range columns) {
  return Fold(plane, rows, columns, 0, std::plus()) /
         static_cast<double>(rows.size() * columns.size());
}

double RootMeanSquare(const Plane& plane, Range rows, Range columns) {
  const double sum =
      Fold(plane, rows, columns, 0, [](double total, double x) { return total + x * x; });
  return std::sqrt(sum / static_cast<double>(rows.size() * columns.size()));
}

template <double (*kSummarize)(const Plane&, Range, Range)>
void Pool(const PoolingParams& params, const Call& call) {
  const Input input = call.input(0);
  Paint(call.output(), params.output, [&](int32_t batch, int32_t y, int32_t x, int32_t channel) {
    return params.activation(kSummarize(Plane(input, params.input, batch, channel),
                                        Covered(params.window.y, y, params.input.height),
                                        Covered(params.window.x, x, params.input.width)));
  });
}

// kSample is a method of ResizeAxis that gives something a Plane can be read at.
template <auto kSample>
void Resize(const ResizeParams& params, const Call& call) {
  const Input input = call.input(0);
  Paint(call.output(), params.output, [&](int32_t batch, int32_t y, int32_t x, int32_t channel) {
    const Plane plane(input, params.input, batch, channel);
    return plane(std::invoke(kSample, params.y, y), std::invoke(kSample, params.x, x));
  });
}

constexpr Kernel kResamplingKernels[] = {
    {ANEURALNETWORKS_AVERAGE_POOL_2D, Decoded<DecodePooling, Pool<Mean>>},
    {ANEURALNETWORKS_L2_POOL_2D, Decoded<DecodePooling, Pool<RootMeanSquare>>},
    {ANEURALNETWORKS_MAX_POOL_2D, Decoded<DecodePooling, Pool<Greatest>>},
    {ANEURALNETWORKS_RESIZE_BILINEAR, Decoded<DecodeResize, Resize<&ResizeAxis::Bilinear>>},
    {ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR, Decoded<DecodeResize, Resize<&ResizeAxis::Nearest>>},
};

}  // namespace

std::span<const Kernel> ResamplingKernels() { return kResamplingKernels; }

}  // namespace nnsl::reference
