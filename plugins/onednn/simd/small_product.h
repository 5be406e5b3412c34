// A product of two matrices that are read as they lie, for where packing one would not pay.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_SMALL_PRODUCT_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_SMALL_PRODUCT_H_

#include <cstdint>

#include "plugins/onednn/simd/conversions.h"

namespace nnsl::cpu::simd {

// The right matrix is [depth, columns], of float32 or of either kind of byte.
struct SmallProduct {
  int64_t depth;
  int64_t columns;
  Format right;
};

void Multiply(const SmallProduct& product, int64_t rows, const float* left, const void* right,
              float* to);

// to[i] is the dot product of `vector` with row i. Rows are consecutive.
void DotRows(const float* matrix, int64_t rows, int64_t length, const float* vector, float* to);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_SMALL_PRODUCT_H_
