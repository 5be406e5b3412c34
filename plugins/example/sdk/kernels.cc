#include "kernels.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <optional>
#include <string_view>

#include "dsp_extension.h"
#include "hal/graph/status.h"

namespace dsp {
namespace {

using ::nnsl::Operand;
using ::nnsl::Operation;
using ::nnsl::Type;

// LOGISTIC on uint8. The table has the answer for each of the 256 inputs.
constexpr Kernel kLogistic = {
    .table_size = [](Operation) -> size_t { return 256; },
    .fill_table =
        [](Operation operation, std::span<float> table) {
          const Operand input = operation.input(0);
          const Operand output = operation.output(0);
          for (int stored = 0; stored < std::ssize(table); ++stored) {
            const float x = input.scale() * static_cast<float>(stored - input.zero_point());
            table[stored] = std::min(std::round(1 / (1 + std::exp(-x)) / output.scale()), 255.0F);
          }
        },
    .run =
        [](Operation, const float* table, const void* input, void* output, size_t first,
           size_t last) {
          const auto* from = static_cast<const uint8_t*>(input);
          auto* to = static_cast<uint8_t*>(output);
          for (size_t i = first; i < last; ++i) to[i] = static_cast<uint8_t>(table[from[i]]);
        },
};

size_t SignalLength(Operation operation) { return operation.input(0).shape().back(); }

// DSP_SPECTRUM. The table has the cosine and the sine of each n-th of a turn.
constexpr Kernel kSpectrum = {
    .table_size = [](Operation operation) { return 2 * SignalLength(operation); },
    .fill_table =
        [](Operation operation, std::span<float> table) {
          const size_t n = SignalLength(operation);
          for (size_t j = 0; j < n; ++j) {
            const double turns = static_cast<double>(j) / static_cast<double>(n);
            table[2 * j] = static_cast<float>(std::cos(-2 * std::numbers::pi * turns));
            table[2 * j + 1] = static_cast<float>(std::sin(-2 * std::numbers::pi * turns));
          }
        },
    .run =
        [](Operation operation, const float* table, const void* input, void* output, size_t first,
           size_t last) {
          const size_t n = SignalLength(operation);
          const size_t bins = operation.output(0).shape().back();
          for (size_t i = first; i < last; ++i) {
            const float* signal = static_cast<const float*>(input) + i / bins * n;
            std::complex<float> sum = 0;
            for (size_t j = 0; j < n; ++j) {
              const float* turn = &table[2 * (j * (i % bins) % n)];
              sum += signal[j] * std::complex(turn[0], turn[1]);
            }
            static_cast<std::complex<float>*>(output)[i] = sum;
          }
        },
};

// An extension has no fixed number: each graph says which prefix stands for which name.
std::optional<uint16_t> FindPrefix(const NnslGraph& graph, std::string_view name) {
  for (const NnslExtensionPrefix& extension : std::span(graph.extensions, graph.extension_count)) {
    if (extension.name == name) return extension.prefix;
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<const Kernel*> FindKernel(Operation operation) {
  // The host has validated NNAPI's own operations, so one type tells the rest.
  if (operation.code() == ANEURALNETWORKS_LOGISTIC) {
    if (operation.input(0).type() == Type::kUint8) return &kLogistic;
    return nnsl::BadData("the DSP has no LOGISTIC for ", operation.input(0).type());
  }
  // Only the vendor knows the signature of a vendor's operation, so here everything is checked.
  const std::optional<uint16_t> prefix = FindPrefix(operation.graph(), DSP_EXTENSION_NAME);
  if (prefix && operation.code() == NNSL_EXTENSION_CODE(*prefix, DSP_SPECTRUM)) {
    const Type complex{NNSL_EXTENSION_CODE(*prefix, DSP_TENSOR_COMPLEX64)};
    if (operation.input_count() == 1 && operation.output_count() == 1 && operation.has_input(0) &&
        operation.input(0).type() == Type::kFloat32 && operation.output(0).type() == complex) {
      return &kSpectrum;
    }
    return nnsl::BadData("DSP_SPECTRUM takes one TENSOR_FLOAT32 and gives one complex tensor");
  }
  return nnsl::BadData("the DSP has no kernel for this operation");
}

absl::StatusOr<nnsl::Shape> SpectrumShape(nnsl::Shape signal) {
  if (signal.rank < 1 || signal.back() < 1) {
    return nnsl::BadData("DSP_SPECTRUM: a signal of shape ", signal, " has no samples");
  }
  signal[signal.rank - 1] = signal.back() / 2 + 1;
  return signal;
}

}  // namespace dsp
