#include "hal/sdk/compiler/cells.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

namespace nnsl::ir {
namespace {

constexpr TensorId kNoTensor = -1;

TensorId EmitUnary(Builder& builder, const Instruction& instruction, TensorId input) {
  return builder.Compute(std::array{input}, std::array{instruction},
                         builder.Floats(builder.tensor(input).shape));
}

// One direction of a layer. float16 is widened, so that no step rounds what the next one reads.
class Pass {
 public:
  Pass(Builder& builder, const RecurrentParams& params, const Direction& direction)
      : builder_(builder),
        params_(params),
        sequence_(params.sequence),
        at_(direction),
        hidden_(builder.Reshaped(In(at_.hidden), {sequence_.batches, at_.hidden_size})),
        cell_(at_.cell == kAbsent
                  ? kNoTensor
                  : builder.Reshaped(In(at_.cell), {sequence_.batches, at_.units})) {}

  // Stores the last states, and returns the hidden state after each step, in the input's order.
  TensorId Emit() && {
    const TensorId outputs = SuitsOneNode() ? EmitOneNode() : WriteOut();
    if (at_.last_hidden != kAbsent) builder_.Store(hidden_, builder_.Out(at_.last_hidden));
    if (at_.last_cell != kAbsent) builder_.Store(cell_, builder_.Out(at_.last_cell));
    return outputs;
  }

 private:
  // One gate's tensors, of which some may be kNoTensor.
  struct GateTensors {
    TensorId drive;  // The part of the sum that waits for no state, with time as its first axis.
    TensorId recurrent_weights, peephole, norm, bias;
  };

  TensorId In(int position) {
    if (position == kAbsent) return kNoTensor;
    const TensorId input = builder_.In(position);
    return builder_.tensor(input).type == Type::kFloat16 ? builder_.AsFloats(input) : input;
  }

  int time_axis() const { return sequence_.time_major ? 0 : 1; }
  Shape SequenceOf(int32_t length) const {
    Shape shape = {sequence_.batches, sequence_.batches, length};
    shape[time_axis()] = sequence_.steps;
    return shape;
  }
  TensorId InSequence(int position) {
    return builder_.Reshaped(In(position),
                             SequenceOf(builder_.operation().input(position).shape().back()));
  }

  bool SuitsOneNode() const {
    const Operation operation = builder_.operation();
    const auto is_constant = [&](int position) {
      return position != kAbsent && operation.input(position).is_constant();
    };
    const auto is_plain = [&](const Gate& gate) {
      return is_constant(gate.weights) && is_constant(gate.recurrent_weights) &&
             is_constant(gate.bias) && gate.peephole == kAbsent && gate.norm == kAbsent;
    };
    // That node takes one sequence at a time, and so reads the weights again for each.
    const bool shares_weights = IsFloat(operation.input(0).type()) && sequence_.batches >= 4 &&
                                at_.units >= 32 && sequence_.steps <= kMostStepsWrittenOut;
    return std::ranges::all_of(at_.gates, is_plain) && at_.projection == kAbsent &&
           at_.aux_input == kAbsent && params_.activation == CellActivation::kTanh &&
           !shares_weights;
  }

  TensorId InOrderOfSteps(TensorId sequence) {
    if (!at_.reversed) return sequence;
    const Shape shape = builder_.tensor(sequence).shape;
    std::array strides = DenseStrides(shape);
    const int64_t last = (sequence_.steps - 1) * strides[time_axis()];
    strides[time_axis()] *= -1;
    return builder_.Emit(MakeCopy({shape.begin(), shape.end()}, strides, last), {sequence},
                         builder_.Floats(shape));
  }

