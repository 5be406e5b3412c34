// The kernels that only move elements.
#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "hal/sdk/compiler/walk.h"
#include "plugins/onednn/kernels/kernels.h"

namespace nnsl::cpu {
namespace {

constexpr double kCyclesPerByte = 1.0 / 16;
constexpr double kCyclesPerRun = 12;

// Makes Template<an unsigned integer of that many bytes>.
template <template <typename> typename Template, typename... Arguments>
KernelPointer MakeForWidth(int64_t bytes, const Arguments&... arguments) {
  switch (bytes) {
    case 1:
      return std::make_unique<Template<uint8_t>>(arguments...);
    case 2:
      return std::make_unique<Template<uint16_t>>(arguments...);
    case 4:
      return std::make_unique<Template<uint32_t>>(arguments...);
    default:
      return std::make_unique<Template<uint64_t>>(arguments...);
  }
}

// Takes pairs of neighbours as one element, if the copy never parts them.
bool JoinPairs(ir::Copy& copy) {
  const int last = copy.extents.rank - 1;
  const auto is_even = [](int64_t value) { return value % 2 == 0; };
  if (copy.strides[last] != 1 || !is_even(copy.extents[last]) || !is_even(copy.offset) ||
      !std::all_of(copy.strides.begin(), copy.strides.begin() + last, is_even)) {
    return false;
  }
  copy.extents[last] /= 2;
  for (int axis = 0; axis < last; ++axis) copy.strides[axis] /= 2;
  copy = ir::MakeCopy({copy.extents.begin(), copy.extents.end()}, copy.strides, copy.offset / 2);
  return true;
}

// The units are the output's elements.
template <typename Element>
class Copy final : public Kernel {
 public:
  Copy(const ir::Copy& copy, int64_t rows)
      : copy_(copy), step_(copy_.strides[copy_.extents.rank - 1]) {
    const auto count = static_cast<double>(copy_.extents.count());
    traits_ = {.name = "copy",
               .units = copy_.extents.count(),
               .unit_multiple = kVectorBytes,
               .by_rows = copy_.extents.count() % rows == 0,
               .access = {Access::kWhole},
               .cycles = count * (step_ == 1 ? sizeof(Element) * kCyclesPerByte : 1) +
                         count / copy_.extents.back() * kCyclesPerRun};
  }

  bool Run(const Task& task) const override {
    // Joined elements are only as aligned as the tensor's own.
    using Bytes = std::array<std::byte, sizeof(Element)>;
    const Bytes* input = task.Input<Bytes>(0);
    Bytes* output = task.Output<Bytes>() + task.units.begin;
    ir::WalkRuns(copy_, task.units.begin, task.units.size(),
                 [input, output, step = step_](int64_t done, int64_t source, int64_t length) {
                   if (step == 1) {
                     std::copy_n(input + source, length, output + done);
                   } else if (step == 0) {
                     std::fill_n(output + done, length, input[source]);
                   } else {
                     for (int64_t i = 0; i < length; ++i)
                       output[done + i] = input[source + i * step];
                   }
                 });
    return true;
  }

 private:
  ir::Copy copy_;
  int64_t step_;
};

// The units are the output's runs along the last axis that has any padding.
template <typename Element>
class Pad final : public Kernel {
 public:
  explicit Pad(const KernelSource& source)
      : pad_(*source.node.as<ir::Pad>()),
        input_(source.input().shape),
        output_(source.output().shape),
        axis_(input_.rank - 1) {
    while (axis_ > 0 && input_[axis_] == output_[axis_]) --axis_;
    block_ = input_.Product(axis_ + 1, input_.rank);
    const int64_t runs = output_.Product(0, axis_);
    traits_ = {.name = "pad",
               .units = runs,
               .by_rows = runs % RowCount(output_) == 0,
               .access = {Access::kWhole},
               .cycles = static_cast<double>(source.output().bytes()) * kCyclesPerByte +
                         static_cast<double>(runs) * 3 * kCyclesPerRun};
  }

  bool Run(const Task& task) const override {
    const auto value = static_cast<Element>(pad_.bits);
    for (int64_t run = task.units.begin; run < task.units.end; ++run) {
      Element* to = task.Output<Element>() + run * output_[axis_] * block_;
      const int64_t source = SourceRun(run);
      if (source < 0) {
        std::fill_n(to, output_[axis_] * block_, value);
        continue;
      }
      const Element* from = task.Input<Element>(0) + source * input_[axis_] * block_;
      const int64_t before = pad_.before[axis_];
      std::copy_n(from, input_[axis_] * block_, to + before * block_);
      for (const Range margin : {Range{0, before}, Range{before + input_[axis_], output_[axis_]}}) {
        if (pad_.kind == ir::Pad::kConstant) {
          std::fill_n(to + margin.begin * block_, margin.size() * block_, value);
          continue;
        }
        for (int64_t i = margin.begin; i < margin.end; ++i) {
          std::copy_n(from + SourceOf(axis_, i) * block_, block_, to + i * block_);
        }
      }
    }
    return true;
  }

