#include "sl/plan/plan.h"

#include <algorithm>

#include "hal/host/trace.h"
#include "hal/ops/operation.h"
#include "sl/model/control_flow.h"
#include "sl/plan/assignment.h"

namespace nnsl::sl {

Candidates Candidates::After(const Device& culprit, const absl::Status& failure) const {
  Candidates rest = *this;
  rest.failed[&culprit] = absl::StrCat("it failed: ", failure.message());
  rest.ordered = true;
  std::ranges::stable_sort(rest.devices, {}, [](const Device* device) {
    return std::pair(!device->is_cpu(), device->info().performance.time);
  });
  return rest;
}

absl::Status Plan::Build(const Model& model, NnslDeadline deadline, Culprit& culprit) {
  // A body that several operations use is planned once.
  std::map<const Model*, const GraphPlan*> plans;
  const auto plan_of = [&](const Model* body) {
    const GraphPlan*& plan = plans[body];
    const auto number = static_cast<uint32_t>(parts_.size());
    if (plan == nullptr) plan = &parts_.emplace_back(GraphPlan{body, number}).graph;
    return plan;
  };
  plan_of(&model);
  std::deque<Analysis> analyses;
  while (analyses.size() < parts_.size()) {
    Part& part = parts_[analyses.size()];
    const Model& current = *part.graph.model;
    NNSL_RETURN_IF_ERROR(Partition(analyses.emplace_back(current, model.relaxed), part, culprit));
    for (const NnslOperation& operation : current.operations) {
      if (IsControlFlow(operation)) std::ranges::for_each(BodiesOf(current, operation), plan_of);
    }
  }
  NNSL_RETURN_IF_ERROR(CheckAllPlaced());

  for (Part& part : parts_) {
    const Analysis& analysis = analyses[part.graph.number];
    LayOutSteps(analysis, part.groups, part.devices, plan_of, preparer_, part.graph);
    NNSL_RETURN_IF_ERROR(PrepareStaticSteps(analysis, part.graph, deadline, culprit));
  }
  return absl::OkStatus();
}

absl::Status Plan::Partition(const Analysis& analysis, Part& part, Culprit& culprit) const {
  const TraceSpan span("partition");
  for (const Device* device : candidates_.devices) {
    if (const auto failed = candidates_.failed.find(device); failed != candidates_.failed.end()) {
      part.devices.push_back(
          {device, std::vector(analysis.model().operations.size(), failed->second)});
      continue;
    }
    culprit = device;
    NNSL_ASSIGN_OR_RETURN(Support support, AskDevice(*device, analysis));
    culprit = nullptr;
    part.devices.push_back(std::move(support));
  }
  const bool save_energy = preparer_.settings().preference == ANEURALNETWORKS_PREFER_LOW_POWER;
  part.groups = GroupOperations(analysis, candidates_.ordered
                                              ? AssignInOrder(analysis, part.devices)
                                              : AssignByCost(analysis, part.devices, save_energy));
  return absl::OkStatus();
}

absl::Status Plan::CheckAllPlaced() const {
  std::string message;
  size_t count = 0;
  for (const Part& part : parts_) {
    const Model& model = *part.graph.model;
    for (const Group& group : part.groups) {
      const NnslOperation& operation = model.operations[group.operations.front()];
      if (group.device != kNoIndex || IsControlFlow(operation) || ++count > 1) continue;
      message = "no device takes " + Describe(Operation(GraphOver(model.operands), operation));
      for (const auto& [device, refusals] : part.devices) {
        absl::StrAppend(&message, "; ", device->name(), ": ", refusals[operation.number]);
      }
    }
  }
  if (count == 0) return absl::OkStatus();
  if (candidates_.devices.empty()) absl::StrAppend(&message, "; no driver is loaded");
  if (count > 1) absl::StrAppend(&message, "; nor ", count - 1, " more");
  return BadData(message);
}

size_t Plan::step_count() const {
  size_t count = 0;
  for (const Part& part : parts_) count += part.graph.steps.size();
  return count;
}

std::span<const NnslPlacement> Plan::Placements() const {
  const std::lock_guard lock(report_mutex_);
  if (report_ == nullptr) {
    auto report = std::make_unique<Report>();
    size_t operation_count = 0;
    for (const Part& part : parts_) operation_count += part.graph.model->operations.size();
    report->refusals.reserve(operation_count * candidates_.devices.size());  // So that none moves.
    for (const Part& part : parts_) AddPlacements(part, *report);
    report_ = std::move(report);
  }
  return report_->placements;
}

void Plan::AddPlacements(const Part& part, Report& report) const {
  const char* passed_over = candidates_.ordered ? "a device earlier in the order takes it"
                                                : "the model is expected to run better without it";
  const size_t first = report.placements.size();
  for (uint32_t step = 0; step < part.groups.size(); ++step) {
    const Group& group = part.groups[step];
    const Device* chosen = group.device == kNoIndex ? nullptr : part.devices[group.device].device;
    for (const uint32_t operation : group.operations) {
      const int32_t type = part.graph.model->operations[operation].type;
      NnslPlacement placement = {
          .model = part.graph.number,
          .operation = operation,
          .type = type,
          .step = step,
          .name = report.names.try_emplace(type, OperationName(type)).first->second.c_str(),
          .device = chosen,
          .refusals = report.refusals.data() + report.refusals.size()};
      for (const Support& other : part.devices) {
        if (other.device == chosen) continue;
        const bool takes = other.Takes(operation);
        report.refusals.push_back(
            {other.device, takes ? passed_over : other.refusals[operation].c_str(), takes});
        ++placement.refusal_count;
      }
      report.placements.push_back(placement);
    }
  }
  std::ranges::sort(std::span(report.placements).subspan(first), {}, &NnslPlacement::operation);
}

}  // namespace nnsl::sl
