// Functions of two arguments whose vector form covers only the usual values. Each computes whole
// vectors up to the first with any other, and returns how many elements it has done. The output may
// be one of the inputs.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_FUNCTIONS_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_FUNCTIONS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "nnsl/extension.h"

namespace nnsl::cpu::simd {

size_t Power(const float* a, const float* b, size_t count, float* to);

// NNSL_FUNCTION_FLOOR_MODULO and NNSL_FUNCTION_ATAN2.
size_t ApplyFunction(NnslFunction function, const float* a, const float* b, size_t count,
                     float* to);
// Those up to NNSL_FUNCTION_FLOOR_MODULO, and from NNSL_FUNCTION_XOR on.
size_t ApplyFunction(NnslFunction function, const int32_t* a, const int32_t* b, size_t count,
                     int32_t* to);

// Covers [0, size) with vectors(first), which is one of the above, and exactly(first, count) for
// what that leaves.
template <typename Vectors, typename Exactly>
void ApplyMostly(size_t size, const Vectors& vectors, const Exactly& exactly) {
  constexpr size_t kWidestVector = 16;
  for (size_t done = 0; done < size;) {
    done += vectors(done);
    const size_t count = std::min(kWidestVector, size - done);
    exactly(done, count);
    done += count;
  }
}

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_FUNCTIONS_H_
