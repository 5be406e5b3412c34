// Finds where the first extreme of [outer, extent, inner] lies along the middle.
#include <algorithm>

#include "plugins/onednn/kernels/axis.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/small_matrices.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/searches.h"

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

class ExtremesOfSmallMatrices final : public Extremes {
 public:
  ExtremesOfSmallMatrices(const KernelSource& source, const SmallMatrices& matrices)
      : Extremes(source), matrices_(matrices) {
    ReserveScratch(matrices.most_results() * sizeof(int32_t));
    batch_ = ReserveScratch(matrices.scratch_bytes());
  }

  bool Run(const Task& task) const override {
    auto* found = task.Scratch<int32_t>();
    matrices_.ForEachBatch(task.Input<std::byte>(0), task.units, task.Scratch<std::byte>(batch_),
                           [&](const simd::Windows& windows, const void* data, Range results) {
                             simd::FindExtremesOfWindows(fold_, type_, windows, data, found);
                             std::copy_n(found, results.size(),
                                         task.Output<int32_t>() + results.begin);
                           });
    return true;
  }

 private:
  SmallMatrices matrices_;
  size_t batch_;
};

class ExtremesOfRows final : public Extremes {
 public:
  explicit ExtremesOfRows(const KernelSource& source) : Extremes(source) {}

  bool Run(const Task& task) const override {
    const int64_t first = task.units.begin;
    simd::FindExtremes(fold_, type_,
                       task.Input<std::byte>(0) + first * extent_ * ElementBytes(type_),
                       task.units.size(), extent_, task.Output<int32_t>() + first);
    return true;
  }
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
      const simd::Windows window = {
          .channels = static_cast<size_t>(group_ * columns),
          .taps = static_cast<size_t>(std::min(groups - first, simd::kMostTaps)),
          .step = static_cast<size_t>(pitch)};
      simd::FindExtremesOfWindows(fold_, type_, window, matrix + first * pitch, to);
    };
    if (group_ == 1 && extent_ <= simd::kMostTaps) return search(0, best);

    const auto consider = [&](int64_t row, int64_t column) {
      const Element value = matrix[row * inner_ + column];
      const Element held = matrix[best[column] * inner_ + column];
      const bool beats = fold_ == simd::Fold::kMaximum ? value > held : value < held;
      const bool wins = beats | ((value == held) & (row < best[column]));
      best[column] = wins ? static_cast<int32_t>(row) : best[column];
    };
    std::fill_n(best, columns, 0);
    for (int64_t first = 0; first < groups; first += simd::kMostTaps) {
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
  const ir::Axes axes = source.node.as<ir::Reduce>()->axes;
  if (const SmallMatrices matrices(input, axes);
      matrices.suits(ElementBytes(input.type) == 1 ? 128 : 40)) {
    return std::make_unique<ExtremesOfSmallMatrices>(source, matrices);
  }
  if (axes.Inner(input.shape) == 1) return std::make_unique<ExtremesOfRows>(source);
  if (input.type == Type::kInt8) return std::make_unique<ExtremesOfColumns<int8_t>>(source);
  if (input.type == Type::kUint8) return std::make_unique<ExtremesOfColumns<uint8_t>>(source);
  if (input.type == Type::kInt32) return std::make_unique<ExtremesOfColumns<int32_t>>(source);
  return std::make_unique<ExtremesOfColumns<float>>(source);
}

}  // namespace nnsl::cpu
