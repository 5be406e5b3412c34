// A matrix of weights as panels, in the form that simd/gemm.h multiplies by.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_GEMM_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_GEMM_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "plugins/onednn/kernel.h"
#include "plugins/onednn/simd/gemm.h"

namespace nnsl::cpu {

// Where the elements of a row of activations are: in equal runs, at these offsets in bytes.
struct RowLayout {
  int64_t run_length = 0;
  std::vector<uint32_t> run_offsets = {0};

  int64_t depth() const { return run_length * std::ssize(run_offsets); }
};

// The weights of one output channel, as many as the layout's depth. A null `weights` is all zeros.
struct Column {
  const void* weights = nullptr;
  float float_bias = 0;
  // For bytes. The packed bias also takes away the activations' zero point.
  int32_t byte_bias = 0;
  float factor = 0;
};

// How bytes stand for integers. Unsigned weights are packed as signed ones 128 lower, and what is
// then left of their zero point is corrected with a term for each row: see Gemm::SumRows.
struct ByteZeros {
  int32_t activation = 0;
  int32_t weight = 0;
  bool unsigned_weights = false;

  static ByteZeros Of(const ir::Tensor& input, const ir::Tensor& filter) {
    return {input.zero_point, filter.zero_point, filter.type == Type::kUint8};
  }
  int32_t row_factor() const { return (unsigned_weights ? 128 : 0) - weight; }
};

class Gemm {
 public:
  // `type` is that of the activations: kFloat32 or kUint8.
  Gemm(Type type, int64_t columns, RowLayout layout, const ByteZeros& zeros = {});

  size_t packed_bytes() const { return packed_bytes_; }
  int panel_count() const { return static_cast<int>(panels_.size()); }
  Range ColumnsOf(Range panels) const;
  double cycles_per_row() const;

  // How many rows to multiply at once, so that they stay in the cache from panel to panel.
  int64_t block_rows() const;

  // Into packed_bytes() of zeros.
  void Pack(const std::function<Column(int64_t column)>& column, std::byte* packed) const;

  // Whether Multiply needs Rows::terms, and a way to compute them. See simd::SumRows.
  bool needs_terms() const { return zeros_.row_factor() != 0; }
  void SumRows(const simd::Rows& rows, int32_t* terms) const;

  // Computes the columns of some panels. `destination` is that of column 0.
  void Multiply(const simd::Rows& rows, const std::byte* packed, Range panels,
                const simd::Destination& destination) const;

 private:
  struct PanelPlan {
    size_t offset;
    int64_t first_column;
    int32_t vectors;
    int32_t columns;
  };

  void PackFloats(const Column& column, float* lane, int64_t width) const;
  void PackBytes(const Column& column, int32_t* lane, int64_t width) const;

  bool bytes_;
  RowLayout layout_;
  ByteZeros zeros_;
  std::vector<uint32_t> step_offsets_;
  std::vector<PanelPlan> panels_;
  size_t packed_bytes_ = 0;
};

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_GEMM_H_
