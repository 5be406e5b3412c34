// Finds the positions of elements by their stored values, which are float32, int32 or bytes.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_SEARCHES_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_SEARCHES_H_

#include <cstddef>
#include <cstdint>

#include "plugins/onednn/simd/reductions.h"

namespace nnsl::cpu::simd {

// The first extreme of each of `count` consecutive rows.
void FindExtremes(Fold fold, Type type, const void* rows, size_t count, size_t length, int32_t* to);

// The first tap that has the extreme of each channel of each window.
inline constexpr int64_t kMostTaps = 256;
void FindExtremesOfWindows(Fold fold, Type type, const Windows& windows, const void* from,
                           int32_t* to);

// The `count` largest of each column of a matrix, in order, as the columns of another with the same
// pitch. Of equals the later comes first, and NaN is below all else. Columns are read and written
// in whole vectors, and `scratch` has room for `count` vectors.
struct ColumnRanking {
  Type type;
  int64_t rows;
  int64_t columns;
  int64_t pitch;  // In elements.
  int64_t count;
};
void RankColumns(const ColumnRanking& ranking, const void* matrix, int32_t* scratch, int32_t* to);

// Lists the positions of the values above the bar, which has their type, and returns their number.
// It may write a vector beyond them.
inline constexpr size_t kMostToSearch = 2048;
size_t FindAbove(Type type, const void* values, size_t count, const void* bar, int32_t* positions);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_SEARCHES_H_
