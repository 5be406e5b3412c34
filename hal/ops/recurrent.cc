#include "hal/ops/recurrent.h"

#include <cmath>
#include <string_view>

#include "hal/ops/recurrent_slots.h"
#include "hal/ops/signature.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

const Signature& SignatureOf(Operation operation) {
  return nnsl::SignatureOf(*FindDefinition(operation.code()), operation);
}

// An input that is absent passes.
absl::Status CheckInput(Operation operation, int position, const Shape& expected) {
  if (position == kAbsent || operation.input(position).shape() == expected) return absl::OkStatus();
  const Placed input = PlacedAt(SignatureOf(operation), operation, position);
  return CheckShape(input.Label(), input.operand.shape(), expected);
}

// Android reads a state whatever its shape, so only its size must be right.
absl::Status CheckState(Operation operation, int position, int32_t batches, int32_t size) {
  if (position != kAbsent && operation.input(position).shape().count() == int64_t{batches} * size) {
    return absl::OkStatus();
  }
  return CheckInput(operation, position, {batches, size});
}

absl::StatusOr<CellActivation> DecodeCellActivation(const Arguments& arguments,
                                                    CellActivation fallback) {
  using enum CellActivation;
  const CellActivation activation{arguments.Int("activation", static_cast<int32_t>(fallback))};
  if ((activation >= kNone && activation <= kTanh) || activation == kSigmoid) return activation;
  return BadData(arguments.Int("activation"), " is not an activation");
}

absl::StatusOr<Sequence> DecodeSequence(const Arguments& arguments) {
  const Operand input = arguments["input"];
  if (input.rank() == 2) return Sequence{.batches = input.extent(0)};
  bool time_major = false;
  if (arguments["time_major"].type() == Type::kBoolScalar) {
    time_major = arguments.Flag("time_major");
  } else {
    NNSL_ASSIGN_OR_RETURN(const int32_t number, arguments.IntBetween("time_major", 0, 1));
    time_major = number == 1;
  }
  return Sequence{input.extent(time_major ? 0 : 1), input.extent(time_major ? 1 : 0), time_major};
}

Gate FindGate(const Arguments& arguments, int index, std::string_view group) {
  const auto find = [&](const GateNames& names) { return arguments.Position(names[index], group); };
  return {find(kWeightNames),   find(kAuxWeightNames), find(kRecurrentWeightNames),
          find(kPeepholeNames), find(kNormNames),      find(kBiasNames)};
}

// Which inputs a direction has, before any is checked.
Direction FindDirection(Operation operation, std::string_view group) {
  const Arguments arguments(operation);
  Direction direction = {.reversed = group == kBackward,
                         .input = arguments.Position("input"),
                         .projection = arguments.Position("projection", group),
                         .projection_bias = arguments.Position("projection_bias", group),
                         .hidden = arguments.Position("hidden", group),
                         .cell = arguments.Position("cell", group)};
  for (int index = 0; index < kGateCount; ++index) {
    direction.gates[index] = FindGate(arguments, index, group);
  }
  const Gate& cell_gate = direction.gates[kCellGate];
  direction.units = operation.input(cell_gate.weights).extent(0);
  direction.hidden_size = direction.projection == kAbsent
                              ? direction.units
                              : operation.input(direction.projection).extent(0);
  // An auxiliary input with no weights of its own is the backward direction's only input.
  if (cell_gate.aux_weights != kAbsent) {
    direction.aux_input = arguments.Position("aux_input");
  } else if (direction.reversed && arguments.Has("aux_input")) {
    direction.input = arguments.Position("aux_input");
  }
  return direction;
}

