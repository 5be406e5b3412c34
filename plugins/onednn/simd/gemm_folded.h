// A product of bytes for a machine that has only pairs. It is exact, and takes the same time, for
// any bytes. It suits a row or two, which wait for their weights and so have time to spare.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_GEMM_FOLDED_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_GEMM_FOLDED_H_

#include <cstddef>
#include <cstdint>

#include "plugins/onednn/simd/gemm.h"

namespace nnsl::cpu::simd {

// A row has two bytes for each of its own, in whole vectors, and a term.
constexpr size_t FoldedScratchBytes(int64_t rows, int64_t length, int64_t vector_bytes) {
  return rows * (2 * (length + vector_bytes) + sizeof(int32_t));
}

// As MultiplyBytes, but each activation counts as 128 less than it is stored, the panels have no
// sentinel, and the steps' offsets are doubled.
void MultiplyFolded(const Rows& rows, SignedRows how, const Matrix& matrix,
                    const Destination& destination);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_GEMM_FOLDED_H_
