// Fourier transforms and complex numbers, as audio front ends use them.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "clients/tflite/error.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/arithmetic.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

// The real and imaginary parts along a further last axis.
Tensor AsPairs(Tensor x) {
  Require(x.element() == Element::kComplex64, "expected complex numbers, not ", x.type());
  return Reinterpret(x, {kFloat32, x.shape().Inserting(-1, 2)});
}

template <int kPart>
void Part(const Operator& op) {
  op.SetOutput(Pick(AsPairs(op.input(0)), -1, kPart));
}

void ComplexAbs(const Operator& op) {
  const Tensor pairs = AsPairs(op.input(0));
  const Tensor squared = Reduce(ANEURALNETWORKS_REDUCE_SUM, pairs * pairs, {-1}, false);
  op.SetOutput(Unary(ANEURALNETWORKS_SQRT, squared, kFloat32));
}

// The weights that give the first `bins` pairs of a transform of that length from `samples` values,
// each of which has `parts` floats: 1 if it is real, and 2 if it is complex.
Tensor FourierWeights(Graph& graph, int64_t length, int64_t bins, int64_t samples, int64_t parts) {
  const TensorType type{kFloat32, {2 * bins, samples * parts}};
  type.Check();
  const std::span<std::byte> bytes = graph.Allocate(type.byte_count());
  auto* weights = reinterpret_cast<float*>(bytes.data());
  for (int64_t bin = 0; bin < bins; ++bin) {
    float* real_row = weights + 2 * bin * type.shape[1];
    float* imaginary_row = real_row + type.shape[1];
    for (int64_t sample = 0; sample < samples; ++sample) {
      const double angle = -2 * std::numbers::pi * (bin * sample % length) / length;
      real_row[sample * parts] = static_cast<float>(std::cos(angle));
      imaginary_row[sample * parts] = static_cast<float>(std::sin(angle));
      if (parts == 1) continue;
      real_row[sample * parts + 1] = -imaginary_row[sample * parts];
      imaginary_row[sample * parts + 1] = real_row[sample * parts];
    }
  }
  return graph.Constant(type, bytes);
}

// Transforms [..., samples, parts] to [..., bins, 2]. At the lengths of audio frames a matrix
// product, which every driver is good at, is quick enough.
Tensor Transform(Tensor x, int64_t length, int64_t bins) {
  Graph& graph = x.graph();
  const int64_t samples = std::min(x.extent(-2), length);
  const Shape leading = x.shape().Part(0, x.rank() - 2);
  const Tensor weights = FourierWeights(graph, length, bins, samples, x.extent(-1));
  const Tensor rows = Reshape(Slice(x, -2, {0, samples}), {leading.count(), weights.extent(1)});
  const Tensor product =
      graph.Add(ANEURALNETWORKS_FULLY_CONNECTED,
                {rows, weights, graph.Zeros({kFloat32, {2 * bins}}), ANEURALNETWORKS_FUSED_NONE},
                {kFloat32, {leading.count(), 2 * bins}});
  return Reshape(product, Join(leading, {bins, 2}));
}

void Rfft2d(const Operator& op) {
  const Integers lengths = op.integers(1);
  Require(lengths.size() == 2 && lengths[0] > 0 && lengths[1] > 0, "the lengths ", Shape(lengths),
          " must be two positive numbers");
  Tensor pairs = Transform(ExpandAxis(op.real(0), -1), lengths[1], lengths[1] / 2 + 1);
  pairs = lengths[0] == 1
              ? Slice(pairs, -3, {0, 1})
              : SwapAxes(Transform(SwapAxes(pairs, -3, -2), lengths[0], lengths[0]), -3, -2);
  op.SetOutput(Reinterpret(pairs, {{Element::kComplex64}, pairs.shape().Without(-1)}));
}

constexpr Lowering kSignalLowerings[] = {
    {"COMPLEX_ABS", ComplexAbs},
    {"IMAG", Part<1>},
    {"REAL", Part<0>},
    {"RFFT2D", Rfft2d, "A matrix product, so its cost grows with the square of the length."},
};

}  // namespace

Family SignalFamily() { return {"Signals", kSignalLowerings}; }

}  // namespace nnsl::tflite
