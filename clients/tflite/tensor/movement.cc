#include "clients/tflite/tensor/movement.h"

#include <algorithm>

#include "clients/tflite/error.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/folding.h"

namespace nnsl::tflite {
namespace {

// A concatenation remembers no more parts than this, and is done at once if it is this short.
constexpr size_t kMostParts = 4096;
constexpr int64_t kSmallConstantBytes = 256;

// Whether every one of NNAPI's moving operations takes the format, and whether its later ones do.
bool IsBasic(const Format& format) {
  return format.is_float() || (format.is_byte() && !format.is_per_channel() && !format.symmetric);
}
bool IsBasicOrInt32(const Format& format) { return IsBasic(format) || format == kInt32; }

// Applies `move` to `x` in a format that it `takes`. Its argument may have a further last axis,
// which it must leave alone.
Tensor Move(Tensor x, bool (*takes)(const Format&), absl::FunctionRef<Tensor(Tensor)> move) {
  if (x.format().is_per_channel()) x = ToFloat(x);
  if (takes(x.format())) return move(x);
  if (const Tensor narrow = TryNarrow(x)) return Cast(Move(narrow, takes, move), Element::kInt64);
  return FromBytes(move(AsBytes(x)), x.format());
}

// The values, followed by as many of `rest` as it takes to have `count`.
Integers Extended(Integers values, int64_t count, int64_t rest) {
  values.resize(count, rest);
  return values;
}

Tensor AddReinterpretation(Tensor x, const TensorType& type) {
  const bool is_reshape = x.format() == type.format && IsBasicOrInt32(type.format) &&
                          std::max(x.rank(), type.shape.rank()) <= kNnapiMaxRank;
  return x.graph().Add(is_reshape ? Opcode(ANEURALNETWORKS_RESHAPE) : NNSL_BITCAST,
                       {x, x.graph().Ints(type.shape.RaisedTo(1))}, type);
}

// An equivalent transposition with as few axes as possible: none of extent 1, and no two that are
// neighbours both before and after.
std::pair<Shape, Integers> MergeAxes(Shape shape, Integers permutation) {
  for (int64_t i = std::ssize(permutation) - 1; i >= 0; --i) {
    const int64_t axis = permutation[i];
    const bool follows = i > 0 && permutation[i - 1] == axis - 1;
    if (!follows && shape[axis] != 1) continue;
    if (follows) shape[axis - 1] *= shape[axis];
    shape = shape.Without(axis);
    permutation.erase(permutation.begin() + i);
    for (int64_t& other : permutation) other -= other > axis ? 1 : 0;
    i = std::ssize(permutation);  // Removing an axis can make others neighbours.
  }
  return {shape, permutation};
}

Tensor AddTranspose(Tensor x, const Integers& permutation) {
  return x.graph().Add(ANEURALNETWORKS_TRANSPOSE, {x, x.graph().Ints(permutation)},
                       {x.format(), x.shape().Permuted(permutation)});
}

// Brings one axis after another to its place, each by a transposition of rank 4.
Tensor TransposeInSteps(Tensor x, const Integers& permutation) {
  Integers order = Sequence(x.rank());
  for (int64_t to = 0; to < x.rank(); ++to) {
    const int64_t from = std::ranges::find(order, permutation[to]) - order.begin();
    if (from == to) continue;
    Shape shape = x.shape();
    const Shape folded{shape.Product(0, to), shape.Product(to, from), shape[from],
                       shape.Product(from + 1, shape.rank())};
    std::rotate(shape.begin() + to, shape.begin() + from, shape.begin() + from + 1);
    std::rotate(order.begin() + to, order.begin() + from, order.begin() + from + 1);
    x = Reshape(AddTranspose(Reshape(x, folded), {0, 2, 1, 3}), shape);
  }
  return x;
}

bool IsWhole(const Range& range, int64_t extent) {
  return range.count == extent && (range.step == 1 || extent == 1);
}

// A run of indices along the only axis that is cut, if that needs no new copy of `x`.
Tensor TryCheapSlice(Tensor x, int64_t axis, const Range& range) {
  const TensorType type{x.format(), x.shape().With(axis, range.count)};
  if (x->is_constant() && x.shape().Product(0, axis) == 1 && !x.format().is_per_channel()) {
    const int64_t row = x.type().byte_count() / x.extent(axis);
    return x.graph().Constant(type, x->data.subspan(range.start * row, range.count * row));
  }
  if (x->parts.empty() || x->parts_axis != axis) return {};
  Tensors kept;
  int64_t start = 0;
  for (const Tensor part : x->parts) {
    const int64_t first = std::max<int64_t>(range.start - start, 0);
    const int64_t last = std::min(range.start + range.count - start, part.extent(axis));
    if (first < last) {
      const bool is_whole = last - first == part.extent(axis);
      kept.push_back(is_whole ? part : Slice(part, axis, {first, last - first}));
    }
    start += part.extent(axis);
  }
  return Concatenate(kept, axis);
}

// `x` may have more axes than there are ranges.
Tensor AddSlice(Tensor x, const std::vector<Range>& ranges) {
  Graph& graph = x.graph();
  Integers begin(x.rank(), 0);
  Integers end = x.shape();
  Integers steps(x.rank(), 1);
  TensorType type = x.type();
  int64_t open_ends = 0;  // A backward range through index 0 has no index to end at.
  for (size_t axis = 0; axis < ranges.size(); ++axis) {
    const Range& range = ranges[axis];
    type.shape[axis] = range.count;
    begin[axis] = range.start;
    steps[axis] = range.count == 1 ? 1 : range.step;
    end[axis] = range.start + (range.count - 1) * steps[axis] + (steps[axis] > 0 ? 1 : -1);
    if (end[axis] < 0) open_ends |= int64_t{1} << axis;
  }
  if (std::ranges::count(steps, 1) == x.rank()) {
    return graph.Add(ANEURALNETWORKS_SLICE, {x, graph.Ints(begin), graph.Ints(type.shape)}, type);
  }
  if (IsBasic(x.format()) && x.rank() <= kNnapiMaxRank) {
    return graph.Add(ANEURALNETWORKS_STRIDED_SLICE,
                     {x, graph.Ints(begin), graph.Ints(end), graph.Ints(steps), 0, open_ends, 0},
                     type);
  }
  for (size_t axis = 0; axis < ranges.size(); ++axis) {
    if (IsWhole(ranges[axis], x.extent(axis))) continue;
    x = Gather(x, axis, graph.Iota(type.shape[axis], begin[axis], steps[axis]));
  }
  return x;
}

Tensor ConcatenateConstants(const Tensors& pieces, const TensorType& type) {
  std::vector<std::byte> bytes;
  for (const Tensor piece : pieces)
    bytes.insert(bytes.end(), piece->data.begin(), piece->data.end());
  return pieces.front().graph().Literal<std::byte>(type, bytes);
}

Tensor AddConcatenation(Tensors pieces, int64_t axis, const TensorType& type) {
  Graph& graph = pieces.front().graph();
  const int64_t rows = type.shape.Product(0, axis);
  if (rows == 1 && type.byte_count() <= kSmallConstantBytes &&
      std::ranges::all_of(pieces, [](Tensor piece) { return piece->is_constant(); })) {
    return ConcatenateConstants(pieces, type);
  }
  TensorType joined = type;
  if (!IsBasic(type.format) || type.shape.rank() > kNnapiMaxRank) {
    const Format format = IsBasic(type.format) ? type.format : kUint8;
    const auto as_rows = [&](const TensorType& original) {
      return TensorType{format, {rows, original.byte_count() / format.element_size() / rows}};
    };
    for (Tensor& piece : pieces) piece = Reinterpret(piece, as_rows(piece.type()));
    joined = as_rows(type);
    axis = 1;
  }
  Arguments inputs(pieces.begin(), pieces.end());
  inputs.emplace_back(axis);
  return Reinterpret(graph.Add(ANEURALNETWORKS_CONCATENATION, std::move(inputs), joined), type);
}

void RememberParts(Tensor whole, const Tensors& pieces, int64_t axis) {
  Tensors parts;
  for (const Tensor& piece : pieces) {
    const bool has_parts = !piece->parts.empty() && piece->parts_axis == axis;
    const std::span<const Tensor> more = has_parts ? std::span(piece->parts) : std::span(&piece, 1);
    if (parts.size() + more.size() > kMostParts) return;
    parts.insert(parts.end(), more.begin(), more.end());
  }
  whole.graph().Spend(parts.size());
  whole->parts = std::move(parts);
  whole->parts_axis = axis;
}

Shape PaddedShape(Shape shape, const Integers& amounts) {
  Require(amounts.size() == 2 * shape.size(), amounts.size(), " paddings do not suit ", shape);
  for (size_t i = 0; i < amounts.size(); ++i) {
    Require(amounts[i] >= 0, "the padding ", amounts[i], " is negative");
    shape[i / 2] += amounts[i];
  }
  return shape;
}

}  // namespace

Tensor Reinterpret(Tensor x, const TensorType& type) {
  if (x.type() == type) return x;
  type.Check();
  Require(type.byte_count() == x.type().byte_count(), x.type(), " cannot become ", type);
  if (x->is_constant()) return x.graph().Constant(type, x->data);
  for (const Opcode code : {Opcode(ANEURALNETWORKS_RESHAPE), Opcode(NNSL_BITCAST)}) {
    if (const Tensor source = x->SourceIf(code)) return Reinterpret(source, type);
  }
  return AddReinterpretation(x, type);
}

Tensor Reshape(Tensor x, const Shape& shape) {
  if (x.shape() == shape) return x;
  if (x.format().is_per_channel()) x = ToFloat(x);
  if (const Tensor narrow = x->is_constant() ? Tensor() : TryNarrow(x)) {
    return Cast(Reshape(narrow, shape), Element::kInt64);
  }
  return Reinterpret(x, {x.format(), shape});
}

Tensor Copy(Tensor x) { return AddReinterpretation(x, x.type()); }

Tensor MoveRows(Tensor x, absl::FunctionRef<Tensor(Tensor)> move) {
  if (x.format().is_per_channel()) x = ToFloat(x);
  if (IsBasic(x.format())) return move(x);
  const int64_t size = x.format().element_size();
  const Tensor moved = move(Reinterpret(x, {kUint8, x.shape().With(-1, x.extent(-1) * size)}));
  return Reinterpret(moved, {x.format(), moved.shape().With(-1, moved.extent(-1) / size)});
}

Tensor Transpose(Tensor x, const Integers& permutation) {
  Require(std::ranges::is_permutation(Sequence(x.rank()), permutation), Shape(permutation),
          " is not a permutation of the axes of ", x.type());
  if (x.count() == 0 || MergeAxes(x.shape(), permutation).first.rank() <= 1) {
    return Reshape(x, x.shape().Permuted(permutation));
  }
  return Move(x, IsBasic, [&](Tensor y) {
    const Integers whole = Extended(permutation, y.rank(), x.rank());
    if (y.rank() <= kNnapiMaxRank) return AddTranspose(y, whole);
    const auto [shape, merged] = MergeAxes(y.shape(), whole);
    const auto transpose = shape.rank() <= kNnapiMaxRank ? AddTranspose : TransposeInSteps;
    return Reshape(transpose(Reshape(y, shape), merged), y.shape().Permuted(whole));
  });
}

Tensor SwapAxes(Tensor x, int64_t a, int64_t b) {
  Integers permutation = Sequence(x.rank());
  std::swap(permutation[x.shape().Axis(a)], permutation[x.shape().Axis(b)]);
  return Transpose(x, permutation);
}

Tensor Slice(Tensor x, const std::vector<Range>& ranges) {
  Require(std::ssize(ranges) == x.rank(), ranges.size(), " ranges do not suit ", x.type());
  Shape shape;
  Integers cut_axes;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Range& range = ranges[axis];
    const auto [low, high] =
        std::minmax({range.start, range.start + (range.count - 1) * range.step});
    Require(range.count == 0 || (range.count > 0 && low >= 0 && high < x.extent(axis)), range.count,
            " elements from index ", range.start, " are not within axis ", axis, " of ", x.type());
    shape.push_back(range.count);
    if (!IsWhole(range, x.extent(axis))) cut_axes.push_back(axis);
  }
  if (shape.count() == 0) return x.graph().Zeros({x.format(), shape});
  if (cut_axes.empty()) return x;
  if (cut_axes.size() == 1 && ranges[cut_axes[0]].step == 1) {
    if (const Tensor cheap = TryCheapSlice(x, cut_axes[0], ranges[cut_axes[0]])) return cheap;
  }
  return Move(x, IsBasicOrInt32, [&](Tensor y) { return AddSlice(y, ranges); });
}

