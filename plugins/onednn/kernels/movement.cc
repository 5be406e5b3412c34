// Copies, gathers and concatenations. Each puts its work in terms of simd::Plane or simd::Picks.
#include "plugins/onednn/simd/movement.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "hal/sdk/compiler/walk.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/move_sizes.h"
#include "plugins/onednn/kernels/slice_numbers.h"
#include "plugins/onednn/simd/conversions.h"

namespace nnsl::cpu {
namespace {

constexpr int64_t kItemsWorthACall = 64;
constexpr int64_t kBytesWorthRepeating = 256;

// Axes [first, last) of a copy, with strides in bytes.
ir::Copy AxesOf(const ir::Copy& copy, int first, int last, int64_t element_bytes) {
  ir::Copy part = {.extents = {1}};
  if (first < last) part.extents = {};
  for (int axis = first; axis < last; ++axis) {
    part.strides[part.extents.rank] = copy.strides[axis] * element_bytes;
    part.extents.push_back(copy.extents[axis]);
  }
  return part;
}

int64_t LastStride(const ir::Copy& copy) { return copy.strides[copy.extents.rank - 1]; }

// Whether each row of the output is made from the input's row with that number.
bool StaysInRows(const ir::Copy& copy, const Shape& input, const Shape& output) {
  const int64_t rows = RowCount(output);
  if (RowCount(input) != rows || copy.extents[0] % rows != 0 ||
      copy.strides[0] * copy.extents[0] != input.count()) {
    return false;
  }
  int64_t lowest = copy.offset;
  int64_t highest = copy.offset;
  for (int axis = 1; axis < copy.extents.rank; ++axis) {
    (copy.strides[axis] < 0 ? lowest : highest) += copy.strides[axis] * (copy.extents[axis] - 1);
  }
  return lowest >= 0 && highest < copy.strides[0];
}

// An item is a run that both sides have in common. The items' last axis gives a plane's columns,
// and its rows are the axis along which the input's items are consecutive, or else the one before.
// If that plane is too small to repay a call, they are the longest axis nearby. The units are the
// positions up to the rows' axis. Where those repeat, the output is copied from its own earlier
// part.
class Copy final : public Kernel {
 public:
  Copy(const KernelSource& source, const ir::Copy& copy) {
    const ir::Tensor& input = source.input();
    const ir::Tensor& output = source.output();
    const int64_t element = ElementBytes(output.type);
    int rank = copy.extents.rank;
    const int64_t run = rank > 1 && LastStride(copy) == 1 ? copy.extents[--rank] : 1;
    const int columns = std::max(rank - 1, 1);
    const int64_t width = columns < rank ? copy.extents[columns] : 1;
    const auto is_small = [&](int axis) { return copy.extents[axis] * width < kItemsWorthACall; };
    int rows = columns - 1;
    for (int axis = 0; axis < columns && run * element < int64_t{kVectorBytes}; ++axis) {
      if (copy.strides[axis] == run && !is_small(axis)) rows = axis;
    }
    const bool is_repeated = rows > 0 && copy.strides[rows - 1] == 0;
    if (is_small(rows) &&
        !(is_repeated && copy.extents[rows] * width * run * element >= kBytesWorthRepeating)) {
      rows = LongestNearby(std::span(copy.extents.begin(), rows + 1),
                           copy.extents.Product(rows + 1, copy.extents.rank) * element);
    }
    outer_ = AxesOf(copy, 0, rows + 1, element);
    outer_.offset = copy.offset * element;
    between_ = AxesOf(copy, rows + 1, columns, element);
    const ir::Copy last = AxesOf(copy, columns, rank, element);
    const int64_t units = outer_.extents.count();
    plane_ = {.bytes = run * element,
              .columns = last.extents[0],
              .from = {LastStride(outer_), LastStride(last)},
              .to = {static_cast<int64_t>(output.bytes()) / units, run * element},
              .is_cached = FitsCache(source)};
    // Each row of a band has a cache line open in the output, and those may all share one set.
    // Sixteen words already use up a line of the input.
    const int64_t fewest = plane_.from.row == 4 ? 16 : 64;
    band_ = RoundUp(std::max(BandOf(plane_.to.row), fewest), 16);
    for (int axis = 0; axis < rows; ++axis) {
      const auto block = static_cast<uint32_t>(copy.extents.Product(axis + 1, rows + 1));
      if (copy.strides[axis] == 0 && block * plane_.to.row >= kBytesWorthRepeating)
        repeats_.push_back({block, block * copy.extents[axis]});
    }
    // Threads do not part the rows of one transposed square.
    const bool by_rows = units % RowCount(output.shape) == 0;
    traits_ = {
        .name = "copy",
        .units = units,
        .unit_multiple = plane_.from.row == plane_.bytes ? 16 : 1,
        .by_rows = by_rows,
        .access = {by_rows && StaysInRows(copy, input.shape, output.shape) ? Access::kSameRows
                                                                           : Access::kWhole},
        .cycles = MovingCycles(output.bytes(), output.shape.count() / run / 4)};
  }

