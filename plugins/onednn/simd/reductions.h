// Reductions of float32 or of bytes, whose stored values they take with no regard to quantization.
// Only float32 is multiplied. An extreme leaves out any NaN.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_REDUCTIONS_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_REDUCTIONS_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "hal/graph/type.h"

namespace nnsl::cpu::simd {

enum class Fold { kSum, kProduct, kMaximum, kMinimum };

// Element by element across one or more rows. The result has the rows' type, except that a sum is
// always float32, and is multiplied by `factor`.
struct RowFold {
  Fold fold;
  Type type;
  bool accumulate = false;  // FoldRows folds `to` in as well.
  float factor = 1;
  size_t skip = 0;  // FoldRows begins so many elements into each row.
};
void FoldRows(const RowFold& how, std::span<const void* const> rows, size_t length, void* to);

// Each window is some pixels, which give one pixel of results. Pixels of less than a vector are
// read and written as a whole one, in order.
struct Windows {
  size_t count = 1;
  size_t channels;
  size_t taps;  // The pixels in a window.
  size_t step;  // In elements, from a pixel to the next, from a window to the next, ...
  size_t stride = 0;
  size_t pitch = 0;  // ... and from a result to the next.
};
void FoldWindows(const RowFold& how, const Windows& windows, const void* from, void* to);

// Along each of `count` consecutive rows.
void FoldEachRow(Fold fold, Type type, const void* rows, size_t count, size_t length, float* to);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_REDUCTIONS_H_
