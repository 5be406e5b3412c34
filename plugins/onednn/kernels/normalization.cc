// Kernels that scale each row of a float32 tensor by its own statistics. The units are the rows.
#include <algorithm>
#include <optional>

#include "plugins/onednn/kernels/columns.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/normalizations.h"

namespace nnsl::cpu {
namespace {

template <typename Kind, auto kNormalizeRows, auto kNormalizeColumns>
class Normalization final : public Kernel {
 public:
  Normalization(const KernelSource& source, bool needs_columns)
      : kind_(*source.node.as<Kind>()), length_(kind_.axes.Extent(source.input().shape)) {
    SplitEvenly(source.graph, source.node, kind_.axes.Outer(source.input().shape));
    traits_.name = source.node.name();
    traits_.cycles = RowCycles(traits_.units, length_);
    const int lanes = ThisMachine().lanes;
    if (needs_columns || (length_ < 4 * lanes && traits_.units >= lanes)) {
      columns_.emplace(length_, sizeof(float));
      ReserveScratch(2 * columns_->bytes());
    }
  }

  bool Run(const Task& task) const override {
    const float* from = task.Input<float>(0);
    float* to = task.Output<float>();
    if (!columns_) {
      const int64_t first = task.units.begin * length_;
      kNormalizeRows(kind_, from + first, task.units.size(), length_, to + first);
      return true;
    }
    auto* before = task.Scratch<float>();
    auto* after = task.Scratch<float>(columns_->bytes());
    for (int64_t row = task.units.begin; row < task.units.end; row += columns_->pitch) {
      const int64_t count = std::min(columns_->pitch, task.units.end - row);
      columns_->FromRows(from + row * length_, count, before);
      kNormalizeColumns(kind_, before, count, length_, columns_->pitch, after);
      columns_->ToRows(after, count, to + row * length_);
    }
    return true;
  }

 private:
  Kind kind_;
  int64_t length_;
  std::optional<ColumnBatch> columns_;
};

}  // namespace

KernelPointer MakeNormalization(const KernelSource& source) {
  if (source.node.is<ir::Softmax>()) {
    return std::make_unique<Normalization<ir::Softmax, simd::SoftmaxRows, simd::SoftmaxColumns>>(
        source, false);
  }
  return std::make_unique<
      Normalization<ir::Normalize, simd::NormalizeRows, simd::NormalizeColumns>>(
      source, source.node.as<ir::Normalize>()->kind == ir::Normalize::kLocal);
}

}  // namespace nnsl::cpu
