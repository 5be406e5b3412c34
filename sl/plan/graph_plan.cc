#include "sl/plan/graph_plan.h"

#include "hal/host/log.h"
#include "sl/model/control_flow.h"

namespace nnsl::sl {
namespace {

// Gives operands their slots as they are first mentioned.
class SlotTable {
 public:
  explicit SlotTable(GraphPlan& plan)
      : plan_(plan), slot_of_(plan.model->operands.size(), kNoIndex) {
    Find(plan.model->inputs);
    Find(plan.model->outputs);
  }

  uint32_t Find(uint32_t operand) {
    if (slot_of_[operand] == kNoIndex) {
      slot_of_[operand] = static_cast<uint32_t>(plan_.slots.size());
      plan_.slots.push_back({operand, LayoutOf(Type{plan_.model->operands[operand].type})});
    }
    return slot_of_[operand];
  }

  std::vector<uint32_t> Find(std::span<const uint32_t> operands) {
    std::vector<uint32_t> slots;
    for (const uint32_t operand : operands) slots.push_back(Find(operand));
    return slots;
  }

  // For operands of a subgraph.
  std::vector<uint32_t> Find(const Subgraph& subgraph, std::span<const uint32_t> operands) {
    std::vector<uint32_t> slots;
    for (const uint32_t operand : operands) slots.push_back(Find(subgraph.origins[operand]));
    return slots;
  }

 private:
  GraphPlan& plan_;
  std::vector<uint32_t> slot_of_;
};

Step MakeControlStep(const NnslOperation& operation, SlotTable& slots) {
  const bool is_if = operation.type == ANEURALNETWORKS_IF;
  Step step = {.kind = is_if ? Step::Kind::kIf : Step::Kind::kWhile,
               .inputs = slots.Find(BodyArguments(operation)),
               .outputs = slots.Find(OutputsOf(operation))};
  if (is_if) step.inputs.insert(step.inputs.begin(), slots.Find(operation.inputs[0]));
  return step;
}

void AssignScratch(GraphPlan& plan) {
  std::vector<uint32_t> readers(plan.slots.size());
  for (const Step& step : plan.steps) {
    for (const uint32_t slot : step.inputs) ++readers[slot];
  }
  for (size_t output = 0; output < plan.model->outputs.size(); ++output) {
    ++readers[plan.SlotOf(Direction::kOutput, output)];
  }
  std::vector<uint32_t> free;
  for (const Step& step : plan.steps) {
    for (const uint32_t slot : step.outputs) {
      if (free.empty()) free.push_back(plan.scratch_count++);
      plan.slots[slot].scratch = free.back();
      free.pop_back();
    }
    for (const uint32_t slot : step.inputs) {
      const uint32_t scratch = plan.slots[slot].scratch;
      if (--readers[slot] == 0 && scratch != kNoIndex) free.push_back(scratch);
    }
  }
}

void FindSoleDevices(GraphPlan& plan) {
  std::vector<bool> touched(plan.slots.size());
  const auto touch = [&](uint32_t slot, const Device* device) {
    const Device*& sole = plan.slots[slot].sole_device;
    sole = !touched[slot] || sole == device ? device : nullptr;
    touched[slot] = true;
  };
  for (const Step& step : plan.steps) {
    const Device* device = step.device_step ? &step.device_step->device() : nullptr;
    for (size_t input = 0; input < step.inputs.size(); ++input) {
      const bool is_parameter = device != nullptr && step.device_step->IsParameter(input);
      touch(step.inputs[input], is_parameter ? nullptr : device);
    }
    for (const uint32_t slot : step.outputs) touch(slot, device);
  }
}

}  // namespace

void LayOutSteps(const Analysis& analysis, std::span<const Group> groups,
                 std::span<const Support> devices,
                 const std::function<const GraphPlan*(const Model*)>& plan_of, Preparer& preparer,
                 GraphPlan& plan) {
  const Model& model = *plan.model;
  SlotTable slots(plan);
  SubgraphCutter cutter(model, model.operands, analysis.relaxed());
  for (size_t index = 0; index < groups.size(); ++index) {
    const Group& group = groups[index];
    const NnslOperation& first = model.operations[group.operations.front()];
    const bool alone = analysis.IsAlone(first.number);
    plan.has_lone_operations |= alone;
    if (IsControlFlow(first)) {
      Step& step = plan.steps.emplace_back(MakeControlStep(first, slots));
      std::ranges::transform(BodiesOf(model, first), step.bodies.begin(), plan_of);
      continue;
    }
    // Only an output can have a shape that the driver completes.
    Subgraph subgraph = cutter.Cut(group.operations, /*keep_unread=*/alone);
    if (subgraph.outputs.empty()) continue;  // Nothing depends on these operations.
    Step& step = plan.steps.emplace_back(Step{.kind = Step::Kind::kDevice,
                                              .inputs = slots.Find(subgraph, subgraph.inputs),
                                              .outputs = slots.Find(subgraph, subgraph.outputs)});
    const Device& device = *devices[group.device].device;
    std::string name = absl::StrCat("step ", index, " on ", device.name());
    if (plan.number != 0) absl::StrAppend(&name, " in body ", plan.number);
    Log(NNSL_LOG_DEBUG, name, " has ", group.operations.size(), " operations");
    step.device_step = std::make_unique<DeviceStep>(device, std::move(subgraph), step.inputs,
                                                    std::move(name), preparer);
  }
  AssignScratch(plan);
  FindSoleDevices(plan);
}

absl::Status PrepareStaticSteps(const Analysis& analysis, const GraphPlan& plan,
                                NnslDeadline deadline, Culprit& culprit) {
  std::vector<Tensor> tensors;
  tensors.reserve(plan.slots.size());
  for (const Slot& slot : plan.slots) tensors.push_back({analysis.operands()[slot.operand].shape});
  const auto is_known = [&](uint32_t slot) { return tensors[slot].shape.is_known(); };

  std::string key;
  for (const Step& step : plan.steps) {
    if (step.kind != Step::Kind::kDevice || step.device_step->has_parameters() ||
        !std::ranges::all_of(step.inputs, is_known)) {
      continue;
    }
    step.device_step->WriteKey(tensors, key);
    // A fault of the model's waits for an execution, which may omit the input that causes it.
    const auto prepared = step.device_step->Specialize(tensors, key, deadline, culprit);
    if (culprit != nullptr) return prepared.status();
  }
  return absl::OkStatus();
}

}  // namespace nnsl::sl
