// Reductions of [outer, extent, inner] over the middle.
#include <algorithm>
#include <array>

#include "plugins/onednn/kernels/axis.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/small_matrices.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/conversions.h"
#include "plugins/onednn/simd/reductions.h"

namespace nnsl::cpu {
namespace {

simd::Fold FoldOf(ir::Reduce::Kind kind) {
  switch (kind) {
    case ir::Reduce::kSum:
    case ir::Reduce::kMean:
      return simd::Fold::kSum;
    case ir::Reduce::kProduct:
      return simd::Fold::kProduct;
    case ir::Reduce::kMaximum:
      return simd::Fold::kMaximum;
    default:
      return simd::Fold::kMinimum;
  }
}

class Reduction : public AxisKernel {
 protected:
  explicit Reduction(const KernelSource& source)
      : AxisKernel(source, source.node.as<ir::Reduce>()->axes),
        type_(source.input().type == Type::kBool ? Type::kUint8 : source.input().type),
        output_(simd::Format::Of(source.output())) {
    const ir::Reduce& reduce = *source.node.as<ir::Reduce>();
    const ir::Tensor& input = source.input();
    fold_ = FoldOf(reduce.kind);
    const float terms = fold_ == simd::Fold::kSum ? static_cast<float>(extent_) : 1;
    zero_ = static_cast<float>(input.zero_point) * terms;
    scale_ = reduce.kind == ir::Reduce::kMean ? input.scale / terms : input.scale;
  }

  Type folded_type() const { return fold_ == simd::Fold::kSum ? Type::kFloat32 : type_; }

  // Some of the output's elements, from their folded stored values.
  void Store(const Task& task, float* values, Range elements) const {
    for (float& value : std::span(values, elements.size())) value = (value - zero_) * scale_;
    simd::Encode(output_, values, elements.size(),
                 task.Output<std::byte>() + elements.begin * ElementBytes(output_.type));
  }

  Type type_;
  simd::Format output_;
  simd::Fold fold_;
  float zero_;  // The real result is (the folded stored values - zero) * scale.
  float scale_;
};

class ReduceSmallMatrices final : public Reduction {
 public:
  ReduceSmallMatrices(const KernelSource& source, const SmallMatrices& matrices)
      : Reduction(source), matrices_(matrices) {
    ReserveScratch(matrices.most_results() * sizeof(float));
    folded_ = ReserveScratch(matrices.most_results() * sizeof(float));
    batch_ = ReserveScratch(matrices.scratch_bytes());
  }

  bool Run(const Task& task) const override {
    matrices_.ForEachBatch(task.Input<std::byte>(0), task.units, task.Scratch<std::byte>(batch_),
                           [&](const simd::Windows& windows, const void* data, Range results) {
                             void* folded =
                                 task.Scratch<void>(folded_type() == Type::kFloat32 ? 0 : folded_);
                             simd::FoldWindows({fold_, type_}, windows, data, folded);
                             if (folded_type() != Type::kFloat32)
                               simd::Decode({type_}, folded, results.size(), task.Scratch<float>());
                             Store(task, task.Scratch<float>(), results);
                           });
    return true;
  }

 private:
  SmallMatrices matrices_;
  size_t folded_;
  size_t batch_;
};

class ReduceRows final : public Reduction {
 public:
  explicit ReduceRows(const KernelSource& source) : Reduction(source) {
    ReserveScratch(kBatch * sizeof(float));
  }

  bool Run(const Task& task) const override {
    for (int64_t row = task.units.begin; row < task.units.end; row += kBatch) {
      const Range rows = {row, std::min(row + kBatch, task.units.end)};
      simd::FoldEachRow(fold_, type_,
                        task.Input<std::byte>(0) + row * extent_ * ElementBytes(type_), rows.size(),
                        extent_, task.Scratch<float>());
      Store(task, task.Scratch<float>(), rows);
    }
    return true;
  }

