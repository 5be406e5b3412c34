// One input or output of an execution, as the client has set it.
#ifndef NNSL_SL_RUN_ARGUMENT_H_
#define NNSL_SL_RUN_ARGUMENT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "sl/plan/tensor.h"

namespace nnsl::sl {

struct Argument {
  // An input's shape is known. An output's is what the model and the client say of it.
  Tensor tensor;
  std::shared_ptr<Memory> memory;  // Owns the buffer's.
  bool is_set = false;

  // What the latest computation found for an output.
  Shape result_shape;
  bool is_sufficient = true;
};

// The checks of ANeuralNetworksExecution_setInput and its three siblings, for one operand.
class ArgumentReader {
 public:
  ArgumentReader(const NnslOperand& operand, Role role, bool allow_padding)
      : operand_(operand), role_(role), allow_padding_(allow_padding) {}

  absl::StatusOr<Argument> FromPointer(const ANeuralNetworksOperandType* type, const void* data,
                                       size_t length) const;
  absl::StatusOr<Argument> FromMemory(const ANeuralNetworksOperandType* type,
                                      std::shared_ptr<Memory> memory, size_t offset,
                                      size_t length) const;

 private:
  absl::StatusOr<Shape> ReadShape(const ANeuralNetworksOperandType* type, bool omitted) const;
  absl::Status CheckLength(const Shape& shape, size_t length) const;

  const NnslOperand& operand_;
  Role role_;
  bool allow_padding_;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_RUN_ARGUMENT_H_
