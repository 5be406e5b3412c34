// The recurrent operations, for back ends with Capabilities::recurrent.
#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "hal/ops/fixed_point_cell.h"
#include "hal/sdk/compiler/cells.h"

namespace nnsl::ir {
namespace {

absl::Status CheckRecurrent(Operation, const Capabilities& capabilities) {
  return capabilities.recurrent ? absl::OkStatus() : OpFailed("no kernel for this operation");
}

// Whether the inputs [first, last] are constants, if there are any.
bool AreConstantOrAbsent(Operation operation, int first, int last) {
  for (int position = first; position <= last; ++position) {
    if (operation.has_input(position) && !operation.input(position).is_constant()) return false;
  }
  return true;
}

// Whether a UNIDIRECTIONAL_SEQUENCE_LSTM is one Lstm node, however long its sequence is.
bool IsPlainLstm(Operation operation) {
  constexpr int kActivation = 20;
  const std::span<const int32_t> activation = operation.input(kActivation).values<int32_t>();
  const auto is_given = [&](int position) { return operation.has_input(position); };
  return is_given(1) && AreConstantOrAbsent(operation, 1, 15) &&
         std::ranges::none_of(std::array{9, 10, 11, 16, 17, 24, 25, 26, 27}, is_given) &&
         !activation.empty() && CellActivation{activation[0]} == CellActivation::kTanh;
}

absl::Status CheckSequence(Operation operation, const Capabilities& capabilities) {
  NNSL_RETURN_IF_ERROR(CheckRecurrent(operation, capabilities));
  const Shape input = operation.input(0).shape();
  const bool taken =
      (input.is_known() && std::max(input[0], input[1]) <= kMostStepsWrittenOut) ||
      (operation.code() == ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_LSTM && IsPlainLstm(operation));
  return taken ? absl::OkStatus()
               : OpFailed("no sequence that may be longer than ", kMostStepsWrittenOut);
}

// The weights and biases are inputs 1 to kLast.
template <int kLast>
absl::Status CheckOfBytes(Operation operation, const Capabilities& capabilities) {
  NNSL_RETURN_IF_ERROR(CheckRecurrent(operation, capabilities));
  return AreConstantOrAbsent(operation, 1, kLast) ? absl::OkStatus()
                                                  : OpFailed("needs constant weights and biases");
}

template <int kLast>
absl::Status CheckFixedPoint(Operation operation, const Capabilities& capabilities) {
  constexpr int kFirstNorm = 20;
  constexpr int32_t kLongestExactSum = 1 << 14;
  NNSL_RETURN_IF_ERROR(CheckOfBytes<kLast>(operation, capabilities));
  if (!AreConstantOrAbsent(operation, kFirstNorm, kFirstNorm + kGateCount - 1)) {
    return OpFailed("needs constant weights for layer normalization");
  }
  for (int position = 1; position <= kLast; ++position) {
    const Operand weights = operation.input(position);
    if (operation.has_input(position) && weights.rank() == 2 &&
        weights.extent(1) > kLongestExactSum) {
      return OpFailed("no rows of more than ", kLongestExactSum, " weights");
    }
  }
  return absl::OkStatus();
}

absl::Status LowerLayer(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const RecurrentParams params, DecodeRecurrent(builder.operation()));
  EmitRecurrentLayer(builder, params);
  return absl::OkStatus();
}

// The weights of all gates as two int8 matrices: for the input, and for the hidden state.
std::array<TensorId, 2> JoinGateWeights(Builder& builder, const Direction& at, bool crossed) {
  const Tensor model = builder.tensor(builder.In(at.gates[kCellGate].weights));
  const std::array lengths = {model.shape[1], at.hidden_size};
  std::array<std::vector<uint8_t>, 2> joined;
  std::vector<uint8_t> row;
  for (const Gate& gate : at.gates) {
    std::array parts = {gate.weights, gate.recurrent_weights};
    if (crossed) std::ranges::reverse(parts);
    for (int64_t unit = 0; unit < at.units && gate.is_present(); ++unit) {
      row.clear();
      for (const int position : parts) {
        const Tensor& weights = builder.tensor(builder.In(position));
        const uint8_t* first = weights.as<uint8_t>() + unit * weights.shape[1];
        row.insert(row.end(), first, first + weights.shape[1]);
      }
      joined[0].insert(joined[0].end(), row.begin(), row.begin() + lengths[0]);
      joined[1].insert(joined[1].end(), row.begin() + lengths[0], row.end());
    }
  }
  std::array<TensorId, 2> matrices;
  for (int i = 0; i < 2; ++i) {
    const Shape shape = {static_cast<int32_t>(joined[i].size() / lengths[i]), lengths[i]};
    const uint8_t flip = model.type == Type::kUint8 ? 0x80 : 0;
    for (uint8_t& weight : joined[i]) weight ^= flip;
    matrices[i] = builder.graph().AddConstant(Type::kInt8, shape, std::move(joined[i]));
    builder.graph().tensors[matrices[i]].zero_point = model.zero_point - flip;
  }
  return matrices;
}

absl::Status LowerFixedPoint(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const QuantizedLstmParams params,
                        DecodeFixedPointLstm(builder.operation()));
  const Direction& at = params.lstm.directions[0];
  const auto cell =
      std::make_shared<FixedPointCell>(builder.operation(), params, [&](int position) {
        const Tensor& vector = builder.tensor(builder.In(position));
        const auto widen = [&](const auto* first) {
          return FixedPointCell::Integers(first, first + vector.shape.count());
        };
        return vector.type == Type::kInt16 ? widen(vector.as<int16_t>())
                                           : widen(vector.as<int32_t>());
      });
  const auto [weights, recurrent_weights] = JoinGateWeights(builder, at, cell->crosses_weights());
  const TensorId hidden =
      builder.graph().AddLike(builder.In(at.hidden), params.lstm.outputs[at.output]);
  Node node = {.kind = FixedPointLstm{cell},
               .inputs = {builder.In(at.input), builder.In(at.hidden), builder.In(at.cell), weights,
                          recurrent_weights},
               .outputs = {hidden, builder.Out(at.last_cell)}};
  if (at.projection != kAbsent) node.inputs.push_back(builder.In(at.projection));
  builder.Emit(std::move(node));
  builder.Store(hidden, builder.Out(at.output));
  if (at.last_hidden != kAbsent) builder.Store(hidden, builder.Out(at.last_hidden));
  return absl::OkStatus();
}

