#include <vector>

#include "hal/sdk/compiler/builder.h"

namespace nnsl::ir {
namespace {

// Both operations have the sequence at 0, and the gates' input and recurrent weights at 1 to 8.
struct LstmInputs {
  int biases;
  int hidden;  // The cell state follows it.
  int cell_clip;
  int time_major;
};
constexpr LstmInputs kFloatInputs = {.biases = 12, .hidden = 18, .cell_clip = 21, .time_major = 23};
constexpr LstmInputs kByteInputs = {.biases = 9, .hidden = 13, .cell_clip = 15, .time_major = 16};
constexpr int kGates = 4;

// Positions among the operation's inputs, in the order of an Lstm node's.
std::vector<int> NodeInputs(const LstmInputs& at) {
  std::vector<int> positions = {0, at.hidden, at.hidden + 1};
  for (int weights = 1; weights <= 2 * kGates; ++weights) positions.push_back(weights);
  for (int gate = 0; gate < kGates; ++gate) positions.push_back(at.biases + gate);
  return positions;
}

template <const LstmInputs& kAt>
absl::Status CheckLstm(Operation operation, const Capabilities& capabilities) {
  if (!capabilities.recurrent) return OpFailed("no kernel for this operation");
  const std::vector<int> positions = NodeInputs(kAt);
  for (const int position : std::span(positions).subspan(Lstm::kInputWeights)) {
    if (!operation.input(position).is_constant()) {
      return OpFailed("needs constant weights and biases for all four gates");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckFloatLstm(Operation operation, const Capabilities& capabilities) {
  NNSL_RETURN_IF_ERROR(CheckLstm<kFloatInputs>(operation, capabilities));
  for (const int extra : {9, 10, 11, 16, 17, 24, 25, 26, 27}) {
    if (operation.has_input(extra))
      return OpFailed("no peephole, projection or layer normalization");
  }
  constexpr int kActivation = 20;
  constexpr int32_t kTanhCode = 4;
  const std::span<const int32_t> activation = operation.input(kActivation).values<int32_t>();
  if (activation.empty() || activation[0] != kTanhCode) return OpFailed("no activation but tanh");
  return absl::OkStatus();
}

template <const LstmInputs& kAt>
absl::Status LowerLstm(Builder& builder) {
  const Operation operation = builder.operation();
  const Operand clip = operation.input(kAt.cell_clip);
  Node node = {.kind = Lstm{.time_major = operation.input(kAt.time_major).values<uint8_t>()[0] != 0,
                            .cell_clip = clip.type() == Type::kFloat16Scalar
                                             ? static_cast<float>(clip.values<Half>()[0])
                                             : clip.values<float>()[0]}};
  for (const int position : NodeInputs(kAt)) node.inputs.push_back(builder.In(position));
  for (int output = 0; output < 3; ++output) {
    const TensorId state = node.inputs[output];
    node.outputs.push_back(output < operation.output_count()
                               ? builder.Out(output)
                               : builder.graph().AddLike(state, builder.tensor(state).shape));
  }
  builder.Emit(std::move(node));
  return absl::OkStatus();
}

constexpr Lowering kLowerRecurrentLowerings[] = {
    {ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_LSTM, LowerLstm<kFloatInputs>, CheckFloatLstm},
    {ExtensionCode(NNSL_QUANTIZED_SEQUENCE_LSTM), LowerLstm<kByteInputs>, CheckLstm<kByteInputs>},
};

}  // namespace

std::span<const Lowering> RecurrentLowerings() { return kLowerRecurrentLowerings; }

}  // namespace nnsl::ir
