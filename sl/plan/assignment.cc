#include "sl/plan/assignment.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "hal/host/thread_count.h"
#include "hal/ops/operation.h"
#include "sl/model/control_flow.h"
#include "sl/model/operand_type.h"

namespace nnsl::sl {
namespace {

// What one thread of the tuned CPU driver, whose performance is 1, does at best. An error on this
// side makes a faster device look less worth its launch and transfers, and never more.
constexpr double kFloatWorkPerMicrosecond = 60'000;
constexpr double kQuantizedWorkPerMicrosecond = 150'000;
constexpr double kBytesPerMicrosecond = 30'000;
// The least work that is worth a thread.
constexpr double kShareMicroseconds = 5;
// What the library spends on a step.
constexpr double kStepMicroseconds = 0.5;
// A tensor between two steps cannot be fused away, and must be stored in the plain layout.
constexpr double kBoundaryBytesPerMicrosecond = 10'000;

// Time or energy. Both count in microseconds of the tuned CPU driver.
using Measure = float NnslPerformance::*;

Type FirstTensorType(Operation operation) {
  for (int input = 0; input < operation.input_count(); ++input) {
    if (IsTensor(operation.input(input).type())) return operation.input(input).type();
  }
  return operation.input(0).type();
}

class CostModel {
 public:
  CostModel(const Analysis& analysis, std::span<const Support> devices)
      : analysis_(analysis), devices_(devices) {
    for (const NnslOperation& raw : analysis.model().operations) {
      const Operation operation = analysis.operation(raw.number);
      types_.push_back(FirstTensorType(operation));
      microseconds_.push_back(IsControlFlow(raw) ? 0 : MicrosecondsOnCpu(operation));
    }
  }

  double OfOperation(uint32_t operation, uint32_t device, Measure measure) const {
    const NnslPerformance performance =
        devices_[device].device->PerformanceFor(types_[operation], analysis_.relaxed());
    return microseconds_[operation] * performance.*measure;
  }

  std::vector<double> OfGroups(std::span<const Group> groups, Measure measure) const {
    const std::vector<double> crossing = CrossingBytes(groups);
    std::vector<double> costs(groups.size());
    for (size_t index = 0; index < groups.size(); ++index) {
      const Group& group = groups[index];
      if (group.device == kNoIndex) continue;
      const NnslDeviceInfo& info = devices_[group.device].device->info();
      double& cost = costs[index];
      cost = kStepMicroseconds + info.launch_microseconds +
             crossing[index] / kBoundaryBytesPerMicrosecond;
      if (info.gigabytes_per_second > 0)
        cost += crossing[index] / (info.gigabytes_per_second * 1e3);
      for (const uint32_t operation : group.operations) {
        cost += OfOperation(operation, group.device, measure);
      }
    }
    return costs;
  }

  double Total(const Assignment& assignment, Measure measure) const {
    const std::vector<double> costs = OfGroups(GroupOperations(analysis_, assignment), measure);
    return std::reduce(costs.begin(), costs.end());
  }

 private:
  double Bytes(uint32_t operand) const {
    const NnslOperand& raw = analysis_.operands()[operand];
    return static_cast<double>(LayoutOf(Type{raw.type}).LeastBytes(raw.shape));
  }

  // Arithmetic or memory, whichever takes longer. At least as much is read as is written.
  double MicrosecondsOnCpu(Operation operation) const {
    const double output_bytes = Bytes(operation.output(0).index());
    const double work = IsDefined(operation.code()) ? EstimateWork(operation) : output_bytes;
    const double rate = IsQuantized(FirstTensorType(operation)) ? kQuantizedWorkPerMicrosecond
                                                                : kFloatWorkPerMicrosecond;
    const double alone = std::max(work / rate, 2 * output_bytes / kBytesPerMicrosecond);
    return alone / std::clamp<double>(alone / kShareMicroseconds, 1, ThreadCount());
  }

