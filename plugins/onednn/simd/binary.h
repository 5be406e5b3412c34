// One instruction on two tensors that may each repeat, in a single pass over the memory.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_BINARY_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_BINARY_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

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
  bool repeats = false;  // Each row is one element over and over. At most one argument's does.
  int64_t row_step = 0;  // These are in elements.
  int64_t plane_step = 0;
};

struct Extents {
  int64_t columns;
  int64_t rows = 1;
  int64_t planes = 1;
};

// Writes consecutive rows. They overlap neither argument.
void ApplyToRows(const Binary& how, const Argument& a, const Argument& b, const Extents& extents,
                 void* to);

// clamp(floor(terms . (1, a, b, a * b)), low, high), for unsigned bytes. Each of a, b and the
// result is stored with the bits of its flip inverted. The output overlaps no input.
struct BytePolynomial {
  std::array<float, 4> terms;
  std::array<uint8_t, 3> flips;
  uint8_t low = 0;
  uint8_t high = 255;
  // Without a term in a * b, and if 16 bits hold those in a and b well enough: the first three, in
  // units of 2^-shift.
  struct Fixed {
    std::array<int32_t, 3> terms;
    int shift;
  };
  std::optional<Fixed> fixed;
};
void ApplyToRows(const BytePolynomial& polynomial, const Argument& a, const Argument& b,
                 const Extents& extents, void* to);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_BINARY_H_
