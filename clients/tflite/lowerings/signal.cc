// Fourier transforms and complex numbers, as audio front ends use them.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "clients/tflite/error.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/arithmetic.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

template <int kPart>
void Part(const Operator& op) {
  op.SetOutput(Pick(AsPairs(op.input(0)), -1, kPart));
}

void ComplexAbs(const Operator& op) {
  const Tensor pairs = AsPairs(op.input(0));
  const Tensor squared = Reduce(ANEURALNETWORKS_REDUCE_SUM, pairs * pairs, {-1}, false);
  op.SetOutput(Unary(ANEURALNETWORKS_SQRT, squared, kFloat32));
}

// exp(-2 pi i * turns / length).
std::complex<float> RootOfUnity(int64_t turns, int64_t length) {
  const double share = static_cast<double>(turns % length) / static_cast<double>(length);
  return std::complex<float>(std::polar(1.0, -2 * std::numbers::pi * share));
}

// A constant matrix of float32, whose elements are at(row, column).
Tensor Tabulated(Graph& graph, int64_t rows, int64_t columns,
                 absl::FunctionRef<float(int64_t, int64_t)> at) {
  const TensorType type{kFloat32, {rows, columns}};
  type.Check();
  const std::span<std::byte> bytes = graph.Allocate(type.byte_count());
  auto* element = reinterpret_cast<float*>(bytes.data());
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) *element++ = at(row, column);
  }
  return graph.Constant(type, bytes);
}

// What part `from` of a complex number gives to part `to` of its product with `factor`.
float ProductWeight(std::complex<float> factor, int64_t from, int64_t to) {
  if (from == to) return factor.real();
  return to == 1 ? factor.imag() : -factor.imag();
}

// The next three take [signals, samples, parts] to [signals, bins, 2], where a sample has one part
// if it is real and two if it is complex.
Tensor Transform(Tensor x, int64_t bins);

// Short transforms are matrix products, which every driver is good at.
Tensor TransformDirectly(Tensor x, int64_t bins) {
  Graph& graph = x.graph();
  const int64_t length = x.extent(1);
  const int64_t parts = x.extent(2);
  const Tensor weights = Tabulated(graph, 2 * bins, length * parts, [&](int64_t to, int64_t from) {
    return ProductWeight(RootOfUnity((to / 2) * (from / parts), length), from % parts, to % 2);
  });
  const Tensor product =
      graph.Add(ANEURALNETWORKS_FULLY_CONNECTED,
                {Reshape(x, {x.extent(0), length * parts}), weights,
                 graph.Zeros({kFloat32, {2 * bins}}), ANEURALNETWORKS_FUSED_NONE},
                {kFloat32, {x.extent(0), 2 * bins}});
  return Reshape(product, {x.extent(0), bins, 2});
}

// Cooley and Tukey's step: with the samples as a matrix, it transforms the columns, turns each
// element by its own root of unity, and transforms the rows. The bins are then in column order.
Tensor TransformInTwoSteps(Tensor x, int64_t bins, int64_t rows) {
  const int64_t signals = x.extent(0);
  const int64_t columns = x.extent(1) / rows;
  const auto transposed = [&](Tensor y, int64_t height, int64_t width) {
    const int64_t parts = y.extent(-1);
    return Reshape(SwapAxes(Reshape(y, {signals, height, width, parts}), 1, 2),
                   {signals * width, height, parts});
  };
  const Tensor first =
      Reshape(Transform(transposed(x, rows, columns), rows), {signals, columns, rows, 2});
  const auto turn = [&](bool crosswise) {
    return Reshape(Tabulated(x.graph(), columns, 2 * rows,
                             [&](int64_t column, int64_t to) {
                               return ProductWeight(RootOfUnity(column * (to / 2), x.extent(1)),
                                                    (to + (crosswise ? 1 : 0)) % 2, to % 2);
                             }),
                   {columns, rows, 2});
  };
  const Tensor turned = first * turn(false) + Reverse(first, -1) * turn(true);
  const int64_t row_bins = (bins + rows - 1) / rows;
  const Tensor second = Transform(transposed(turned, columns, rows), row_bins);
  return Slice(Reshape(transposed(second, rows, row_bins), {signals, row_bins * rows, 2}), 1,
               {0, bins});
}

Tensor Transform(Tensor x, int64_t bins) {
  constexpr int64_t kMostDirectFloats = 256;
  const int64_t length = x.extent(1);
  auto factor = static_cast<int64_t>(std::sqrt(length));
  while (length % factor != 0) --factor;
  return factor == 1 || length * x.extent(2) <= kMostDirectFloats
             ? TransformDirectly(x, bins)
             : TransformInTwoSteps(x, bins, factor);
}

// Transforms [..., samples, parts] to [..., bins, 2], after cutting or padding it to that length.
Tensor TransformEach(Tensor x, int64_t length, int64_t bins) {
  const Shape leading = x.shape().Without(-1).Without(-1);
  const int64_t samples = std::min(x.extent(-2), length);
  x = Reshape(Slice(x, -2, {0, samples}), {leading.count(), samples, x.extent(-1)});
  return Reshape(Transform(Pad(x, {0, 0, 0, length - samples, 0, 0}), bins),
                 Join(leading, {bins, 2}));
}

void Rfft2d(const Operator& op) {
  const Integers lengths = op.integers(1);
  Require(lengths.size() == 2 && lengths[0] > 0 && lengths[1] > 0, "the lengths ", Shape(lengths),
          " must be two positive numbers");
  Tensor pairs = TransformEach(ExpandAxis(op.real(0), -1), lengths[1], lengths[1] / 2 + 1);
  pairs = lengths[0] == 1
              ? Slice(pairs, -3, {0, 1})
              : SwapAxes(TransformEach(SwapAxes(pairs, -3, -2), lengths[0], lengths[0]), -3, -2);
  op.SetOutput(FromPairs(pairs));
}

constexpr Lowering kSignalLowerings[] = {
    {"COMPLEX_ABS", ComplexAbs},
    {"IMAG", Part<1>},
    {"REAL", Part<0>},
    {"RFFT2D", Rfft2d},
};

}  // namespace

Family SignalFamily() { return {"Signals", kSignalLowerings}; }

}  // namespace nnsl::tflite