Tensor Slice(Tensor x, int64_t axis, Range range) {
  std::vector<Range> ranges;
  for (const int64_t extent : x.shape()) ranges.push_back({0, extent});
  ranges[x.shape().Axis(axis)] = range;
  return Slice(x, ranges);
}

Tensor Pick(Tensor x, int64_t axis, int64_t index) {
  return DropAxis(Slice(x, axis, {index, 1}), axis);
}

Tensor Reverse(Tensor x, int64_t axis) {
  axis = x.shape().Axis(axis);
  if (x.extent(axis) == 1) return x;
  return Move(x, IsBasicOrInt32, [&](Tensor y) {
    return y.graph().Add(ANEURALNETWORKS_REVERSE, {y, y.graph().Ints({axis})}, y.type());
  });
}

Tensor Concatenate(const Tensors& pieces, int64_t axis) {
  Require(!pieces.empty(), "there is nothing to join");
  const Tensor first = pieces.front();
  axis = first.shape().Axis(axis);
  TensorType type{first.format(), first.shape().With(axis, 0)};
  Tensors filled;
  for (const Tensor piece : pieces) {
    bool suits = piece.format() == type.format && piece.rank() == first.rank();
    for (int64_t i = 0; suits && i < first.rank(); ++i) {
      suits = i == axis || piece.shape()[i] == type.shape[i];
    }
    Require(suits, "cannot join ", first.type(), " and ", piece.type(), " along axis ", axis);
    type.shape[axis] += piece.extent(axis);
    if (piece.count() > 0) filled.push_back(piece);
  }
  type.Check();
  if (filled.empty()) return first.graph().Zeros(type);
  if (filled.size() == 1) return filled.front();
  const Tensor whole = AddConcatenation(filled, axis, type);
  RememberParts(whole, filled, axis);
  return whole;
}

