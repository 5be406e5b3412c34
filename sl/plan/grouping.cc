#include "sl/plan/grouping.h"

#include <algorithm>
#include <map>

#include "sl/model/dependencies.h"

namespace nnsl::sl {
namespace {

class Scheduler {
 public:
  Scheduler(const Analysis& analysis, const Assignment& assignment)
      : analysis_(analysis),
        assignment_(assignment),
        dependencies_(analysis.model()),
        positions_(assignment.size()) {
    const std::vector<uint32_t>& order = analysis.model().run_order;
    for (uint32_t position = 0; position < order.size(); ++position) {
      positions_[order[position]] = position;
      if (dependencies_.IsReady(order[position])) Enqueue(order[position]);
    }
    RunLoneOperations();
  }

  // The devices that could take the next turn.
  std::vector<uint32_t> ReadyDevices() const {
    std::vector<uint32_t> devices;
    devices.reserve(ready_.size());
    for (const auto& [device, operations] : ready_) devices.push_back(device);
    return devices;
  }

  // Gives the first turn to `device`, and each later one to the device that has waited longest.
  std::vector<Group> Finish(uint32_t device) && {
    while (!ready_.empty()) {
      RunTurn(device);
      RunLoneOperations();
      const auto earliest = [&](const auto& entry) { return positions_[entry.second.front()]; };
      if (!ready_.empty()) device = std::ranges::min_element(ready_, {}, earliest)->first;
    }
    return std::move(groups_);
  }

 private:
  void Enqueue(uint32_t operation) {
    const bool alone = analysis_.IsAlone(operation) || assignment_[operation] == kNoIndex;
    (alone ? lone_ : ready_[assignment_[operation]]).push_back(operation);
  }

  // Completes the operations of a queue, and those that join it meanwhile.
  void Drain(const std::vector<uint32_t>& queue) {
    for (size_t next = 0; next < queue.size(); ++next) {  // NOLINT(*-loop-convert): it grows.
      dependencies_.Complete(queue[next], [this](uint32_t ready) { Enqueue(ready); });
    }
  }

  // These cost a step each whenever they run, and running them early frees most for the next turn.
  void RunLoneOperations() {
    Drain(lone_);
    for (const uint32_t operation : lone_) groups_.push_back({assignment_[operation], {operation}});
    lone_.clear();
  }

  void RunTurn(uint32_t device) {
    std::vector<uint32_t>& operations = ready_[device];
    Drain(operations);
    std::ranges::sort(operations, {}, [&](uint32_t operation) { return positions_[operation]; });
    groups_.push_back({device, std::move(operations)});
    ready_.erase(device);
  }

  const Analysis& analysis_;
  const Assignment& assignment_;
  Dependencies dependencies_;
  std::vector<uint32_t> positions_;  // Of each operation in the run order.
  std::vector<uint32_t> lone_;
  std::map<uint32_t, std::vector<uint32_t>> ready_;  // By device. No list is empty.
  std::vector<Group> groups_;
};

}  // namespace

std::vector<Group> GroupOperations(const Analysis& analysis, const Assignment& assignment) {
  Scheduler start(analysis, assignment);
  const std::vector<uint32_t> devices = start.ReadyDevices();
  if (devices.size() <= 1) return std::move(start).Finish(devices.empty() ? 0 : devices.front());
  // Between two devices, the only choice is which goes first.
  std::vector<Group> best;
  for (const uint32_t device : devices) {
    std::vector<Group> groups = Scheduler(start).Finish(device);
    if (best.empty() || groups.size() < best.size()) best = std::move(groups);
  }
  return best;
}

}  // namespace nnsl::sl