  // For each group, the size of its inputs and outputs.
  std::vector<double> CrossingBytes(std::span<const Group> groups) const {
    const Model& model = analysis_.model();
    std::vector<double> bytes(groups.size());
    std::vector<uint32_t> source(model.operands.size(), kNoIndex);  // Until it has been counted.
    std::vector<uint32_t> last_user(model.operands.size(), kNoIndex);
    const auto count_output = [&](uint32_t operand) {
      const uint32_t group = std::exchange(source[operand], kNoIndex);
      if (group != kNoIndex) bytes[group] += Bytes(operand);
    };
    for (uint32_t group = 0; group < groups.size(); ++group) {
      for (const uint32_t operation : groups[group].operations) {
        for (const uint32_t input : InputsOf(model.operations[operation])) {
          if (model.operands[input].lifetime == NNSL_CONSTANT) continue;
          if (std::exchange(last_user[input], group) == group) continue;
          bytes[group] += Bytes(input);
          count_output(input);
        }
        for (const uint32_t output : OutputsOf(model.operations[operation])) {
          source[output] = last_user[output] = group;
        }
      }
    }
    std::ranges::for_each(model.outputs, count_output);
    return bytes;
  }

  const Analysis& analysis_;
  std::span<const Support> devices_;
  std::vector<Type> types_;  // For each operation.
  std::vector<double> microseconds_;
};

// Gives each operation the first of `order` that takes it.
Assignment AssignFirst(size_t operation_count, std::span<const Support> devices,
                       std::span<const uint32_t> order) {
  Assignment assignment(operation_count, kNoIndex);
  for (uint32_t operation = 0; operation < operation_count; ++operation) {
    const auto first =
        std::ranges::find_if(order, [&](uint32_t d) { return devices[d].Takes(operation); });
    if (first != order.end()) assignment[operation] = *first;
  }
  return assignment;
}

std::vector<uint32_t> Positions(std::span<const Support> devices) {
  std::vector<uint32_t> positions(devices.size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

// CPUs first, and of those first the tuned one that takes most.
std::vector<uint32_t> CpuFirstOrder(std::span<const Support> devices) {
  std::vector<uint32_t> order = Positions(devices);
  std::ranges::stable_sort(order, {}, [&](uint32_t position) {
    const auto& [device, refusals] = devices[position];
    return std::tuple(!device->is_cpu(), device->is_reference(),
                      -std::ranges::count_if(refusals, &std::string::empty),
                      device->info().performance.time);
  });
  return order;
}

// What is worth trying with one more device: all that it takes, and only those groups of it that
// pay for their own launch and transfers.
std::array<Assignment, 2> Proposals(const Analysis& analysis, const CostModel& costs,
                                    const Assignment& current, const Support& support,
                                    uint32_t device, Measure measure) {
  Assignment all = current;
  for (uint32_t operation = 0; operation < all.size(); ++operation) {
    if (support.Takes(operation)) all[operation] = device;
  }
  Assignment paying = all;
  const std::vector<Group> groups = GroupOperations(analysis, all);
  const std::vector<double> group_costs = costs.OfGroups(groups, measure);
  for (size_t index = 0; index < groups.size(); ++index) {
    if (groups[index].device != device) continue;
    double cost_now = 0;
    for (const uint32_t operation : groups[index].operations) {
      cost_now += costs.OfOperation(operation, current[operation], measure);
    }
    if (group_costs[index] < cost_now) continue;
    for (const uint32_t operation : groups[index].operations)
      paying[operation] = current[operation];
  }
  return {std::move(all), std::move(paying)};
}

}  // namespace

Assignment AssignInOrder(const Analysis& analysis, std::span<const Support> devices) {
  return AssignFirst(analysis.model().operations.size(), devices, Positions(devices));
}

Assignment AssignByCost(const Analysis& analysis, std::span<const Support> devices,
                        bool save_energy) {
  const std::vector<uint32_t> order = CpuFirstOrder(devices);
  Assignment best = AssignFirst(analysis.model().operations.size(), devices, order);
  std::vector<uint32_t> others;
  for (size_t rank = 1; rank < order.size(); ++rank) {
    if (!devices[order[rank]].device->is_reference()) others.push_back(order[rank]);
  }
  if (others.empty()) return best;

  const CostModel costs(analysis, devices);
  const Measure measure = save_energy ? &NnslPerformance::energy : &NnslPerformance::time;
  const double time_on_cpu = costs.Total(best, &NnslPerformance::time);
  double best_cost = costs.Total(best, measure);
  for (const uint32_t device : others) {
    for (Assignment& proposal :
         Proposals(analysis, costs, best, devices[device], device, measure)) {
      const double cost = costs.Total(proposal, measure);
      if (cost >= best_cost) continue;
      if (save_energy && costs.Total(proposal, &NnslPerformance::time) > time_on_cpu) continue;
      best = std::move(proposal);
      best_cost = cost;
    }
  }
  return best;
}

}  // namespace nnsl::sl
