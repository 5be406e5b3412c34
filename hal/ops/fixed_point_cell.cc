#include "hal/ops/fixed_point_cell.h"

#include <algorithm>
#include <cstdlib>

#include "hal/graph/status.h"

namespace nnsl {
namespace {

// A gate's sum has three integer bits, and its value has none.
constexpr int kGateIntegerBits = 3;
constexpr float kGateScale = 1.0F / (1 << (15 - kGateIntegerBits));

// The sigmoid or tanh of every int16. Each is symmetric about its value at 0.
class Squash {
 public:
  Squash(int32_t (*function)(int32_t, int), int integer_bits)
      : mirror_(function(1, integer_bits) + function(-1, integer_bits)) {
    for (int32_t x = 0; x < std::ssize(values_); ++x) {
      values_[x] = static_cast<int16_t>(function(x, integer_bits));
    }
  }

  int32_t operator()(int32_t x) const {
    const int32_t negative = x >> 31;
    return (values_[std::abs(x)] ^ negative) - negative + (mirror_ & negative);
  }

 private:
  int32_t mirror_;
  std::array<int16_t, kFixedOne + 2> values_;
};

// Each table is made when it is first used.
template <auto kFunction, int kIntegerBits>
const Squash& SquashOf() {
  static const Squash squash(kFunction, kIntegerBits);
  return squash;
}

const Squash& TanhOf(int integer_bits) {
  return std::array{SquashOf<FixedTanh, 0>, SquashOf<FixedTanh, 1>, SquashOf<FixedTanh, 2>,
                    SquashOf<FixedTanh, 3>, SquashOf<FixedTanh, 4>, SquashOf<FixedTanh, 5>,
                    SquashOf<FixedTanh, 6>}[integer_bits]();
}

const Squash& SquashOfGate(int index) {
  return index == kCellGate ? TanhOf(kGateIntegerBits) : SquashOf<FixedSigmoid, kGateIntegerBits>();
}

int32_t SaturatingSum(int32_t a, int32_t b) { return SaturateTo32Bits(int64_t{a} + b); }

void Rescale(const Multiplier factor, std::span<int32_t> values) {
  for (int32_t& value : values) value = SaturateTo16Bits(factor(value));
}

// Adds factor(product(i)) to each sum. A term beyond 17 bits saturates it all the same.
template <typename Product>
void AddRescaled(const Multiplier factor, std::span<int32_t> sums, const Product product) {
  size_t i = 0;
  for (int32_t& sum : sums) {
    sum = SaturateTo16Bits(sum + std::clamp(factor(product(i++)), -(1 << 16), 1 << 16));
  }
}

int32_t Limited(int32_t x, int32_t limit) { return limit > 0 ? std::clamp(x, -limit, limit) : x; }

}  // namespace

absl::StatusOr<QuantizedLstmParams> DecodeFixedPointLstm(Operation operation) {
  if (operation.code() == ANEURALNETWORKS_QUANTIZED_LSTM) return DecodeQuantizedLstm(operation);
  NNSL_ASSIGN_OR_RETURN(const RecurrentParams params, DecodeRecurrent(operation));
  return QuantizedLstmParams{.lstm = params, .cell_integer_bits = 4};
}

FixedPointCell::FixedPointCell(Operation operation, const QuantizedLstmParams& params,
                               const std::function<Integers(int position)>& read)
    : of_16_bits_(operation.code() == ANEURALNETWORKS_QUANTIZED_16BIT_LSTM),
      first_gate_(params.lstm.directions[0].gates[kInputGate].is_present() ? 0 : 1),
      cell_integer_bits_(params.cell_integer_bits),
      hidden_zero_point_(params.hidden_zero_point) {
  const Direction& at = params.lstm.directions[0];
  const auto scale_of = [&](int position) {
    return position == kAbsent ? 0 : operation.input(position).scale();
  };
  const auto elements = [&](int position) {
    return position == kAbsent ? Integers() : read(position);
  };
  for (int index = first_gate_; index < kGateCount; ++index) {
    const Gate& gate = at.gates[index];
    const float scale = gate.norm != kAbsent ? params.gate_scales[index] : kGateScale;
    const auto rescale = [&](int weights, int values) {
      return Multiplier::Of(scale_of(weights) * scale_of(values) / scale);
    };
    gates_[index] = {rescale(gate.weights, at.input),
                     rescale(gate.recurrent_weights, at.hidden),
                     rescale(gate.peephole, at.cell),
                     Multiplier::Of(scale_of(gate.norm) / kGateScale),
                     elements(gate.bias),
                     elements(gate.peephole),
                     elements(gate.norm)};
  }
  if (of_16_bits_) return;

  const auto steps = [&](float limit, int position) {
    return static_cast<int32_t>(std::min<float>(limit / scale_of(position), kFixedOne));
  };
  cell_limit_ = steps(params.lstm.cell_clip, at.cell);
  projection_limit_ = steps(params.lstm.projection_clip, at.hidden);
  to_hidden_ = Multiplier::Of(static_cast<float>(0x1p-30 / params.hidden_scale));
  to_output_ = Multiplier::Of(scale_of(at.projection) * params.hidden_scale / scale_of(at.hidden));
  projection_bias_ = elements(at.projection_bias);
  projection_bias_.resize(at.hidden_size);
  // With no projection the stored integers pass unchanged, whatever the two scales are.
  if (at.projection == kAbsent) {
    unprojected_shift_ = hidden_zero_point_ - operation.input(at.hidden).zero_point();
  }
}

void FixedPointCell::Advance(std::span<int32_t> from_input, std::span<const int32_t> from_hidden,
                             std::span<int16_t> cell, std::span<int32_t> result) const {
  if (of_16_bits_) return AdvanceIn16Bits(from_input, from_hidden, cell, result);
  const auto open = [&](GateIndex gate) { return OpenGate(gate, from_input, from_hidden, cell); };
  const bool coupled = first_gate_ != kInputGate;
  const std::span forget = open(kForgetGate);
  const std::span input = coupled ? forget : open(kInputGate);
  const std::span candidate = open(kCellGate);
  for (size_t i = 0; i < cell.size(); ++i) {
    const int64_t admitted = int64_t{coupled ? kFixedOne - forget[i] : input[i]} * candidate[i];
    const int32_t sum = SaturateTo16Bits(RoundingShift(int64_t{forget[i]} * cell[i], 15) +
                                         RoundingShift(admitted, 15 + cell_integer_bits_));
    cell[i] = static_cast<int16_t>(Limited(sum, cell_limit_));
  }
  const std::span output = open(kOutputGate);  // Its peephole sees the new cell state.
  const Squash& tanh = TanhOf(cell_integer_bits_);
  const Multiplier rescale = to_hidden_;
  for (size_t i = 0; i < cell.size(); ++i) {
    result[i] = std::clamp(rescale(output[i] * tanh(cell[i])), INT8_MIN - hidden_zero_point_,
                           INT8_MAX - hidden_zero_point_) +
                unprojected_shift_;
  }
}

void FixedPointCell::AdvanceIn16Bits(std::span<int32_t> from_input,
                                     std::span<const int32_t> from_hidden, std::span<int16_t> cell,
                                     std::span<int32_t> result) const {
  constexpr int kOutputFractionBits = 7;
  const size_t units = cell.size();
  const Multiplier rescale = gates_[0].from_input;
  for (int index = 0; index < kGateCount; ++index) {
    const Squash& squash = SquashOfGate(index);
    for (size_t i = 0, at = index * units; i < units; ++i, ++at) {
      const int64_t sum = int64_t{gates_[index].bias[i]} + from_input[at] + from_hidden[at];
      from_input[at] = squash(SaturateTo16Bits(rescale(SaturateTo32Bits(sum))));
    }
  }
  const Squash& tanh = TanhOf(kGateIntegerBits);
  for (size_t i = 0; i < units; ++i) {
    const auto value = [&](GateIndex index) { return from_input[index * units + i]; };
    cell[i] = static_cast<int16_t>(SaturateTo16Bits(
        RoundingShift(FixedProduct(value(kInputGate), value(kCellGate)), cell_integer_bits_) +
        FixedProduct(value(kForgetGate), cell[i])));
    const int32_t narrowed =
        SaturateTo16Bits(int64_t{cell[i]} << (cell_integer_bits_ - kGateIntegerBits));
    const int32_t hidden = FixedProduct(value(kOutputGate), tanh(narrowed));
    result[i] = static_cast<int32_t>(RoundingShift(hidden, 15 - kOutputFractionBits));
  }
}

std::span<const int32_t> FixedPointCell::OpenGate(GateIndex index, std::span<int32_t> from_input,
                                                  std::span<const int32_t> from_hidden,
                                                  std::span<const int16_t> cell) const {
  const GateConstants& gate = gates_[index];
  const size_t first = (index - first_gate_) * cell.size();
  const std::span sums = from_input.subspan(first, cell.size());
  const bool normalized = !gate.norm.empty();
  if (!normalized) std::ranges::transform(sums, gate.bias, sums.begin(), SaturatingSum);
  Rescale(gate.from_input, sums);
  AddRescaled(gate.from_hidden, sums, [at = &from_hidden[first]](size_t i) { return at[i]; });
  if (!gate.peephole.empty()) {
    AddRescaled(gate.from_cell, sums,
                [weights = gate.peephole.data(), state = cell.data()](size_t i) {
                  return weights[i] * state[i];
                });
  }
  if (normalized) Normalize(gate, sums);
  const Squash& squash = SquashOfGate(index);
  for (int32_t& sum : sums) sum = squash(sum);
  return sums;
}

// The mean and the normalized values have ten fraction bits, and the bias counts in units of their
// product with the weights.
void FixedPointCell::Normalize(const GateConstants& gate, std::span<int32_t> sums) {
  constexpr int kBits = 10;
  constexpr int64_t kSquaredOne = int64_t{1} << 2 * kBits;
  const int64_t count = std::ssize(sums);
  int64_t total = 0;
  int64_t squares = 0;
  for (const int64_t sum : sums) {
    total += sum;
    squares += sum * sum;
  }
  const int64_t mean = (total << kBits) / count;
  const int64_t variance = (squares * (kSquaredOne / count) - mean * mean) / kSquaredOne;
  const Multiplier divide = Multiplier::InverseRoot(std::max<int64_t>(variance, 1));
  for (int32_t& sum : sums) sum = divide((sum << kBits) - static_cast<int32_t>(mean));
  for (int64_t i = 0; i < count; ++i) {
    sums[i] =
        SaturateTo32Bits(RoundingShift(int64_t{sums[i]} * gate.norm[i] + gate.bias[i], kBits));
  }
  Rescale(gate.from_norm, sums);
}

void FixedPointCell::FinishProjection(std::span<int32_t> products) const {
  const Multiplier rescale = to_output_;
  for (size_t i = 0; i < products.size(); ++i) {
    products[i] =
        Limited(rescale(SaturatingSum(products[i], projection_bias_[i])), projection_limit_);
  }
}

}  // namespace nnsl