  bool Run(const Task& task) const override {
    for (Range some = {task.units.begin}; some.begin < task.units.end; some.begin = some.end) {
      const auto at = static_cast<uint32_t>(some.begin);  // Division is faster in 32 bits.
      const auto repeat = std::ranges::find_if(repeats_, [&](const Repeat& each) {
        return some.begin - task.units.begin >= each.block && at % each.all >= each.block;
      });
      some.end = task.units.end;
      if (!repeats_.empty()) {
        const uint32_t block = (repeat == repeats_.end() ? repeats_.back() : *repeat).block;
        some.end = std::min(some.end, some.begin + block - at % block);
      }
      std::byte* output = task.Output<std::byte>() + some.begin * plane_.to.row;
      if (repeat == repeats_.end()) {
        CopyUnits(task.Input<std::byte>(0), some, output);
      } else {
        simd::CopyPlane({.bytes = some.size() * plane_.to.row, .is_cached = plane_.is_cached},
                        output - repeat->block * plane_.to.row, output);
      }
    }
    return true;
  }

 private:
  // An axis along which the input stays: the units behind one of its positions, and behind all.
  struct Repeat {
    uint32_t block;
    uint32_t all;
  };

  void CopyUnits(const std::byte* input, Range units, std::byte* output) const {
    const int64_t planes = between_.extents.count();
    const int64_t width = plane_.columns * plane_.bytes;
    ir::WalkRuns(outer_, units.begin, units.size(), [&](int64_t done, int64_t top, int64_t rows) {
      simd::Plane plane = plane_;
      plane.rows = rows;
      if (planes == 1) return simd::CopyPlane(plane, input + top, output + done * plane.to.row);
      for (int64_t row = 0; row < rows; row += plane.rows) {
        plane.rows = rows - row < 2 * band_ ? rows - row : band_;
        const std::byte* from = input + top + row * plane.from.row;
        std::byte* to = output + (done + row) * plane.to.row;
        ir::WalkRuns(between_, 0, planes, [&](int64_t first, int64_t source, int64_t count) {
          for (int64_t i = 0; i < count; ++i) {
            simd::CopyPlane(plane, from + source + i * LastStride(between_),
                            to + (first + i) * width);
          }
        });
      }
    });
  }

  std::vector<Repeat> repeats_;  // From the first axis on.
  ir::Copy outer_;
  ir::Copy between_;
  simd::Plane plane_;
  int64_t band_;
};

// The units are the slices that are picked.
class Gather final : public Kernel {
 public:
  explicit Gather(const KernelSource& source) {
    const ir::Axes axes = source.node.as<ir::Gather>()->axes;
    const Shape& table = source.input().shape;
    extents_ = Shape(std::span(table.begin() + axes.first, table.begin() + axes.last));
    slice_bytes_ = axes.Inner(table) * ElementBytes(source.output().type);
    positions_ = source.input(1).shape.count() / extents_.rank;
    const int64_t slices = axes.Outer(table) * positions_;
    traits_ = {.name = "gather",
               .units = slices,
               .access = {Access::kWhole, Access::kWhole},
               .cycles = MovingCycles(source.output().bytes(), 2 * slices)};
    ReserveScratch(positions_ * sizeof(int32_t));
  }

