// One step of an LSTM cell, from its gates' products on.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_LSTM_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_LSTM_H_

#include <array>
#include <cstddef>

namespace nnsl::cpu::simd {

struct LstmCell {
  size_t units = 0;
  float clip = 0;  // The limit on the state's magnitude.
  // If quantized, the products are int32 in units of these scales, and the state stays on a grid.
  bool quantized = false;
  std::array<float, 4> input_scales = {};
  std::array<float, 4> recurrent_scales = {};
  float state_scale = 1;
};

// Each product has `units` lanes for each gate. Updates the state, and writes the hidden values.
// All are read or written in whole vectors.
void StepLstm(const LstmCell& cell, const void* from_input, const void* from_hidden, float* state,
              float* hidden);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_LSTM_H_
