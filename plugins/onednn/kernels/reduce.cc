// Reductions of [outer, extent, inner] over the middle.
#include <algorithm>
#include <array>
#include <optional>

#include "plugins/onednn/kernels/axis.h"
#include "plugins/onednn/kernels/columns.h"
#include "plugins/onednn/kernels/kernels.h"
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

class Reduce final : public AxisKernel {
 public:
  explicit Reduce(const KernelSource& source)
      : AxisKernel(source, source.node.as<ir::Reduce>()->axes),
        type_(source.input().type == Type::kBool ? Type::kUint8 : source.input().type),
        element_bytes_(ElementBytes(type_)),
        output_(simd::Format::Of(source.output())) {
    const ir::Reduce& reduce = *source.node.as<ir::Reduce>();
    const ir::Tensor& input = source.input();
    fold_ = FoldOf(reduce.kind);
    const float terms = fold_ == simd::Fold::kSum ? static_cast<float>(extent_) : 1;
    zero_ = static_cast<float>(input.zero_point) * terms;
    scale_ = reduce.kind == ir::Reduce::kMean ? input.scale / terms : input.scale;
    // Four vectors are folded at once, and the narrower the rows, the more in order they are read.
    const int64_t at_once = 4 * ThisMachine().lanes * (element_bytes_ == 1 ? 2 : 1);
    // Rows that fill vectors are worth grouping only if they are many.
    const int64_t most = inner_ >= ThisMachine().lanes ? extent_ / 8 : extent_;
    while (group_ * 2 <= most && group_ * inner_ < kWideEnough && group_ * inner_ % at_once != 0)
      group_ *= 2;

    const int64_t longest_short_row = element_bytes_ == 1 ? 128 : 16;
    if (inner_ == 1 && extent_ <= longest_short_row) columns_.emplace(extent_, element_bytes_);

    ReserveScratch(std::max({inner_, kBatch, columns_ ? columns_->pitch : 0}) * sizeof(float));
    groups_ = ReserveScratch((columns_ ? columns_->pitch : group_ * inner_) * sizeof(float));
    matrix_ = ReserveScratch(columns_ ? columns_->bytes() : 0);
    // With too few units for the threads, each takes some of the columns.
    if (group_ == 1 && traits_.units < ThisMachine().threads) {
      traits_.slices = std::max<int64_t>(inner_ / kSliceColumns, 1);
    }
  }

  bool Run(const Task& task) const override {
    const int64_t batch = columns_ ? columns_->pitch : inner_ == 1 ? kBatch : 1;
    const Range blocks = Range{0, CeilDivide(inner_, kSliceColumns)}.Piece(task.slice, task.slices);
    const Range slice = {blocks.begin * kSliceColumns,
                         std::min(blocks.end * kSliceColumns, inner_)};
    auto* values = task.Scratch<float>();
    for (int64_t unit = task.units.begin; unit < task.units.end; unit += batch) {
      const int64_t count = std::min(batch, task.units.end - unit);
      const std::byte* input =
          task.Input<std::byte>(0) + (unit * extent_ * inner_ + slice.begin) * element_bytes_;
      void* output =
          task.Output<std::byte>() + (unit * inner_ + slice.begin) * ElementBytes(output_.type);
      auto* folded = task.Scratch<std::byte>(groups_);
      if (columns_) {
        columns_->FromRows(input, count, task.Scratch<void>(matrix_));
        Fold(type_, task.Scratch<std::byte>(matrix_), extent_, columns_->pitch, count, false,
             folded);
        simd::Decode({folded_type()}, folded, count, values);
      } else if (inner_ == 1) {
        simd::FoldEachRow(fold_, type_, input, count, extent_, values);
      } else if (group_ == 1 && type_ == Type::kFloat32 && output_.type == type_) {
        Fold(type_, input, extent_, inner_, slice.size(), false, output, scale_);
        continue;
      } else {
        FoldColumns(input, slice.size(), folded, values);
      }
      for (float& value : std::span(values, count * slice.size())) value = (value - zero_) * scale_;
      simd::Encode(output_, values, count * slice.size(), output);
    }
    return true;
  }

 private:
  static constexpr int64_t kBatch = 512;
  static constexpr int64_t kWideEnough = 256;
  static constexpr int64_t kSliceColumns = 64;

  Type folded_type() const { return fold_ == simd::Fold::kSum ? Type::kFloat32 : type_; }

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

  Type type_;
  int64_t element_bytes_;
  simd::Format output_;
  simd::Fold fold_;
  int64_t group_ = 1;
  float zero_;  // The real result is (the folded stored values - zero) * scale.
  float scale_;
  std::optional<ColumnBatch> columns_;  // For short rows.
  size_t groups_;
  size_t matrix_;
};

}  // namespace

KernelPointer MakeReduce(const KernelSource& source) { return std::make_unique<Reduce>(source); }

}  // namespace nnsl::cpu