Tensor Stack(Tensors pieces, int64_t axis) {
  for (Tensor& piece : pieces) piece = ExpandAxis(piece, axis);
  return Concatenate(pieces, axis);
}

Tensor Gather(Tensor x, int64_t axis, Tensor indices) {
  axis = x.shape().Axis(axis);
  const auto result_shape = [&](const Shape& shape, const Shape& middle) {
    return Join(Join(shape.Part(0, axis), middle), shape.Part(axis + 1, shape.rank()));
  };
  indices = ToIndices(indices);
  if (indices->is_static && indices.count() == 1) {
    return Reshape(Slice(x, axis, {IntegerOf(indices), 1}),
                   result_shape(x.shape(), indices.shape()));
  }
  return Move(x, IsBasicOrInt32, [&](Tensor y) {
    const TensorType type{y.format(), result_shape(y.shape(), indices.shape().RaisedTo(1))};
    return Reshape(y.graph().Add(ANEURALNETWORKS_GATHER, {y, axis, indices}, type),
                   result_shape(y.shape(), indices.shape()));
  });
}

Tensor GatherNd(Tensor x, Tensor coordinates) {
  const int64_t depth = coordinates.extent(-1);
  Require(depth >= 1 && depth <= x.rank(), depth, " coordinates do not suit ", x.type());
  if (x.format().is_per_channel()) x = ToFloat(x);
  const Shape shape = Join(coordinates.shape().Without(-1), x.shape().Part(depth, x.rank()));
  return x.graph().Add(NNSL_GATHER_ND, {x, ToIndices(coordinates)}, {x.format(), shape});
}

