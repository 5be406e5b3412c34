// Which operations a device takes, and why it does not take the others.
#ifndef NNSL_SL_PLAN_SUPPORT_H_
#define NNSL_SL_PLAN_SUPPORT_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sl/device/device.h"
#include "sl/plan/analysis.h"

namespace nnsl::sl {

// One device's verdicts on one model.
struct Support {
  const Device* device;
  std::vector<std::string> refusals;  // For each operation. Empty if the device takes it.

  bool Takes(uint32_t operation) const { return refusals[operation].empty(); }
};

// Asks the device about each operation that it may be offered. It fails if the driver does.
absl::StatusOr<Support> AskDevice(const Device& device, const Analysis& analysis);

// For each operation, whether any of the devices takes it. IF and WHILE count as taken if all the
// operations of their bodies are.
absl::StatusOr<std::vector<bool>> SupportedOperations(const Model& model,
                                                      std::span<const Device* const> devices);

}  // namespace nnsl::sl

#endif  // NNSL_SL_PLAN_SUPPORT_H_
