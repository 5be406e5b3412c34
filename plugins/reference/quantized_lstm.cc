// QUANTIZED_16BIT_LSTM and QUANTIZED_LSTM: the matrix products around a FixedPointCell.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "hal/ops/fixed_point_cell.h"
#include "plugins/reference/kernel.h"

namespace nnsl::reference {
namespace {

using Integers = std::vector<int32_t>;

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

Integers Joined(Integers front, const Integers& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

int32_t InnerProduct(const Integers& a, const Integers& b) {
  // Each term is a product of 9-bit numbers.
  return SaturateTo32Bits(std::inner_product(a.begin(), a.end(), b.begin(), int64_t{0}));
}

void AdvanceBatch(const FixedPointCell& arithmetic, const Direction& at, const Call& call,
                  int64_t batch) {
  const auto row_of = [&](int position, int64_t row) {
    return ReadRow(call.input(position), row, call.input(position).shape().back());
  };
  const Integers input = row_of(at.input, batch);
  const Integers hidden = ReadRow(call.input(at.hidden), batch, at.hidden_size);
  Integers from_input;
  Integers from_hidden;
  for (const Gate& gate : at.gates) {
    for (int32_t unit = 0; unit < at.units && gate.is_present(); ++unit) {
      const Integers weights = row_of(gate.weights, unit);
      const Integers recurrent = row_of(gate.recurrent_weights, unit);
      if (arithmetic.crosses_weights()) {
        from_input.push_back(InnerProduct(Joined(recurrent, weights), Joined(input, hidden)));
        from_hidden.push_back(0);
      } else {
        from_input.push_back(InnerProduct(weights, input));
        from_hidden.push_back(InnerProduct(recurrent, hidden));
      }
    }
  }

  const Integers old_cell = ReadRow(call.input(at.cell), batch, at.units);
  std::vector<int16_t> cell(old_cell.begin(), old_cell.end());
  Integers output(at.units);
  arithmetic.Advance(from_input, from_hidden, cell, output);
  if (at.projection != kAbsent) {
    Integers projected(at.hidden_size);
    for (int32_t i = 0; i < at.hidden_size; ++i) {
      projected[i] = InnerProduct(row_of(at.projection, i), output);
    }
    arithmetic.FinishProjection(projected);
    output = projected;
  }
  WriteRow(call.output(at.last_cell), batch, {cell.begin(), cell.end()});
  WriteRow(call.output(at.output), batch, output);
  if (at.last_hidden != kAbsent) WriteRow(call.output(at.last_hidden), batch, output);
}

void QuantizedLstm(const QuantizedLstmParams& params, const Call& call) {
  const FixedPointCell arithmetic(call.operation(), params, [&](int position) {
    return ReadRow(call.input(position), 0, call.input(position).count());
  });
  for (int64_t batch = 0; batch < params.lstm.sequence.batches; ++batch) {
    AdvanceBatch(arithmetic, params.lstm.directions[0], call, batch);
  }
}

constexpr Kernel kQuantizedLstmKernels[] = {
    {ANEURALNETWORKS_QUANTIZED_16BIT_LSTM, Decoded<DecodeFixedPointLstm, QuantizedLstm>},
    {ANEURALNETWORKS_QUANTIZED_LSTM, Decoded<DecodeFixedPointLstm, QuantizedLstm>},
};

}  // namespace

std::span<const Kernel> QuantizedLstmKernels() { return kQuantizedLstmKernels; }

}  // namespace nnsl::reference
