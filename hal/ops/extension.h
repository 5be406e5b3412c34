// The operations of nnsl/extension.h that extend no family of NNAPI's. That header says what each
// one computes.
#ifndef NNSL_HAL_OPS_EXTENSION_H_
#define NNSL_HAL_OPS_EXTENSION_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"
#include "hal/ops/axis.h"
#include "nnsl/extension.h"

namespace nnsl {

// The code that one of the extension's operations has in a graph.
constexpr int32_t ExtensionCode(NnslExtensionOperationCode code) {
  return NNSL_EXTENSION_CODE(NNSL_EXTENSION_PREFIX, code);
}

// Whether NNSL_GELU uses the approximation by tanh.
bool DecodeGeluIsApproximate(Operation operation);

// Whether NNSL_DYNAMIC_QUANTIZATION's grid is asymmetric.
bool DecodeGridIsAsymmetric(Operation operation);

// NNSL_BINARY.
struct FunctionParams {
  NnslFunction function = NNSL_FUNCTION_ADD;
  Shape output;
};

absl::StatusOr<FunctionParams> DecodeFunction(Operation operation);

struct CumsumParams {
  AxisView input;
  bool exclusive = false;
  bool reversed = false;
  Shape output;
};

absl::StatusOr<CumsumParams> DecodeCumsum(Operation operation);

// Input 1 has `count` rows of `length` coordinates, and each names a slice of input 0. The
// coordinates are data: whoever runs the operation must check each one.
struct SlicesParams {
  int64_t count = 0;
  int length = 0;
  int64_t slice = 0;                              // Elements in each.
  NnslFunction function = NNSL_FUNCTION_REPLACE;  // NNSL_SCATTER_ND's.
  Shape output;
};

absl::StatusOr<SlicesParams> DecodeGatherNd(Operation operation);
absl::StatusOr<SlicesParams> DecodeScatterNd(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_EXTENSION_H_
