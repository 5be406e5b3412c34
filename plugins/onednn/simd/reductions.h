// Reductions of float32 or of uint8, whose stored values they take with no regard to quantization.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_REDUCTIONS_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_REDUCTIONS_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "hal/graph/type.h"

namespace nnsl::cpu::simd {

enum class Fold { kSum, kProduct, kMaximum, kMinimum };

// Element by element across one or more rows. The result has the rows' type, except that a sum is
// always float32, and is multiplied by `factor`. With `accumulate`, `to` is folded in as well. The
// rows of a sum may also be int8, and those of a product only float32.
struct RowFold {
  Fold fold;
  Type type;
  bool accumulate = false;
  float factor = 1;
  size_t skip = 0;  // FoldRows begins so many elements into each row.
};
void FoldRows(const RowFold& how, std::span<const void* const> rows, size_t length, void* to);

// Sums float32, or takes the maximum of either type, over windows of consecutive pixels. Pixels of
// less than a vector are read and written as a whole one, in order.
struct PixelWindows {
  size_t count;
  size_t channels;
  size_t taps;  // The pixels in a window.
  size_t step;  // In elements, from a pixel to the next, from a window to the next, ...
  size_t stride;
  size_t pitch;  // ... and from a result to the next.
};
void FoldWindows(const RowFold& how, const PixelWindows& windows, const void* from, void* to);

// Along each of `count` consecutive rows, of the same types.
void FoldEachRow(Fold fold, Type type, const void* rows, size_t count, size_t length, float* to);

// The position of the first extreme of each row. These rows may also be int32.
void FindExtremes(Fold fold, Type type, const void* rows, size_t count, size_t length, int32_t* to);

// The same for each column of a matrix, whose pitch is in elements. Fewer columns than a vector are
// read and written as a whole one.
inline constexpr int64_t kTallestColumn = 256;
void FindExtremesOfColumns(Fold fold, Type type, const void* matrix, size_t rows, size_t columns,
                           size_t pitch, int32_t* to);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_REDUCTIONS_H_
