// Operators that cut, join, pad and reorder tensors.
#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>

#include "clients/tflite/error.h"
#include "clients/tflite/lowerings/fused_activation.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/arithmetic.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/folding.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

void TransposeAxes(const Operator& op) {
  Integers permutation = op.integers(1);
  for (int64_t& axis : permutation) axis = op.input(0).shape().Axis(axis);
  op.SetOutput(Transpose(op.input(0), permutation));
}

void ReverseAxes(const Operator& op) {
  Tensor x = op.input(0);
  for (const int64_t axis : op.integers(1)) x = Reverse(x, axis);
  op.SetOutput(x);
}

Tensors InputsInOutputFormat(const Operator& op) {
  Tensors inputs = op.inputs();
  for (Tensor& input : inputs) input = Convert(input, op.output_format());
  return inputs;
}

void Concatenation(const Operator& op) {
  const auto& options = op.options<schema::ConcatenationOptions>();
  Tensors pieces = InputsInOutputFormat(op);
  for (Tensor& piece : pieces) piece = Reshape(piece, piece.shape().RaisedTo(1));
  const Tensor whole = Concatenate(pieces, options.axis());
  const bool is_plain = options.activation() == schema::Activation::NONE;
  op.SetOutput(is_plain ? whole : Activate(ToNumber(whole), options.activation()));
}

void Pack(const Operator& op) {
  op.SetOutput(Stack(InputsInOutputFormat(op), op.options<schema::PackOptions>().axis()));
}

void Unpack(const Operator& op) {
  const Tensor x = op.input(0);
  const int64_t axis = op.options<schema::UnpackOptions>().axis();
  Require(std::cmp_equal(x.extent(axis), op.output_count()), "axis ", axis, " of ", x.type(),
          " does not give ", op.output_count(), " outputs");
  for (size_t i = 0; i < op.output_count(); ++i) op.SetOutput(Pick(x, axis, i), i);
}

void SplitInto(const Operator& op, Tensor x, int64_t axis, const Integers& sizes) {
  Tensors pieces;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    pieces.push_back(Slice(x, axis, {start, size}));
    start += size;
  }
  Require(start == x.extent(axis), "pieces of ", Shape(sizes), " do not make up axis ", axis,
          " of ", x.type());
  op.SetOutputs(pieces);
}

void Split(const Operator& op) {
  const Tensor x = op.input(1);
  const int64_t axis = op.integer(0);
  const int64_t count = std::max<int64_t>(op.output_count(), 1);
  SplitInto(op, x, axis, Integers(count, x.extent(axis) / count));
}

void SplitV(const Operator& op) {
  const Tensor x = op.input(0);
  const int64_t axis = op.integer(2);
  Integers sizes = op.integers(1);
  const auto open = std::ranges::find(sizes, -1);
  if (open != sizes.end()) *open = x.extent(axis) - (std::reduce(sizes.begin(), sizes.end()) + 1);
  SplitInto(op, x, axis, sizes);
}

// An offset that arrives at run time becomes a gather, so that no driver has to recompile for it.
void SliceBlock(const Operator& op) {
  Tensor x = op.input(0);
  const Tensor begin = op.input(1, 1);
  const Integers sizes = op.integers(2);
  Require(begin.count() == x.rank() && std::ssize(sizes) == x.rank(),
          "it needs an offset and a size for each axis of ", x.type());
  if (begin->is_static) Fold({begin});
  std::vector<Range> ranges;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Tensor offset = Pick(begin, 0, axis);
    if (offset->is_static || sizes[axis] == -1) {
      const int64_t start = IntegerOf(offset);
      ranges.push_back({start, sizes[axis] == -1 ? x.extent(axis) - start : sizes[axis]});
    } else {
      x = Gather(x, axis, ToIndices(offset) + op.graph().Iota(sizes[axis]));
      ranges.push_back({0, sizes[axis]});
    }
  }
  op.SetOutput(Slice(x, ranges));
}

// Python's x[begin:end:step] for an axis of that extent.
Range PythonRange(std::optional<int64_t> begin, std::optional<int64_t> end, int64_t step,
                  int64_t extent) {
  Require(step != 0, "a stride is 0");
  const int64_t first = step > 0 ? 0 : -1;
  const int64_t last = first + extent;
  const auto bound = [&](std::optional<int64_t> index, int64_t open) {
    return index ? std::clamp(*index < 0 ? *index + extent : *index, first, last) : open;
  };
  const int64_t start = bound(begin, step > 0 ? first : last);
  const int64_t distance = (bound(end, step > 0 ? last : first) - start) * (step > 0 ? 1 : -1);
  return {start, std::max<int64_t>((distance + std::abs(step) - 1) / std::abs(step), 0), step};
}

// Python's x[index] on one axis, for an index that arrives at run time. The result keeps the axis.
Tensor PickAtRunTime(Tensor x, int64_t axis, Tensor index) {
  Graph& graph = x.graph();
  index = Reshape(ToIndices(index), {1});
  const Tensor is_negative = Compare(ANEURALNETWORKS_LESS, index, graph.Int(0));
  return Gather(x, axis, Select(is_negative, index + graph.Int(x.extent(axis)), index));
}

