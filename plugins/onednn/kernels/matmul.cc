#include "plugins/onednn/kernels/matmul.h"

#include <algorithm>
#include <cstring>

#include "plugins/onednn/kernels/gemm.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/conversions.h"
#include "plugins/onednn/simd/small_product.h"

namespace nnsl::cpu {
namespace {

constexpr int64_t kFloatBytes = sizeof(float);

// Each right matrix is packed, and stays in the cache. Bytes become float32 a block at a time, and
// go back the same way. The units are the rows of all batches.
class PackedMatMul final : public Kernel {
 public:
  PackedMatMul(const KernelSource& source, const MatMulExtents& extents)
      : extents_(extents),
        transposed_(source.node.as<ir::MatMul>()->transpose_b),
        left_(simd::Format::Of(source.input(0))),
        right_(simd::Format::Of(source.input(1))),
        result_(simd::Format::Of(source.output())),
        gemm_(Type::kFloat32, {extents.rows, extents.columns}, {extents.depth}),
        block_rows_(std::min(gemm_.block_rows(), extents.rows)) {
    const int64_t units = source.output().shape.count() / extents.columns;
    traits_ = {.name = "matmul",
               .units = units,
               .access = {Access::kWhole, Access::kWhole},
               .cycles = gemm_.cycles_per_row() * static_cast<double>(units)};
    ReserveScratch(gemm_.packed_bytes());
    if (!has_bytes()) return;
    decoded_ = ReserveScratch(std::max(block_rows_, extents.columns) * extents.depth * kFloatBytes);
    sums_ = ReserveScratch(block_rows_ * extents.columns * kFloatBytes);
  }

  bool Run(const Task& task) const override {
    // What another kernel has left in the lanes to spare could be denormal, and slow.
    if (extents_.columns < ThisMachine().lanes) {
      std::memset(task.Scratch<void>(), 0, gemm_.packed_bytes());
    }
    for (int64_t batch = task.units.begin / extents_.rows, first = task.units.begin;
         first < task.units.end; ++batch) {
      const Range rows = {first, std::min((batch + 1) * extents_.rows, task.units.end)};
      Pack(task, batch);
      const int64_t blocks = CeilDivide(rows.size(), block_rows_);
      for (int64_t block = 0; block < blocks; ++block) Multiply(task, rows.Piece(block, blocks));
      first = rows.end;
    }
    return true;
  }

 private:
  bool has_bytes() const { return left_.type != Type::kFloat32; }

  const float* AsFloats(const Task& task, int input, Range elements) const {
    if (!has_bytes()) return task.Input<float>(input) + elements.begin;
    simd::Decode(input == 0 ? left_ : right_, task.Input<std::byte>(input) + elements.begin,
                 elements.size(), task.Scratch<float>(decoded_));
    return task.Scratch<float>(decoded_);
  }

  void Pack(const Task& task, int64_t batch) const {
    const int64_t count = extents_.depth * extents_.columns;
    const float* right = AsFloats(task, 1, {batch * count, (batch + 1) * count});
    gemm_.PackFloats(transposed_ ? FloatMatrix{right, 1, extents_.depth}
                                 : FloatMatrix{right, extents_.columns, 1},
                     nullptr, task.Scratch<std::byte>());
  }

  void Multiply(const Task& task, Range rows) const {
    const float* left = AsFloats(task, 0, {rows.begin * extents_.depth, rows.end * extents_.depth});
    const int64_t first = rows.begin * extents_.columns;
    float* sums = has_bytes() ? task.Scratch<float>(sums_) : task.Output<float>() + first;
    gemm_.Multiply(
        {reinterpret_cast<const std::byte*>(left), rows.size(), extents_.depth * kFloatBytes},
        task.Scratch<std::byte>(), gemm_.panels(), {sums, extents_.columns});
    if (!has_bytes()) return;
    simd::Encode(result_, sums, rows.size() * extents_.columns, task.Output<std::byte>() + first);
  }

  MatMulExtents extents_;
  bool transposed_;
  simd::Format left_;
  simd::Format right_;
  simd::Format result_;
  Gemm gemm_;
  int64_t block_rows_;
  size_t decoded_ = 0;
  size_t sums_ = 0;
};

// For where packing would not pay. The units are the rows of all batches.
class SmallProduct final : public Kernel {
 public:
  SmallProduct(const KernelSource& source, const MatMulExtents& extents) : rows_(extents.rows) {
    product_ = {extents.depth, extents.columns, simd::Format::Of(source.input(1))};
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
      count = std::min(rows_ - unit % rows_, task.units.end - unit);
      simd::Multiply(product_, count, task.Input<float>(0) + unit * product_.depth,
                     task.Input<std::byte>(1) + unit / rows_ * right_bytes,
                     task.Output<float>() + unit * product_.columns);
    }
    return true;
  }

 private:
  int64_t rows_;
  simd::SmallProduct product_;
};

}  // namespace

MatMulExtents::MatMulExtents(const ir::Graph& graph, const ir::Node& node) {
  const Shape& left = graph.input(node).shape;
  const Shape& product = graph.output(node).shape;
  batches = product.Product(0, product.rank - 2);
  rows = product[product.rank - 2];
  depth = left.Product(left.rank - 2, left.rank) / rows;
  columns = product.back();
}

int64_t MatMulExtents::VectorsPerRow() const {
  return depth * CeilDivide(columns, ThisMachine().lanes);
}

MatMulMethod MethodOf(const ir::Graph& graph, const ir::Node& node) {
  constexpr int64_t kVectorsWorthPacking = 64;
  const MatMulExtents extents(graph, node);
  const bool is_tiny = extents.rows * extents.VectorsPerRow() < kVectorsWorthPacking;
  if (is_tiny || (extents.rows <= 4 && !node.as<ir::MatMul>()->transpose_b))
    return MatMulMethod::kSmall;
  const int64_t packed_bytes = extents.VectorsPerRow() * ThisMachine().lanes * kFloatBytes;
  return packed_bytes <= ThisMachine().l2_bytes / 2 ? MatMulMethod::kPacked
                                                    : MatMulMethod::kPrimitive;
}

KernelPointer MakePackedMatMul(const KernelSource& source) {
  return std::make_unique<PackedMatMul>(source, MatMulExtents(source.graph, source.node));
}

KernelPointer MakeSmallProduct(const KernelSource& source) {
  return std::make_unique<SmallProduct>(source, MatMulExtents(source.graph, source.node));
}

}  // namespace nnsl::cpu
