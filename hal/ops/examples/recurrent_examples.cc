// Examples of the recurrent operations. Most have one unit, gates of zero weights, which are
// therefore half open, and no activation, so that the cell gate is 2 * input + hidden.
#include "hal/ops/examples/example.h"

namespace nnsl::examples {
namespace {

Value One(double element) { return F32({1, 1}, {element}); }

Values Join(std::initializer_list<Values> lists) {
  Values joined;
  for (const Values& list : lists) joined.insert(joined.end(), list.begin(), list.end());
  return joined;
}

// An LSTM's 17 weights and biases. The other kind lacks the input gate, and has a projection.
Values Weights(bool other) {
  const Value matrix = other ? None() : One(0);
  const Value zero = F32({1});
  return Join({{matrix, One(0), One(2), One(0)},
               {matrix, One(0), One(1), One(0)},
               Values(3, None()),
               {other ? None() : zero, zero, zero, zero},
               other ? Values{One(3), F32({1}, {1})} : Values(2, None())});
}

}  // namespace

Examples RecurrentExamples() {
  const Value steps = F32({1, 2, 1}, {1, 2});
  const Values rnn = {One(2), One(1), F32({1}, {0.5}), One(1)};
  const Values states = {One(2), One(2)};
  const Values plain = {0, 0.0, 0.0};
  const Values no_norms(4, None());
  const Value int8_hidden = S8({1, 1}, {0}, 1.0 / 128);
  const Value int8_weights(Type::kInt8Symmetric, {1, 1}, {0}, 1.0 / 64);
  const Value int8_cell_weights(Type::kInt8Symmetric, {1, 1}, {64}, 1.0 / 64);
  const Value uint8_weights = U8({1, 1}, {128}, 1.0 / 64, 128);
  const Value no_weights = None(Type::kInt8Symmetric);
  const Value no_vector = None(Type::kInt16);
  const Values int32_biases = {I32({1}), I32({1}), I32({1}, {4096}), I32({1})};
  const auto cell = [](double steps) { return Value(Type::kInt16, {1, 1}, {steps}, 1.0 / 2048); };
  return {
      {ANEURALNETWORKS_RNN, Join({{One(1)}, rnn, {0}}), {One(3.5), One(3.5)}},
      {ANEURALNETWORKS_RNN, Join({{One(-1)}, rnn, {1}}), {One(0), One(0)}},
      {ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN,
       Join({{steps}, rnn, {0, 0}}),
       {F32({1, 2, 1}, {3.5, 8}), One(8)}},
      {ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_RNN,
       Join({{steps}, rnn, rnn, {None(), None(), None(), 0, false, true}}),
       {F32({1, 2, 2}, {3.5, 8, 8, 5.5})}},
      {ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_RNN,
       Join({{steps}, rnn, rnn, {F32({1, 2, 1}), None(), None(), 0, false, false}}),
       {F32({1, 2, 1}, {3.5, 8}), F32({1, 2, 1}, {2, 1.5})}},
      {ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_RNN,
       Join({{steps}, rnn, rnn, {steps, One(-2), One(0), 0, false, true}}),
       {F32({1, 2, 2}, {1.5, 8, 2, 5.5}), One(2), One(8)}},
      {ANEURALNETWORKS_SVDF,
       {One(2), F32({2, 1}, {1, 3}), F32({2, 2}, {1, 10, 100, 0}), F32({1}, {1}),
        F32({1, 4}, {4, 0, 5, 0}), 2, 0},
       {F32({1, 4}, {2, 0, 6, 0}), One(525)}},

      {ANEURALNETWORKS_LSTM,
       Join({{One(1)}, Weights(false), states, plain}),
       {F32({1, 4}), One(1.5), One(3), One(1.5)}},
      // Coupled gates, a cell that is clipped from 3 to 2, and a projection by 3 plus 1.
      {ANEURALNETWORKS_LSTM,
       Join({{One(1)}, Weights(true), states, {0, 2.0, 0.0}}),
       {F32({1, 3}), One(4), One(2), One(4)}},
      // One unit normalizes to 0, which leaves only the biases.
      {ANEURALNETWORKS_LSTM,
       Join({{One(1)}, Weights(false), states, plain, Values(4, F32({1}, {1}))}),
       {F32({1, 4}), One(0.5), One(1), One(0.5)}},
      {ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_LSTM,
       Join({{steps}, Weights(false), states, plain, {false}, no_norms}),
       {F32({1, 2, 1}, {1.5, 2.125}), One(2.125), One(4.25)}},
      {ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_LSTM,
       Join({{steps},
             Weights(false),
             Weights(false),
             states,
             states,
             Values(9, None()),
             plain,
             {true, false},
             no_norms,
             no_norms}),
       {F32({1, 2, 2}, {1.5, 2, 2.125, 2}), One(2.125), One(4.25), One(2), One(4)}},

      // With an input of 0.5, the cell gate is tanh(1). The cell goes from 1 to 0.8808, and the
      // output is 0.3534. In QUANTIZED_16BIT_LSTM it is the first recurrent weight that meets the
      // input.
      {ANEURALNETWORKS_QUANTIZED_16BIT_LSTM,
       Join({{U8({1, 1}, {192}, 1.0 / 128, 128)},
             Values(6, uint8_weights),
             {U8({1, 1}, {192}, 1.0 / 64, 128), uint8_weights},
             int32_biases,
             {cell(2048), U8({1, 1}, {128}, 1.0 / 128, 128)}}),
       {cell(1804), U8({1, 1}, {173}, 1.0 / 128, 128)}},
      {ANEURALNETWORKS_QUANTIZED_LSTM,
       Join({{S8({1, 1}, {64}, 1.0 / 128), int8_weights, int8_weights, int8_cell_weights},
             Values(5, int8_weights),
             Values(3, no_vector),
             int32_biases,
             {no_weights, None(Type::kInt32), int8_hidden, cell(2048)},
             Values(4, no_vector),
             Values(6, 0.0),
             {0, 1.0 / 128}}),
       {S8({1, 1}, {45}, 1.0 / 128), cell(1804), S8({1, 1}, {45}, 1.0 / 128)}},
      {ExtensionCode(NNSL_QUANTIZED_SEQUENCE_LSTM),
       Join({{S8({1, 2, 1}, {64, -64}, 1.0 / 128), int8_weights, int8_weights, int8_cell_weights},
             Values(5, int8_weights),
             int32_biases,
             {int8_hidden, cell(2048), 0.0, false}}),
       {S8({1, 2, 1}, {45, 26}, 1.0 / 128), S8({1, 1}, {26}, 1.0 / 128), cell(902)}},
  };
}

}  // namespace nnsl::examples
