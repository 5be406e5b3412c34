// Rows of activations times a node's constant filter, through its epilogue and into its output:
// what dense layers and convolutions have in common.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_FILTER_PRODUCT_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_FILTER_PRODUCT_H_

#include <algorithm>
#include <optional>
#include <vector>

#include "plugins/onednn/kernels/epilogue.h"
#include "plugins/onednn/kernels/gemm.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/machine.h"

namespace nnsl::cpu {

// Whether a node's activations come from a DynamicQuantization node, with their grids.
inline bool IsHybrid(const ir::Graph& graph, const ir::Node& node) {
  return graph.input(node).type == Type::kUint8 && graph.input(node, 2).type == Type::kFloat32;
}

// Whether threads should share out a product's columns, and each read all the activations, instead
// of sharing out its rows and each reading all the weights. Rows stay in the cache of the thread
// that the neighbouring kernels give them to, which is worth most where threads are few.
inline bool SharesColumns(int64_t weight_bytes, int64_t activation_bytes) {
  return weight_bytes * std::clamp(ThisMachine().threads, 2, 8) > 8 * activation_bytes;
}

class FilterProduct {
 public:
  // The object must not move before the pool is filled.
  FilterProduct(const KernelSource& source, RowLayout layout);

  int64_t block_rows() const { return block_rows_; }
  // For calls with rows like these, or fewer.
  size_t scratch_bytes(const simd::Rows& rows) const;

  // Completes the traits of a kernel whose name and access to input 0 are set.
  void Describe(Traits& traits) const;

  // The stored value that stands for zero among the activations of one output pixel.
  uint8_t ZeroAt(const Task& task, int64_t pixel) const {
    return hybrid_ ? GridAt(task, pixel).zero_point : zero_point_;
  }

  // Computes the output's pixels from that one on, one for each row.
  void Multiply(const Task& task, const simd::Rows& rows, int64_t pixel, std::byte* scratch) const;

 private:
  static constexpr int kGrids = 3;

  // What turns the sums of a hybrid product into real values, for each column.
  struct Rescaling {
    int64_t pixels_per_grid;
    std::vector<int32_t> weight_sums;
    std::vector<float> scales;
    std::vector<float> biases;
  };

  static Rescaling MakeRescaling(const KernelSource& source, int64_t depth);
  const Grid& GridAt(const Task& task, int64_t pixel) const {
    return task.Input<Grid>(kGrids)[pixel / hybrid_->pixels_per_grid];
  }

  int64_t pixels_;
  Gemm gemm_;
  Epilogue epilogue_;
  std::optional<Rescaling> hybrid_;
  int64_t block_rows_;
  uint8_t zero_point_;
  bool shares_columns_;
  size_t packed_;
};

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_FILTER_PRODUCT_H_
