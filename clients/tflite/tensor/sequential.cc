#include "clients/tflite/tensor/sequential.h"

#include "clients/tflite/error.h"
#include "clients/tflite/tensor/arithmetic.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {

Tensor RunningSum(Tensor x, int64_t axis, bool exclusive, bool reversed) {
  return x.graph().Add(NNSL_CUMSUM, {x, x.shape().Axis(axis), exclusive, reversed}, x.type());
}

// Of equal values NNAPI puts the later first. Hence the reversal.
Ranked Largest(Tensor x, int64_t count) {
  Graph& graph = x.graph();
  const Shape shape = x.shape().With(-1, count);
  const Tensors top = graph.AddMany(ANEURALNETWORKS_TOPK_V2, {Reverse(x, -1), count},
                                    {{x.format(), shape}, {kInt32, shape}});
  return {top[0], graph.Int(x.extent(-1) - 1) - top[1]};
}

Tensor Scatter(Tensor data, Tensor coordinates, Tensor updates, NnslFunction function) {
  const int64_t depth = coordinates.extent(-1);
  Require(depth >= 1 && depth <= data.rank(), depth, " coordinates do not suit ", data.type());
  const int64_t count = coordinates.count() / depth;
  if (count == 0) return data;
  return data.graph().Add(
      NNSL_SCATTER_ND,
      {data, Reshape(ToIndices(coordinates), {count, depth}),
       Reshape(updates, Join({count}, data.shape().Part(depth, data.rank()))), function},
      data.type());
}

}  // namespace nnsl::tflite
