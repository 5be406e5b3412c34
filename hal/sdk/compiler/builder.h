// What the lowering of one operation works with.
#ifndef NNSL_HAL_SDK_COMPILER_BUILDER_H_
#define NNSL_HAL_SDK_COMPILER_BUILDER_H_

#include <span>
#include <vector>

#include "hal/graph/graph.h"
#include "hal/graph/status.h"
#include "hal/ops/activation.h"
#include "hal/ops/extension.h"
#include "hal/ops/image.h"
#include "hal/ops/transpose.h"
#include "hal/sdk/compiler/ir.h"
#include "hal/sdk/compiler/lowering.h"

namespace nnsl::ir {

// Adds the nodes of one operation to a graph whose first tensors are the client's operands.
class Builder {
 public:
  Builder(Graph& graph, Operation operation) : graph_(graph), operation_(operation) {}

  Operation operation() const { return operation_; }
  Graph& graph() { return graph_; }
  const Tensor& tensor(TensorId id) const { return graph_.tensors[id]; }
  TensorId In(int position = 0) const {
    return static_cast<TensorId>(operation_.input(position).index());
  }
  TensorId Out(int position = 0) const {
    return static_cast<TensorId>(operation_.output(position).index());
  }

  // These return the tensor that they write.
  TensorId Emit(Node node);
  TensorId Emit(const decltype(Node::kind)& kind, std::vector<TensorId> inputs, TensorId output);
  // The instructions in turn, each taking the one before as `a`. The first takes the inputs.
  TensorId Compute(std::span<const TensorId> inputs, std::span<const Instruction> steps,
                   TensorId output);
  TensorId Fill(float value, TensorId output);
  TensorId Permute(TensorId input, const TransposeParams& transpose, TensorId output);

  // A new float32 temporary.
  TensorId Floats(const Shape& shape) { return graph_.Add({.shape = shape}); }
  // The tensor's real values in float32, which may be the tensor itself.
  TensorId AsFloats(TensorId input);
  // The same elements under another shape.
  TensorId Reshaped(TensorId input, const Shape& shape);
  // Gives an output the values of a tensor of any type and shape that has as many.
  void Store(TensorId values, TensorId output);

  // An image of the operation's, as NHWC.
  TensorId ImageInput(const Image& image);
  // Emits a node whose NHWC result, after the activation, is the operation's output.
  void EmitImage(const decltype(Node::kind)& kind, std::vector<TensorId> inputs,
                 const Image& output, const Activation& activation = {});
  void EmitActivated(const decltype(Node::kind)& kind, std::vector<TensorId> inputs,
                     const Activation& activation, TensorId output);

 private:
  Graph& graph_;
  Operation operation_;
};

Instruction ClampTo(const Activation& activation);

// How one operation is lowered.
struct Lowering {
  int32_t code;
  absl::Status (*lower)(Builder& builder);
  // Its conditions beyond having only the usual types, if it has any.
  absl::Status (*check)(Operation operation, const Capabilities& capabilities) = nullptr;
  bool takes_empty_inputs = false;
};

std::span<const Lowering> ElementwiseLowerings();
std::span<const Lowering> LayerLowerings();
std::span<const Lowering> MovementLowerings();
std::span<const Lowering> RecurrentLowerings();
std::span<const Lowering> SelectionLowerings();

}  // namespace nnsl::ir

#endif  // NNSL_HAL_SDK_COMPILER_BUILDER_H_
