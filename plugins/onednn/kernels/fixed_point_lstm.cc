// One step of Android's integer LSTMs: packed products around a FixedPointCell.
#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "hal/ops/fixed_point_cell.h"
#include "plugins/onednn/kernels/gemm.h"
#include "plugins/onednn/kernels/kernels.h"

namespace nnsl::cpu {
namespace {

// The units are the batches.
class FixedPointLstm final : public Kernel {
 public:
  explicit FixedPointLstm(const KernelSource& source)
      : cell_(source.node.as<Kind>()->cell),
        batches_(source.input().shape[0]),
        units_(source.input(Kind::kCell).shape.count() / batches_),
        block_(std::min<int64_t>(batches_, 24)),
        output_zero_point_(source.output().zero_point),
        from_input_(MakeProduct(source, Kind::kInputWeights, source.input().zero_point)),
        from_hidden_(MakeProduct(source, Kind::kRecurrentWeights, output_zero_point_)) {
    if (std::ssize(source.node.inputs) > Kind::kProjection) {
      projection_ = MakeProduct(source, Kind::kProjection, cell_->hidden_zero_point() + 128);
    }
    traits_ = {.name = std::string(source.node.name()),
               .units = batches_,
               .access = std::vector(Kind::kInputWeights, Access::kWhole),
               .cycles = static_cast<double>(batches_) *
                         (from_input_->gemm.cycles_per_row() + from_hidden_->gemm.cycles_per_row() +
                          60.0 * static_cast<double>(units_))};
    traits_.access.resize(source.node.inputs.size(), Access::kPacked);
    results_ = ReserveScratch(units_ * sizeof(int32_t));
  }

  bool Run(const Task& task) const override {
    const int64_t outputs = from_hidden_->depth;
    for (int64_t first = task.units.begin; first < task.units.end; first += block_) {
      const int64_t count = std::min(block_, task.units.end - first);
      for (const auto& [product, input] : {std::pair(from_input_.get(), Kind::kInput),
                                           std::pair(from_hidden_.get(), Kind::kHidden)}) {
        std::copy_n(task.Input<uint8_t>(input) + first * product->depth, count * product->depth,
                    product->Row(task, 0));
        product->Multiply(task, count);
      }
      int16_t* cells = task.Output<int16_t>(1) + first * units_;
      std::copy_n(task.Input<int16_t>(Kind::kCell) + first * units_, count * units_, cells);
      uint8_t* to = task.Output<uint8_t>() + first * outputs;
      const std::span result(task.Scratch<int32_t>(results_), units_);
      for (int64_t row = 0; row < count; ++row) {
        cell_->Advance(from_input_->Sums(task, row), from_hidden_->Sums(task, row),
                       std::span(cells + row * units_, units_), result);
        if (projection_) {
          Narrow(result, cell_->hidden_zero_point() + 128, projection_->Row(task, row));
        } else {
          Narrow(result, output_zero_point_, to + row * outputs);
        }
      }
      if (!projection_) continue;
      projection_->Multiply(task, count);
      for (int64_t row = 0; row < count; ++row) {
        cell_->FinishProjection(projection_->Sums(task, row));
        Narrow(projection_->Sums(task, row), output_zero_point_, to + row * outputs);
      }
    }
    return true;
  }

 private:
  using Kind = ir::FixedPointLstm;

  // Its rows are in the scratch area, because Gemm reads beyond them.
  struct Product {
    Gemm gemm;
    int64_t columns;
    int64_t depth;
    size_t weights;  // In the pool. The rest are in the scratch area.
    size_t rows;
    size_t sums;
    size_t scratch;

    uint8_t* Row(const Task& task, int64_t row) const {
      return task.Scratch<uint8_t>(rows) + row * depth;
    }
    std::span<int32_t> Sums(const Task& task, int64_t row) const {
      return {task.Scratch<int32_t>(sums) + row * columns, static_cast<size_t>(columns)};
    }
    void Multiply(const Task& task, int64_t count) const {
      gemm.Multiply({task.Scratch<std::byte>(rows), count, depth},
                    task.Constant<std::byte>(weights), gemm.panels(),
                    {task.Scratch<int32_t>(sums), columns}, task.Scratch<std::byte>(scratch));
    }
  };

  static void Narrow(std::span<const int32_t> values, int32_t zero_point, uint8_t* to) {
    for (const int32_t value : values) {
      *to++ = static_cast<uint8_t>(std::clamp(value, -zero_point, 255 - zero_point) + zero_point);
    }
  }

  std::unique_ptr<Product> MakeProduct(const KernelSource& source, int position,
                                       int32_t zero_point) {
    const ir::Tensor& weights = source.input(position);
    const int64_t columns = weights.shape[0];
    const int64_t depth = weights.shape[1];
    auto product = std::make_unique<Product>(
        Product{Gemm(Type::kUint8, {block_, columns}, {depth}, {zero_point, weights.zero_point}),
                columns, depth});
    const Gemm& gemm = product->gemm;
    product->weights = source.pool.Reserve(gemm.packed_bytes(), [&gemm, &weights](std::byte* to) {
      gemm.PackBytes(weights.as<uint8_t>(), nullptr, nullptr, to);
    });
    product->rows = ReserveScratch(block_ * depth);
    product->sums = ReserveScratch(block_ * columns * sizeof(int32_t));
    product->scratch = ReserveScratch(gemm.scratch_bytes({nullptr, block_, depth}));
    return product;
  }

  std::shared_ptr<const FixedPointCell> cell_;
  int64_t batches_;
  int64_t units_;
  int64_t block_;
  int32_t output_zero_point_;
  std::unique_ptr<Product> from_input_;
  std::unique_ptr<Product> from_hidden_;
  std::unique_ptr<Product> projection_;  // Or null.
  size_t results_;
};

}  // namespace

KernelPointer MakeFixedPointLstm(const KernelSource& source) {
  return std::make_unique<FixedPointLstm>(source);
}

}  // namespace nnsl::cpu
