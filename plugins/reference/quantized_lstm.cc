// QUANTIZED_16BIT_LSTM and QUANTIZED_LSTM, which Android defines by integer arithmetic. A gate's
// sum has three integer bits, and its value has none.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "hal/ops/recurrent.h"
#include "plugins/reference/fixed_point.h"
#include "plugins/reference/kernel.h"

namespace nnsl::reference {
namespace {

using Integers = std::vector<int32_t>;

constexpr int kGateIntegerBits = 3;
constexpr int kGateFractionBits = 15 - kGateIntegerBits;
constexpr float kGateScale = 1.0F / (1 << kGateFractionBits);

// A row of a tensor that is seen as rows of that length, less the zero point.
Integers ReadRow(const Input& tensor, int64_t row, int64_t length) {
  Integers values(length);
  for (int64_t i = 0; i < length; ++i) {
    values[i] =
        static_cast<int32_t>(tensor.Integer(row * length + i) - tensor.operand().zero_point());
  }
  return values;
}

// The reverse, with saturation.
void WriteRow(const Output& tensor, int64_t row, const Integers& values) {
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    tensor.SetStored(row * std::ssize(values) + i,
                     static_cast<double>(values[i]) + tensor.operand().zero_point());
  }
}

int64_t InnerProduct(const Integers& a, const Integers& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), int64_t{0});  // Of 9-bit numbers.
}

int64_t RowTimes(const Input& matrix, int64_t row, const Integers& vector) {
  return InnerProduct(ReadRow(matrix, row, std::ssize(vector)), vector);
}

int32_t Squash(GateIndex gate, int32_t sum) {
  return gate == kCellGate ? FixedTanh(sum, kGateIntegerBits) : FixedSigmoid(sum, kGateIntegerBits);
}

// What one batch's step reads.
struct QuantizedState {
  QuantizedState(const Direction& direction, const Call& call, int64_t batch)
      : input(ReadRow(call.input(direction.input), batch,
                      call.input(direction.input).shape().back())),
        hidden(ReadRow(call.input(direction.hidden), batch, direction.hidden_size)),
        cell(ReadRow(call.input(direction.cell), batch, direction.units)) {}

  Integers input;
  Integers hidden;
  Integers cell;
};

// ---- QUANTIZED_16BIT_LSTM -----------------------------------------------------------------------

