// Operations that rearrange elements, for tensors of every type and rank.
//
// NNAPI's own stop at rank 4 and know few types. These use them as they are where that suffices.
// Otherwise they merge axes, and move other types as rows of bytes.
#ifndef NNSL_CLIENTS_TFLITE_TENSOR_MOVEMENT_H_
#define NNSL_CLIENTS_TFLITE_TENSOR_MOVEMENT_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "clients/tflite/tensor/graph.h"

namespace nnsl::tflite {

// The highest rank that most of NNAPI's operations take.
inline constexpr int64_t kNnapiMaxRank = 4;

// The same bytes as a tensor of another type.
Tensor Reinterpret(Tensor x, const TensorType& type);
Tensor Reshape(Tensor x, const Shape& shape);
inline Tensor Flatten(Tensor x) { return Reshape(x, {x.count()}); }
inline Tensor ExpandAxis(Tensor x, int64_t axis) {
  return Reshape(x, x.shape().Inserting(axis, 1));
}
inline Tensor DropAxis(Tensor x, int64_t axis) { return Reshape(x, x.shape().Without(axis)); }

// `x` with a further axis that holds each element's bytes, and the reverse.
inline Tensor AsBytes(Tensor x) {
  return Reinterpret(x, {kUint8, x.shape().Inserting(-1, x.format().element_size())});
}
inline Tensor FromBytes(Tensor bytes, const Format& format) {
  return Reinterpret(bytes, {format, bytes.shape().Without(-1)});
}

// An equal tensor that an operation of its own writes.
Tensor Copy(Tensor x);

// Applies `move`, which takes float and 8-bit tensors and keeps each row of the last axis together.
Tensor MoveRows(Tensor x, absl::FunctionRef<Tensor(Tensor)> move);

// Axis i of the result is axis permutation[i] of `x`.
Tensor Transpose(Tensor x, const Integers& permutation);
Tensor SwapAxes(Tensor x, int64_t a, int64_t b);

// The indices start, start + step, ... along one axis.
struct Range {
  int64_t start = 0;
  int64_t count = 0;
  int64_t step = 1;
};

// There is one range for each axis.
Tensor Slice(Tensor x, const std::vector<Range>& ranges);
Tensor Slice(Tensor x, int64_t axis, Range range);
// One index of an axis, which the result lacks.
Tensor Pick(Tensor x, int64_t axis, int64_t index);
Tensor Reverse(Tensor x, int64_t axis);

// The pieces have one format.
Tensor Concatenate(const Tensors& pieces, int64_t axis);
Tensor Stack(Tensors pieces, int64_t axis);

// The indices replace the axis. The coordinates' last axis replaces that many leading axes.
Tensor Gather(Tensor x, int64_t axis, Tensor indices);
Tensor GatherNd(Tensor x, Tensor coordinates);

// `x` with the updates in place of a grid of its slices. There is a list of positions for each of
// its leading axes, which must be within it. The updates have the shape of the grid followed by
// that of a slice.
Tensor Replace(Tensor x, const Tensors& positions, Tensor updates);

Tensor Tile(Tensor x, const Integers& multiples);
Tensor BroadcastTo(Tensor x, const Shape& shape);

// `amounts` has a pair for each axis: before and after. With no value, it pads with real zeros.
Tensor Pad(Tensor x, const Integers& amounts, Tensor value = {});
Tensor MirrorPad(Tensor x, const Integers& amounts, bool repeat_edge);

// Puts factor - 1 real zeros between each two neighbours along an axis.
Tensor Dilate(Tensor x, int64_t axis, int64_t factor);

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_TENSOR_MOVEMENT_H_
