// The bias of a layer whose inputs are its activations, its weights and that bias.
#ifndef NNSL_PLUGINS_REFERENCE_BIAS_H_
#define NNSL_PLUGINS_REFERENCE_BIAS_H_

#include <vector>

#include "plugins/reference/kernel.h"

namespace nnsl::reference {

// In real numbers.
inline std::vector<double> ReadBias(const Call& call) {
  std::vector<double> bias = call.input(2).Read(0, call.input(2).count());
  const Operand input = call.operation().input(0);
  const Operand weights = call.operation().input(1);
  if (!IsQuantized(input.type())) return bias;
  for (size_t channel = 0; channel < bias.size(); ++channel) {
    const bool per_channel = weights.type() == Type::kInt8PerChannel;
    bias[channel] *=
        double{input.scale()} * (per_channel ? weights.channel_scales()[channel] : weights.scale());
  }
  return bias;
}

}  // namespace nnsl::reference

#endif  // NNSL_PLUGINS_REFERENCE_BIAS_H_
