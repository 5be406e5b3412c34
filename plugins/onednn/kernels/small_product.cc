// Products of two activations that would be over before oneDNN had begun.
#include "plugins/onednn/simd/small_product.h"

#include <algorithm>

#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/machine.h"

namespace nnsl::cpu {
namespace {

// Of one batch.
struct Extents {
  Extents(const ir::Graph& graph, const ir::Node& node) {
    const Shape& left = graph.input(node).shape;
    const Shape& product = graph.output(node).shape;
    rows = product[product.rank - 2];
    depth = left.Product(left.rank - 2, left.rank) / rows;
    columns = product.back();
  }

  int64_t VectorsPerRow() const { return depth * CeilDivide(columns, ThisMachine().lanes); }

  int64_t rows;
  int64_t depth;
  int64_t columns;
};

// The units are the rows of all batches.
class SmallProduct final : public Kernel {
 public:
  SmallProduct(const KernelSource& source, const Extents& extents) : rows_(extents.rows) {
    const bool transposed = source.node.as<ir::MatMul>()->transpose_a;
    product_ = {extents.depth, extents.columns, transposed ? 1 : extents.depth,
                transposed ? rows_ : 1, simd::Format::Of(source.input(1))};
    const int64_t units = source.output().shape.count() / extents.columns;
    traits_ = {.name = "small product",
               .units = units,
               .access = {Access::kWhole, Access::kWhole},
               .cycles = static_cast<double>(2 * units * extents.VectorsPerRow())};
  }

  bool Run(const Task& task) const override {
    const int64_t right_bytes =
        product_.depth * product_.columns * ElementBytes(product_.right.type);
    for (int64_t unit = task.units.begin, count = 0; unit < task.units.end; unit += count) {
      const int64_t batch = unit / rows_;
      const int64_t row = unit % rows_;
      count = std::min(rows_ - row, task.units.end - unit);
      simd::Multiply(
          product_, count,
          task.Input<float>(0) + batch * rows_ * product_.depth + row * product_.row_step,
          task.Input<std::byte>(1) + batch * right_bytes,
          task.Output<float>() + unit * product_.columns);
    }
    return true;
  }

 private:
  int64_t rows_;
  simd::SmallProduct product_;
};

}  // namespace

bool IsSmallProduct(const ir::Graph& graph, const ir::Node& node) {
  constexpr int64_t kMostVectors = 2048;
  const auto* layout = node.as<ir::MatMul>();
  if (layout == nullptr) return false;
  const Extents extents(graph, node);
  constexpr int64_t kRowsToTranspose = 4;
  const int64_t rows = extents.rows + (layout->transpose_b ? kRowsToTranspose : 0);
  // For a row or two, even dequantizing the right matrix would cost more than the product.
  return rows * extents.VectorsPerRow() <= kMostVectors ||
         (extents.rows <= 2 && !layout->transpose_b && graph.input(node, 1).type != Type::kFloat32);
}

KernelPointer MakeSmallProduct(const KernelSource& source) {
  return std::make_unique<SmallProduct>(source, Extents(source.graph, source.node));
}

}  // namespace nnsl::cpu
