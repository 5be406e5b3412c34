// Recurrent layers. Each is lowered to NNAPI's operation for one direction of a whole sequence.
#include <algorithm>

#include "clients/tflite/error.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/folding.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

// An LSTM has 17 weights and biases, in the same order in both formats: four for the input, four
// for the hidden state, three peepholes, four biases, and a projection with its bias.
constexpr size_t kLstmWeights = 17;
constexpr size_t kGates = 4;
constexpr size_t kRecurrentWeights = 4;
constexpr size_t kPeepholes = 8;
constexpr size_t kBiases = 11;
constexpr size_t kProjection = 15;
constexpr size_t kOutputGate = 3;
constexpr size_t kNone = SIZE_MAX / 2;  // Stays beyond any operator's inputs if added to.

// Where an operator keeps one direction's operands: the index of the first of each group.
struct Direction {
  size_t weights;
  size_t state;
  size_t auxiliary_weights = kNone;
  size_t normalization = kNone;
};

// A sequence of vectors, or a batch of them.
struct Series {
  Tensor values;
  bool time_major;

  int64_t batch() const { return values.extent(time_major ? 1 : 0); }
  Series Reversed() const { return {Reverse(values, time_major ? 0 : 1), time_major}; }
  TensorType ResultType(Tensor state) const {
    return {state.format(), values.shape().With(2, state.extent(1))};
  }
};

// Early converters wrote the symmetric int8 weights of float layers under the type uint8.
Tensor RealWeights(const Operator& op, size_t input) {
  const Tensor weights = op.optional_input(input);
  if (!weights || weights.element() != Element::kUint8) return op.optional_real(input);
  return ToFloat(AsSymmetricInt8(weights));
}

// Weights for an input that has the auxiliary input joined to it, if there is one.
Tensor InputWeights(const Operator& op, size_t input, size_t auxiliary) {
  const Tensor weights = RealWeights(op, input);
  if (!weights || !op.has_input(auxiliary)) return weights;
  return Concatenate({weights, RealWeights(op, auxiliary)}, 1);
}

// NNAPI's recurrent operations number their activations as the file does.
int64_t ActivationCode(schema::Activation activation) { return static_cast<int64_t>(activation); }

// Drivers take a recurrent layer whole only if its weights are constants, and not the result of
// widening float16 or 8-bit ones.
void FoldWeights(const Arguments& inputs) {
  Tensors weights;
  for (const Argument& input : inputs) {
    const Tensor* tensor = std::get_if<Tensor>(&input);
    if (tensor != nullptr && *tensor && (*tensor)->is_static) weights.push_back(*tensor);
  }
  Fold(weights);
}

// Adds an operation whose outputs are the sequence and then the new value of each state.
Tensor Recur(const Operator& op, Opcode code, Arguments inputs, const Series& series,
             size_t first_state, const Tensors& states) {
  std::vector<TensorType> types{series.ResultType(states.front())};
  if (types.front().shape.count() == 0) return op.graph().Zeros(types.front());  // No step.
  FoldWeights(inputs);
  for (const Tensor state : states) types.push_back(state.type());
  const Tensors results = op.graph().AddMany(code, std::move(inputs), std::move(types));
  for (size_t i = 0; i < states.size(); ++i) op.SetState(first_state + i, results[i + 1]);
  return results.front();
}

// The hidden state and the cell state.
Tensors LstmStates(const Operator& op, const Series& series, const Direction& at) {
  const Tensor recurrent = op.input(at.weights + kRecurrentWeights + kOutputGate, 2);
  return {op.state(at.state, {series.batch(), recurrent.extent(1)}),
          op.state(at.state + 1, {series.batch(), recurrent.extent(0)})};
}

// Whether it is the plain integer LSTM that Keras's layer becomes.
bool IsPlainIntegerLstm(const Operator& op, const Series& series, const Direction& at) {
  const auto is_int8 = [](Tensor x) {
    return x && x.element() == Element::kInt8 && x.format().is_quant8();
  };
  for (size_t i = 0; i < 2 * kGates; ++i) {
    if (!is_int8(op.optional_input(at.weights + i))) return false;
  }
  for (const size_t extra : {at.weights + kPeepholes + 1, at.weights + kProjection,
                             at.normalization + 1, at.auxiliary_weights + 1}) {
    if (op.has_input(extra)) return false;
  }
  const Tensors states = LstmStates(op, series, at);
  return is_int8(series.values) && is_int8(states[0]) && states[1].element() == Element::kInt16;
}

Tensor IntegerLstm(const Operator& op, const Series& series, const Direction& at, float cell_clip) {
  Arguments inputs{series.values};
  for (size_t i = 0; i < 2 * kGates; ++i) {
    const Tensor weights = op.input(at.weights + i);
    const Format symmetric{
        .element = Element::kInt8, .scale = weights.format().scale, .symmetric = true};
    inputs.emplace_back(Reinterpret(weights, {symmetric, weights.shape()}));
  }
  for (size_t i = 0; i < kGates; ++i) inputs.emplace_back(op.input(at.weights + kBiases + i));
  const Tensors states = LstmStates(op, series, at);
  inputs.insert(inputs.end(), {states[0], states[1], cell_clip, series.time_major});
  return Recur(op, NNSL_QUANTIZED_SEQUENCE_LSTM, std::move(inputs), series, at.state, states);
}