 private:
  static constexpr int64_t kBatch = 512;
};

class ReduceColumns final : public Reduction {
 public:
  explicit ReduceColumns(const KernelSource& source)
      : Reduction(source), element_bytes_(ElementBytes(type_)) {
    // Four vectors are folded at once, and the narrower the rows, the more in order they are read.
    const int64_t at_once = 4 * ThisMachine().lanes * (element_bytes_ == 1 ? 2 : 1);
    // Rows that fill vectors are worth grouping only if they are many.
    const int64_t most = inner_ >= ThisMachine().lanes ? extent_ / 8 : extent_;
    while (group_ * 2 <= most && group_ * inner_ < kWideEnough && group_ * inner_ % at_once != 0)
      group_ *= 2;

    ReserveScratch(inner_ * sizeof(float));
    groups_ = ReserveScratch(group_ * inner_ * sizeof(float));
    // With too few units for the threads, each takes some of the columns.
    if (group_ == 1 && traits_.units < ThisMachine().threads) {
      traits_.slices = std::max<int64_t>(inner_ / kSliceColumns, 1);
    }
  }

  bool Run(const Task& task) const override {
    const Range blocks = Range{0, CeilDivide(inner_, kSliceColumns)}.Piece(task.slice, task.slices);
    const Range slice = {blocks.begin * kSliceColumns,
                         std::min(blocks.end * kSliceColumns, inner_)};
    for (int64_t unit = task.units.begin; unit < task.units.end; ++unit) {
      const std::byte* input =
          task.Input<std::byte>(0) + (unit * extent_ * inner_ + slice.begin) * element_bytes_;
      const int64_t first = unit * inner_ + slice.begin;
      if (group_ == 1 && type_ == Type::kFloat32 && output_.type == type_) {
        Fold(type_, input, extent_, inner_, slice.size(), false, task.Output<float>() + first,
             scale_);
      } else {
        FoldColumns(input, slice.size(), task.Scratch<std::byte>(groups_), task.Scratch<float>());
        Store(task, task.Scratch<float>(), {first, first + slice.size()});
      }
    }
    return true;
  }

 private:
  static constexpr int64_t kWideEnough = 256;
  static constexpr int64_t kSliceColumns = 64;

  // Folds the first `length` elements of `count` rows, which are `pitch` elements apart.
  void Fold(Type type, const std::byte* rows, int64_t count, int64_t pitch, int64_t length,
            bool accumulate, void* to, float factor = 1) const {
    std::array<const void*, 64> some;
    const int64_t row_bytes = pitch * ElementBytes(type);
    // The prefetchers follow only so many pages at once.
    const int64_t most = row_bytes <= 512 ? std::ssize(some) : 16;
    for (int64_t i = 0; i < std::min(most, count); ++i) some[i] = rows + i * row_bytes;
    for (int64_t first = 0; first < count; first += most, accumulate = true) {
      simd::FoldRows({fold_, type, accumulate, factor, static_cast<size_t>(first * pitch)},
                     std::span(some).first(std::min(most, count - first)), length, to);
    }
  }

  // Short rows are first folded a group at a time, side by side. Those are never sliced.
  void FoldColumns(const std::byte* input, int64_t columns, std::byte* groups,
                   float* values) const {
    const Type folded = folded_type();
    const int64_t width = group_ * inner_;
    const int64_t whole = extent_ / group_;
    Fold(type_, input, whole, width, group_ * columns, false, groups);
    Fold(type_, input + whole * width * element_bytes_, 1, 0, extent_ % group_ * inner_, true,
         groups);
    Fold(folded, groups + inner_ * ElementBytes(folded), group_ - 1, inner_, inner_, true, groups);
    simd::Decode({folded}, groups, columns, values);
  }

  int64_t element_bytes_;
  int64_t group_ = 1;
  size_t groups_;
};

}  // namespace

KernelPointer MakeReduce(const KernelSource& source) {
  const ir::Tensor& input = source.input();
  const ir::Axes axes = source.node.as<ir::Reduce>()->axes;
  if (const SmallMatrices matrices(input, axes);
      matrices.suits(ElementBytes(input.type) == 1 ? 128 : 16)) {
    return std::make_unique<ReduceSmallMatrices>(source, matrices);
  }
  if (axes.Inner(input.shape) == 1) return std::make_unique<ReduceRows>(source);
  return std::make_unique<ReduceColumns>(source);
}

}  // namespace nnsl::cpu
