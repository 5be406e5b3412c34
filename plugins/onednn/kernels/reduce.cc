// Reductions of [outer, extent, inner] over the middle. The units are the outer positions.
#include <algorithm>
#include <array>

#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/reductions.h"
#include "plugins/onednn/simd/spans.h"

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
    case ir::Reduce::kArgMaximum:
      return simd::Fold::kMaximum;
    default:
      return simd::Fold::kMinimum;
  }
}

class Reduce final : public Kernel {
 public:
  explicit Reduce(const KernelSource& source)
      : type_(source.input().type),
        element_bytes_(ElementBytes(type_)),
        output_(simd::Format::Of(source.output())) {
    const ir::Reduce& reduce = *source.node.as<ir::Reduce>();
    const ir::Tensor& input = source.input();
    fold_ = FoldOf(reduce.kind);
    finds_ = reduce.kind == ir::Reduce::kArgMaximum || reduce.kind == ir::Reduce::kArgMinimum;
    extent_ = reduce.axes.Extent(input.shape);
    inner_ = reduce.axes.Inner(input.shape);
    const float terms = fold_ == simd::Fold::kSum ? static_cast<float>(extent_) : 1;
    zero_ = static_cast<float>(input.zero_point) * terms;
    scale_ = reduce.kind == ir::Reduce::kMean ? input.scale / terms : input.scale;
    // A power of two, and so that the folded rows are whole vectors when they can be.
    while (group_ * 2 <= extent_ && group_ * inner_ < kWideEnough) group_ *= 2;

    SplitEvenly(source.graph, source.node, reduce.axes.Outer(input.shape));
    traits_.name = "reduce";
    traits_.cycles = static_cast<double>(input.shape.count()) / ThisMachine().lanes +
                     8.0 * static_cast<double>(traits_.units);
    ReserveScratch(std::max(inner_, kBatch) * sizeof(float));
    groups_ = ReserveScratch(group_ * inner_ * sizeof(float));
  }

  bool Run(const Task& task) const override {
    const int64_t unit_bytes = extent_ * inner_ * element_bytes_;
    const int64_t batch = inner_ == 1 ? kBatch : 1;
    auto* values = task.Scratch<float>();
    for (int64_t unit = task.units.begin; unit < task.units.end; unit += batch) {
      const int64_t count = std::min(batch, task.units.end - unit);
      const std::byte* input = task.Input<std::byte>(0) + unit * unit_bytes;
      void* output = task.Output<std::byte>() + unit * inner_ * ElementBytes(output_.type);
      if (finds_) {
        simd::FindExtremes(fold_, type_, input, count, extent_, static_cast<int32_t*>(output));
        continue;
      }
      if (inner_ == 1) {
        simd::FoldEachRow(fold_, type_, input, count, extent_, values);
      } else {
        FoldColumns(input, task.Scratch<std::byte>(groups_), values);
      }
      for (float& value : std::span(values, count * inner_)) value = (value - zero_) * scale_;
      simd::Encode(output_, values, count * inner_, output);
    }
    return true;
  }

 private:
  static constexpr int64_t kBatch = 512;
  static constexpr int64_t kWideEnough = 128;

  // Folds `count` consecutive rows of `length` elements.
  void Fold(Type type, const std::byte* rows, int64_t count, int64_t length, bool accumulate,
            void* to) const {
    std::array<const void*, 16> some;
    const int64_t row_bytes = length * ElementBytes(type);
    for (int64_t first = 0; first < count; first += some.size(), accumulate = true) {
      const int64_t taken = std::min<int64_t>(some.size(), count - first);
      for (int64_t i = 0; i < taken; ++i) some[i] = rows + (first + i) * row_bytes;
      simd::FoldRows({fold_, type, accumulate}, std::span(some).first(taken), length, to);
    }
  }

  // Short rows are first folded a group at a time, side by side.
  void FoldColumns(const std::byte* input, std::byte* groups, float* values) const {
    const Type folded = fold_ == simd::Fold::kSum ? Type::kFloat32 : type_;
    const int64_t width = group_ * inner_;
    const int64_t whole = extent_ / group_;
    Fold(type_, input, whole, width, false, groups);
    Fold(type_, input + whole * width * element_bytes_, 1, extent_ % group_ * inner_, true, groups);
    Fold(folded, groups + inner_ * ElementBytes(folded), group_ - 1, inner_, true, groups);
    simd::Decode({folded}, groups, inner_, values);
  }

  Type type_;
  int64_t element_bytes_;
  simd::Format output_;
  simd::Fold fold_;
  bool finds_;
  int64_t extent_;
  int64_t inner_;
  int64_t group_ = 1;
  float zero_;  // The real result is (the folded stored values - zero) * scale.
  float scale_;
  size_t groups_;
};

}  // namespace

KernelPointer MakeReduce(const KernelSource& source) { return std::make_unique<Reduce>(source); }

}  // namespace nnsl::cpu