void StridedSlice(const Operator& op) {
  const auto& options = op.options<schema::StridedSliceOptions>();
  Tensor x = op.input(0);
  const Integers steps = BoundsOf(op.input(3));
  Require(steps.size() < 32, "it has ", steps.size(), " strides");
  const uint32_t all_entries = (1U << steps.size()) - 1;
  const uint32_t ellipsis = options.ellipsis_mask() & all_entries;
  const uint32_t new_axes = options.new_axis_mask() & all_entries & ~ellipsis;
  const int64_t cut_axes = std::popcount(all_entries & ~ellipsis & ~new_axes);
  Require(std::popcount(ellipsis) <= 1 && cut_axes <= x.rank(), "its masks do not suit ", x.type());
  for (const Tensor bounds : {op.input(1, 1), op.input(2, 1)}) {
    if (bounds->is_static) Fold({bounds});
  }

  std::vector<Range> ranges;
  Shape shape;
  const auto add = [&](const Range& range) {
    ranges.push_back(range);
    shape.push_back(range.count);
  };
  const auto keep_whole = [&](int64_t count) {
    while (count-- > 0) add({0, x.extent(std::ssize(ranges))});
  };
  for (size_t entry = 0; entry < steps.size(); ++entry) {
    const auto has = [&](uint32_t mask) { return (mask >> entry & 1) != 0; };
    const auto bound = [&](size_t input) { return Pick(op.input(input), 0, entry); };
    const int64_t axis = std::ssize(ranges);
    if (has(ellipsis)) {
      keep_whole(x.rank() - cut_axes);
    } else if (has(new_axes)) {
      shape.push_back(1);
    } else if (!has(options.shrink_axis_mask())) {
      std::optional<int64_t> begin;
      std::optional<int64_t> end;
      Tensors given;
      if (!has(options.begin_mask())) given.push_back(bound(1));
      if (!has(options.end_mask())) given.push_back(bound(2));
      Settle(given);
      if (!has(options.begin_mask())) begin = BoundsOf(given.front()).front();
      if (!has(options.end_mask())) end = BoundsOf(given.back()).front();
      if (end && options.offset())
        *end += PythonRange(begin, {}, steps[entry], x.extent(axis)).start;
      add(PythonRange(begin, end, steps[entry], x.extent(axis)));
    } else if (has(options.begin_mask()) || bound(1)->is_static) {
      const int64_t index = has(options.begin_mask()) ? 0 : IntegerOf(bound(1));
      ranges.push_back({index < 0 ? index + x.extent(axis) : index, 1});
    } else {
      x = PickAtRunTime(x, axis, bound(1));
      ranges.push_back({0, 1});
    }
  }
  keep_whole(x.rank() - std::ssize(ranges));
  op.SetOutput(Reshape(Slice(x, ranges), shape));
}

void PadWithConstant(const Operator& op) {
  op.SetOutput(Pad(op.input(0), op.integers(1), op.optional_input(2)));
}

void PadWithMirror(const Operator& op) {
  const bool repeat_edge = op.options<schema::MirrorPadOptions>().mode() != 0;
  op.SetOutput(MirrorPad(op.input(0), op.integers(1), repeat_edge));
}

void DilateAxes(const Operator& op) {
  const Tensor x = op.input(0).format().is_per_channel() ? ToFloat(op.input(0)) : op.input(0);
  Integers factors = op.integers(1);
  Require(std::ssize(factors) <= x.rank(), factors.size(), " dilations do not suit ", x.type());
  while (!factors.empty() && factors.back() == 1) factors.pop_back();
  Shape shape = x.shape();
  Tensors positions;
  for (int64_t axis = 0; axis < std::ssize(factors); ++axis) {
    Require(factors[axis] >= 1, "the dilation ", factors[axis], " is not positive");
    if (shape[axis] > 0) shape[axis] = (shape[axis] - 1) * factors[axis] + 1;
    positions.push_back(op.graph().Iota(x.extent(axis)) * op.graph().Int(factors[axis]));
  }
  if (shape == x.shape()) return op.SetOutput(x);
  const Tensor background = BroadcastTo(Reshape(Convert(op.input(2), x.format()), {}), shape);
  op.SetOutput(x.count() == 0 ? background : Replace(background, positions, x));
}

void TileAxes(const Operator& op) { op.SetOutput(Tile(op.input(0), op.integers(1))); }

void BroadcastToShape(const Operator& op) {
  op.SetOutput(BroadcastTo(op.input(0), op.integers(1)));
}

constexpr Lowering kRearrangementLowerings[] = {
    {"BROADCAST_TO", BroadcastToShape},
    {"CONCATENATION", Concatenation},
    {"DILATE", DilateAxes},
    {"MIRROR_PAD", PadWithMirror},
    {"PACK", Pack},
    {"PAD", PadWithConstant},
    {"PADV2", PadWithConstant},
    {"REVERSE_V2", ReverseAxes},
    {"SLICE", SliceBlock},
    {"SPLIT", Split},
    {"SPLIT_V", SplitV},
    {"STRIDED_SLICE", StridedSlice},
    {"TILE", TileAxes},
    {"TRANSPOSE", TransposeAxes},
    {"UNPACK", Unpack},
};

}  // namespace

Family RearrangementFamily() { return {"Cutting, joining and padding", kRearrangementLowerings}; }

}  // namespace nnsl::tflite
