// Every RNN and LSTM, of one step or of a sequence, in one direction or in both; and SVDF.
#ifndef NNSL_HAL_OPS_RECURRENT_H_
#define NNSL_HAL_OPS_RECURRENT_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"
#include "hal/ops/arguments.h"

namespace nnsl {

enum class CellActivation { kNone = 0, kRelu = 1, kRelu1 = 2, kRelu6 = 3, kTanh = 4, kSigmoid = 6 };

// An operation of a single step is a sequence of length 1.
struct Sequence {
  int32_t steps = 1;
  int32_t batches = 0;
  bool time_major = true;

  // Which row of an input or an output belongs to that step.
  int64_t Row(int64_t step, int64_t batch) const {
    return time_major ? step * batches + batch : batch * steps + step;
  }
};

// What layer normalization adds to the variance.
inline constexpr float kCellNormEpsilon = 1e-8F;

// The positions of one gate's inputs. Any may be kAbsent. The gate's value is
//   sum = weights * input + aux_weights * aux_input + recurrent_weights * hidden + peephole . cell
//   norm . (sum with zero mean and unit variance) + bias, or without norm just sum + bias.
struct Gate {
  int weights = kAbsent;            // [units, input size]
  int aux_weights = kAbsent;        // [units, auxiliary input size]
  int recurrent_weights = kAbsent;  // [units, hidden size]
  int peephole = kAbsent;           // [units], as are the rest.
  int norm = kAbsent;
  int bias = kAbsent;

  bool is_present() const { return weights != kAbsent; }
};

// An LSTM may lack the input gate, which is then 1 - forget. An RNN has the cell gate alone.
enum GateIndex { kInputGate, kForgetGate, kCellGate, kOutputGate, kGateCount };

// One pass over the sequence.
struct Direction {
  bool reversed = false;
  int32_t units = 0;
  int32_t hidden_size = 0;  // `units`, unless there is a projection.

  // Positions among the inputs, or kAbsent.
  int input = kAbsent;
  int aux_input = kAbsent;
  std::array<Gate, kGateCount> gates;
  int projection = kAbsent;  // [hidden size, units]
  int projection_bias = kAbsent;
  int hidden = kAbsent;  // [batches, hidden size]
  int cell = kAbsent;    // [batches, units]

  // Positions among the outputs, or kAbsent.
  int output = kAbsent;       // The hidden state after each step.
  int32_t output_column = 0;  // Where it begins in a row, if both directions share the output.
  int last_hidden = kAbsent;
  int last_cell = kAbsent;
};

struct RecurrentParams {
  Sequence sequence;
  std::vector<Direction> directions;  // One, or forward and then backward.
  CellActivation activation = CellActivation::kTanh;
  float cell_clip = 0;  // The largest magnitude, or 0 for no limit.
  float projection_clip = 0;
  int scratch = kAbsent;  // An output whose contents mean nothing.
  std::vector<Shape> outputs;
};

absl::StatusOr<RecurrentParams> DecodeRecurrent(Operation operation);

// QUANTIZED_LSTM. The scale of its cell state is a power of two.
struct QuantizedLstmParams {
  RecurrentParams lstm;
  int cell_integer_bits = 0;                       // Of the 15 that are not the sign.
  std::array<float, kGateCount> gate_scales = {};  // Of each gate's sum, if it is normalized.
  float hidden_scale = 0;                          // Of the input to the projection.
  int32_t hidden_zero_point = 0;
};

absl::StatusOr<QuantizedLstmParams> DecodeQuantizedLstm(Operation operation);

// The inputs are: input [batches, features], feature weights [filters, features], time weights
// [filters, memory], an optional bias [units] and state [batches, filters, memory], where filters
// is units * rank. The outputs are the next state and the result, [batches, units].
struct SvdfParams {
  int32_t batches = 0;
  int32_t features = 0;
  int32_t units = 0;
  int32_t rank = 0;
  int32_t memory = 0;
  CellActivation activation = CellActivation::kNone;
};

absl::StatusOr<SvdfParams> DecodeSvdf(Operation operation);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_RECURRENT_H_
