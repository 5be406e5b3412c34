// Operators that read or write elements at computed positions.
#include <algorithm>

#include "clients/tflite/error.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/arithmetic.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/folding.h"
#include "clients/tflite/tensor/movement.h"
#include "clients/tflite/tensor/sequential.h"

namespace nnsl::tflite {
namespace {

// Only the rows that are picked get dequantized, so that a large table stays as it is in the file.
Tensor GatherFromTable(Tensor table, int64_t axis, Tensor indices) {
  const Format& format = table.format();
  if (!format.is_per_channel()) return Gather(table, axis, indices);
  const Shape spread =
      Shape(Integers(table.rank(), 1)).With(format.channel_axis, std::ssize(format.channel_scales));
  Tensor scales = table.graph().Constant({kFloat32, spread}, std::as_bytes(format.channel_scales));
  if (table.shape().Axis(axis) == format.channel_axis) {
    scales = Gather(scales, axis, indices);
  } else {
    scales = Gather(scales, axis, table.graph().Zeros({kInt32, Integers(indices.rank(), 1)}));
  }
  const Tensor stored = Reinterpret(table, {{Element::kInt8, 1}, table.shape()});
  return ToFloat(Gather(stored, axis, indices)) * scales;
}

// A gather in which the leading `batch_axes` of both tensors go together.
Tensor GatherInBatches(Tensor x, int64_t axis, Tensor indices, int64_t batch_axes) {
  const Shape& shape = x.shape();
  Require(batch_axes <= axis && batch_axes <= indices.rank() &&
              shape.Part(0, batch_axes) == indices.shape().Part(0, batch_axes),
          x.type(), " and ", indices.type(), " do not share ", batch_axes, " batch axes");
  const Shape picks = indices.shape().Part(batch_axes, indices.rank());
  const Shape grid{shape.Product(0, batch_axes), picks.count()};
  const Tensor batch = BroadcastTo(ExpandAxis(x.graph().Iota(grid[0]), 1), grid);
  const Tensor coordinates = Stack({batch, Reshape(ToIndices(indices), grid)}, 2);
  const Tensor folded = Reshape(x, {grid[0], shape.Product(batch_axes, axis), shape[axis],
                                    shape.Product(axis + 1, x.rank())});
  return Reshape(SwapAxes(GatherNd(SwapAxes(folded, 1, 2), coordinates), 1, 2),
                 Join(Join(shape.Part(0, axis), picks), shape.Part(axis + 1, x.rank())));
}

void GatherAlongAxis(const Operator& op) {
  const auto& options = op.options<schema::GatherOptions>();
  const Tensor x = op.input(0);
  const Tensor indices = op.input(1);
  const int64_t axis = x.shape().Axis(options.axis());
  const int64_t batch_axes =
      options.batch_dims() < 0 ? indices.shape().Axis(options.batch_dims()) : options.batch_dims();
  op.SetOutput(batch_axes == 0 ? GatherFromTable(x, axis, indices)
                               : GatherInBatches(x, axis, indices, batch_axes));
}

void GatherByCoordinates(const Operator& op) { op.SetOutput(GatherNd(op.input(0), op.input(1))); }

void EmbeddingLookup(const Operator& op) {
  Tensor table = op.input(1);
  if (table.format().is_quant8() && op.output_format().is_float()) {
    // Such a table is symmetric int8, whatever it declares.
    table = AsSymmetricInt8(table);
  }
  op.SetOutput(GatherFromTable(table, 0, op.input(0)));
}

void HashtableLookup(const Operator& op) {
  const Tensor lookups = op.input(0, 1);
  const Tensor values = op.input(2);
  const Tensor rows = Reshape(values, {values.extent(0), values.shape().Product(1, values.rank())});
  const Tensors found = op.graph().AddMany(
      ANEURALNETWORKS_HASHTABLE_LOOKUP, {lookups, op.input(1), rows},
      {{rows.format(), rows.shape().With(0, lookups.count())}, {kUint8, lookups.shape()}});
  op.SetOutputs({Reshape(found[0], values.shape().With(0, lookups.count())), found[1]});
}

void LshProjection(const Operator& op) {
  constexpr int64_t kDense = 2;
  constexpr int64_t kSparseWithOffsets = 3;
  const bool is_dense =
      op.options<schema::LSHProjectionOptions>().type() == schema::Projection::DENSE;
  const Tensor seeds = op.input(0, 2);
  op.SetOutput(op.graph().Add(
      ANEURALNETWORKS_LSH_PROJECTION,
      {seeds, op.input(1), op.optional_input(2), is_dense ? kDense : kSparseWithOffsets},
      {kInt32, {is_dense ? seeds.count() : seeds.extent(0)}}));
}

void OneHot(const Operator& op) {
  const Tensor indices = ExpandAxis(op.input(0), op.options<schema::OneHotOptions>().axis());
  const int64_t axis = indices.shape().Axis(op.options<schema::OneHotOptions>().axis());
  const int64_t depth = op.integer(1);
  const Tensor positions =
      Reshape(op.graph().Iota(depth), Shape(Integers(indices.rank() - axis, 1)).With(0, depth));
  const Tensor is_hot = Compare(ANEURALNETWORKS_EQUAL, indices, Cast(positions, indices.element()));
  op.SetOutput(Select(is_hot, Convert(op.input(2), op.output_format()),
                      Convert(op.input(3), op.output_format())));
}

void ScatterNd(const Operator& op) {
  const Tensor updates = ToNumber(op.input(1));
  const Tensor zeros = BroadcastTo(NumberLike(updates, 0), op.integers(2));
  op.SetOutput(Scatter(zeros, op.input(0), updates, NNSL_FUNCTION_ADD));
}

void SparseToDense(const Operator& op) {
  Tensor coordinates = op.input(0);
  if (coordinates.rank() < 2) coordinates = Reshape(coordinates, {coordinates.count(), 1});
  const Tensor background = BroadcastTo(Reshape(ToNumber(op.input(3)), {}), op.integers(1));
  const Tensor values = BroadcastTo(ToNumber(op.input(2)), {coordinates.extent(0)});
  op.SetOutput(Scatter(background, coordinates, values, NNSL_FUNCTION_REPLACE));
}

void ReduceSegments(const Operator& op, NnslFunction function, int64_t segment_count) {
  const Tensor x = ToNumber(op.input(0));
  const Tensor segments = ToIndices(op.input(1));
  Require(segments.rank() <= x.rank(), segments.type(), " cannot divide ", x.type());
  // A negative segment means to drop the element. Those go to an extra first row.
  const Tensor rows = Maximum(segments, op.graph().Int(-1)) + op.graph().Int(1);
  const Shape shape = Join({segment_count + 1}, x.shape().Part(segments.rank(), x.rank()));
  const Tensor reduced =
      Scatter(BroadcastTo(NeutralValue(function, x), shape), ExpandAxis(rows, -1), x, function);
  op.SetOutput(Slice(reduced, 0, {1, segment_count}));
}

template <NnslFunction kFunction>
void UnsortedSegments(const Operator& op) {
  ReduceSegments(op, kFunction, op.integer(2));
}

void SegmentSum(const Operator& op) {
  const Tensor segments = op.input(1, 1);
  const int64_t count = segments.count();
  ReduceSegments(op, NNSL_FUNCTION_ADD,
                 count == 0 ? 0 : IntegerOf(Pick(segments, 0, count - 1)) + 1);
}

// `x` with `update` written over it, at starts[axis...] on the axes from `axis` on.
Tensor Overwrite(Tensor x, Tensor update, Tensor starts, int64_t axis) {
  if (axis == x.rank()) return update;
  Graph& graph = x.graph();
  const int64_t extent = x.extent(axis);
  const int64_t length = update.extent(axis);
  if (length == extent) return Overwrite(x, update, starts, axis + 1);
  const Tensor start = ToIndices(Clamp(Pick(starts, 0, axis), 0, extent - length));
  if (start->is_static) {
    const int64_t first = IntegerOf(start);
    return Concatenate({Slice(x, axis, {0, first}),
                        Overwrite(Slice(x, axis, {first, length}), update, starts, axis + 1),
                        Slice(x, axis, {first + length, extent - first - length})},
                       axis);
  }
  Tensors positions;
  for (int64_t next = 0; x.shape().Part(next, x.rank()) != update.shape().Part(next, x.rank());
       ++next) {
    const int64_t room = x.extent(next) - update.extent(next);
    const Tensor steps = graph.Iota(update.extent(next));
    positions.push_back(room == 0 ? steps
                                  : ToIndices(Clamp(Pick(starts, 0, next), 0, room)) + steps);
  }
  return Replace(x, positions, update);
}

void DynamicUpdateSlice(const Operator& op) {
  const Tensor x = op.input(0);
  const Tensor update = Convert(op.input(1, x.rank()), x.format());
  Require(std::ranges::equal(update.shape(), x.shape(), std::less_equal()), update.type(),
          " does not fit in ", x.type());
  op.SetOutput(update.count() == 0 ? x : Overwrite(x, update, ToNumber(op.input(2, 1)), 0));
}

void ReverseSequence(const Operator& op) {
  const auto& options = op.options<schema::ReverseSequenceOptions>();
  const Tensor x = op.input(0);
  const int64_t batch = x.shape().Axis(options.batch_dim());
  const int64_t time = x.shape().Axis(options.seq_dim());
  Require(batch != time, "the batch and the sequence are both axis ", batch);
  Graph& graph = op.graph();
  const int64_t swapped_time = time == 0 ? batch : time;
  const Tensor sequences = SwapAxes(SwapAxes(x, 0, batch), 1, swapped_time);
  const int64_t count = x.extent(batch);
  const int64_t extent = x.extent(time);
  Require(op.input(1, 1).count() == count, op.input(1).type(), " is not one length for each of ",
          count, " sequences");
  if (x.count() == 0) return op.SetOutput(x);
  // Looking each length up fails the run if it is out of range.
  const Tensor lengths = ExpandAxis(Gather(graph.Iota(extent + 1), 0, op.input(1)), 1);
  const Tensor steps = graph.Iota(extent);
  // 1 within a sequence's length, and 0 behind it.
  const Tensor is_inside = Cast(Compare(ANEURALNETWORKS_LESS, steps, lengths), Element::kInt32);
  const Tensor sources = is_inside * (lengths - graph.Iota(extent, 1, 2)) +
                         Reshape(graph.Iota(count * extent), {count, extent});
  const Tensor reversed =
      Gather(Reshape(sequences, {count * extent, x.count() / (count * extent)}), 0, sources);
  op.SetOutput(SwapAxes(SwapAxes(Reshape(reversed, sequences.shape()), 1, swapped_time), 0, batch));
}

// `matrices` with `diagonals` on their main diagonals.
Tensor WithDiagonals(Tensor matrices, Tensor diagonals) {
  Graph& graph = matrices.graph();
  const Shape& shape = matrices.shape();
  const int64_t length = std::min(matrices.extent(-2), matrices.extent(-1));
  const Shape wanted = shape.Without(-1).With(-1, length);
  Require(diagonals.shape() == wanted, diagonals.type(), " is not the diagonals of ",
          matrices.type());
  if (matrices.count() == 0) return matrices;
  const int64_t count = wanted.count() / length;
  const Tensor positions = graph.Iota(length) * graph.Int(matrices.extent(-1) + 1);
  return Reshape(Replace(Reshape(matrices, {count, shape.count() / count}),
                         {graph.Iota(count), positions}, Reshape(diagonals, {count, length})),
                 shape);
}

void MatrixDiag(const Operator& op) {
  const Tensor diagonals = op.input(0);
  const Shape shape = diagonals.shape().Inserting(-1, diagonals.extent(-1));
  op.SetOutput(WithDiagonals(op.graph().Zeros({diagonals.format(), shape}), diagonals));
}

void MatrixSetDiag(const Operator& op) {
  const Tensor matrices = op.input(0);
  const Tensor diagonals = Convert(op.input(1, matrices.rank() - 1), matrices.format());
  Require(diagonals.rank() > 0, matrices.type(), " holds no matrices");
  op.SetOutput(WithDiagonals(matrices, diagonals));
}

constexpr Lowering kIndexingLowerings[] = {
    {"DYNAMIC_UPDATE_SLICE", DynamicUpdateSlice},
    {"EMBEDDING_LOOKUP", EmbeddingLookup},
    {"GATHER", GatherAlongAxis},
    {"GATHER_ND", GatherByCoordinates},
    {"HASHTABLE_LOOKUP", HashtableLookup},
    {"LSH_PROJECTION", LshProjection},
    {"MATRIX_DIAG", MatrixDiag},
    {"MATRIX_SET_DIAG", MatrixSetDiag},
    {"ONE_HOT", OneHot},
    {"REVERSE_SEQUENCE", ReverseSequence},
    {"SCATTER_ND", ScatterNd},
    {"SEGMENT_SUM", SegmentSum},
    {"SPARSE_TO_DENSE", SparseToDense},
    {"UNSORTED_SEGMENT_MAX", UnsortedSegments<NNSL_FUNCTION_MAXIMUM>},
    {"UNSORTED_SEGMENT_MIN", UnsortedSegments<NNSL_FUNCTION_MINIMUM>},
    {"UNSORTED_SEGMENT_PROD", UnsortedSegments<NNSL_FUNCTION_MULTIPLY>},
    {"UNSORTED_SEGMENT_SUM", UnsortedSegments<NNSL_FUNCTION_ADD>},
};

}  // namespace

Family IndexingFamily() { return {"Gathering and scattering", kIndexingLowerings}; }

}  // namespace nnsl::tflite
