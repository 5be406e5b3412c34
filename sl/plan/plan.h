// One way to run a model and its bodies on some devices.
#ifndef NNSL_SL_PLAN_PLAN_H_
#define NNSL_SL_PLAN_PLAN_H_

#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "nnsl/runtime.h"
#include "sl/plan/graph_plan.h"

namespace nnsl::sl {

// The devices that a plan may use, and how it chooses among them.
struct Candidates {
  std::vector<const Device*> devices;
  bool ordered = false;  // The first that takes an operation gets it, whatever it costs.
  std::map<const Device*, std::string> failed;  // Devices that now refuse everything, and why.

  // What is left when a device fails: the same without it, and with the CPUs preferred.
  Candidates After(const Device& culprit, const absl::Status& failure) const;
};

// Once built it is read-only, and any number of threads may use it.
class Plan {
 public:
  // The preparer, and later the model, must outlive the plan.
  Plan(Candidates candidates, Preparer& preparer)
      : candidates_(std::move(candidates)), preparer_(preparer) {}
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  // Partitions the model, and prepares what can be prepared ahead. Called once.
  absl::Status Build(const Model& model, NnslDeadline deadline, Culprit& culprit);

  const Candidates& candidates() const { return candidates_; }
  const GraphPlan& main() const { return parts_.front().graph; }
  size_t step_count() const;

  // These are there even if Build found no device for some operation.
  std::span<const NnslPlacement> Placements() const;

 private:
  // What was decided for the main model, or for one body.
  struct Part {
    GraphPlan graph;
    std::vector<Support> devices;
    std::vector<Group> groups;
  };
  struct Report {
    std::vector<NnslPlacement> placements;
    std::vector<NnslRefusal> refusals;
    std::map<int32_t, std::string> names;
  };

  absl::Status Partition(const Analysis& analysis, Part& part, Culprit& culprit) const;
  absl::Status CheckAllPlaced() const;
  void AddPlacements(const Part& part, Report& report) const;

  Candidates candidates_;
  Preparer& preparer_;
  std::deque<Part> parts_;

  mutable Mutex report_mutex_;
  mutable std::unique_ptr<const Report> report_;  // Made when first asked for.
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_PLAN_PLAN_H_
