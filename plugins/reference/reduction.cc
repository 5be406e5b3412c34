// Kernels that summarize or rank the elements along some axes.
#include "hal/ops/reduction.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <vector>

#include "plugins/reference/index.h"
#include "plugins/reference/kernel.h"
#include "plugins/reference/statistics.h"

namespace nnsl::reference {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <typename Combine>
std::vector<double> Reduce(const ReductionParams& params, const Call& call, double identity,
                           const Combine& combine) {
  const Input input = call.input(0);
  std::vector<double> totals(params.kept.count(), identity);
  ForEachIndex(input.shape(), [&](int64_t from, const Index& index) {
    double& total = totals[BroadcastOffset(params.kept, index, params.kept.rank)];
    total = combine(total, input[from]);
  });
  return totals;
}

void Sum(const ReductionParams& params, const Call& call) {
  call.output().Write(0, Reduce(params, call, 0, std::plus()));
}

void Product(const ReductionParams& params, const Call& call) {
  call.output().Write(0, Reduce(params, call, 1, std::multiplies()));
}

void Maximum(const ReductionParams& params, const Call& call) {
  call.output().Write(0, Reduce(params, call, -kInfinity, std::ranges::max));
}

void Minimum(const ReductionParams& params, const Call& call) {
  call.output().Write(0, Reduce(params, call, kInfinity, std::ranges::min));
}

void Any(const ReductionParams& params, const Call& call) {
  call.output().Write(0, Reduce(params, call, 0, std::ranges::max));
}

void All(const ReductionParams& params, const Call& call) {
  call.output().Write(0, Reduce(params, call, 1, std::ranges::min));
}

void Mean(const ReductionParams& params, const Call& call) {
  std::vector<double> totals = Reduce(params, call, 0, std::plus());
  const int64_t terms = call.input(0).count() / params.kept.count();
  for (double& total : totals) total /= static_cast<double>(terms);
  call.output().Write(0, totals);
}

template <typename Beats>
void ArgExtreme(const ArgExtremeParams& params, const Call& call) {
  const Input input = call.input(0);
  const Output output = call.output();
  const AxisView& view = params.input;
  ForEachLane(view, [&](int64_t lane, int64_t first) {
    int32_t best = 0;
    for (int32_t i = 1; i < view.extent; ++i) {
      if (Beats{}(input[first + i * view.inner], input[first + best * view.inner])) best = i;
    }
    output.SetInteger(lane, best);
  });
}

void TopK(const TopKParams& params, const Call& call) {
  const Input input = call.input(0);
  const Output values = call.output(0);
  const Output indices = call.output(1);
  const int32_t last = params.input.extent - 1;
  ForEachLane(params.input, [&](int64_t lane, int64_t first) {
    // Read backwards, since of equal values the later one comes first.
    const std::vector<int32_t> ranking = Ranking(input.Read(first + last, last + 1, -1));
    for (int32_t place = 0; place < params.k; ++place) {
      const int32_t index = last - ranking[place];
      values.Copy(lane * params.k + place, input, first + index);
      indices.SetInteger(lane * params.k + place, index);
    }
  });
}

constexpr Kernel kReductionKernels[] = {
    {ANEURALNETWORKS_MEAN, Decoded<DecodeReduction, Mean>},
    {ANEURALNETWORKS_REDUCE_SUM, Decoded<DecodeReduction, Sum>},
    {ANEURALNETWORKS_REDUCE_PROD, Decoded<DecodeReduction, Product>},
    {ANEURALNETWORKS_REDUCE_MAX, Decoded<DecodeReduction, Maximum>},
    {ANEURALNETWORKS_REDUCE_MIN, Decoded<DecodeReduction, Minimum>},
    {ANEURALNETWORKS_REDUCE_ANY, Decoded<DecodeReduction, Any>},
    {ANEURALNETWORKS_REDUCE_ALL, Decoded<DecodeReduction, All>},
    {ANEURALNETWORKS_ARGMAX, Decoded<DecodeArgExtreme, ArgExtreme<std::greater<>>>},
    {ANEURALNETWORKS_ARGMIN, Decoded<DecodeArgExtreme, ArgExtreme<std::less<>>>},
    {ANEURALNETWORKS_TOPK_V2, Decoded<DecodeTopK, TopK>},
};

}  // namespace

std::span<const Kernel> ReductionKernels() { return kReductionKernels; }

}  // namespace nnsl::reference