absl::Status CheckSvdf(Operation operation, const Capabilities& capabilities) {
  return CheckRecurrent(operation, {.recurrent = capabilities.recurrent && capabilities.irregular});
}

absl::Status LowerSvdf(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const SvdfParams params, DecodeSvdf(builder.operation()));
  const auto in = [&](int position) { return builder.AsFloats(builder.In(position)); };
  const int32_t filters = params.units * params.rank;
  const Shape whole = {params.batches, filters, params.memory};
  const TensorId responses = builder.Emit(Dense{}, {in(0), in(1), AddZeros(builder, filters)},
                                          builder.Floats({params.batches, filters}));
  // As one long vector, the state ages by moving down one place, which is a plain copy.
  const auto count = static_cast<int32_t>(whole.count());
  const int32_t ends = params.batches * filters;
  std::vector<int32_t> places(ends);
  for (int32_t i = 0; i < ends; ++i) places[i] = (i + 1) * params.memory - 1;
  const TensorId newest = builder.graph().AddConstant(Type::kInt32, {ends, 1}, std::move(places));
  const auto with_newest = [&](TensorId state, TensorId values) {
    return builder.Emit(Scatter{Scatter::kReplace}, {state, newest, values},
                        builder.Floats({count}));
  };
  const TensorId flat = with_newest(builder.Reshaped(in(4), {count}), responses);
  const TensorId longer = builder.Emit(Pad{}, {flat}, builder.Floats({count + 1}));
  const TensorId aged = builder.Emit(MakeCopy(std::array{count}, std::array<int64_t, 1>{1}, 1),
                                     {longer}, builder.Floats({count}));
  builder.Store(with_newest(aged, AddZeros(builder, ends)), builder.Out(0));
  const TensorId memory = builder.Reshaped(flat, whole);
  const TensorId rows =
      builder.Reshaped(EmitBinary(builder, Opcode::kMultiply, memory, in(2)),
                       {params.batches, params.units, params.rank * params.memory});
  TensorId sums = builder.Emit(Reduce{Reduce::kSum, {2, 3}}, {rows},
                               builder.Floats({params.batches, params.units}));
  if (builder.operation().has_input(3)) sums = EmitBinary(builder, Opcode::kAdd, sums, in(3));
  builder.Store(EmitActivation(builder, sums, params.activation), builder.Out(1));
  return absl::OkStatus();
}

constexpr Lowering kRecurrentLowerings[] = {
    {ANEURALNETWORKS_RNN, LowerLayer, CheckRecurrent},
    {ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN, LowerLayer, CheckSequence},
    {ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_RNN, LowerLayer, CheckSequence},
    {ANEURALNETWORKS_SVDF, LowerSvdf, CheckSvdf},
    {ANEURALNETWORKS_LSTM, LowerLayer, CheckRecurrent},
    {ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_LSTM, LowerLayer, CheckSequence},
    {ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_LSTM, LowerLayer, CheckSequence},
    {ExtensionCode(NNSL_QUANTIZED_SEQUENCE_LSTM), LowerLayer, CheckOfBytes<12>},
    {ANEURALNETWORKS_QUANTIZED_16BIT_LSTM, LowerFixedPoint, CheckFixedPoint<12>},
    {ANEURALNETWORKS_QUANTIZED_LSTM, LowerFixedPoint, CheckFixedPoint<17>},
};

}  // namespace

std::span<const Lowering> RecurrentLowerings() { return kRecurrentLowerings; }

}  // namespace nnsl::ir
