// The tensors of one run of a GraphPlan, and the memory behind them.
#ifndef NNSL_SL_RUN_SLOTS_H_
#define NNSL_SL_RUN_SLOTS_H_

#include <span>
#include <vector>

#include "sl/memory/aligned_bytes.h"
#include "sl/plan/graph_plan.h"

namespace nnsl::sl {

class Slots {
 public:
  explicit Slots(const GraphPlan& plan)
      : plan_(plan),
        tensors_(plan.slots.size()),
        destinations_(plan.slots.size()),
        scratch_(plan.scratch_count) {
    // A constant has a slot only if it is passed to a body.
    for (size_t slot = 0; slot < tensors_.size(); ++slot) {
      const NnslOperand& operand = plan.model->operands[plan.slots[slot].operand];
      tensors_[slot] = {operand.shape, {operand.value}, operand.lifetime == NNSL_OMITTED};
    }
  }

  const GraphPlan& plan() const { return plan_; }
  std::span<const Tensor> all() const { return tensors_; }
  Tensor& operator[](uint32_t slot) { return tensors_[slot]; }
  const Layout& layout(uint32_t slot) const { return plan_.slots[slot].layout; }

  // Where the slot should be written if it fits. It starts out empty.
  Buffer& destination(uint32_t slot) { return destinations_[slot]; }

  // Gives a slot that a step writes a buffer of at least that size.
  const Buffer& Reserve(uint32_t slot, size_t bytes) {
    Buffer& buffer = tensors_[slot].buffer;
    if (bytes == 0) {
      buffer = {};
    } else if (bytes <= destinations_[slot].bytes.length) {
      buffer = destinations_[slot];
    } else {
      buffer = {scratch_[plan_.slots[slot].scratch].Reserve(bytes)};
    }
    return buffer;
  }

 private:
  const GraphPlan& plan_;
  std::vector<Tensor> tensors_;
  std::vector<Buffer> destinations_;
  std::vector<AlignedBytes> scratch_;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_RUN_SLOTS_H_
