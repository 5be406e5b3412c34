#ifndef NNSL_PLUGINS_ONEDNN_SIMD_TRANSPOSE_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_TRANSPOSE_H_

#include <cstddef>
#include <cstdint>

namespace nnsl::cpu::simd {

// Writes column j of a matrix of 4-byte elements as row j of another. Strides are in bytes, from
// one row to the next, and nothing needs to be aligned.
void TransposeWords(const void* from, int64_t from_stride, int64_t rows, int64_t columns, void* to,
                    int64_t to_stride);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_TRANSPOSE_H_
