// The recurrent layers that are defined on real numbers, one batch and one step at a time.
#include "hal/ops/recurrent.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "hal/ops/activation.h"
#include "plugins/reference/kernel.h"
#include "plugins/reference/statistics.h"

namespace nnsl::reference {
namespace {

using Vector = std::vector<double>;

double Activate(CellActivation activation, double x) {
  switch (activation) {
    case CellActivation::kRelu:
      return kRelu(x);
    case CellActivation::kRelu1:
      return kRelu1(x);
    case CellActivation::kRelu6:
      return kRelu6(x);
    case CellActivation::kTanh:
      return std::tanh(x);
    case CellActivation::kSigmoid:
      return Sigmoid(x);
    case CellActivation::kNone:
      break;
  }
  return x;
}

double Clip(double x, double limit) { return limit > 0 ? std::clamp(x, -limit, limit) : x; }

// What one step of one batch reads, and then leaves for the next.
struct State {
  Vector input;
  Vector aux_input;
  Vector hidden;
  Vector cell;
};

// One direction of a layer.
class Layer {
 public:
  using Advance = void (Layer::*)(State& state) const;

  Layer(const RecurrentParams& params, const Direction& direction, const Call& call)
      : params_(params), direction_(direction), call_(call) {}

  void Unroll(int64_t batch, Advance advance) const {
    const Sequence& sequence = params_.sequence;
    State state = {.hidden = Read(direction_.hidden, batch, direction_.hidden_size),
                   .cell = Read(direction_.cell, batch, direction_.units)};
    const Output output = call_.output(direction_.output);
    for (int32_t i = 0; i < sequence.steps; ++i) {
      const int64_t row = sequence.Row(direction_.reversed ? sequence.steps - 1 - i : i, batch);
      state.input = ReadRow(direction_.input, row);
      state.aux_input = ReadRow(direction_.aux_input, row);
      (this->*advance)(state);
      output.Write(row * output.shape().back() + direction_.output_column, state.hidden);
    }
    Write(direction_.last_hidden, batch, state.hidden);
    Write(direction_.last_cell, batch, state.cell);
  }

  void AdvanceRnn(State& state) const { state.hidden = GateValue(kCellGate, state); }

  void AdvanceLstm(State& state) const {
    const bool coupled = !direction_.gates[kInputGate].is_present();
    const Vector forget = GateValue(kForgetGate, state);
    const Vector input = coupled ? Vector() : GateValue(kInputGate, state);
    const Vector candidate = GateValue(kCellGate, state);
    for (int32_t i = 0; i < direction_.units; ++i) {
      const double admitted = (coupled ? 1 - forget[i] : input[i]) * candidate[i];
      state.cell[i] = Clip(forget[i] * state.cell[i] + admitted, params_.cell_clip);
    }
    state.hidden = GateValue(kOutputGate, state);  // Its peephole sees the new cell state.
    for (int32_t i = 0; i < direction_.units; ++i) {
      state.hidden[i] *= Activate(params_.activation, state.cell[i]);
    }
    if (direction_.projection != kAbsent) state.hidden = Project(state.hidden);
  }

  // As nnsl/extension.h defines it.
  void AdvanceQuantizedLstm(State& state) const {
    const Vector input = QuantizedGateSum(kInputGate, state);
    const Vector forget = QuantizedGateSum(kForgetGate, state);
    const Vector candidate = QuantizedGateSum(kCellGate, state);
    const Vector output = QuantizedGateSum(kOutputGate, state);
    const Input cell = call_.input(direction_.cell);
    const Input hidden = call_.input(direction_.hidden);
    for (int32_t i = 0; i < direction_.units; ++i) {
      const double sum =
          Sigmoid(forget[i]) * state.cell[i] + Sigmoid(input[i]) * std::tanh(candidate[i]);
      state.cell[i] = Representable(cell, Clip(sum, params_.cell_clip));
      state.hidden[i] = Representable(hidden, Sigmoid(output[i]) * std::tanh(state.cell[i]));
    }
  }

 private:
  static double Representable(const Input& like, double real) {
    return (like.Quantize(real) - like.operand().zero_point()) * double{like.operand().scale()};
  }

  // A row of an input that is seen as rows of that length. All zeros, if the input is absent.
  Vector Read(int position, int64_t row, int64_t length) const {
    return position == kAbsent ? Vector(length) : call_.input(position).Read(row * length, length);
  }

  Vector ReadRow(int position, int64_t row) const {
    return position == kAbsent ? Vector()
                               : Read(position, row, call_.input(position).shape().back());
  }

  void Write(int position, int64_t row, const Vector& values) const {
    if (position != kAbsent) call_.output(position).Write(row * std::ssize(values), values);
  }

  // sums += matrix * vector, unless the matrix is absent.
  void AddProduct(int matrix, const Vector& vector, Vector& sums) const {
    if (matrix == kAbsent) return;
    for (int64_t row = 0; row < std::ssize(sums); ++row) {
      sums[row] += Dot(Read(matrix, row, std::ssize(vector)), vector);
    }
  }

