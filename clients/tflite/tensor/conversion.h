// Changes of format.
#ifndef NNSL_CLIENTS_TFLITE_TENSOR_CONVERSION_H_
#define NNSL_CLIENTS_TFLITE_TENSOR_CONVERSION_H_

#include "clients/tflite/tensor/graph.h"

namespace nnsl::tflite {

// Converts the stored elements, ignoring quantization. An integer that does not fit is an error,
// at run time if not before.
Tensor Cast(Tensor x, Element element);

// The real numbers that `x` stands for, as float32.
Tensor ToFloat(Tensor x);

// What arithmetic works on: float32 for real numbers, and int32 or int64 for integers and booleans.
Tensor ToNumber(Tensor x);

// Keeps a tensor that NNAPI's quantized operations take, and makes any other float32.
Tensor ToFloatOrQuant8(Tensor x);

// The same bytes as int8 with a zero point of 0, whatever they declare.
Tensor AsSymmetricInt8(Tensor x);

// Coordinates as int32. Refuses a tensor that is not of integers.
Tensor ToIndices(Tensor x);

// The same numbers in another format, as nearly as it allows. It refuses one with a scale for each
// channel, which few operations can work on. QuantizeChannels takes float32 there.
Tensor Convert(Tensor x, const Format& format);
Tensor QuantizeChannels(Tensor real, const Format& format);

// Complex numbers as their real and imaginary parts along a further last axis, and the reverse.
Tensor AsPairs(Tensor x);
Tensor FromPairs(Tensor pairs);

// Each element of `x` times the scale of its index along `axis`, or times the only scale.
Tensor Scale(Tensor x, std::span<const float> scales, int64_t axis);

// An int64 tensor as int32, if its values are known to fit. Otherwise none. Working on that keeps
// int64, which few drivers take, out of the graph's interior.
Tensor TryNarrow(Tensor x);

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_TENSOR_CONVERSION_H_
