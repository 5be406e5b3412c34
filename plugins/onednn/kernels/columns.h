// Rows that are too short to fill vectors are worked on as columns, a batch at a time.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_COLUMNS_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_COLUMNS_H_

#include <algorithm>
#include <cstdint>

#include "plugins/onednn/kernel.h"
#include "plugins/onednn/simd/movement.h"

namespace nnsl::cpu {

// A matrix [length, pitch] in which each of up to `pitch` rows is a column.
struct ColumnBatch {
  ColumnBatch(int64_t length, int64_t element_bytes)
      : length(length),
        element_bytes(element_bytes),
        // An odd number of cache lines, so that a column does not crowd one set of the cache.
        pitch((std::min<int64_t>(256 / length, 16) | 1) * int64_t{kVectorBytes} / element_bytes) {}

  size_t bytes() const { return length * pitch * element_bytes; }

  void FromRows(const void* rows, int64_t count, void* columns) const {
    simd::CopyPlane({element_bytes,
                     length,
                     count,
                     {element_bytes, length * element_bytes},
                     {pitch * element_bytes, element_bytes}},
                    rows, columns);
  }

  void ToRows(const void* columns, int64_t count, void* rows) const {
    simd::CopyPlane({element_bytes,
                     count,
                     length,
                     {element_bytes, pitch * element_bytes},
                     {length * element_bytes, element_bytes}},
                    columns, rows);
  }

  int64_t length;
  int64_t element_bytes;
  int64_t pitch;
};

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_COLUMNS_H_
