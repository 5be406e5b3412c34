// Many small matrices whose columns are reduced or searched, a batch at a time.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_SMALL_MATRICES_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_SMALL_MATRICES_H_

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "plugins/onednn/kernels/columns.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/reductions.h"

namespace nnsl::cpu {

// The input is [matrices, rows, columns]. Each matrix is a window, except that those of a single
// column are turned to lie side by side in one.
class SmallMatrices {
 public:
  SmallMatrices(const ir::Tensor& input, ir::Axes rows)
      : rows_(rows.Extent(input.shape)),
        columns_(rows.Inner(input.shape)),
        bytes_(rows_ * columns_ * ElementBytes(input.type)),
        turned_(rows_, ElementBytes(input.type)) {}

  // Whether a matrix takes so few vectors that a call for each would cost more than they do.
  // A single column is worth turning only up to some length.
  bool suits(int64_t longest_turned) const {
    return columns_ == 1 ? rows_ <= longest_turned
                         : rows_ * CeilDivide(columns_, ThisMachine().lanes) <= 128;
  }

  int64_t most_results() const { return batch() * columns_; }
  size_t scratch_bytes() const { return columns_ == 1 ? turned_.bytes() : last() * bytes_; }

  // Calls body(windows, data, results) for each batch. It may read a vector beyond the data.
  template <typename Body>
  void ForEachBatch(const std::byte* input, Range matrices, std::byte* scratch,
                    const Body& body) const {
    const size_t rows = rows_;
    const size_t columns = columns_;
    const int64_t roomy = matrices.end - (columns == 1 ? 0 : last());
    for (Range some = {matrices.begin}; some.begin < matrices.end; some.begin = some.end) {
      some.end = some.begin < roomy ? std::min(some.begin + batch(), roomy) : matrices.end;
      const size_t count = some.size();
      const std::byte* data = input + some.begin * bytes_;
      simd::Windows windows = {count, columns, rows, columns, rows * columns, columns};
      if (columns == 1) {
        turned_.FromRows(data, some.size(), scratch);
        data = scratch;
        windows = {.channels = count, .taps = rows, .step = static_cast<size_t>(turned_.pitch)};
      } else if (some.begin >= roomy) {
        data = static_cast<std::byte*>(std::memcpy(scratch, data, count * bytes_));
      }
      body(windows, data, Range{some.begin * columns_, some.end * columns_});
    }
  }

 private:
  int64_t batch() const { return columns_ == 1 ? turned_.pitch : CeilDivide(1024, columns_); }
  // Those that have less than a vector behind them, and so are read from a copy.
  int64_t last() const {
    return bytes_ >= rows_ * int64_t{kVectorBytes} ? 0 : CeilDivide(kVectorBytes, bytes_);
  }

  int64_t rows_;
  int64_t columns_;
  int64_t bytes_;  // Of a matrix.
  ColumnBatch turned_;
};

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_SMALL_MATRICES_H_
