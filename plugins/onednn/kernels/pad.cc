// Padding with a constant or with a mirror image.
#include <algorithm>
#include <cstring>
#include <vector>

#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/move_sizes.h"
#include "plugins/onednn/simd/movement.h"

namespace nnsl::cpu {
namespace {

// A run lies along the last axis that has any padding. Runs are copied many at once, along an
// earlier axis of rows. The units are the positions up to that one.
class Pad final : public Kernel {
 public:
  explicit Pad(const KernelSource& source)
      : kind_(source.node.as<ir::Pad>()->kind),
        bits_(source.node.as<ir::Pad>()->bits),
        element_(ElementBytes(source.output().type)),
        block_(element_) {
    const Shape& output = source.output().shape;
    for (int axis = 0; axis < output.rank; ++axis) {
      const Axis next = {source.input().shape[axis], output[axis],
                         source.node.as<ir::Pad>()->before[axis]};
      if (!next.is_whole() || !axes_.back().is_whole()) axes_.emplace_back();
      axes_.back() = {axes_.back().inputs * next.inputs, axes_.back().outputs * next.outputs,
                      next.before};
    }
    if (axes_.back().is_whole()) {
      block_ *= axes_.back().inputs;
      axes_.pop_back();
    }
    axes_.resize(std::max<size_t>(axes_.size(), 2));
    Shape extents;
    for (const Axis& axis : std::span(axes_).first(axes_.size() - 1))
      extents.push_back(static_cast<int32_t>(axis.outputs));
    run_bytes_ = axes_.back().outputs * block_;
    const bool repays_calls =
        run_bytes_ >= 256 && axes_[extents.rank - 1].inputs * run_bytes_ >= 2048;
    rows_ = repays_calls ? extents.rank - 1 : LongestNearby(extents, run_bytes_);
    const int64_t units = extents.Product(0, rows_ + 1);
    for (int64_t run = 0; run < extents.count() / units; ++run) {
      sources_.push_back(SourceAmong(rows_ + 1, extents.rank, run));
    }
    if (kind_ == ir::Pad::kConstant && axes_.back().inputs * block_ >= simd::kShortestSpacedRun)
      FindGaps();
    unit_input_bytes_ = static_cast<int64_t>(source.input().bytes());
    for (const Axis& axis : std::span(axes_).first(rows_ + 1)) unit_input_bytes_ /= axis.inputs;
    traits_ = {.name = "pad",
               .units = units,
               .by_rows = units % RowCount(output) == 0,
               .access = {Access::kWhole},
               .cycles = MovingCycles(source.output().bytes(), 3 * extents.count())};
  }

  bool Run(const Task& task) const override {
    const Axis& rows = axes_[rows_];
    const int64_t band = gaps_.empty()
                             ? std::max<int64_t>(BandOf(unit_bytes()), sources_.size() > 1 ? 16 : 1)
                             : INT64_MAX;
    for (int64_t unit = task.units.begin, count = 0; unit < task.units.end; unit += count) {
      const int64_t row = static_cast<uint32_t>(unit) % static_cast<uint32_t>(rows.outputs);
      const int64_t inside = row - rows.before;
      const int64_t source = SourceAmong(0, rows_ + 1, unit);
      std::byte* to = task.Output<std::byte>() + unit * unit_bytes();
      if (source < 0) {
        count = std::min(inside < 0 ? -inside : rows.outputs - row, task.units.end - unit);
        Fill(to, 1, count * unit_bytes(), 0);
        continue;
      }
      // Units that are inside the input follow each other there too.
      count = inside < 0 || inside >= rows.inputs
                  ? 1
                  : std::min({rows.inputs - inside, task.units.end - unit, band});
      PadUnits(task.Input<std::byte>(0) + source * unit_input_bytes_, count, to);
    }
    return true;
  }

 private:
  struct Axis {
    int64_t inputs = 1;
    int64_t outputs = 1;
    int64_t before = 0;

    bool is_whole() const { return inputs == outputs; }
  };

