// RNNs and LSTMs on real numbers, in terms of the IR's nodes.
#ifndef NNSL_HAL_SDK_COMPILER_CELLS_H_
#define NNSL_HAL_SDK_COMPILER_CELLS_H_

#include "hal/ops/recurrent.h"
#include "hal/sdk/compiler/builder.h"

namespace nnsl::ir {

// A layer that no Lstm node can stand for is written out, with nodes for each step.
inline constexpr int32_t kMostStepsWrittenOut = 4096;

// All the nodes of an RNN, an LSTM or NNSL_QUANTIZED_SEQUENCE_LSTM.
void EmitRecurrentLayer(Builder& builder, const RecurrentParams& params);

// Of a float32 tensor. It may be that tensor itself.
TensorId EmitActivation(Builder& builder, TensorId input, CellActivation activation);

// One instruction on two float32 tensors, of which the second may be broadcast.
TensorId EmitBinary(Builder& builder, Opcode opcode, TensorId a, TensorId b);

TensorId AddZeros(Builder& builder, int32_t count);

}  // namespace nnsl::ir

#endif  // NNSL_HAL_SDK_COMPILER_CELLS_H_
