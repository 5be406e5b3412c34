// Operators that read or change a shape, or make a tensor from one.
#include <algorithm>
#include <cmath>

#include "clients/tflite/error.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/arithmetic.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/folding.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

void ShapeOf(const Operator& op) { op.SetOutput(op.graph().Ints(op.input(0).shape())); }

void RankOf(const Operator& op) { op.SetOutput(op.graph().Int(op.input(0).rank())); }

void BroadcastArgs(const Operator& op) {
  op.SetOutput(op.graph().Ints(Broadcast(op.integers(0), op.integers(1))));
}

Shape RequestedShape(const Operator& op) {
  if (op.has_input(1) && op.input(1).rank() == 1) return op.integers(1);
  const auto& extents = ListOf(op.options<schema::ReshapeOptions>().new_shape());
  const Shape shape(extents.begin(), extents.end());
  return shape == Shape{0} ? Shape() : shape;  // Early converters' way to ask for a scalar.
}

void ReshapeTo(const Operator& op) {
  const Tensor x = op.input(0);
  Shape shape = RequestedShape(op);
  const auto open = std::ranges::find(shape, -1);
  if (open != shape.end()) {
    *open = 1;
    *open = x.count() / std::max<int64_t>(shape.count(), 1);
  }
  op.SetOutput(Reshape(x, shape));
}

void Squeeze(const Operator& op) {
  const Tensor x = op.input(0);
  const auto& axes = ListOf(op.options<schema::SqueezeOptions>().squeeze_dims());
  std::vector<bool> is_named(x.rank(), axes.empty());
  for (const int32_t axis : axes) {
    Require(x.extent(axis) == 1, "axis ", axis, " of ", x.type(), " cannot be squeezed");
    is_named[x.shape().Axis(axis)] = true;
  }
  Shape shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (!is_named[axis] || x.extent(axis) != 1) shape.push_back(x.extent(axis));
  }
  op.SetOutput(Reshape(x, shape));
}

void ExpandDims(const Operator& op) { op.SetOutput(ExpandAxis(op.input(0), op.integer(1))); }

void Fill(const Operator& op) {
  op.SetOutput(BroadcastTo(Reshape(op.input(1), {}), op.integers(0)));
}

void ZerosLike(const Operator& op) {
  op.SetOutput(BroadcastTo(op.graph().Zeros({op.output_format(), {}}), op.input(0).shape()));
}

void RangeOf(const Operator& op) {
  const bool is_real = op.output_format().is_float();
  Settle(op.inputs());
  const auto value = [&](size_t i) -> double {
    if (is_real) return FloatOf(op.input(i));
    return op.integer(i);
  };
  const double span = value(1) - value(0);
  // The count is worked out in the operands' own precision, as TensorFlow Lite does it.
  const double steps =
      is_real ? static_cast<float>(span) / static_cast<float>(value(2)) : span / value(2);
  Require(steps >= 0 && steps <= INT32_MAX, "there is no range from ", value(0), " to ", value(1),
          " in steps of ", value(2));
  const auto count = static_cast<int64_t>(std::ceil(steps));
  op.SetOutput(is_real ? op.real(0) + ToFloat(op.graph().Iota(count)) * op.real(2)
                       : op.graph().Iota(count, op.integer(0), op.integer(2)));
}

constexpr Lowering kShapeLowerings[] = {
    {"BROADCAST_ARGS", BroadcastArgs},
    {"EXPAND_DIMS", ExpandDims},
    {"FILL", Fill},
    {"RANGE", RangeOf, "Integer values must fit 32 bits."},
    {"RANK", RankOf},
    {"RESHAPE", ReshapeTo},
    {"SHAPE", ShapeOf},
    {"SQUEEZE", Squeeze},
    {"ZEROS_LIKE", ZerosLike},
};

}  // namespace

Family ShapeFamily() { return {"Shapes", kShapeLowerings}; }

}  // namespace nnsl::tflite