  void Fill(std::byte* to, int64_t rows, int64_t bytes, int64_t pitch) const {
    simd::CopyPlane({element_, rows, bytes / element_, {}, {pitch, element_}}, &bits_, to);
  }

  int64_t unit_bytes() const { return run_bytes_ * std::ssize(sources_); }

  void FindGaps() {
    const Axis& axis = axes_.back();
    gaps_.push_back(0);
    for (const int64_t source : sources_) {
      gaps_.back() += source < 0 ? run_bytes_ : axis.before * block_;
      if (source >= 0) gaps_.push_back((axis.outputs - axis.before - axis.inputs) * block_);
    }
    for (int64_t filled = element_; filled < 8; filled *= 2) {
      std::memcpy(reinterpret_cast<std::byte*>(&bits_) + filled, &bits_, filled);
    }
  }

  void PadUnits(const std::byte* from, int64_t count, std::byte* to) const {
    if (!gaps_.empty()) {
      return simd::CopySpaced({axes_.back().inputs * block_, gaps_, bits_}, count, from, to);
    }
    // Filling everything first is quicker than filling many small gaps.
    const bool is_filled = kind_ == ir::Pad::kConstant && sources_.size() > 1;
    if (is_filled) Fill(to, 1, count * unit_bytes(), 0);
    for (const int64_t source : sources_) {
      if (source >= 0) PadRuns(from + source * axes_.back().inputs * block_, count, is_filled, to);
      to += run_bytes_;
    }
  }

  // One run of each unit.
  void PadRuns(const std::byte* from, int64_t count, bool is_filled, std::byte* to) const {
    const Axis& axis = axes_.back();
    const auto copy = [&](Range positions, int64_t step) {
      simd::CopyPlane({block_,
                       count,
                       positions.size(),
                       {unit_input_bytes_, step * block_},
                       {unit_bytes(), block_}},
                      from + SourceOf(axis, positions.begin) * block_,
                      to + positions.begin * block_);
    };
    const Range inside = {axis.before, axis.before + axis.inputs};
    copy(inside, 1);
    for (const Range margin : {Range{0, inside.begin}, Range{inside.end, axis.outputs}}) {
      if (margin.size() == 0 || is_filled) continue;
      if (kind_ == ir::Pad::kConstant) {
        Fill(to + margin.begin * block_, count, margin.size() * block_, unit_bytes());
      } else {
        copy(margin, -1);
      }
    }
  }

  // The input position that an output position shows, or -1 for the constant.
  int64_t SourceOf(const Axis& axis, int64_t position) const {
    position -= axis.before;
    if (position >= 0 && position < axis.inputs) return position;
    if (kind_ == ir::Pad::kConstant) return -1;
    const int edge = kind_ == ir::Pad::kSymmetric ? 1 : 0;
    return position < 0 ? -position - edge : 2 * axis.inputs - 2 - position + edge;
  }

  // The same for a position among axes [first, last), taken together.
  int64_t SourceAmong(int first, int last, uint32_t position) const {
    int64_t source = 0;
    int64_t stride = 1;
    for (int index = last - 1; index >= first; --index) {
      const Axis& axis = axes_[index];
      const auto outputs = static_cast<uint32_t>(axis.outputs);  // Division is faster in 32 bits.
      const int64_t along = SourceOf(axis, position % outputs);
      if (along < 0) return -1;
      source += along * stride;
      position /= outputs;
      stride *= axis.inputs;
    }
    return source;
  }

  ir::Pad::Kind kind_;
  uint64_t bits_;
  int64_t element_;
  int64_t block_;  // The bytes behind the last axis that has padding.
  // At least two, up to that one. Neighbours without padding are merged.
  std::vector<Axis> axes_ = {Axis()};
  int rows_;
  int64_t run_bytes_;
  int64_t unit_input_bytes_;
  std::vector<int64_t> sources_;  // For each run of a unit.
  std::vector<int64_t> gaps_;     // As in simd::Spacing, if that can write the units.
};

}  // namespace

KernelPointer MakePad(const KernelSource& source) { return std::make_unique<Pad>(source); }

}  // namespace nnsl::cpu
