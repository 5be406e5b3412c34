// Softmax and Normalize along each of `count` consecutive rows.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_NORMALIZATIONS_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_NORMALIZATIONS_H_

#include <cstddef>

#include "hal/sdk/compiler/ir.h"

namespace nnsl::cpu::simd {

void SoftmaxRows(const ir::Softmax& softmax, const float* from, size_t count, size_t length,
                 float* to);
void NormalizeRows(const ir::Normalize& normalize, const float* from, size_t count, size_t length,
                   float* to);

// The same for `count` columns of a matrix, whose pitch holds whole vectors, into another matrix.
// Only this form takes a local normalization.
void SoftmaxColumns(const ir::Softmax& softmax, const float* from, size_t count, size_t length,
                    size_t pitch, float* to);
void NormalizeColumns(const ir::Normalize& normalize, const float* from, size_t count,
                      size_t length, size_t pitch, float* to);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_NORMALIZATIONS_H_
