// Computes static tensors during the import, which is how shape arithmetic disappears.
//
// The importer has no kernels. It runs the nodes in question on the reference driver, so a folded
// value is exactly what the model would have computed.
#ifndef NNSL_CLIENTS_TFLITE_TENSOR_FOLDING_H_
#define NNSL_CLIENTS_TFLITE_TENSOR_FOLDING_H_

#include "clients/tflite/tensor/graph.h"

namespace nnsl::tflite {

// Turns static tensors, and all that they are computed from, into constants.
void Fold(const Tensors& tensors);

// Folds the static integers and booleans that `outputs` need, so that no driver has to take the
// operations that made them. Static real numbers are weights, which drivers fold as they pack them.
void FoldIndices(const Tensors& outputs);

// Turns any tensors into constants. If one depends on the inputs' values, that ends a stage, and
// what follows is imported again for each value that it takes. So ask for as little as will do, and
// name in `kept` what is needed afterwards and need not be computed for each value.
void Settle(const Tensors& tensors, const Tensors& kept = {});

// The rest settle their tensor.

// The elements of a tensor of int32, int64 or bool. Refuses one that does not fit 32 bits.
Integers IntegersOf(Tensor tensor);
// The same, saturated, for the bounds and steps of a slice: no axis is long enough to tell.
Integers BoundsOf(Tensor tensor);

// The one element of a tensor.
int64_t IntegerOf(Tensor tensor);
float FloatOf(Tensor tensor);

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_TENSOR_FOLDING_H_
