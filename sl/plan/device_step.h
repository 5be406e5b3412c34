// Operations that one device runs as one program.
//
// A driver prepares only static graphs. So a step is specialised for each key that it meets: the
// shapes of its inputs, which of them are omitted, and the values of those that are parameters.
#ifndef NNSL_SL_PLAN_DEVICE_STEP_H_
#define NNSL_SL_PLAN_DEVICE_STEP_H_

#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "hal/host/fork.h"
#include "sl/plan/preparer.h"
#include "sl/plan/subgraph.h"
#include "sl/plan/tensor.h"

namespace nnsl::sl {

// Set to the device whose driver caused an error, as opposed to the model or the client.
using Culprit = const Device*;

struct Specialization {
  std::string key;
  std::vector<NnslOperand> operands;
  std::vector<std::vector<std::byte>> parameters;
  std::vector<uint32_t> inputs;       // Those that a request still has to bring,
  std::vector<uint32_t> input_slots;  // and where they are.
  std::vector<Shape> output_shapes;   // Not known in full if they depend on the data.
  NnslGraph graph;
  std::unique_ptr<Program> program;  // Last, since it refers to the rest.
};

// Any number of threads may use it.
class DeviceStep {
 public:
  // `input_slots` says where a frame keeps each input of the subgraph. `name` is unique in the
  // compilation.
  DeviceStep(const Device& device, Subgraph subgraph, std::span<const uint32_t> input_slots,
             std::string name, Preparer& preparer);

  const Device& device() const { return device_; }
  const std::string& name() const { return name_; }
  std::span<const NnslOperation> operations() const { return subgraph_.operations; }
  // Whether the library reads the value of that input, and whether it reads any.
  bool IsParameter(size_t input) const { return inputs_[input].parameter_bytes != 0; }
  bool has_parameters() const { return has_parameters_; }

  // Replaces `key` with that of the tensors in a frame's slots. It allocates only to grow `key`.
  void WriteKey(std::span<const Tensor> slots, std::string& key) const;

  // Finds the specialization for those tensors and their key among the recent ones, or makes it.
  absl::StatusOr<std::shared_ptr<const Specialization>> Specialize(std::span<const Tensor> slots,
                                                                   const std::string& key,
                                                                   NnslDeadline deadline,
                                                                   Culprit& culprit) const;

 private:
  struct Input {
    uint32_t slot;
    size_t parameter_bytes = 0;  // Of one element, and 0 unless it is a parameter.
  };
  struct Recent {
    std::shared_ptr<const Specialization> specialization;
    uint64_t last_use;
  };

  absl::Status BindInputs(std::span<const Tensor> slots, Specialization& made) const;
  absl::Status InferAllShapes(Specialization& made) const;
  absl::Status InferOutputs(const NnslGraph& graph, uint32_t index, std::span<Shape> shapes) const;

  const Device& device_;
  Subgraph subgraph_;
  std::vector<Input> inputs_;
  bool has_parameters_ = false;
  std::string name_;
  Preparer& preparer_;
  size_t capacity_;  // How many specializations it keeps.

  mutable Mutex mutex_;
  mutable std::unordered_map<std::string, Recent> recent_;
  mutable uint64_t uses_ = 0;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_PLAN_DEVICE_STEP_H_
