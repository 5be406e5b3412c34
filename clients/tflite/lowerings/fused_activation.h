// The activation that many operators apply to their result.
#ifndef NNSL_CLIENTS_TFLITE_LOWERINGS_FUSED_ACTIVATION_H_
#define NNSL_CLIENTS_TFLITE_LOWERINGS_FUSED_ACTIVATION_H_

#include "clients/tflite/error.h"
#include "clients/tflite/file/model_file.h"
#include "clients/tflite/tensor/arithmetic.h"

namespace nnsl::tflite {

// The two formats number the four that they share alike.
inline FuseCode FuseCodeOf(schema::Activation activation) {
  Require(activation >= schema::Activation::NONE && activation <= schema::Activation::RELU6,
          "the fused activation ", schema::EnumNameActivation(activation), " is not supported");
  return static_cast<FuseCode>(activation);
}

// For a result of float32, int32 or int64 that comes from no operation with a FuseCode.
inline Tensor Activate(Tensor x, schema::Activation activation) {
  switch (FuseCodeOf(activation)) {
    case ANEURALNETWORKS_FUSED_RELU:
      return Maximum(x, NumberLike(x, 0));
    case ANEURALNETWORKS_FUSED_RELU1:
      return Clamp(x, -1, 1);
    case ANEURALNETWORKS_FUSED_RELU6:
      return Clamp(x, 0, 6);
    default:
      return x;
  }
}

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_LOWERINGS_FUSED_ACTIVATION_H_
