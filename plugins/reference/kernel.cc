#include "plugins/reference/kernel.h"

namespace nnsl::reference {

const Kernel* FindKernel(int32_t code) {
  for (const auto family :
       {ElementwiseKernels, ConvolutionKernels, MatmulKernels, MovementKernels, ResamplingKernels,
        ReductionKernels, NormalizationKernels, LookupKernels, FunctionKernels, RecurrentKernels,
        QuantizedLstmKernels, DetectionKernels, RegionKernels, RandomKernels}) {
    for (const Kernel& kernel : family()) {
      if (kernel.code == code) return &kernel;
    }
  }
  return nullptr;
}

}  // namespace nnsl::reference