  TensorId EmitOneNode() {
    Node node = {.kind = Lstm{sequence_.time_major, params_.cell_clip},
                 .inputs = {InOrderOfSteps(InSequence(at_.input)), hidden_, cell_}};
    for (const auto part : {&Gate::weights, &Gate::recurrent_weights, &Gate::bias}) {
      for (const Gate& gate : at_.gates) node.inputs.push_back(In(gate.*part));
    }
    Graph& graph = builder_.graph();
    hidden_ = graph.AddLike(hidden_, {sequence_.batches, at_.units});
    cell_ = graph.AddLike(cell_, {sequence_.batches, at_.units});
    node.outputs = {graph.AddLike(hidden_, SequenceOf(at_.units)), hidden_, cell_};
    return InOrderOfSteps(builder_.Emit(std::move(node)));
  }

  TensorId TimeMajor(int position) {
    if (position == kAbsent) return kNoTensor;
    const TensorId input = InSequence(position);
    if (sequence_.time_major) return input;
    const Shape shape = builder_.tensor(input).shape;
    return builder_.Permute(input, {shape, {1, 0, 2}},
                            builder_.Floats({shape[1], shape[0], shape[2]}));
  }

  TensorId Product(TensorId rows, TensorId weights, TensorId bias) {
    const Shape matrix = builder_.tensor(weights).shape;
    const auto count = static_cast<int32_t>(builder_.tensor(rows).shape.count() / matrix[1]);
    return builder_.Emit(Dense{}, {rows, weights, bias}, builder_.Floats({count, matrix[0]}));
  }
  TensorId Add(TensorId a, TensorId b) { return EmitBinary(builder_, Opcode::kAdd, a, b); }
  TensorId Multiply(TensorId a, TensorId b) {
    return EmitBinary(builder_, Opcode::kMultiply, a, b);
  }
  TensorId Clip(TensorId x, float limit) {
    if (limit == 0) return x;
    return EmitUnary(builder_, {.opcode = Opcode::kClamp, .p = -limit, .q = limit}, x);
  }

  TensorId WriteOut() {
    zeros_ = AddZeros(builder_, at_.units);
    const TensorId input = TimeMajor(at_.input);
    const TensorId aux_input = TimeMajor(at_.aux_input);
    for (int index = 0; index < kGateCount; ++index) {
      const Gate& gate = at_.gates[index];
      if (!gate.is_present()) continue;
      const TensorId bias = In(gate.bias);
      TensorId drive = Product(input, In(gate.weights), gate.norm == kAbsent ? bias : zeros_);
      if (aux_input != kNoTensor)
        drive = Add(Product(aux_input, In(gate.aux_weights), zeros_), drive);
      gates_[index] = {drive, In(gate.recurrent_weights), In(gate.peephole), In(gate.norm), bias};
    }
    const TensorId projection = In(at_.projection);
    const TensorId projection_bias = at_.projection_bias == kAbsent
                                         ? AddZeros(builder_, at_.hidden_size)
                                         : In(at_.projection_bias);

    std::vector<TensorId> outputs(sequence_.steps);
    for (int32_t i = 0; i < sequence_.steps; ++i) {
      const int32_t step = at_.reversed ? sequence_.steps - 1 - i : i;
      hidden_ = cell_ == kNoTensor ? GateValue(kCellGate, step) : AdvanceLstm(step);
      if (projection != kNoTensor) {
        hidden_ = Clip(Product(hidden_, projection, projection_bias), params_.projection_clip);
      }
      outputs[step] = hidden_;
    }
    if (outputs.size() == 1) return hidden_;
    Shape joined = {sequence_.batches, at_.hidden_size};
    joined[time_axis()] *= sequence_.steps;
    return builder_.Emit(Concatenate{time_axis()}, std::move(outputs), builder_.Floats(joined));
  }