Tensor Replace(Tensor x, const Tensors& positions, Tensor updates) {
  if (!IsBasicOrInt32(x.format()) || x.element() == Element::kFloat16) {
    return FromBytes(Replace(AsBytes(x), positions, AsBytes(updates)), x.format());
  }
  const int64_t depth = std::ssize(positions);
  Graph& graph = x.graph();
  const Shape slice = x.shape().Part(depth, x.rank());
  Tensor numbers = ExpandAxis(positions[0], 1);
  for (int64_t axis = 1; axis < depth; ++axis) {
    numbers = ExpandAxis(Flatten(numbers * graph.Int(x.extent(axis)) + positions[axis]), 1);
  }
  const Tensor slices = Reshape(x, Join({x.shape().Product(0, depth)}, slice));
  return Reshape(graph.Add(NNSL_SCATTER_ND,
                           {slices, numbers, Reshape(updates, Join({numbers.count()}, slice)),
                            NNSL_FUNCTION_REPLACE},
                           slices.type()),
                 x.shape());
}

Tensor Tile(Tensor x, const Integers& multiples) {
  Require(std::ssize(multiples) == x.rank(), multiples.size(), " multiples do not suit ", x.type());
  if (std::ranges::count(multiples, 1) == x.rank()) return x;
  return Move(x, IsBasicOrInt32, [&](Tensor y) {
    TensorType type = y.type();
    for (size_t axis = 0; axis < multiples.size(); ++axis) type.shape[axis] *= multiples[axis];
    return y.graph().Add(ANEURALNETWORKS_TILE,
                         {y, y.graph().Ints(Extended(multiples, y.rank(), 1))}, type);
  });
}

