// Operators whose results are as long as their inputs' values make them.
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/arithmetic.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/folding.h"
#include "clients/tflite/tensor/movement.h"
#include "clients/tflite/tensor/sequential.h"

namespace nnsl::tflite {
namespace {

// A vector of that length with indices[i] at places[i]. The indices are below the length.
Tensor PlaceIndices(Tensor indices, Tensor places, int64_t length) {
  // More drivers scatter float32, which holds every integer up to here.
  constexpr int64_t kExactInFloat32 = 1 << 24;
  if (length <= kExactInFloat32) indices = ToFloat(indices);
  const Tensor placed = Scatter(BroadcastTo(NumberLike(indices, 0), {length}),
                                ExpandAxis(places, 1), indices, NNSL_FUNCTION_REPLACE);
  return Cast(placed, Element::kInt32);
}

// Element n of the result is the one of `indices` at the nth 1 of `marks`, counting from 1.
// `numbers` is the running sum of the marks.
Tensor PackMarked(Tensor indices, Tensor marks, Tensor numbers) {
  return PlaceIndices(indices, numbers * marks, marks.count() + 1);
}

// Where a vector of ones and zeros has its ones. Only how many there are ends the stage, so all the
// work is done before that, once for every count. So is that of `kept`.
Tensor PositionsOfOnes(Tensor marks, Tensors kept = {}) {
  if (marks.count() == 0) return marks;
  const Tensor numbers = RunningSum(marks, 0);
  const Tensor count = Pick(numbers, 0, marks.count() - 1);
  const Tensor packed = PackMarked(marks.graph().Iota(marks.count()), marks, numbers);
  kept.push_back(packed);
  Settle({count}, kept);
  return Slice(packed, 0, {1, IntegerOf(count)});
}

void Where(const Operator& op) {
  const Tensor x = op.input(0);
  Tensor rest = PositionsOfOnes(Flatten(Cast(Cast(x, Element::kBool), Element::kInt32)));
  Tensors coordinates(x.shape().RaisedTo(1).size());
  for (int64_t axis = x.rank() - 1; axis > 0; --axis) {
    const Tensor extent = op.graph().Int(x.extent(axis));
    const Tensor outer = Apply(NNSL_FUNCTION_FLOOR_DIVIDE, rest, extent);
    coordinates[axis] = rest - outer * extent;
    rest = outer;
  }
  coordinates.front() = rest;
  op.SetOutput(Stack(coordinates, 1));
}

// An order of a vector's elements in which equal ones are neighbours, and keep their own order.
Tensor GroupingOrder(Tensor keys) {
  const int64_t length = keys.count();
  if (keys.format() != kInt64) return Largest(keys, length).indices;
  const Tensor halves = Reinterpret(keys, {kInt32, {length, 2}});
  const Tensor order = GroupingOrder(Pick(halves, 1, 0));
  return Gather(order, 0, GroupingOrder(Gather(Pick(halves, 1, 1), 0, order)));
}

// For each element of a vector, the index of the first that equals it.
Tensor FirstOfEquals(Tensor x) {
  const int64_t length = x.count();
  Tensor keys = TryNarrow(x);
  if (!keys) keys = ToNumber(x);
  const Tensor order = GroupingOrder(keys);
  const Tensor sorted = Gather(keys, 0, order);
  const Tensor differs = Compare(ANEURALNETWORKS_NOT_EQUAL, Slice(sorted, 0, {0, length - 1}),
                                 Slice(sorted, 0, {1, length - 1}));
  const Tensor starts = Concatenate({x.graph().Ints({1}), Cast(differs, Element::kInt32)}, 0);
  const Tensor groups = RunningSum(starts, 0);
  return PlaceIndices(Gather(PackMarked(order, starts, groups), 0, groups), order, length);
}

void Unique(const Operator& op) {
  const Tensor x = op.input(0, 1);
  if (x.count() == 0) return op.SetOutputs({x, op.graph().Iota(0)});
  const Tensor first = FirstOfEquals(x);
  const Tensor is_first =
      Cast(Compare(ANEURALNETWORKS_EQUAL, first, op.graph().Iota(x.count())), Element::kInt32);
  const Tensor numbers = Gather(RunningSum(is_first, 0, /*exclusive=*/true), 0, first);
  op.SetOutputs({Gather(x, 0, PositionsOfOnes(is_first, {numbers})), numbers});
}

constexpr Lowering kSelectionLowerings[] = {
    {"UNIQUE", Unique},
    {"WHERE", Where},
};

}  // namespace

Family SelectionFamily() { return {"Selecting by value", kSelectionLowerings}; }

}  // namespace nnsl::tflite