  TensorId AdvanceLstm(int32_t step) {
    const TensorId forget = GateValue(kForgetGate, step);
    const TensorId candidate = GateValue(kCellGate, step);
    if (at_.gates[kInputGate].is_present()) {
      const TensorId admitted = Multiply(GateValue(kInputGate, step), candidate);
      cell_ = Add(Multiply(forget, cell_), admitted);
    } else {
      cell_ = Add(Multiply(EmitBinary(builder_, Opcode::kSubtract, cell_, candidate), forget),
                  candidate);
    }
    cell_ = Clip(cell_, params_.cell_clip);
    const TensorId output = GateValue(kOutputGate, step);  // Its peephole sees the new cell state.
    return Multiply(output, EmitActivation(builder_, cell_, params_.activation));
  }

  TensorId GateValue(GateIndex index, int32_t step) {
    const GateTensors& gate = gates_[index];
    const Shape shape = {sequence_.batches, at_.units};
    TensorId sum = gate.drive;
    if (sequence_.steps > 1) {
      sum = builder_.Emit(
          MakeCopy({shape.begin(), shape.end()}, DenseStrides(shape), step * shape.count()), {sum},
          builder_.Floats(shape));
    }
    sum = Add(Product(hidden_, gate.recurrent_weights, zeros_), sum);
    if (gate.peephole != kNoTensor) sum = Add(Multiply(cell_, gate.peephole), sum);
    if (gate.norm != kNoTensor) {
      sum = builder_.Emit(Normalize{Normalize::kStandard, {1, 2}, kCellNormEpsilon}, {sum},
                          builder_.Floats(shape));
      sum = Add(Multiply(sum, gate.norm), gate.bias);
    }
    return EmitActivation(builder_, sum,
                          index == kCellGate ? params_.activation : CellActivation::kSigmoid);
  }

  Builder& builder_;
  const RecurrentParams& params_;
  const Sequence& sequence_;
  const Direction& at_;
  TensorId hidden_;  // The states so far.
  TensorId cell_;
  TensorId zeros_ = kNoTensor;
  std::array<GateTensors, kGateCount> gates_ = {};
};

}  // namespace

void EmitRecurrentLayer(Builder& builder, const RecurrentParams& params) {
  const bool merged = params.directions.back().output_column > 0;
  const int32_t rows = params.sequence.steps * params.sequence.batches;
  std::vector<TensorId> parts;
  for (const Direction& direction : params.directions) {
    const TensorId outputs = Pass(builder, params, direction).Emit();
    if (merged) {
      parts.push_back(builder.Reshaped(outputs, {rows, direction.hidden_size}));
    } else {
      builder.Store(outputs, builder.Out(direction.output));
    }
  }
  if (merged) {
    const TensorId joined = builder.Floats({rows, params.outputs[0].back()});
    builder.Store(builder.Emit(Concatenate{1}, std::move(parts), joined), builder.Out());
  }
  if (params.scratch != kAbsent) builder.Fill(0, builder.Out(params.scratch));
}

TensorId EmitActivation(Builder& builder, TensorId input, CellActivation activation) {
  switch (activation) {
    case CellActivation::kRelu:
      return EmitUnary(builder, ClampTo(kRelu), input);
    case CellActivation::kRelu1:
      return EmitUnary(builder, ClampTo(kRelu1), input);
    case CellActivation::kRelu6:
      return EmitUnary(builder, ClampTo(kRelu6), input);
    case CellActivation::kTanh:
      return EmitUnary(builder, {Opcode::kTanh}, input);
    case CellActivation::kSigmoid:
      return EmitUnary(builder, {Opcode::kLogistic}, input);
    case CellActivation::kNone:
      break;
  }
  return input;
}

TensorId EmitBinary(Builder& builder, Opcode opcode, TensorId a, TensorId b) {
  return builder.Compute(std::array{a, b}, std::array{Instruction{opcode}},
                         builder.Floats(builder.tensor(a).shape));
}

TensorId AddZeros(Builder& builder, int32_t count) {
  return builder.graph().AddConstant(Type::kFloat32, {count}, std::vector<float>(count));
}

}  // namespace nnsl::ir
