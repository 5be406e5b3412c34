// Steps of an LSTM cell, from its products with the input on.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_LSTM_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_LSTM_H_

#include <array>
#include <cstddef>
#include <cstdint>

namespace nnsl::cpu::simd {

inline constexpr int kGates = 4;

struct LstmCell {
  size_t units = 0;
  float clip = 0;  // The limit on the state's magnitude.
  // If quantized, the products are int32 in units of these scales, the state stays on a grid, and
  // the hidden values are unsigned bytes.
  bool quantized = false;
  std::array<float, kGates> input_scales = {};
  std::array<float, kGates> recurrent_scales = {};
  float state_scale = 1;
  float hidden_scale = 1;
  int32_t hidden_zero_point = 0;
};

// All of these are read or written in whole vectors.
struct LstmSteps {
  int64_t count = 0;
  const void* from_input = nullptr;  // For each step and gate, `units` lanes.
  // For each vector of units, a Panel of the recurrent weights with a vector for each gate. With a
  // depth of 0, each is only its biases, which are then the finished products.
  const std::byte* panels = nullptr;
  int64_t panel_bytes = 0;
  int64_t depth = 0;  // In lanes of hidden values.
  float* state = nullptr;
  // A row of `units` hidden values from before the first step, and room for one from each step.
  std::byte* hidden = nullptr;
  float* scratch = nullptr;  // Twice as large as the state.
};

void RunLstm(const LstmCell& cell, const LstmSteps& steps);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_LSTM_H_