absl::Status CheckGate(Operation operation, const Direction& direction, int index) {
  const Gate& gate = direction.gates[index];
  const Gate& last =
      direction.gates[kOutputGate].is_present() ? direction.gates[kOutputGate] : gate;
  const auto differ = [](int a, int b) { return (a == kAbsent) != (b == kAbsent); };
  if (differ(gate.weights, gate.recurrent_weights) || (gate.is_present() && gate.bias == kAbsent)) {
    return BadData("the input gate needs its two weights and its bias, or neither of the weights");
  }
  if (!gate.is_present()) return absl::OkStatus();
  if (differ(gate.norm, last.norm) ||
      (index != kCellGate && differ(gate.peephole, last.peephole))) {
    return BadData("peepholes and layer normalization are each for all gates or for none");
  }
  if (differ(gate.aux_weights, direction.aux_input)) {
    return BadData("auxiliary weights need an auxiliary input, and are for all gates or for none");
  }
  const auto features = [&](int input) {
    return input == kAbsent ? 0 : operation.input(input).shape().back();
  };
  const int32_t units = direction.units;
  NNSL_RETURN_IF_ERROR(CheckInput(operation, gate.weights, {units, features(direction.input)}));
  NNSL_RETURN_IF_ERROR(
      CheckInput(operation, gate.aux_weights, {units, features(direction.aux_input)}));
  NNSL_RETURN_IF_ERROR(
      CheckInput(operation, gate.recurrent_weights, {units, direction.hidden_size}));
  for (const int vector : {gate.peephole, gate.norm, gate.bias}) {
    NNSL_RETURN_IF_ERROR(CheckInput(operation, vector, {units}));
  }
  return absl::OkStatus();
}

absl::StatusOr<Direction> DecodeDirection(Operation operation, std::string_view group,
                                          const Sequence& sequence) {
  const Direction direction = FindDirection(operation, group);
  const int32_t hidden_size = direction.hidden_size;
  if (direction.units == 0 || hidden_size == 0) return BadData("the layer has no units");
  for (int index = 0; index < kGateCount; ++index) {
    NNSL_RETURN_IF_ERROR(CheckGate(operation, direction, index));
  }
  if (direction.projection == kAbsent && direction.projection_bias != kAbsent) {
    return BadData("there is a projection bias, but no projection");
  }
  NNSL_RETURN_IF_ERROR(CheckInput(operation, direction.projection, {hidden_size, direction.units}));
  NNSL_RETURN_IF_ERROR(CheckInput(operation, direction.projection_bias, {hidden_size}));
  NNSL_RETURN_IF_ERROR(CheckState(operation, direction.hidden, sequence.batches, hidden_size));
  NNSL_RETURN_IF_ERROR(CheckState(operation, direction.cell, sequence.batches, direction.units));
  return direction;
}

// The shape of the operation's input, with rows of another length.
Shape WithRows(Operation operation, int32_t length) {
  Shape shape = operation.input(0).shape();
  shape[shape.rank - 1] = length;
  return shape;
}

// Gives the output with that slot its meaning and its shape.
void AddOutput(Operation operation, const Slot& slot, RecurrentParams& params) {
  Direction& direction = params.directions[slot.group == kBackward ? 1 : 0];
  const auto add = [&](int& position, const Shape& shape) {
    position = static_cast<int>(params.outputs.size());
    params.outputs.push_back(shape);
  };
  const int32_t batches = params.sequence.batches;
  if (slot.name == "output") {
    add(direction.output, WithRows(operation, direction.hidden_size));
  } else if (slot.name == "hidden") {
    add(direction.last_hidden, {batches, direction.hidden_size});
  } else if (slot.name == "cell") {
    add(direction.last_cell, {batches, direction.units});
  } else {
    const int64_t gates = direction.gates[kInputGate].is_present() ? 4 : 3;
    add(params.scratch, {batches, ToExtent(gates * direction.units)});
  }
}

