// Kernels that scale each row of a float32 tensor by its own statistics. The units are the rows.
#include <algorithm>
#include <cmath>
#include <optional>

#include "plugins/onednn/kernels/columns.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/conversions.h"
#include "plugins/onednn/simd/dynamic_quantization.h"
#include "plugins/onednn/simd/normalizations.h"

namespace nnsl::cpu {
namespace {

double RowCycles(int64_t rows, int64_t length) {
  return static_cast<double>(rows) * (40 + 8.0 * static_cast<double>(length) / ThisMachine().lanes);
}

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

class DynamicQuantization final : public Kernel {
 public:
  explicit DynamicQuantization(const KernelSource& source)
      : kind_(*source.node.as<ir::DynamicQuantization>()),
        length_(source.input().shape.count() / kind_.rows),
        keeps_bytes_(source.node.outputs.size() > 1) {
    traits_ = {.name = "dynamic quantization",
               .units = kind_.rows,
               .access = {Access::kWhole},
               .cycles = RowCycles(kind_.rows, length_)};
    ReserveScratch(keeps_bytes_ ? 0 : length_);
  }

  bool Run(const Task& task) const override {
    for (int64_t row = task.units.begin; row < task.units.end; ++row) {
      const float* values = task.Input<float>(0) + row * length_;
      const Grid grid = GridFor(simd::BoundsOf(values, length_));
      const simd::Format format = {Type::kUint8, grid.scale, grid.zero_point};
      uint8_t* bytes =
          keeps_bytes_ ? task.Output<uint8_t>() + row * length_ : task.Scratch<uint8_t>();
      simd::Encode(format, values, length_, bytes);
      if (keeps_bytes_) {
        task.Output<Grid>(1)[row] = grid;
      } else {
        simd::Decode(format, bytes, length_, task.Output<float>() + row * length_);
      }
    }
    return true;
  }

 private:
  // The operation's grid, for unsigned bytes.
  Grid GridFor(const simd::Bounds& bounds) const {
    const float scale = kind_.asymmetric ? (bounds.high - bounds.low) / 255
                                         : std::max(-bounds.low, bounds.high) / 127;
    if (!std::isnormal(scale)) return {1, 128};
    return {scale, kind_.asymmetric ? static_cast<int32_t>(std::lround(-bounds.low / scale)) : 128};
  }

  ir::DynamicQuantization kind_;
  int64_t length_;
  bool keeps_bytes_;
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

KernelPointer MakeDynamicQuantization(const KernelSource& source) {
  return std::make_unique<DynamicQuantization>(source);
}

}  // namespace nnsl::cpu
