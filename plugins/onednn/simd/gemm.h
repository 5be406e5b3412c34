// The inner loops of every matrix product: rows of activations times panels of packed weights.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_GEMM_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_GEMM_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "plugins/onednn/simd/output_stage.h"

namespace nnsl::cpu::simd {

// No panel has more vectors than this.
inline constexpr int kWidestPanel = 4;

// The rows that are computed at once for a panel of some width. Together with one row of weights,
// their sums fill the registers. A product that has none to spare takes a row at a time.
constexpr int TileRows(int registers, int vectors) {
  if (registers == 0) return 1;
  if (registers >= 32) return vectors == 4 ? 6 : 8;
  return vectors == 1 ? 8 : (registers - 1) / vectors - 1;
}

// The rows of a product, which may overlap as the windows of a convolution do. They come in lines
// of `width`, and a row's steps lie at the same offsets from its start in all of them.
struct Rows {
  const std::byte* data = nullptr;
  int64_t count = 0;
  int64_t stride = 0;  // In bytes.
  int64_t width = INT64_MAX;
  int64_t line_stride = 0;
  // For bytes: a term to add to every sum of each row, or null.
  const int32_t* terms = nullptr;
};

// For the products that first copy rows of bytes, as values 128 lower.
struct SignedRows {
  int64_t length;  // Of a row, which is one run.
  int32_t factor;  // A row's sum times this is added to all its products.
  std::byte* scratch;
};

// A step is one lane's worth of a row. A panel holds, in whole vectors with one lane for each
// column: the biases, for integers the factors, and the steps' weights. Its last vector ends at its
// last column, and so may overlap the one before. Only a panel of one vector may have lanes to
// spare.
//
// Bytes on a machine that has only pairs go on with a vector whose first byte is 0 if no pair can
// saturate, and then a sentinel: a column of weights that saturates downwards whenever one of the
// panel's saturates at all. Each of its runs is filled up to whole vectors.
struct Panel {
  size_t offset;  // Among the packed bytes.
  int64_t first_column;
  int32_t vectors;
  int32_t columns;
  bool repeats = false;    // Whether it has any weight for the matrix's repeated steps.
  int64_t row_offset = 0;  // In bytes, of the part of each row that it multiplies.
};

// A float32 matrix of one panel can fill idle lanes by stacking. A step is then two or four
// elements of a row, and each column has that many neighbouring lanes, which are added up at the
// end. The columns must fit one vector, or fill exactly one and a half.
constexpr int MostStackedVectors(int stack) { return stack == 2 ? 3 : 1; }

struct Matrix {
  const std::byte* packed = nullptr;
  std::span<const Panel> panels;
  const uint32_t* offsets = nullptr;  // Of each step in a row, in bytes.
  int32_t steps = 0;
  int32_t run_steps = 0;       // They come in runs of this many, which lie side by side.
  int32_t repeated_steps = 0;  // Behind those, in the offsets and in every panel.
  int32_t stack = 1;
};

// The destination is that of column 0. All prefetch the memory behind each panel. Bytes are read up
// to a vector beyond each run. Words take an OutputStage only on a machine that has only pairs.
void MultiplyFloats(const Rows& rows, const Matrix& matrix, const Destination& destination);
void MultiplyWords(const Rows& rows, const Matrix& matrix, const Destination& destination);
void MultiplyBytes(const Rows& rows, const Matrix& matrix, const Destination& destination);

// Copies `count` runs of `length` bytes as words. It reads and writes up to a vector beyond each.
void WidenRuns(const std::byte* from, int64_t stride, int64_t count, int64_t length, int16_t* to);

// terms[i] = factor * the sum of row i, which is `runs` runs of `length` bytes at these offsets.
// It reads up to a vector beyond each run, and may write one term more than there are rows.
void SumRows(const Rows& rows, const uint32_t* offsets, int runs, int length, int32_t factor,
             int32_t* terms);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_GEMM_H_
