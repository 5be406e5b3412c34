// A product of bytes for a machine that has only pairs. It is exact for any bytes, and fast for
// those that lie near the middle of their range.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_GEMM_CENTERED_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_GEMM_CENTERED_H_

#include <cstddef>
#include <cstdint>

#include "plugins/onednn/simd/gemm.h"

namespace nnsl::cpu::simd {

// What lies before each row in the scratch area. Its sums begin as `term` plus those at `start`.
struct CenteredHead {
  const int32_t* start;
  int32_t term;
};

// A step's activations that have been taken out of their row.
struct Outlier {
  int32_t* start;
  int32_t lane;
  uint32_t step : 31;
  uint32_t is_first : 1;  // Of its row.
};

constexpr int64_t CenteredStride(int64_t length) {
  return int64_t{sizeof(CenteredHead)} + (length + 15) / 16 * 16;
}

// Little of it is touched unless there are many outliers.
constexpr size_t CenteredScratchBytes(int64_t rows, int64_t length, int64_t vector_bytes) {
  return (rows + 2) * (kWidestPanel * vector_bytes + CenteredStride(length)) +
         rows * ((length + 3) / 4) * sizeof(Outlier);
}

// As MultiplyBytes, but each activation counts as 128 less than it is stored, and the weights are
// unsigned and have no sentinel.
void MultiplyCentered(const Rows& rows, SignedRows how, const Matrix& matrix,
                      const Destination& destination);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_GEMM_CENTERED_H_