Tensor BroadcastTo(Tensor x, const Shape& shape) {
  Require(Broadcast(x.shape(), shape) == shape, x.type(), " does not broadcast to ", shape);
  x = Reshape(x, x.shape().RaisedTo(shape.rank()));
  Integers multiples;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    multiples.push_back(x.extent(axis) == 1 ? shape[axis] : 1);
  }
  return Tile(x, multiples);
}

Tensor Pad(Tensor x, const Integers& amounts, Tensor value) {
  if (x.format().is_per_channel()) x = ToFloat(x);
  Graph& graph = x.graph();
  const TensorType type{x.format(), PaddedShape(x.shape(), amounts)};
  if (type == x.type()) return x;
  if (IsBasic(x.format()) && x.rank() <= kNnapiMaxRank && x.count() > 0) {
    const Tensor pairs = graph.Ints(amounts, {x.rank(), 2});
    if (!value) return graph.Add(ANEURALNETWORKS_PAD, {x, pairs}, type);
    if (value->is_static && x.element() != Element::kFloat16) {
      const Argument stored =
          x.format().is_float()
              ? Argument(FloatOf(value))
              : Argument(IntegerOf(Cast(Convert(value, x.format()), Element::kInt32)));
      return graph.Add(ANEURALNETWORKS_PAD_V2, {x, pairs, stored}, type);
    }
  }
  value = value ? Reshape(Convert(value, x.format()), {}) : graph.Zeros({x.format(), {}});
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const auto border = [&](int64_t width) {
      return BroadcastTo(value, x.shape().With(axis, width));
    };
    x = Concatenate({border(amounts[2 * axis]), x, border(amounts[2 * axis + 1])}, axis);
  }
  return x;
}

Tensor MirrorPad(Tensor x, const Integers& amounts, bool repeat_edge) {
  if (PaddedShape(x.shape(), amounts) == x.shape()) return x;
  return Move(x, IsBasicOrInt32, [&](Tensor y) {
    const Integers pairs = Extended(amounts, 2 * y.rank(), 0);
    return y.graph().Add(ANEURALNETWORKS_MIRROR_PAD,
                         {y, y.graph().Ints(pairs, {y.rank(), 2}), repeat_edge ? 1 : 0},
                         {y.format(), PaddedShape(y.shape(), pairs)});
  });
}

Tensor Dilate(Tensor x, int64_t axis, int64_t factor) {
  Require(factor >= 1, "the dilation ", factor, " is not positive");
  axis = x.shape().Axis(axis);
  const Shape& shape = x.shape();
  if (factor == 1 || shape[axis] <= 1) return x;
  const Tensor rows =
      Reshape(x, {shape.Product(0, axis + 1), 1, shape.Product(axis + 1, x.rank())});
  const Tensor spread =
      Reshape(Pad(rows, {0, 0, 0, factor - 1, 0, 0}), shape.With(axis, shape[axis] * factor));
  return Slice(spread, axis, {0, (shape[axis] - 1) * factor + 1});
}

}  // namespace nnsl::tflite