template <typename Options>
Tensor Lstm(const Operator& op, const Series& series, const Direction& at, const Options& options) {
  if (options.activation() == schema::Activation::TANH && IsPlainIntegerLstm(op, series, at)) {
    return IntegerLstm(op, series, at, options.cell_clip());
  }
  Arguments inputs{ToFloat(series.values)};
  for (size_t i = 0; i < kLstmWeights; ++i) {
    inputs.emplace_back(
        InputWeights(op, at.weights + i, i < kGates ? at.auxiliary_weights + i : kNone));
  }
  Tensors states = LstmStates(op, series, at);
  std::ranges::transform(states, states.begin(), ToFloat);
  inputs.insert(inputs.end(), {states[0], states[1], ActivationCode(options.activation()),
                               options.cell_clip(), options.proj_clip(), series.time_major});
  for (size_t i = 0; i < kGates; ++i) inputs.emplace_back(op.optional_real(at.normalization + i));
  return Recur(op, ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_LSTM, std::move(inputs), series,
               at.state, states);
}

Tensor Rnn(const Operator& op, const Series& series, const Direction& at,
           schema::Activation activation) {
  const Tensor weights = InputWeights(op, at.weights, at.auxiliary_weights);
  const Tensor state =
      ToFloat(op.state(at.state, {series.batch(), op.input(at.weights).extent(0)}));
  return Recur(
      op, ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN,
      {ToFloat(series.values), weights, RealWeights(op, at.weights + 1), op.real(at.weights + 2),
       state, ActivationCode(activation), series.time_major ? 1 : 0},
      series, at.state, {state});
}

Series OneStep(const Operator& op) { return {ExpandAxis(op.input(0, 2), 0), true}; }

// Runs `layer` in both directions. An auxiliary input with weights of its own feeds both, and one
// without is the input of the backward direction.
template <typename Options, typename Layer>
void BothWays(const Operator& op, const Options& options, size_t auxiliary,
              bool has_auxiliary_weights, const Layer& layer) {
  Tensor forward = op.input(0, 3);
  Tensor backward = forward;
  if (has_auxiliary_weights) {
    forward = backward = Concatenate({forward, op.input(auxiliary, 3)}, 2);
  } else if (op.has_input(auxiliary) && op.input(auxiliary).count() > 0) {
    backward = op.input(auxiliary, 3);
  }
  const bool time_major = options.time_major();
  forward = layer(Series{forward, time_major}, 0);
  backward =
      Series{layer(Series{backward, time_major}.Reversed(), 1), time_major}.Reversed().values;
  op.SetOutputs(options.merge_outputs() ? Tensors{Concatenate({forward, backward}, 2)}
                                        : Tensors{forward, backward});
}

constexpr Direction kOnlyLstm{.weights = 1, .state = 18, .normalization = 20};
constexpr Direction kOnlyRnn{.weights = 1, .state = 4};

void LstmStep(const Operator& op) {
  const auto& options = op.options<schema::LSTMOptions>();
  Require(options.kernel_type() == 0, "the basic kernel is not supported");
  op.SetOutput(DropAxis(Lstm(op, OneStep(op), kOnlyLstm, options), 0));
}

void SequenceLstm(const Operator& op) {
  const auto& options = op.options<schema::UnidirectionalSequenceLSTMOptions>();
  Require(!options.diagonal_recurrent_tensors(), "diagonal recurrent weights are not supported");
  op.SetOutput(Lstm(op, {op.input(0, 3), options.time_major()}, kOnlyLstm, options));
}

void BidirectionalLstm(const Operator& op) {
  constexpr Direction kDirections[] = {{1, 35, 40}, {18, 37, 44}};
  const auto& options = op.options<schema::BidirectionalSequenceLSTMOptions>();
  BothWays(op, options, 39, op.has_input(41), [&](const Series& series, int direction) {
    return Lstm(op, series, kDirections[direction], options);
  });
}

void RnnStep(const Operator& op) {
  const auto& options = op.options<schema::RNNOptions>();
  op.SetOutput(DropAxis(Rnn(op, OneStep(op), kOnlyRnn, options.activation()), 0));
}

void SequenceRnn(const Operator& op) {
  const auto& options = op.options<schema::SequenceRNNOptions>();
  op.SetOutput(Rnn(op, {op.input(0, 3), options.time_major()}, kOnlyRnn, options.activation()));
}

void BidirectionalRnn(const Operator& op) {
  constexpr Direction kDirections[] = {{1, 4, 10}, {5, 8, 11}};
  const auto& options = op.options<schema::BidirectionalSequenceRNNOptions>();
  BothWays(op, options, 9, op.has_input(10), [&](const Series& series, int direction) {
    return Rnn(op, series, kDirections[direction], options.activation());
  });
}

void Svdf(const Operator& op) {
  const auto& options = op.options<schema::SVDFOptions>();
  const int64_t batch = op.input(0, 2).extent(0);
  const Tensor time_weights = op.input(2, 2);
  Require(options.rank() > 0, "the rank ", options.rank(), " is not positive");
  const Tensor state = ToFloat(op.state(4, {batch, time_weights.count()}));
  const Tensors results = op.graph().AddMany(
      ANEURALNETWORKS_SVDF,
      {op.real(0), RealWeights(op, 1), RealWeights(op, 2), op.optional_real(3), state,
       options.rank(), ActivationCode(options.activation())},
      {state.type(), {kFloat32, {batch, time_weights.extent(0) / options.rank()}}});
  op.SetState(4, results[0]);
  op.SetOutput(results[1]);
}

constexpr Lowering kRecurrentLowerings[] = {
    {"BIDIRECTIONAL_SEQUENCE_LSTM", BidirectionalLstm},
    {"BIDIRECTIONAL_SEQUENCE_RNN", BidirectionalRnn},
    {"LSTM", LstmStep, "The full kernel only."},
    {"RNN", RnnStep},
    {"SVDF", Svdf},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", SequenceLstm, "No diagonal recurrent weights."},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", SequenceRnn},
};

}  // namespace

Family RecurrentFamily() { return {"Recurrent layers", kRecurrentLowerings}; }

}  // namespace nnsl::tflite