 private:
  // The input position that an output position shows, or -1 for the constant.
  int64_t SourceOf(int axis, int64_t position) const {
    position -= pad_.before[axis];
    if (position >= 0 && position < input_[axis]) return position;
    if (pad_.kind == ir::Pad::kConstant) return -1;
    const int edge = pad_.kind == ir::Pad::kSymmetric ? 1 : 0;
    return position < 0 ? -position - edge : 2 * int64_t{input_[axis]} - 2 - position + edge;
  }

  int64_t SourceRun(int64_t run) const {
    int64_t source = 0;
    int64_t stride = 1;
    for (int axis = axis_ - 1; axis >= 0; run /= output_[axis], stride *= input_[axis], --axis) {
      const int64_t position = SourceOf(axis, run % output_[axis]);
      if (position < 0) return -1;
      source += position * stride;
    }
    return source;
  }

  ir::Pad pad_;
  Shape input_;
  Shape output_;
  int axis_;
  int64_t block_;  // Elements behind that axis.
};

// The units are the slices that are picked.
template <typename Element>
class Gather final : public Kernel {
 public:
  explicit Gather(const KernelSource& source)
      : axes_(source.node.as<ir::Gather>()->axes),
        table_(source.input().shape),
        inner_(axes_.Inner(table_)),
        positions_(source.input(1).shape.count() / (axes_.last - axes_.first)) {
    const int64_t slices = axes_.Outer(table_) * positions_;
    traits_ = {.name = "gather",
               .units = slices,
               .access = {Access::kWhole, Access::kWhole},
               .cycles = static_cast<double>(source.output().bytes()) * kCyclesPerByte +
                         static_cast<double>(slices) * kCyclesPerRun};
  }

  bool Run(const Task& task) const override {
    int64_t outer = task.units.begin / positions_;
    int64_t position = task.units.begin % positions_;
    for (int64_t unit = task.units.begin; unit < task.units.end; ++unit) {
      const int32_t* index = task.Input<int32_t>(1) + position * (axes_.last - axes_.first);
      int64_t slice = outer;
      for (int axis = axes_.first; axis < axes_.last; ++axis) {
        const int32_t value = *index++;
        if (value < 0 || value >= table_[axis]) return false;
        slice = slice * table_[axis] + value;
      }
      std::copy_n(task.Input<Element>(0) + slice * inner_, inner_,
                  task.Output<Element>() + unit * inner_);
      if (++position == positions_) {
        position = 0;
        ++outer;
      }
    }
    return true;
  }

 private:
  ir::Axes axes_;
  Shape table_;
  int64_t inner_;
  int64_t positions_;
};

// The units are the positions before the axis.
class Concatenate final : public Kernel {
 public:
  Concatenate(const KernelSource& source, const std::vector<bool>& in_place) {
    const Shape& shape = source.output().shape;
    const int64_t outer = shape.Product(0, source.node.as<ir::Concatenate>()->axis);
    traits_ = {.name = "concatenate", .units = outer, .by_rows = outer % RowCount(shape) == 0};
    for (int input = 0; input < std::ssize(in_place); ++input) {
      const size_t bytes = source.input(input).bytes() / outer;
      const bool same_rows = traits_.by_rows && !in_place[input] &&
                             RowCount(source.input(input).shape) == RowCount(shape);
      traits_.access.push_back(same_rows ? Access::kSameRows : Access::kWhole);
      if (!in_place[input]) {
        parts_.push_back({input, unit_bytes_, bytes});
        traits_.cycles += static_cast<double>(outer) *
                          (static_cast<double>(bytes) * kCyclesPerByte + kCyclesPerRun);
      }
      unit_bytes_ += bytes;
    }
  }

  bool Run(const Task& task) const override {
    for (const Part& part : parts_) {
      const auto* from = task.Input<std::byte>(part.input);
      std::byte* to = task.Output<std::byte>() + part.offset;
      for (int64_t unit = task.units.begin; unit < task.units.end; ++unit) {
        std::memcpy(to + unit * unit_bytes_, from + unit * part.bytes, part.bytes);
      }
    }
    return true;
  }

 private:
  struct Part {
    int input;
    size_t offset;  // Within a unit.
    size_t bytes;
  };

  std::vector<Part> parts_;
  size_t unit_bytes_ = 0;
};

}  // namespace

KernelPointer MakeCopy(const KernelSource& source) {
  ir::Copy copy = *source.node.as<ir::Copy>();
  int bytes = ElementBytes(source.output().type);
  while (bytes < 8 && JoinPairs(copy)) bytes *= 2;
  return MakeForWidth<Copy>(bytes, copy, RowCount(source.output().shape));
}

KernelPointer MakePad(const KernelSource& source) {
  return MakeForWidth<Pad>(ElementBytes(source.output().type), source);
}

KernelPointer MakeGather(const KernelSource& source) {
  return MakeForWidth<Gather>(ElementBytes(source.output().type), source);
}

KernelPointer MakeConcatenate(const KernelSource& source, const std::vector<bool>& in_place) {
  return std::make_unique<Concatenate>(source, in_place);
}

}  // namespace nnsl::cpu