// With merge_outputs, the backward output is left out of the list and joins the forward one.
absl::Status DecodeOutputs(Operation operation, RecurrentParams& params) {
  const std::span slots = SignatureOf(operation).outputs;
  const bool merged = Arguments(operation).Flag("merge_outputs");
  const int count = operation.output_count();
  if (const int slots_used = count + (merged ? 1 : 0);
      params.directions.size() == 2 && slots_used != 2 && slots_used != std::ssize(slots)) {
    return BadData("the number of outputs cannot be ", count, " when merge_outputs is ",
                   merged ? "true" : "false");
  }
  for (const Slot& slot : slots) {
    if (merged && slot.group == kBackward && slot.name == "output") {
      Direction& backward = params.directions[1];
      backward.output = 0;
      backward.output_column = params.directions[0].hidden_size;
      params.outputs[0] =
          WithRows(operation, ToExtent(int64_t{backward.output_column} + backward.hidden_size));
    } else if (std::ssize(params.outputs) < count) {
      AddOutput(operation, slot, params);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RecurrentParams> DecodeRecurrent(Operation operation) {
  const Arguments arguments(operation);
  RecurrentParams params = {.cell_clip = arguments.Real("cell_clip"),
                            .projection_clip = arguments.Real("projection_clip")};
  if (!(params.cell_clip >= 0 && params.projection_clip >= 0)) return BadData("a clip is negative");
  NNSL_ASSIGN_OR_RETURN(params.sequence, DecodeSequence(arguments));
  if (arguments.Has("aux_input")) {
    NNSL_RETURN_IF_ERROR(CheckInput(operation, arguments.Position("aux_input"),
                                    WithRows(operation, arguments["aux_input"].shape().back())));
  }
  const auto groups = arguments.Has("merge_outputs") ? std::vector{kForward, kBackward}
                                                     : std::vector{std::string_view()};
  for (const std::string_view group : groups) {
    NNSL_ASSIGN_OR_RETURN(params.directions.emplace_back(),
                          DecodeDirection(operation, group, params.sequence));
  }
  const bool is_lstm = params.directions[0].cell != kAbsent;
  NNSL_ASSIGN_OR_RETURN(params.activation,
      DecodeCellActivation(arguments, is_lstm ? CellActivation::kTanh : CellActivation::kNone));
  NNSL_RETURN_IF_ERROR(DecodeOutputs(operation, params));
  return params;
}

absl::StatusOr<QuantizedLstmParams> DecodeQuantizedLstm(Operation operation) {
  const Arguments arguments(operation);
  QuantizedLstmParams params;
  NNSL_ASSIGN_OR_RETURN(params.lstm, DecodeRecurrent(operation));
  const float bits = std::log2(arguments["cell"].scale()) + 15;
  if (!(std::abs(bits - std::round(bits)) < 1e-3F && bits > -0.5F && bits < 6.5F)) {
    return BadData("the cell state's scale ", arguments["cell"].scale(),
                   " is not a power of two from 2^-15 to 2^-9");
  }
  params.cell_integer_bits = static_cast<int>(std::round(bits));
  for (int index = 0; index < kGateCount; ++index) {
    const Gate& gate = params.lstm.directions[0].gates[index];
    if (!gate.is_present() || gate.norm == kAbsent) continue;
    NNSL_ASSIGN_OR_RETURN(params.gate_scales[index], arguments.PositiveReal(kScaleNames[index]));
  }
  NNSL_ASSIGN_OR_RETURN(params.hidden_scale, arguments.PositiveReal("hidden_scale"));
  NNSL_ASSIGN_OR_RETURN(params.hidden_zero_point,
                        arguments.IntBetween("hidden_zero_point", -128, 127));
  return params;
}

absl::StatusOr<SvdfParams> DecodeSvdf(Operation operation) {
  const Arguments arguments(operation);
  const Operand input = arguments["input"];
  const int32_t filters = arguments["time_weights"].extent(0);
  SvdfParams params = {.batches = input.extent(0),
                       .features = input.extent(1),
                       .memory = arguments["time_weights"].extent(1)};
  NNSL_ASSIGN_OR_RETURN(params.rank, arguments.IntAtLeast("rank", 1));
  NNSL_ASSIGN_OR_RETURN(params.activation, DecodeCellActivation(arguments, CellActivation::kNone));
  if (params.memory == 0) return BadData("the time weights are empty");
  if (filters % params.rank != 0) {
    return BadData(filters, " filters are not a multiple of rank ", params.rank);
  }
  params.units = filters / params.rank;
  NNSL_RETURN_IF_ERROR(
      CheckInput(operation, arguments.Position("feature_weights"), {filters, params.features}));
  NNSL_RETURN_IF_ERROR(CheckInput(operation, arguments.Position("bias"), {params.units}));
  NNSL_RETURN_IF_ERROR(CheckState(operation, arguments.Position("state"), params.batches,
                                  ToExtent(int64_t{filters} * params.memory)));
  return params;
}

}  // namespace nnsl