Integers Joined(Integers front, const Integers& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

// Android lays the recurrent weights before the input's, but the input before the hidden state.
// That is not what the operands' names say, yet models and Android's test vectors depend on it.
int64_t GateSum(const Gate& gate, const Call& call, const QuantizedState& state, int32_t unit) {
  const Integers weights =
      Joined(ReadRow(call.input(gate.recurrent_weights), unit, std::ssize(state.hidden)),
             ReadRow(call.input(gate.weights), unit, std::ssize(state.input)));
  return call.input(gate.bias).Integer(unit) +
         InnerProduct(weights, Joined(state.input, state.hidden));
}

void LstmOf16Bits(const RecurrentParams& params, const Call& call) {
  constexpr int kCellIntegerBits = 4;
  constexpr int kOutputFractionBits = 7;
  const Direction& direction = params.directions[0];
  const Operation operation = call.operation();
  const Multiplier rescale =
      Multiplier::Of(operation.input(direction.input).scale() *
                     operation.input(direction.gates[0].weights).scale() / kGateScale);
  for (int64_t batch = 0; batch < params.sequence.batches; ++batch) {
    QuantizedState state(direction, call, batch);
    Integers output(direction.units);
    for (int32_t unit = 0; unit < direction.units; ++unit) {
      const auto value = [&](GateIndex index) {
        return Squash(
            index, SaturateTo16Bits(rescale(GateSum(direction.gates[index], call, state, unit))));
      };
      int32_t& cell = state.cell[unit];
      cell = SaturateTo16Bits(
          RoundingShift(FixedProduct(value(kInputGate), value(kCellGate)), kCellIntegerBits) +
          FixedProduct(value(kForgetGate), cell));
      const int32_t narrowed =
          SaturateTo16Bits(int64_t{cell} << (kCellIntegerBits - kGateIntegerBits));
      const int32_t hidden =
          FixedProduct(value(kOutputGate), FixedTanh(narrowed, kGateIntegerBits));
      output[unit] = static_cast<int32_t>(RoundingShift(hidden, 15 - kOutputFractionBits));
    }
    WriteRow(call.output(direction.last_cell), batch, state.cell);
    WriteRow(call.output(direction.output), batch, output);
  }
}

// ---- QUANTIZED_LSTM -----------------------------------------------------------------------------

class QuantizedLayer {
 public:
  QuantizedLayer(const QuantizedLstmParams& params, const Call& call)
      : params_(params), direction_(params.lstm.directions[0]), call_(call) {}

  void Advance(int64_t batch) const {
    QuantizedState state(direction_, call_, batch);
    UpdateCell(state);
    Integers hidden = GateValue(kOutputGate, state);
    const Multiplier rescale = Multiplier::Of(static_cast<float>(0x1p-30 / params_.hidden_scale));
    const int32_t zero = params_.hidden_zero_point;
    for (int32_t i = 0; i < direction_.units; ++i) {
      const int64_t product =
          int64_t{hidden[i]} * FixedTanh(state.cell[i], params_.cell_integer_bits);
      hidden[i] = std::clamp(rescale(product), INT8_MIN - zero, INT8_MAX - zero);
    }
    const Integers output = Project(hidden);
    WriteRow(call_.output(direction_.last_cell), batch, state.cell);
    WriteRow(call_.output(direction_.last_hidden), batch, output);
    WriteRow(call_.output(direction_.output), batch, output);
  }

 private:
  float Scale(int position) const { return call_.operation().input(position).scale(); }

  // Limits the magnitude of x, which counts in units of that input's scale.
  int32_t Clip(int32_t x, float limit, int position) const {
    const auto steps = static_cast<int32_t>(std::min<float>(limit / Scale(position), kFixedOne));
    return steps > 0 ? std::clamp(x, -steps, steps) : x;
  }

  void UpdateCell(QuantizedState& state) const {
    const bool coupled = !direction_.gates[kInputGate].is_present();
    const Integers forget = GateValue(kForgetGate, state);
    const Integers input = coupled ? Integers() : GateValue(kInputGate, state);
    const Integers candidate = GateValue(kCellGate, state);
    for (int32_t i = 0; i < direction_.units; ++i) {
      const int64_t admitted = int64_t{coupled ? kFixedOne - forget[i] : input[i]} * candidate[i];
      const int32_t sum = SaturateTo16Bits(RoundingShift(int64_t{forget[i]} * state.cell[i], 15) +
                                           RoundingShift(admitted, 15 + params_.cell_integer_bits));
      state.cell[i] = Clip(sum, params_.lstm.cell_clip, direction_.cell);
    }
  }

  Integers GateValue(GateIndex index, const QuantizedState& state) const {
    const Gate& gate = direction_.gates[index];
    const bool normalized = gate.norm != kAbsent;
    const float scale = normalized ? params_.gate_scales[index] : kGateScale;
    Integers sums(direction_.units);
    const auto add = [&](int weights, int values, const auto& product) {
      const Multiplier rescale = Multiplier::Of(Scale(weights) * Scale(values) / scale);
      const Input tensor = call_.input(weights);
      for (int32_t i = 0; i < direction_.units; ++i) {
        sums[i] = SaturateTo16Bits(int64_t{sums[i]} + rescale(product(tensor, i)));
      }
    };
    const Input bias = call_.input(gate.bias);
    add(gate.weights, direction_.input, [&](const Input& weights, int32_t i) {
      return RowTimes(weights, i, state.input) + (normalized ? 0 : bias.Integer(i));
    });
    add(gate.recurrent_weights, direction_.hidden,
        [&](const Input& weights, int32_t i) { return RowTimes(weights, i, state.hidden); });
    if (gate.peephole != kAbsent) {
      add(gate.peephole, direction_.cell,
          [&](const Input& weights, int32_t i) { return weights.Integer(i) * state.cell[i]; });
    }
    if (normalized) Normalize(gate, sums);
    for (int32_t& sum : sums) sum = Squash(index, sum);
    return sums;
  }

  // The mean and the normalized values have ten fraction bits, and the bias counts in units of
  // their product with the weights.
  void Normalize(const Gate& gate, Integers& sums) const {
    constexpr int kBits = 10;
    constexpr int64_t kSquaredOne = int64_t{1} << 2 * kBits;
    const int64_t count = direction_.units;
    int64_t total = 0;
    int64_t squares = 0;
    for (const int64_t sum : sums) {
      total += sum;
      squares += sum * sum;
    }
    const int64_t mean = (total << kBits) / count;
    const int64_t variance = (squares * (kSquaredOne / count) - mean * mean) / kSquaredOne;
    const Multiplier divide = Multiplier::InverseRoot(std::max<int64_t>(variance, 1));
    const Multiplier rescale = Multiplier::Of(Scale(gate.norm) / kGateScale);
    const Input weights = call_.input(gate.norm);
    const Input bias = call_.input(gate.bias);
    for (int32_t i = 0; i < count; ++i) {
      const int64_t weighted = divide((int64_t{sums[i]} << kBits) - mean) * weights.Integer(i);
      sums[i] = SaturateTo16Bits(rescale(RoundingShift(weighted + bias.Integer(i), kBits)));
    }
  }

  // From the hidden values to the output's, both less their zero points. With no projection the
  // stored integers pass unchanged, whatever the two scales are.
  Integers Project(const Integers& hidden) const {
    const int projection = direction_.projection;
    Integers output(direction_.hidden_size);
    if (projection == kAbsent) {
      const int32_t shift =
          params_.hidden_zero_point - call_.operation().input(direction_.hidden).zero_point();
      std::ranges::transform(hidden, output.begin(), [&](int32_t x) { return x + shift; });
      return output;
    }
    const Multiplier rescale =
        Multiplier::Of(Scale(projection) * params_.hidden_scale / Scale(direction_.hidden));
    const int bias = direction_.projection_bias;
    for (int32_t i = 0; i < direction_.hidden_size; ++i) {
      const int64_t sum = RowTimes(call_.input(projection), i, hidden) +
                          (bias == kAbsent ? 0 : call_.input(bias).Integer(i));
      output[i] = Clip(rescale(sum), params_.lstm.projection_clip, direction_.hidden);
    }
    return output;
  }

  const QuantizedLstmParams& params_;
  const Direction& direction_;
  const Call& call_;
};

void QuantizedLstm(const QuantizedLstmParams& params, const Call& call) {
  const QuantizedLayer layer(params, call);
  for (int64_t batch = 0; batch < params.lstm.sequence.batches; ++batch) layer.Advance(batch);
}

constexpr Kernel kQuantizedLstmKernels[] = {
    {ANEURALNETWORKS_QUANTIZED_16BIT_LSTM, Decoded<DecodeRecurrent, LstmOf16Bits>},
    {ANEURALNETWORKS_QUANTIZED_LSTM, Decoded<DecodeQuantizedLstm, QuantizedLstm>},
};

}  // namespace

std::span<const Kernel> QuantizedLstmKernels() { return kQuantizedLstmKernels; }

}  // namespace nnsl::reference
