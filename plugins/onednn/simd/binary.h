// One instruction on two tensors that may each repeat, in a single pass over the memory.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_BINARY_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_BINARY_H_

#include <cstdint>

#include "hal/graph/type.h"
#include "hal/sdk/compiler/expression.h"
#include "plugins/onednn/simd/output_stage.h"

namespace nnsl::cpu::simd {

// On float32: the opcodes from kAdd to kLessEqual but for kPower, of which the comparisons give
// bool. On kUint8 and kInt8: kMaximum and kMinimum of the stored values.
struct Binary {
  ir::Opcode opcode;
  Type type;
  Bounds clamp;  // Of a float32 result.
};

struct Argument {
  const void* data;
  int64_t row_step;  // In elements.
  bool repeats;      // Each row is one element over and over.
};

// Writes consecutive rows. They overlap neither argument.
void ApplyToRows(const Binary& how, Argument a, Argument b, int64_t rows, int64_t columns,
                 void* to);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_BINARY_H_
