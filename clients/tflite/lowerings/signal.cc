// Fourier transforms, complex numbers, and the audio front ends that are made of them.
#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>

#include "clients/tflite/error.h"
#include "clients/tflite/lowerings/custom_options.h"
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

Tensor SquaredMagnitudes(Tensor pairs) {
  return Reduce(ANEURALNETWORKS_REDUCE_SUM, pairs * pairs, {-1}, false);
}

Tensor SquareRoots(Tensor x) { return Unary(ANEURALNETWORKS_SQRT, x, kFloat32); }

void ComplexAbs(const Operator& op) {
  op.SetOutput(SquareRoots(SquaredMagnitudes(AsPairs(op.input(0)))));
}

// exp(-2 pi i * turns / length).
std::complex<float> RootOfUnity(int64_t turns, int64_t length) {
  const double share = static_cast<double>(turns % length) / static_cast<double>(length);
  return std::complex<float>(std::polar(1.0, -2 * std::numbers::pi * share));
}

// A constant matrix of float32, whose elements are at(row, column).
Tensor Tabulated(Graph& graph, int64_t rows, int64_t columns,
                 absl::FunctionRef<float(int64_t, int64_t)> at) {
  constexpr int64_t kMostFactors = 1 << 21;  // Each costs a sine or a logarithm.
  const TensorType type{kFloat32, {rows, columns}};
  Require(type.shape.count() <= kMostFactors, "its table of factors, ", type,
          ", is above the limit of ", kMostFactors, " elements");
  const std::span<std::byte> bytes = graph.Allocate(type.byte_count());
  auto* element = reinterpret_cast<float*>(bytes.data());
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) *element++ = at(row, column);
  }
  return graph.Constant(type, bytes);
}

// Takes each row of `x` to one of `length` elements. weight(to, from) is what one gives to another.
Tensor MapRows(Tensor x, int64_t length, absl::FunctionRef<float(int64_t, int64_t)> weight) {
  Graph& graph = x.graph();
  const int64_t rows = x.shape().Without(-1).count();
  const Tensor product =
      graph.Add(ANEURALNETWORKS_FULLY_CONNECTED,
                {Reshape(x, {rows, x.extent(-1)}), Tabulated(graph, length, x.extent(-1), weight),
                 graph.Zeros({kFloat32, {length}}), ANEURALNETWORKS_FUSED_NONE},
                {kFloat32, {rows, length}});
  return Reshape(product, x.shape().With(-1, length));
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
  const int64_t length = x.extent(1);
  const int64_t parts = x.extent(2);
  const auto weight = [&](int64_t to, int64_t from) {
    return ProductWeight(RootOfUnity((to / 2) * (from / parts), length), from % parts, to % 2);
  };
  return Reshape(MapRows(Reshape(x, {x.extent(0), length * parts}), 2 * bins, weight),
                 {x.extent(0), bins, 2});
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

// Takes [samples, channels] to [channels, frames, bins], through a periodic Hann window.
void AudioSpectrogram(const Operator& op) {
  const CustomOptions options(op);
  Graph& graph = op.graph();
  const Tensor waves = SwapAxes(ToFloat(op.input(0, 2)), 0, 1);
  const int64_t width = options.integer("window_size");
  const int64_t stride = options.integer("stride");
  Require(width >= 2 && stride >= 1, "there is no window of ", width, " with a stride of ", stride);
  const int64_t count = waves.extent(1) < width ? 0 : (waves.extent(1) - width) / stride + 1;
  const Tensor frames =
      Gather(waves, 1, ExpandAxis(graph.Iota(count, 0, stride), 1) + graph.Iota(width));
  const Tensor window = Tabulated(graph, 1, width, [&](int64_t, int64_t sample) {
    return (1 - RootOfUnity(sample, width).real()) / 2;
  });
  const auto length = static_cast<int64_t>(std::bit_ceil<uint64_t>(width));
  const Tensor power =
      SquaredMagnitudes(TransformEach(ExpandAxis(frames * window, -1), length, length / 2 + 1));
  op.SetOutput(options.flag("magnitude_squared") ? power : SquareRoots(power));
}

// Sums the bins of [..., bins] under triangles that overlap by half, evenly spread in mels.
Tensor MelBands(Tensor magnitudes, int64_t bands, int64_t low_hz, int64_t high_hz, int64_t rate) {
  const int64_t bins = magnitudes.extent(-1);
  Require(bins >= 2 && low_hz >= 0 && low_hz < high_hz && 2 * high_hz <= rate, "the frequencies ",
          low_hz, " to ", high_hz, " are not within ", bins, " bins at a sample rate of ", rate);
  const auto mels = [](double hz) { return std::log1p(hz / 700); };  // The unit cancels out.
  const double bin_hz = static_cast<double>(rate) / static_cast<double>(2 * (bins - 1));
  const double low = static_cast<double>(low_hz);
  const double spacing =
      (mels(static_cast<double>(high_hz)) - mels(low)) / static_cast<double>(bands + 1);
  // TensorFlow also leaves out the bin that is nearest to the lower limit.
  const int64_t nearest = std::llround(low / bin_hz);
  return MapRows(magnitudes, bands, [&](int64_t band, int64_t bin) {
    const double place = (mels(static_cast<double>(bin) * bin_hz) - mels(low)) / spacing;
    const double height = 1 - std::abs(place - static_cast<double>(band + 1));
    return bin > nearest ? std::max(static_cast<float>(height), 0.0f) : 0.0f;
  });
}

// Mel-frequency cepstral coefficients, of a spectrogram of squared magnitudes.
void Mfcc(const Operator& op) {
  constexpr float kQuietest = 1e-12f;
  const CustomOptions options(op);
  const int64_t bands = options.integer("filterbank_channel_count");
  const int64_t count = options.integer("dct_coefficient_count");
  Require(count >= 1 && count <= bands, bands, " bands do not give ", count, " coefficients");
  const Tensor levels = MelBands(SquareRoots(ToFloat(op.input(0, 3))), bands,
                                 options.integer("lower_frequency_limit"),
                                 options.integer("upper_frequency_limit"), op.integer(1));
  const Tensor logarithms =
      Unary(ANEURALNETWORKS_LOG, Maximum(levels, op.graph().Float(kQuietest)), kFloat32);
  const float gain = std::sqrt(2.0f / static_cast<float>(bands));
  op.SetOutput(MapRows(logarithms, count, [&](int64_t coefficient, int64_t band) {
    return gain * RootOfUnity(coefficient * (2 * band + 1), 4 * bands).real();
  }));
}

constexpr Lowering kSignalLowerings[] = {
    {"COMPLEX_ABS", ComplexAbs},
    {"IMAG", Part<1>},
    {"REAL", Part<0>},
    {"RFFT2D", Rfft2d},
    {"AudioSpectrogram", AudioSpectrogram, "A custom operator."},
    {"Mfcc", Mfcc, "A custom operator."},
};

}  // namespace

Family SignalFamily() { return {"Signals", kSignalLowerings}; }

}  // namespace nnsl::tflite
