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

// The elements of a static tensor of int32, int64 or bool. An int64 that does not fit 32 bits is
// saturated, which suits a bound that means "to the end" and makes any other use fail.
Integers IntegersOf(Tensor tensor);

// The one element of a static tensor.
int64_t IntegerOf(Tensor tensor);
float FloatOf(Tensor tensor);

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_TENSOR_FOLDING_H_
