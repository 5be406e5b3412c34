// The arithmetic of the example-dsp device. Each operation works from a table that is costly to
// make and cheap to use, which is the kind of thing that a driver caches.
#ifndef NNSL_PLUGINS_EXAMPLE_SDK_KERNELS_H_
#define NNSL_PLUGINS_EXAMPLE_SDK_KERNELS_H_

#include <cstddef>
#include <span>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"

namespace dsp {

struct Kernel {
  size_t (*table_size)(nnsl::Operation operation);
  void (*fill_table)(nnsl::Operation operation, std::span<float> table);
  // Computes the output elements [first, last), so that threads can share an operation.
  void (*run)(nnsl::Operation operation, const float* table, const void* input, void* output,
              size_t first, size_t last);
};

// The kernel for an operation, or the reason why there is none. Checking and preparing both ask
// here, so they cannot disagree.
absl::StatusOr<const Kernel*> FindKernel(nnsl::Operation operation);

// The output shape of DSP_SPECTRUM.
absl::StatusOr<nnsl::Shape> SpectrumShape(nnsl::Shape signal);

}  // namespace dsp

#endif  // NNSL_PLUGINS_EXAMPLE_SDK_KERNELS_H_
