// Operations in which one element's result depends on those before it: sums, ranks and updates.
#ifndef NNSL_CLIENTS_TFLITE_TENSOR_SEQUENTIAL_H_
#define NNSL_CLIENTS_TFLITE_TENSOR_SEQUENTIAL_H_

#include "clients/tflite/tensor/graph.h"

namespace nnsl::tflite {

// `x` is of float32, int32 or int64. An exclusive sum leaves out the element at its own position.
Tensor RunningSum(Tensor x, int64_t axis, bool exclusive = false, bool reversed = false);

// The `count` largest of each row, from the largest down, and of equal values the earlier first.
struct Ranked {
  Tensor values;
  Tensor indices;
};
Ranked Largest(Tensor x, int64_t count);

// `data` with the updates applied at coordinates [..., depth]. Both are of one kind of number.
Tensor Scatter(Tensor data, Tensor coordinates, Tensor updates, NnslFunction function);

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_TENSOR_SEQUENTIAL_H_
