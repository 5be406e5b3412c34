// Finds where the first extreme of [outer, extent, inner] lies along the middle.
#include <algorithm>
#include <optional>

#include "plugins/onednn/kernels/axis.h"
#include "plugins/onednn/kernels/columns.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/reductions.h"

namespace nnsl::cpu {
namespace {

class Extremes : public AxisKernel {
 protected:
  explicit Extremes(const KernelSource& source)
      : AxisKernel(source, source.node.as<ir::Reduce>()->axes), type_(source.input().type) {
    const bool greatest = source.node.as<ir::Reduce>()->kind == ir::Reduce::kArgMaximum;
    fold_ = greatest ? simd::Fold::kMaximum : simd::Fold::kMinimum;
    traits_.name = "extremes";
  }

  Type type_;
  simd::Fold fold_;
};

class ExtremesOfRows final : public Extremes {
 public:
  explicit ExtremesOfRows(const KernelSource& source) : Extremes(source) {
    if (extent_ > (type_ == Type::kUint8 ? 128 : 40)) return;
    columns_.emplace(extent_, ElementBytes(type_));
    ReserveScratch(columns_->pitch * sizeof(int32_t));
    matrix_ = ReserveScratch(columns_->bytes());
  }

  bool Run(const Task& task) const override {
    const int64_t batch = columns_ ? columns_->pitch : task.units.size();
    for (int64_t unit = task.units.begin; unit < task.units.end; unit += batch) {
      const int64_t count = std::min(batch, task.units.end - unit);
      const std::byte* rows = task.Input<std::byte>(0) + unit * extent_ * ElementBytes(type_);
      int32_t* to = task.Output<int32_t>() + unit;
      if (!columns_) {
        simd::FindExtremes(fold_, type_, rows, count, extent_, to);
        continue;
      }
      columns_->FromRows(rows, count, task.Scratch<void>(matrix_));
      simd::FindExtremesOfColumns(fold_, type_, task.Scratch<void>(matrix_), extent_, count,
                                  columns_->pitch, task.Scratch<int32_t>());
      std::copy_n(task.Scratch<int32_t>(), count, to);
    }
    return true;
  }

 private:
  std::optional<ColumnBatch> columns_;  // For short rows.
  size_t matrix_ = 0;
};

// Narrow rows are searched a group at a time, side by side. That leaves each column a finalist for
// every row of a group, and those are compared one by one.
template <typename Element>
class ExtremesOfColumns final : public Extremes {
 public:
  explicit ExtremesOfColumns(const KernelSource& source)
      : Extremes(source),
        group_(
            std::max(CeilDivide(kVector, inner_), std::min(4 * kVector / inner_, extent_ / 32))) {
    ReserveScratch(group_ * inner_ * sizeof(int32_t));
    if (group_ == 1 && traits_.units < ThisMachine().threads) {
      traits_.slices = std::max<int64_t>(inner_ / (4 * kVector), 1);
    }
  }

  bool Run(const Task& task) const override {
    const Range columns = Range{0, inner_}.Piece(task.slice, task.slices);
    for (int64_t unit = task.units.begin; unit < task.units.end; ++unit) {
      Search(task.Input<Element>(0) + unit * extent_ * inner_ + columns.begin, columns.size(),
             task.Scratch<int32_t>(), task.Output<int32_t>() + unit * inner_ + columns.begin);
    }
    return true;
  }

 private:
  static constexpr int64_t kVector = kVectorBytes / sizeof(Element);

  void Search(const Element* matrix, int64_t columns, int32_t* finalists, int32_t* best) const {
    const int64_t groups = extent_ / group_;
    const int64_t pitch = group_ * inner_;
    const auto search = [&](int64_t first, int32_t* to) {
      simd::FindExtremesOfColumns(fold_, type_, matrix + first * pitch,
                                  std::min(groups - first, simd::kTallestColumn), group_ * columns,
                                  pitch, to);
    };
    if (group_ == 1 && extent_ <= simd::kTallestColumn) return search(0, best);

    const auto consider = [&](int64_t row, int64_t column) {
      const Element value = matrix[row * inner_ + column];
      const Element held = matrix[best[column] * inner_ + column];
      const bool beats = fold_ == simd::Fold::kMaximum ? value > held : value < held;
      const bool wins = beats | ((value == held) & (row < best[column]));
      best[column] = wins ? static_cast<int32_t>(row) : best[column];
    };
    std::fill_n(best, columns, 0);
    for (int64_t first = 0; first < groups; first += simd::kTallestColumn) {
      search(first, finalists);
      for (int64_t member = 0; member < group_; ++member) {
        for (int64_t column = 0; column < columns; ++column) {
          consider((first + finalists[member * inner_ + column]) * group_ + member, column);
        }
      }
    }
    for (int64_t row = groups * group_; row < extent_; ++row) {
      for (int64_t column = 0; column < columns; ++column) consider(row, column);
    }
  }

  int64_t group_;
};

}  // namespace

KernelPointer MakeExtremes(const KernelSource& source) {
  const ir::Tensor& input = source.input();
  if (source.node.as<ir::Reduce>()->axes.Inner(input.shape) == 1) {
    return std::make_unique<ExtremesOfRows>(source);
  }
  if (input.type == Type::kUint8) return std::make_unique<ExtremesOfColumns<uint8_t>>(source);
  if (input.type == Type::kInt32) return std::make_unique<ExtremesOfColumns<int32_t>>(source);
  return std::make_unique<ExtremesOfColumns<float>>(source);
}

}  // namespace nnsl::cpu
