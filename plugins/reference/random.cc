// Kernels that are driven by seeds.
#include "hal/ops/random.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <vector>

#include "hal/ops/seeds.h"
#include "plugins/reference/fingerprint.h"
#include "plugins/reference/kernel.h"
#include "plugins/reference/statistics.h"

namespace nnsl::reference {
namespace {

// Whether the weighted sum of the signed hashes of the seed joined to each input row is positive.
bool ProjectedBit(const Call& call, float seed) {
  const Input input = call.input(1);
  const Shape shape = input.shape();
  const int64_t length = shape.Product(1, shape.rank);
  std::vector<std::byte> key(sizeof seed + length * ElementBytes(input.type()));
  std::memcpy(key.data(), &seed, sizeof seed);
  double sum = 0;
  for (int64_t row = 0; row < shape[0]; ++row) {
    std::ranges::copy(input.Bytes(row * length, length), key.begin() + sizeof seed);
    const double weight = call.operation().has_input(2) ? call.input(2)[row] : 1;
    sum += weight * static_cast<double>(static_cast<int64_t>(Fingerprint64(key)));
  }
  return sum > 0;
}

void Project(const ProjectionParams& params, const Call& call) {
  const Input seeds = call.input(0);
  const Output output = call.output();
  for (int64_t function = 0; function < params.functions; ++function) {
    int64_t signature = params.projection == Projection::kSparse ? function : 0;
    for (int64_t i = function * params.bits; i < (function + 1) * params.bits; ++i) {
      const int bit = ProjectedBit(call, static_cast<float>(seeds[i])) ? 1 : 0;
      if (params.projection == Projection::kDense) output.SetInteger(i, bit);
      signature = signature * 2 + bit;
    }
    if (params.projection != Projection::kDense) output.SetInteger(function, signature);
  }
}

void Draw(const MultinomialParams& params, const Call& call) {
  SeededPoints points(call.input(2).Integer(0), call.input(2).Integer(1));
  const Output output = call.output();
  const int64_t samples = params.output[1];
  for (int64_t batch = 0; batch < params.output[0]; ++batch) {
    std::vector<double> shares = call.input(0).Read(batch * params.classes, params.classes);
    LogSoftmax(shares, 1);
    for (double& share : shares) share = std::exp(share);
    std::partial_sum(shares.begin(), shares.end(), shares.begin());
    for (int64_t sample = 0; sample < samples; ++sample) {
      const double point = points.Next() * shares.back();
      output.SetInteger(batch * samples + sample,
                        std::upper_bound(shares.begin(), shares.end() - 1, point) - shares.begin());
    }
  }
}

constexpr Kernel kRandomKernels[] = {
    {ANEURALNETWORKS_LSH_PROJECTION, Decoded<DecodeProjection, Project>},
    {ANEURALNETWORKS_RANDOM_MULTINOMIAL, Decoded<DecodeMultinomial, Draw>},
};

}  // namespace

std::span<const Kernel> RandomKernels() { return kRandomKernels; }

}  // namespace nnsl::reference
