// An expression's instructions on consecutive elements. Each function touches exactly `count` of
// them, and its output may be one of its inputs.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_INSTRUCTIONS_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_INSTRUCTIONS_H_

#include <cstddef>
#include <cstdint>

#include "hal/sdk/compiler/expression.h"

namespace nnsl::cpu::simd {

// One instruction that has arguments, on float32 or on int32.
void Apply(const ir::Instruction& instruction, const float* a, const float* b, const float* c,
           size_t count, float* to);
void Apply(const ir::Instruction& instruction, const int32_t* a, const int32_t* b, const int32_t* c,
           size_t count, int32_t* to);

// Short runs of instructions that are worth a pass of their own.
enum class Idiom {
  kCeiling,            // -floor(-a)
  kOrder,              // (a < b) - (b < a)
  kSquaredDifference,  // (a - b) * (a - b)
};
void Apply(Idiom idiom, const float* a, const float* b, size_t count, float* to);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_INSTRUCTIONS_H_
