// Recurrent cells, and layers that run them over a sequence.
#include <cmath>
#include <vector>

#include "testing/conformance/random/layers.h"
#include "testing/conformance/random/recipe.h"

namespace nnsl::conformance {
namespace {

constexpr int32_t kTanh = 4;  // The activation code of an LSTM.

void Append(Ids& inputs, const Ids& more) { inputs.insert(inputs.end(), more.begin(), more.end()); }

// A gain below 1 makes errors die away from step to step.
Id Matrix(CaseBuilder& b, int rows, int columns) {
  return b.Weights(b.type(), {rows, columns}, 0.7 / std::sqrt(columns));
}
Id Vector(CaseBuilder& b, int length) { return b.Input({length}, {-0.5, 0.5}, Role::kWeights); }
Id State(CaseBuilder& b, const Shape& shape) { return b.Input(shape, {-1, 1}); }
Id Nothing(CaseBuilder& b) { return b.Omitted({b.type()}); }

std::vector<Format> Results(const CaseBuilder& b, int count) {
  return std::vector(count, Format{b.type()});
}

struct Sequence {
  int batches;
  int steps;
  int features;
  bool time_major;

  static Sequence Choose(Dice& dice) {
    return {dice.Between(1, 3), dice.Between(1, 5), dice.Between(1, 20), dice.Chance(0.5)};
  }
  Shape shape() const {
    return time_major ? Shape{steps, batches, features} : Shape{batches, steps, features};
  }
};

// The weights, recurrent weights, bias and state of a plain cell.
Ids RnnCell(CaseBuilder& b, const Sequence& sequence, int units) {
  return {Matrix(b, units, sequence.features), Matrix(b, units, units), Vector(b, units),
          State(b, {sequence.batches, units})};
}

void Rnn(CaseBuilder& b, int32_t code) {
  const Sequence sequence = Sequence::Choose(b.dice());
  const bool unrolled = code == ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN;
  Ids inputs = {State(b, unrolled ? sequence.shape() : Shape{sequence.batches, sequence.features})};
  Append(inputs, RnnCell(b, sequence, b.dice().Between(1, 20)));
  inputs.push_back(b.Int(AnyFusedActivation(b.dice())));
  if (unrolled) inputs.push_back(b.Int(sequence.time_major ? 1 : 0));
  b.ApplyMany(code, inputs, Results(b, unrolled ? b.dice().Between(1, 2) : 2));
}

// How a bidirectional layer uses its auxiliary input.
enum class Linking { kNone, kCross, kParallel };

Linking AnyLinking(Dice& dice) {
  return dice.Pick({Linking::kNone, Linking::kCross, Linking::kParallel});
}

void BidirectionalRnn(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  const Sequence sequence = Sequence::Choose(dice);
  const int units[] = {dice.Between(1, 12), dice.Between(1, 12)};
  const Linking linking = AnyLinking(dice);
  const bool merged = dice.Chance(0.5);
  Ids inputs = {State(b, sequence.shape())};
  for (const int count : units) Append(inputs, RnnCell(b, sequence, count));
  inputs.push_back(linking == Linking::kNone ? Nothing(b) : State(b, sequence.shape()));
  for (const int count : units) {
    inputs.push_back(linking == Linking::kCross ? Matrix(b, count, sequence.features) : Nothing(b));
  }
  Append(inputs, {b.Int(AnyFusedActivation(dice)), b.Bool(sequence.time_major), b.Bool(merged)});
  b.ApplyMany(code, inputs, Results(b, (merged ? 1 : 2) + dice.Pick({0, 2})));
}

void Svdf(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  const Sequence sequence = Sequence::Choose(dice);
  const int units = dice.Between(1, 10);
  const int rank = dice.Between(1, 3);
  const int memory = dice.Between(2, 8);
  const Ids results = b.ApplyMany(
      code,
      {State(b, {sequence.batches, sequence.features}), Matrix(b, units * rank, sequence.features),
       Matrix(b, units * rank, memory), dice.Chance(0.7) ? Vector(b, units) : Nothing(b),
       State(b, {sequence.batches, memory * units * rank}), b.Int(rank),
       b.Int(AnyFusedActivation(dice))},
      Results(b, 2));
  b.operand(results[0]).ignored = true;  // The layout of the new state is the driver's own.
}

struct LstmOptions {
  int units;
  int outputs;
  bool coupled;  // There is no input gate.
  bool peephole;
  bool projected;
  bool normalized;

