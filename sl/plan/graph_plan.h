// The steps of one model, and the slots through which they pass values.
#ifndef NNSL_SL_PLAN_GRAPH_PLAN_H_
#define NNSL_SL_PLAN_GRAPH_PLAN_H_

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "sl/model/operand_type.h"
#include "sl/plan/device_step.h"
#include "sl/plan/grouping.h"
#include "sl/plan/support.h"

namespace nnsl::sl {

// An operand that is an input or an output of the model or of a step.
struct Slot {
  uint32_t operand;
  Layout layout;
  // For one that a step writes: which of a frame's scratch buffers it may use. Slots that are never
  // alive together share one.
  uint32_t scratch = kNoIndex;
  // The one device that touches its bytes. Null if there are several, or if the library does.
  const Device* sole_device = nullptr;
};

struct GraphPlan;

struct Step {
  enum class Kind { kDevice, kIf, kWhile };

  Kind kind;
  std::vector<uint32_t> inputs;  // Slots. For IF, the condition and then the bodies' arguments.
  std::vector<uint32_t> outputs;
  std::unique_ptr<DeviceStep> device_step;
  std::array<const GraphPlan*, 2> bodies = {};  // As from BodiesOf.
};

struct GraphPlan {
  const Model* model;
  uint32_t number;          // 0 for the main model.
  std::vector<Slot> slots;  // The model's inputs, then its outputs, then the others.
  std::vector<Step> steps;  // In the order of running.
  uint32_t scratch_count = 0;
  bool has_lone_operations = false;  // If not, input shapes alone decide every program and buffer.

  uint32_t SlotOf(Direction direction, size_t index) const {
    return static_cast<uint32_t>(direction == Direction::kInput ? index
                                                                : model->inputs.size() + index);
  }
};

// Makes the steps and slots of `plan`, whose model and number are set. Each group has a device,
// unless it is IF or WHILE; `plan_of` gives the plans of their bodies.
void LayOutSteps(const Analysis& analysis, std::span<const Group> groups,
                 std::span<const Support> devices,
                 const std::function<const GraphPlan*(const Model*)>& plan_of, Preparer& preparer,
                 GraphPlan& plan);

// Prepares each step whose key can be foreseen, which in a static model is every step.
absl::Status PrepareStaticSteps(const Analysis& analysis, const GraphPlan& plan,
                                NnslDeadline deadline, Culprit& culprit);

}  // namespace nnsl::sl

#endif  // NNSL_SL_PLAN_GRAPH_PLAN_H_
