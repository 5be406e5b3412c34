// The names that recurrent_definitions.cc gives to slots, and by which recurrent.cc finds them.
#ifndef NNSL_HAL_OPS_RECURRENT_SLOTS_H_
#define NNSL_HAL_OPS_RECURRENT_SLOTS_H_

#include <array>
#include <string_view>

#include "hal/ops/recurrent.h"

namespace nnsl {

inline constexpr std::string_view kForward = "forward";
inline constexpr std::string_view kBackward = "backward";

// One name for each GateIndex.
using GateNames = std::array<std::string_view, kGateCount>;

inline constexpr GateNames kWeightNames = {"input_gate_weights", "forget_gate_weights", "weights",
                                           "output_gate_weights"};
inline constexpr GateNames kAuxWeightNames = {"input_gate_aux_weights", "forget_gate_aux_weights",
                                              "aux_weights", "output_gate_aux_weights"};
inline constexpr GateNames kRecurrentWeightNames = {
    "input_gate_recurrent_weights", "forget_gate_recurrent_weights", "recurrent_weights",
    "output_gate_recurrent_weights"};
inline constexpr GateNames kPeepholeNames = {"input_gate_peephole", "forget_gate_peephole",
                                             "peephole", "output_gate_peephole"};
inline constexpr GateNames kNormNames = {"input_gate_norm", "forget_gate_norm", "norm",
                                         "output_gate_norm"};
inline constexpr GateNames kBiasNames = {"input_gate_bias", "forget_gate_bias", "bias",
                                         "output_gate_bias"};
inline constexpr GateNames kScaleNames = {"input_gate_scale", "forget_gate_scale", "scale",
                                          "output_gate_scale"};

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_RECURRENT_SLOTS_H_