  bool Run(const Task& task) const override {
    const int64_t table_bytes = extents_.count() * slice_bytes_;
    for (int64_t unit = task.units.begin; unit < task.units.end;) {
      const int64_t first = unit % positions_;
      const int64_t left = task.units.end - unit;
      const std::span numbers(task.Scratch<int32_t>(), std::min(positions_ - first, left));
      if (!NumberSlices(extents_, task.Input<int32_t>(1) + first * extents_.rank, numbers)) {
        return false;
      }
      const int64_t tables = first == 0 ? std::max<int64_t>(left / positions_, 1) : 1;
      simd::CopyPicks({slice_bytes_, numbers, tables, table_bytes},
                      task.Input<std::byte>(0) + unit / positions_ * table_bytes,
                      task.Output<std::byte>() + unit * slice_bytes_);
      unit += tables * std::ssize(numbers);
    }
    return true;
  }

 private:
  Shape extents_;  // That the indices are within.
  int64_t slice_bytes_;
  int64_t positions_;
};

// The units are the positions before the axis.
class Concatenate final : public Kernel {
 public:
  Concatenate(const KernelSource& source, const std::vector<bool>& in_place)
      : is_cached_(FitsCache(source)) {
    const Shape& shape = source.output().shape;
    const int64_t outer = shape.Product(0, source.node.as<ir::Concatenate>()->axis);
    traits_ = {.name = "concatenate", .units = outer, .by_rows = outer % RowCount(shape) == 0};
    for (int input = 0; input < std::ssize(in_place); ++input) {
      const int64_t bytes = static_cast<int64_t>(source.input(input).bytes()) / outer;
      const bool same_rows = traits_.by_rows && !in_place[input] &&
                             RowCount(source.input(input).shape) == RowCount(shape);
      traits_.access.push_back(same_rows ? Access::kSameRows : Access::kWhole);
      if (!in_place[input]) {
        parts_.push_back({input, unit_bytes_, bytes});
        traits_.cycles += MovingCycles(source.input(input).bytes(), outer);
      }
      unit_bytes_ += bytes;
    }
  }

  bool Run(const Task& task) const override {
    // Wide parts gain more from being read in long runs than from a band that stays in the cache.
    const int64_t band = std::max<int64_t>(BandOf(unit_bytes_), 32);
    for (int64_t unit = task.units.begin; unit < task.units.end; unit += band) {
      for (const Part& part : parts_) {
        simd::CopyPlane({.bytes = part.bytes,
                         .columns = std::min(band, task.units.end - unit),
                         .from = {.column = part.bytes},
                         .to = {.column = unit_bytes_},
                         .is_cached = is_cached_},
                        task.Input<std::byte>(part.input) + unit * part.bytes,
                        task.Output<std::byte>() + unit * unit_bytes_ + part.offset);
      }
    }
    return true;
  }

 private:
  struct Part {
    int input;
    int64_t offset;  // Within a unit.
    int64_t bytes;
  };

  bool is_cached_;
  std::vector<Part> parts_;
  int64_t unit_bytes_ = 0;
};

// The units are the output's elements.
class Narrow final : public Kernel {
 public:
  explicit Narrow(const ir::Tensor& output) {
    traits_ = {.name = "narrow",
               .units = output.shape.count(),
               .access = {Access::kWhole},
               .cycles = static_cast<double>(output.shape.count()),
               .failure = "an integer does not fit in 32 bits"};
  }

  bool Run(const Task& task) const override {
    return simd::NarrowIntegers(task.Input<int64_t>(0) + task.units.begin, task.units.size(),
                                task.Output<int32_t>() + task.units.begin);
  }
};

}  // namespace

KernelPointer MakeCopy(const KernelSource& source) {
  return std::make_unique<Copy>(source, *source.node.as<ir::Copy>());
}

KernelPointer MakeRetype(const KernelSource& source) {
  const ir::Tensor& output = source.output();
  if (source.node.as<ir::Retype>()->kind == ir::Retype::kNarrow) {
    return std::make_unique<Narrow>(output);
  }
  return std::make_unique<Copy>(source, ir::MakeIdentity(output.shape));
}

KernelPointer MakeGather(const KernelSource& source) { return std::make_unique<Gather>(source); }

KernelPointer MakeConcatenate(const KernelSource& source, const std::vector<bool>& in_place) {
  return std::make_unique<Concatenate>(source, in_place);
}

}  // namespace nnsl::cpu
