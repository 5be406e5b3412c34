#include "plugins/reference/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace nnsl::reference {

double Dot(std::span<const double> a, std::span<const double> b) {
  // Separate sums need not wait for each other. Whole networks spend nearly all their time here.
  constexpr size_t kSums = 8;
  std::array<double, kSums> sums = {};
  size_t i = 0;
  for (; i + kSums <= a.size(); i += kSums) {
#pragma GCC unroll 8
    for (size_t k = 0; k < kSums; ++k) sums[k] += a[i + k] * b[i + k];
  }
  double total = std::accumulate(sums.begin(), sums.end(), 0.0);
  for (; i < a.size(); ++i) total += a[i] * b[i];
  return total;
}

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

void Standardize(std::span<double> values, double epsilon) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  for (double& value : values) value -= mean;
  const double deviation = std::sqrt(Dot(values, values) / count + epsilon);
  for (double& value : values) value /= deviation;
}

void LogSoftmax(std::span<double> values, double beta) {
  const double greatest = std::ranges::max(values);  // Subtracted so that exp cannot overflow.
  double sum = 0;
  for (double& value : values) {
    value = (value - greatest) * beta;
    sum += std::exp(value);
  }
  const double logarithm = std::log(sum);
  for (double& value : values) value -= logarithm;
}

bool Outranks(double a, double b) { return a > b || (std::isnan(b) && !std::isnan(a)); }

std::vector<int32_t> Ranking(std::span<const double> values) {
  std::vector<int32_t> indices(values.size());
  std::iota(indices.begin(), indices.end(), 0);
  std::ranges::stable_sort(indices, Outranks, [&](int32_t index) { return values[index]; });
  return indices;
}

}  // namespace nnsl::reference
