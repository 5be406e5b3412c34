// Sums and orders that several kernels need.
#ifndef NNSL_PLUGINS_REFERENCE_STATISTICS_H_
#define NNSL_PLUGINS_REFERENCE_STATISTICS_H_

#include <cstdint>
#include <span>
#include <vector>

namespace nnsl::reference {

// For two lists of one length.
double Dot(std::span<const double> a, std::span<const double> b);

double Sigmoid(double x);

// Replaces each value by (value - mean) / sqrt(variance + epsilon).
void Standardize(std::span<double> values, double epsilon);

// Replaces each value by the logarithm of its share of the sum of exp(beta * value).
void LogSoftmax(std::span<double> values, double beta);

// Whether `a` goes before `b` in descending order. Unlike `>` it is safe to sort by: NaN is last.
bool Outranks(double a, double b);

// The indices of the values from the greatest to the least. Equal values keep their order.
std::vector<int32_t> Ranking(std::span<const double> values);

}  // namespace nnsl::reference

#endif  // NNSL_PLUGINS_REFERENCE_STATISTICS_H_
