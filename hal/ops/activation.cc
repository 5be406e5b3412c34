#include "hal/ops/activation.h"

#include <array>

#include "hal/graph/status.h"
#include "hal/ops/arguments.h"

namespace nnsl {

absl::StatusOr<Activation> DecodeActivation(Operation operation) {
  constexpr std::array kByFuseCode = {Activation{}, kRelu, kRelu1, kRelu6};
  NNSL_ASSIGN_OR_RETURN(const int32_t code,
                        Arguments(operation).IntBetween("activation", ANEURALNETWORKS_FUSED_NONE,
                                                        ANEURALNETWORKS_FUSED_RELU6));
  return kByFuseCode[code];
}

}  // namespace nnsl