  Vector GateValue(GateIndex index, const State& state) const {
    const Gate& gate = direction_.gates[index];
    const int32_t units = direction_.units;
    Vector sums = Read(gate.peephole, 0, units);
    if (gate.peephole != kAbsent) {
      for (int32_t i = 0; i < units; ++i) sums[i] *= state.cell[i];
    }
    AddProduct(gate.weights, state.input, sums);
    AddProduct(gate.aux_weights, state.aux_input, sums);
    AddProduct(gate.recurrent_weights, state.hidden, sums);
    if (gate.norm != kAbsent) {
      Standardize(sums, kCellNormEpsilon);
      const Vector norm = Read(gate.norm, 0, units);
      for (int32_t i = 0; i < units; ++i) sums[i] *= norm[i];
    }
    const Vector bias = Read(gate.bias, 0, units);
    const CellActivation activation =
        index == kCellGate ? params_.activation : CellActivation::kSigmoid;
    for (int32_t i = 0; i < units; ++i) sums[i] = Activate(activation, sums[i] + bias[i]);
    return sums;
  }

  Vector Project(const Vector& hidden) const {
    Vector projected = Read(direction_.projection_bias, 0, direction_.hidden_size);
    AddProduct(direction_.projection, hidden, projected);
    for (double& x : projected) x = Clip(x, params_.projection_clip);
    return projected;
  }

  Vector QuantizedGateSum(GateIndex index, const State& state) const {
    constexpr double kLimit = 8;
    const Gate& gate = direction_.gates[index];
    const Operation operation = call_.operation();
    const double bias_scale =
        double{operation.input(direction_.input).scale()} * operation.input(gate.weights).scale();
    Vector sums = Read(gate.bias, 0, direction_.units);
    for (double& x : sums) x *= bias_scale;
    AddProduct(gate.weights, state.input, sums);
    for (double& x : sums) x = Clip(x, kLimit);
    AddProduct(gate.recurrent_weights, state.hidden, sums);
    for (double& x : sums) x = Clip(x, kLimit);
    return sums;
  }

  const RecurrentParams& params_;
  const Direction& direction_;
  const Call& call_;
};

template <Layer::Advance kAdvance>
void Recur(const RecurrentParams& params, const Call& call) {
  for (const Direction& direction : params.directions) {
    const Layer layer(params, direction, call);
    for (int32_t batch = 0; batch < params.sequence.batches; ++batch) layer.Unroll(batch, kAdvance);
  }
  if (params.scratch != kAbsent) call.output(params.scratch).Clear();
}

// Each filter remembers its latest responses, oldest first. The last place is for the new one, and
// is free again once the memory has moved on.
void Svdf(const SvdfParams& params, const Call& call) {
  const Input feature_weights = call.input(1);
  const Input time_weights = call.input(2);
  const Input state = call.input(4);
  const Output next_state = call.output(0);
  const int64_t filters = int64_t{params.units} * params.rank;
  for (int64_t batch = 0; batch < params.batches; ++batch) {
    const Vector input = call.input(0).Read(batch * params.features, params.features);
    Vector sums =
        call.operation().has_input(3) ? call.input(3).Read(0, params.units) : Vector(params.units);
    for (int64_t filter = 0; filter < filters; ++filter) {
      const int64_t first = (batch * filters + filter) * params.memory;
      Vector memory = state.Read(first, params.memory);
      memory.back() = Dot(input, feature_weights.Read(filter * params.features, params.features));
      sums[filter / params.rank] +=
          Dot(memory, time_weights.Read(filter * params.memory, params.memory));
      memory.erase(memory.begin());
      memory.push_back(0);
      next_state.Write(first, memory);
    }
    for (double& x : sums) x = Activate(params.activation, x);
    call.output(1).Write(batch * params.units, sums);
  }
}

constexpr auto kRnn = Decoded<DecodeRecurrent, Recur<&Layer::AdvanceRnn>>;
constexpr auto kLstm = Decoded<DecodeRecurrent, Recur<&Layer::AdvanceLstm>>;

constexpr Kernel kRecurrentKernels[] = {
    {ANEURALNETWORKS_RNN, kRnn},
    {ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN, kRnn},
    {ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_RNN, kRnn},
    {ANEURALNETWORKS_LSTM, kLstm},
    {ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_LSTM, kLstm},
    {ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_LSTM, kLstm},
    {ExtensionCode(NNSL_QUANTIZED_SEQUENCE_LSTM),
     Decoded<DecodeRecurrent, Recur<&Layer::AdvanceQuantizedLstm>>},
    {ANEURALNETWORKS_SVDF, Decoded<DecodeSvdf, Svdf>},
};

}  // namespace

std::span<const Kernel> RecurrentKernels() { return kRecurrentKernels; }

}  // namespace nnsl::reference
