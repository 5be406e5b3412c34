#include <algorithm>
#include <array>
#include <vector>

#include "hal/ops/recurrent.h"
#include "hal/sdk/compiler/builder.h"

namespace nnsl::ir {
namespace {

// Both operations have the sequence at 0, and the gates' input and recurrent weights at 1 to 8.
struct LstmInputs {
  int biases;
  int hidden;  // The cell state follows it.
  int cell_clip;
  int time_major;
};
constexpr LstmInputs kFloatInputs = {.biases = 12, .hidden = 18, .cell_clip = 21, .time_major = 23};
constexpr LstmInputs kByteInputs = {.biases = 9, .hidden = 13, .cell_clip = 15, .time_major = 16};

// Positions among the operation's inputs, in the order of an Lstm node's.
std::vector<int> NodeInputs(const LstmInputs& at) {
  std::vector<int> positions = {0, at.hidden, at.hidden + 1};
  for (int weights = 1; weights <= 2 * kGateCount; ++weights) positions.push_back(weights);
  for (int gate = 0; gate < kGateCount; ++gate) positions.push_back(at.biases + gate);
  return positions;
}

template <const LstmInputs& kAt>
absl::Status CheckLstm(Operation operation, const Capabilities& capabilities) {
  if (!capabilities.recurrent) return OpFailed("no kernel for this operation");
  const std::vector<int> positions = NodeInputs(kAt);
  for (const int position : std::span(positions).subspan(Lstm::kInputWeights)) {
    if (!operation.input(position).is_constant()) {
      return OpFailed("needs constant weights and biases for all four gates");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckFloatLstm(Operation operation, const Capabilities& capabilities) {
  NNSL_RETURN_IF_ERROR(CheckLstm<kFloatInputs>(operation, capabilities));
  for (const int extra : {9, 10, 11, 16, 17, 24, 25, 26, 27}) {
    if (operation.has_input(extra))
      return OpFailed("no peephole, projection or layer normalization");
  }
  constexpr int kActivation = 20;
  constexpr int32_t kTanhCode = 4;
  const std::span<const int32_t> activation = operation.input(kActivation).values<int32_t>();
  if (activation.empty() || activation[0] != kTanhCode) return OpFailed("no activation but tanh");
  return absl::OkStatus();
}

template <const LstmInputs& kAt>
absl::Status LowerLstm(Builder& builder) {
  const Operation operation = builder.operation();
  const Operand clip = operation.input(kAt.cell_clip);
  Node node = {.kind = Lstm{.time_major = operation.input(kAt.time_major).values<uint8_t>()[0] != 0,
                            .cell_clip = clip.type() == Type::kFloat16Scalar
                                             ? static_cast<float>(clip.values<Half>()[0])
                                             : clip.values<float>()[0]}};
  for (const int position : NodeInputs(kAt)) node.inputs.push_back(builder.In(position));
  for (int output = 0; output < 3; ++output) {
    const TensorId state = node.inputs[output];
    node.outputs.push_back(output < operation.output_count()
                               ? builder.Out(output)
                               : builder.graph().AddLike(state, builder.tensor(state).shape));
  }
  builder.Emit(std::move(node));
  return absl::OkStatus();
}

// A plain RNN is written out step by step, and SVDF in terms of simpler nodes.
absl::Status CheckWrittenOut(Operation operation, const Capabilities& capabilities) {
  constexpr int32_t kMostSteps = 4096;
  if (!capabilities.recurrent) return OpFailed("no kernel for this operation");
  if (operation.input(0).type() != Type::kFloat32) return OpFailed("no type but float32");
  const Shape input = operation.input(0).shape();
  const bool is_short = operation.code() != ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN ||
                        (input.is_known() && std::max(input[0], input[1]) <= kMostSteps);
  return is_short ? absl::OkStatus() : OpFailed("no sequence that may be longer than ", kMostSteps);
}

TensorId Floats(Builder& builder, const Shape& shape) {
  return builder.graph().Add({.shape = shape});
}

TensorId Zeros(Builder& builder, int32_t count) {
  return builder.graph().AddConstant(Type::kFloat32, {count}, std::vector<float>(count));
}

TensorId EmitActivatedSum(Builder& builder, TensorId a, TensorId b, CellActivation activation,
                          TensorId output) {
  std::vector<Instruction> steps = {{Opcode::kAdd}};
  if (activation == CellActivation::kRelu) steps.push_back(ClampTo(kRelu));
  if (activation == CellActivation::kRelu1) steps.push_back(ClampTo(kRelu1));
  if (activation == CellActivation::kRelu6) steps.push_back(ClampTo(kRelu6));
  if (activation == CellActivation::kTanh) steps.push_back({Opcode::kTanh});
  if (activation == CellActivation::kSigmoid) steps.push_back({Opcode::kLogistic});
  return builder.Compute(std::array{a, b}, steps, output);
}

// The first elements of rows that are `pitch` apart, from `offset` on.
TensorId EmitColumns(Builder& builder, TensorId input, int64_t offset, int64_t pitch,
                     const Shape& shape) {
  const std::array extents = {static_cast<int32_t>(shape.Product(0, shape.rank - 1)), shape.back()};
  return builder.Emit(MakeCopy(extents, std::array<int64_t, 2>{pitch, 1}, offset), {input},
                      Floats(builder, shape));
}

absl::Status LowerRnn(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const RecurrentParams params, DecodeRecurrent(builder.operation()));
  const Direction& at = params.directions[0];
  const Gate& gate = at.gates[kCellGate];
  const Sequence& sequence = params.sequence;
  const Shape state = {sequence.batches, at.units};
  const TensorId driven =
      builder.Emit(Dense{}, {builder.In(at.input), builder.In(gate.weights), builder.In(gate.bias)},
                   Floats(builder, {sequence.steps * sequence.batches, at.units}));
  const TensorId zeros = Zeros(builder, at.units);
  TensorId hidden = builder.In(at.hidden);
  std::vector<TensorId> steps;
  for (int32_t step = 0; step < sequence.steps; ++step) {
    const TensorId drive = EmitColumns(builder, driven, sequence.Row(step, 0) * at.units,
                                       sequence.Row(0, 1) * at.units, state);
    const TensorId echo = builder.Emit(Dense{}, {hidden, builder.In(gate.recurrent_weights), zeros},
                                       Floats(builder, state));
    hidden = steps.emplace_back(
        EmitActivatedSum(builder, echo, drive, params.activation, Floats(builder, state)));
  }
  const int axis = sequence.time_major ? 0 : 1;
  Shape joined = state;
  joined[axis] *= sequence.steps;
  builder.Emit(Reshape{}, {builder.Emit(Concatenate{axis}, steps, Floats(builder, joined))},
               builder.Out(at.output));
  if (at.last_hidden != kAbsent) {
    builder.Emit(MakeConversion(hidden, builder.Out(at.last_hidden)));
  }
  return absl::OkStatus();
}

absl::Status LowerSvdf(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const SvdfParams params, DecodeSvdf(builder.operation()));
  const int32_t filters = params.units * params.rank;
  const Shape whole = {params.batches, filters, params.memory};
  const Shape kept = {params.batches, filters, params.memory - 1};
  const TensorId responses =
      builder.Emit(Dense{}, {builder.In(0), builder.In(1), Zeros(builder, filters)},
                   Floats(builder, {params.batches, filters}));
  TensorId memory =
      builder.Emit(Reshape{}, {responses}, Floats(builder, {params.batches, filters, 1}));
  if (params.memory == 1) {
    builder.Fill(0, builder.Out(0));
  } else {
    const TensorId earlier = EmitColumns(builder, builder.In(4), 0, params.memory, kept);
    memory = builder.Emit(Concatenate{2}, {earlier, memory}, Floats(builder, whole));
    const TensorId later = EmitColumns(builder, memory, 1, params.memory, kept);
    builder.Emit(Reshape{}, {builder.Emit(Pad{}, {later}, Floats(builder, whole))}, builder.Out(0));
  }
  const TensorId terms =
      builder.Compute(std::array{memory, builder.In(2)}, std::array{Instruction{Opcode::kMultiply}},
                      Floats(builder, whole));
  const TensorId rows =
      builder.Emit(Reshape{}, {terms},
                   Floats(builder, {params.batches, params.units, params.rank * params.memory}));
  const TensorId sums = builder.Emit(Reduce{Reduce::kSum, {2, 3}}, {rows},
                                     Floats(builder, {params.batches, params.units}));
  const TensorId bias = builder.operation().has_input(3) ? builder.In(3) : Zeros(builder, 1);
  EmitActivatedSum(builder, sums, bias, params.activation, builder.Out(1));
  return absl::OkStatus();
}

constexpr Lowering kLowerRecurrentLowerings[] = {
    {ANEURALNETWORKS_RNN, LowerRnn, CheckWrittenOut},
    {ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN, LowerRnn, CheckWrittenOut},
    {ANEURALNETWORKS_SVDF, LowerSvdf, CheckWrittenOut},
    {ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_LSTM, LowerLstm<kFloatInputs>, CheckFloatLstm},
    {ExtensionCode(NNSL_QUANTIZED_SEQUENCE_LSTM), LowerLstm<kByteInputs>, CheckLstm<kByteInputs>},
};

}  // namespace

std::span<const Lowering> RecurrentLowerings() { return kLowerRecurrentLowerings; }

}  // namespace nnsl::ir