  static LstmOptions Choose(Dice& dice) {
    // Normalizing very few units would magnify errors.
    const int units = dice.Between(6, 20);
    const bool projected = dice.Chance(0.4);
    return {units,
            projected ? dice.Between(1, 12) : units,
            dice.Chance(0.3),
            dice.Chance(0.4),
            projected,
            dice.Chance(0.4)};
  }
};

// One operand for each gate, or for the three with peepholes, unless they are not `present`.
template <typename Make>
Ids PerGate(CaseBuilder& b, const LstmOptions& lstm, bool present, Format omitted, const Make& make,
            int gates = 4) {
  Ids operands;
  for (int gate = 0; gate < gates; ++gate) {
    operands.push_back(present && (gate > 0 || !lstm.coupled) ? make() : b.Omitted(omitted));
  }
  return operands;
}

Ids GateMatrices(CaseBuilder& b, const LstmOptions& lstm, int columns, bool present = true) {
  return PerGate(b, lstm, present, {b.type()}, [&] { return Matrix(b, lstm.units, columns); });
}

// The 17 operands from the input gate's weights to the projection's bias.
Ids LstmWeights(CaseBuilder& b, const LstmOptions& lstm, int features) {
  const auto vector = [&] { return Vector(b, lstm.units); };
  Ids operands = GateMatrices(b, lstm, features);
  Append(operands, GateMatrices(b, lstm, lstm.outputs));
  Append(operands, PerGate(b, lstm, lstm.peephole, {b.type()}, vector, 3));
  Append(operands, PerGate(b, lstm, true, {b.type()}, vector));
  Append(operands, {lstm.projected ? Matrix(b, lstm.outputs, lstm.units) : Nothing(b),
                    lstm.projected && b.dice().Chance(0.5) ? Vector(b, lstm.outputs) : Nothing(b)});
  return operands;
}

Ids LstmStates(CaseBuilder& b, const LstmOptions& lstm, int batches) {
  return {State(b, {batches, lstm.outputs}), State(b, {batches, lstm.units})};
}

Ids ActivationAndClips(CaseBuilder& b) {
  Dice& dice = b.dice();
  return {b.Int(dice.Pick({kTanh, kTanh, kTanh, 0, 1, 3, 6})), b.Real(dice.Pick({0.0, 0.75})),
          b.Real(dice.Pick({0.0, 0.25}))};
}

Ids LayerNormWeights(CaseBuilder& b, const LstmOptions& lstm) {
  return PerGate(b, lstm, lstm.normalized, {b.type()}, [&] { return Vector(b, lstm.units); });
}

void Lstm(CaseBuilder& b, int32_t code) {
  const Sequence sequence = Sequence::Choose(b.dice());
  const LstmOptions lstm = LstmOptions::Choose(b.dice());
  const bool unrolled = code == ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_LSTM;
  Ids inputs = {State(b, unrolled ? sequence.shape() : Shape{sequence.batches, sequence.features})};
  Append(inputs, LstmWeights(b, lstm, sequence.features));
  Append(inputs, LstmStates(b, lstm, sequence.batches));
  Append(inputs, ActivationAndClips(b));
  if (unrolled) inputs.push_back(b.Bool(sequence.time_major));
  if (unrolled || lstm.normalized || b.dice().Chance(0.5))
    Append(inputs, LayerNormWeights(b, lstm));
  const Ids results = b.ApplyMany(code, inputs, Results(b, unrolled ? b.dice().Pick({1, 3}) : 4));
  b.operand(results[0]).ignored = !unrolled;  // A single step's first output is scratch memory.
}

void BidirectionalLstm(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  const Sequence sequence = Sequence::Choose(dice);
  const LstmOptions lstm = LstmOptions::Choose(dice);
  const Linking linking = AnyLinking(dice);
  const bool merged = dice.Chance(0.5);
  Ids inputs = {State(b, sequence.shape())};
  const auto in_each_direction = [&](const auto& make) {
    Append(inputs, make());
    Append(inputs, make());
  };
  in_each_direction([&] { return LstmWeights(b, lstm, sequence.features); });
  in_each_direction([&] { return LstmStates(b, lstm, sequence.batches); });
  inputs.push_back(linking == Linking::kNone ? Nothing(b) : State(b, sequence.shape()));
  in_each_direction(
      [&] { return GateMatrices(b, lstm, sequence.features, linking == Linking::kCross); });
  Append(inputs, ActivationAndClips(b));
  Append(inputs, {b.Bool(merged), b.Bool(sequence.time_major)});
  in_each_direction([&] { return LayerNormWeights(b, lstm); });
  b.ApplyMany(code, inputs, Results(b, (merged ? 1 : 2) + dice.Pick({0, 4})));
}

void Quantized16BitLstm(CaseBuilder& b, int32_t code) {
  constexpr Format kActivation = {Type::kUint8, 1.0F / 128, 128};
  constexpr Format kCell = {Type::kInt16, 1.0F / 2048};
  const Sequence sequence = Sequence::Choose(b.dice());
  const int units = b.dice().Between(1, 12);
  const Format weights = Format::Spanning(Type::kUint8, {-b.dice().Real(0.3, 0.6), 0.5});
  Ids inputs = {b.Random(kActivation, {sequence.batches, sequence.features}, {-1, 1})};
  for (int i = 0; i < 8; ++i) {
    const Shape shape = {units, i < 4 ? sequence.features : units};
    inputs.push_back(b.Random(weights, shape, {-0.3, 0.3}, Role::kWeights));
  }
  for (int gate = 0; gate < 4; ++gate) {
    inputs.push_back(b.Random({Type::kInt32, kActivation.scale * weights.scale}, {units},
                              {-9000, 9000}, Role::kWeights));
  }
  Append(inputs, {b.Random(kCell, {sequence.batches, units}, {-2, 2}),
                  b.Random(kActivation, {sequence.batches, units}, {-1, 1})});
  b.ApplyMany(code, inputs, {kCell, kActivation});
}

void QuantizedLstm(CaseBuilder& b, int32_t code) {
  constexpr Format kActivation = {Type::kInt8, 1.0F / 128};
  constexpr Format kWeights = {Type::kInt8Symmetric, 1.0F / 256};
  constexpr Format kCell = {Type::kInt16, 1.0F / 2048};
  constexpr Format kFine = {Type::kInt16, 1.0F / 32768};
  constexpr Format kBias = {Type::kInt32};
  const Sequence sequence = Sequence::Choose(b.dice());
  const LstmOptions lstm = LstmOptions::Choose(b.dice());
  const auto weights = [&](Format format, Shape shape, double limit) {
    return [=, &b] { return b.Random(format, shape, {-limit, limit}, Role::kWeights); };
  };
  Ids inputs = {b.Random(kActivation, {sequence.batches, sequence.features}, {-1, 1})};
  for (const int columns : {sequence.features, lstm.outputs}) {
    Append(inputs, PerGate(b, lstm, true, kWeights, weights(kWeights, {lstm.units, columns}, 0.4)));
  }
  Append(inputs, PerGate(b, lstm, lstm.peephole, kFine, weights(kFine, {lstm.units}, 0.5), 3));
  Append(inputs, PerGate(b, lstm, true, kBias, weights(kBias, {lstm.units}, 9000)));
  Append(inputs, {lstm.projected ? weights(kWeights, {lstm.outputs, lstm.units}, 0.4)()
                                 : b.Omitted(kWeights),
                  lstm.projected ? weights(kBias, {lstm.outputs}, 9000)() : b.Omitted(kBias),
                  b.Random(kActivation, {sequence.batches, lstm.outputs}, {-1, 1}),
                  b.Random(kCell, {sequence.batches, lstm.units}, {-2, 2})});
  Append(inputs, PerGate(b, lstm, lstm.normalized, kFine, weights(kFine, {lstm.units}, 0.9)));
  Append(inputs, {b.Real(b.dice().Pick({0.0, 1.0})), b.Real(b.dice().Pick({0.0, 0.5}))});
  for (int gate = 0; gate < 4; ++gate) inputs.push_back(b.Real(1.0 / 4096));
  Append(inputs, {b.Int(kActivation.zero_point), b.Real(kActivation.scale)});
  b.ApplyMany(code, inputs, {kActivation, kCell, kActivation});
}

constexpr OperationRecipe kRecurrentRecipes[] = {
    {ANEURALNETWORKS_RNN, kFloats, Rnn},
    {ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN, kFloats, Rnn},
    {ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_RNN, kFloats, BidirectionalRnn},
    {ANEURALNETWORKS_SVDF, kFloats, Svdf},
    {ANEURALNETWORKS_LSTM, kFloats, Lstm},
    {ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_LSTM, kFloats, Lstm},
    {ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_LSTM, kFloats, BidirectionalLstm},
    {ANEURALNETWORKS_QUANTIZED_16BIT_LSTM, kOnlyUint8, Quantized16BitLstm},
    {ANEURALNETWORKS_QUANTIZED_LSTM, kOnlyInt8, QuantizedLstm},
};

}  // namespace

std::span<const OperationRecipe> RecurrentRecipes() { return kRecurrentRecipes; }

}  // namespace nnsl::conformance
