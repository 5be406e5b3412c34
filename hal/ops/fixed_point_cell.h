// What QUANTIZED_LSTM and QUANTIZED_16BIT_LSTM do between their matrix products. Android defines
// that by integer arithmetic, so there is only one way to compute it.
#ifndef NNSL_HAL_OPS_FIXED_POINT_CELL_H_
#define NNSL_HAL_OPS_FIXED_POINT_CELL_H_

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "hal/ops/fixed_point.h"
#include "hal/ops/recurrent.h"

namespace nnsl {

// For either operation.
absl::StatusOr<QuantizedLstmParams> DecodeFixedPointLstm(Operation operation);

// Every integer here is a stored one less its zero point.
class FixedPointCell {
 public:
  using Integers = std::vector<int32_t>;

  // read(position) gives the elements of a bias, a peephole or a normalization's weights.
  FixedPointCell(Operation operation, const QuantizedLstmParams& params,
                 const std::function<Integers(int position)>& read);

  // Whether it is QUANTIZED_16BIT_LSTM. That lays each row of the recurrent weights before the
  // input's, but the input before the hidden state. It is not what the operands' names say, yet
  // models and Android's test vectors depend on it.
  bool crosses_weights() const { return of_16_bits_; }
  // Of the result of Advance, as an int8 tensor.
  int32_t hidden_zero_point() const { return hidden_zero_point_; }

  // One step of one batch. `from_input` and `from_hidden` are the products with the weights of each
  // gate that is present, in turn; the first is overwritten. The result is the output, or else what
  // the projection multiplies.
  void Advance(std::span<int32_t> from_input, std::span<const int32_t> from_hidden,
               std::span<int16_t> cell, std::span<int32_t> result) const;

  // Turns the products with the projection into the output, which may be beyond 8 bits.
  void FinishProjection(std::span<int32_t> products) const;

 private:
  struct GateConstants {
    Multiplier from_input, from_hidden, from_cell, from_norm;
    Integers bias, peephole, norm;  // Empty if absent.
  };

  void AdvanceIn16Bits(std::span<int32_t> from_input, std::span<const int32_t> from_hidden,
                       std::span<int16_t> cell, std::span<int32_t> result) const;
  // Replaces the gate's part of `from_input` by its values, and returns that part.
  std::span<const int32_t> OpenGate(GateIndex index, std::span<int32_t> from_input,
                                    std::span<const int32_t> from_hidden,
                                    std::span<const int16_t> cell) const;
  static void Normalize(const GateConstants& gate, std::span<int32_t> sums);

  bool of_16_bits_;
  int first_gate_;
  int cell_integer_bits_;
  int32_t hidden_zero_point_;
  std::array<GateConstants, kGateCount> gates_;
  int32_t cell_limit_ = 0;  // The largest magnitude, or 0 for no limit.
  int32_t projection_limit_ = 0;
  Multiplier to_hidden_;
  int32_t unprojected_shift_ = 0;
  Multiplier to_output_;
  Integers projection_bias_;
};

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_FIXED_POINT_CELL_H_
