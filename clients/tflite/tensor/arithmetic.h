// Element-wise operations and reductions, for tensors of every rank.
#ifndef NNSL_CLIENTS_TFLITE_TENSOR_ARITHMETIC_H_
#define NNSL_CLIENTS_TFLITE_TENSOR_ARITHMETIC_H_

#include "clients/tflite/tensor/graph.h"

namespace nnsl::tflite {

// One operation that maps each element, or each pair of broadcast elements, to one of `format`.
// `options` are its inputs after the tensors.
Tensor Unary(Opcode code, Tensor x, const Format& format, const Arguments& options = {});
Tensor Binary(Opcode code, Tensor a, Tensor b, const Format& format, const Arguments& options = {});

// Whether a result of `x` that does not fit its type is an error. That holds for int64, and for the
// int32 that the import computes, which is how shapes come about. NNAPI's own int32 wraps.
bool IsChecked(Tensor x);

// A function of two tensors of float32, of int32 or of int64.
Tensor Apply(NnslFunction function, Tensor a, Tensor b);
inline Tensor operator+(Tensor a, Tensor b) { return Apply(NNSL_FUNCTION_ADD, a, b); }
inline Tensor operator-(Tensor a, Tensor b) { return Apply(NNSL_FUNCTION_SUBTRACT, a, b); }
inline Tensor operator*(Tensor a, Tensor b) { return Apply(NNSL_FUNCTION_MULTIPLY, a, b); }
inline Tensor operator/(Tensor a, Tensor b) { return Apply(NNSL_FUNCTION_DIVIDE, a, b); }
inline Tensor Minimum(Tensor a, Tensor b) { return Apply(NNSL_FUNCTION_MINIMUM, a, b); }
inline Tensor Maximum(Tensor a, Tensor b) { return Apply(NNSL_FUNCTION_MAXIMUM, a, b); }

// A scalar in the format of `like`, which is one of those three.
Tensor NumberLike(Tensor like, int64_t value);
// What `function` gives for no elements at all: 0 for a sum, the lowest number for a maximum.
Tensor NeutralValue(NnslFunction function, Tensor like);
Tensor Clamp(Tensor x, int64_t low, int64_t high);

// `code` is one of NNAPI's comparisons. The tensors have the same element type, which may be any.
Tensor Compare(OperationCode code, Tensor a, Tensor b);

// All three broadcast. The alternatives have one format.
Tensor Select(Tensor condition, Tensor if_true, Tensor if_false);

// `code` is MEAN or one of NNAPI's REDUCE_ operations. `x` has a format that it takes, or is of
// int32 or int64. The axes may be negative, and may repeat.
Tensor Reduce(OperationCode code, Tensor x, const Integers& axes, bool keep_axes);

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_TENSOR_ARITHMETIC_H_
