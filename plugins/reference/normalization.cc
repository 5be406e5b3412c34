// Kernels that rescale each line of elements along an axis by something that the line determines.
#include "hal/ops/normalization.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "plugins/reference/index.h"
#include "plugins/reference/kernel.h"
#include "plugins/reference/statistics.h"

namespace nnsl::reference {
namespace {

using Lane = std::vector<double>;

// Each lane of the output is that of the input after change(lane).
template <typename Change>
void ChangeLanes(const AxisView& view, const Call& call, const Change& change) {
  const Input input = call.input(0);
  const Output output = call.output();
  ForEachLane(view, [&](int64_t, int64_t first) {
    Lane lane = input.Read(first, view.extent, view.inner);
    change(lane);
    output.Write(first, lane, view.inner);
  });
}

void LogarithmOfSoftmax(const SoftmaxParams& params, const Call& call) {
  ChangeLanes(params.input, call, [&](Lane& lane) { LogSoftmax(lane, params.beta); });
}

void Softmax(const SoftmaxParams& params, const Call& call) {
  ChangeLanes(params.input, call, [&](Lane& lane) {
    LogSoftmax(lane, params.beta);
    for (double& x : lane) x = std::exp(x);
  });
}

void L2Normalize(const AxisView& view, const Call& call) {
  ChangeLanes(view, call, [](Lane& lane) {
    const double norm = std::max<double>(std::sqrt(Dot(lane, lane)), kL2NormalizationEpsilon);
    for (double& x : lane) x /= norm;
  });
}

void NormalizeLocalResponse(const LocalResponseParams& params, const Call& call) {
  ChangeLanes(params.input, call, [&](Lane& lane) {
    const Lane original = lane;
    for (int64_t i = 0; i < std::ssize(lane); ++i) {
      const std::span near(original.begin() + std::max<int64_t>(i - params.radius, 0),
                           original.begin() + std::min(i + params.radius + 1, std::ssize(lane)));
      lane[i] /= std::pow(params.bias + params.alpha * Dot(near, near), params.beta);
    }
  });
}

void NormalizeInstances(const InstanceNormalizationParams& params, const Call& call) {
  const Image& image = params.input;
  const int64_t pixels = int64_t{image.height} * image.width;
  const int64_t inner = image.layout == Layout::kNhwc ? image.depth : 1;
  const Input input = call.input(0);
  ForEachIndex({image.batches, image.depth}, [&](int64_t, const Index& plane) {
    const int64_t first = image.Offset(plane[0], 0, 0, plane[1]);
    Lane lane = input.Read(first, pixels, inner);
    Standardize(lane, params.epsilon);
    for (double& x : lane) x = x * params.gamma + params.beta;
    call.output().Write(first, lane, inner);
  });
}

constexpr Kernel kNormalizationKernels[] = {
    {ANEURALNETWORKS_SOFTMAX, Decoded<DecodeSoftmax, Softmax>},
    {ANEURALNETWORKS_LOG_SOFTMAX, Decoded<DecodeSoftmax, LogarithmOfSoftmax>},
    {ANEURALNETWORKS_L2_NORMALIZATION, Decoded<DecodeL2Normalization, L2Normalize>},
    {ANEURALNETWORKS_LOCAL_RESPONSE_NORMALIZATION,
     Decoded<DecodeLocalResponse, NormalizeLocalResponse>},
    {ANEURALNETWORKS_INSTANCE_NORMALIZATION,
     Decoded<DecodeInstanceNormalization, NormalizeInstances>},
};

}  // namespace

std::span<const Kernel> NormalizationKernels() { return kNormalizationKernels; }

}  // namespace nnsl::reference
