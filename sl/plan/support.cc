#include "sl/plan/support.h"

#include <cstring>
#include <map>

#include "hal/ops/operation.h"
#include "sl/device/extensions.h"
#include "sl/device/feature_level.h"
#include "sl/model/control_flow.h"
#include "sl/model/validation.h"
#include "sl/plan/subgraph.h"

namespace nnsl::sl {
namespace {

// Why the device must not even be offered the operation, or nothing.
std::string WhyWithheld(const Device& device, int64_t device_level, Operation operation) {
  if (IsControlFlow(operation.raw())) return "the library runs it, and places its bodies";
  if (const FeatureLevelCode level = LevelOf(operation); level > device_level) {
    return absl::StrCat("it needs feature level ", LevelNumber(level), ", and the device has ",
                        LevelNumber(device_level));
  }
  if (IsDefined(operation.code())) return "";
  const char* extension = NameOfExtension(ExtensionPrefix(operation.code()));
  if (extension == nullptr) return "extensions have replaced the OEM operation";
  return device.HasExtension(extension) ? "" : absl::StrCat("the device lacks ", extension);
}

class SupportFinder {
 public:
  SupportFinder(std::span<const Device* const> devices, bool relaxed)
      : devices_(devices), relaxed_(relaxed) {}

  absl::StatusOr<std::vector<bool>> Find(const Model& model) {
    std::vector<bool> supported(model.operations.size());
    const Analysis analysis(model, relaxed_);
    for (const Device* device : devices_) {
      NNSL_ASSIGN_OR_RETURN(const Support support, AskDevice(*device, analysis));
      for (uint32_t index = 0; index < supported.size(); ++index) {
        if (support.Takes(index)) supported[index] = true;
      }
    }
    for (const NnslOperation& operation : model.operations) {
      if (!IsControlFlow(operation)) continue;
      const auto [first, second] = BodiesOf(model, operation);
      NNSL_ASSIGN_OR_RETURN(const bool takes_first, TakesWhole(*first));
      NNSL_ASSIGN_OR_RETURN(const bool takes_second, TakesWhole(*second));
      supported[operation.number] = takes_first && takes_second;
    }
    return supported;
  }

 private:
  absl::StatusOr<bool> TakesWhole(const Model& body) {
    if (const auto known = bodies_.find(&body); known != bodies_.end()) return known->second;
    NNSL_ASSIGN_OR_RETURN(const std::vector<bool> supported, Find(body));
    return bodies_[&body] = std::ranges::all_of(supported, std::identity());
  }

  std::span<const Device* const> devices_;
  bool relaxed_;
  std::map<const Model*, bool> bodies_;
};

}  // namespace

absl::StatusOr<Support> AskDevice(const Device& device, const Analysis& analysis) {
  const Model& model = analysis.model();
  const int64_t level = device.feature_level();
  Support support = {&device, std::vector<std::string>(model.operations.size())};
  std::vector<uint32_t> offered;
  for (const uint32_t index : model.run_order) {
    support.refusals[index] = WhyWithheld(device, level, analysis.operation(index));
    if (support.Takes(index)) offered.push_back(index);
  }
  if (offered.empty()) return support;

  const Subgraph subgraph =
      SubgraphCutter(model, analysis.operands(), analysis.relaxed()).Cut(offered);
  const NnslGraph graph = subgraph.View();
  std::vector<NnslVerdict> verdicts(offered.size());
  NNSL_RETURN_IF_ERROR(
      device.Call(device.driver().check, device.handle(), &graph, verdicts.data()));
  for (size_t position = 0; position < offered.size(); ++position) {
    const NnslVerdict& verdict = verdicts[position];
    if (verdict.supported) continue;
    const std::string_view reason(verdict.reason, strnlen(verdict.reason, sizeof verdict.reason));
    support.refusals[offered[position]] = reason.empty() ? "the driver gives no reason" : reason;
  }
  return support;
}

absl::StatusOr<std::vector<bool>> SupportedOperations(const Model& model,
                                                      std::span<const Device* const> devices) {
  return SupportFinder(devices, model.relaxed).Find(model);
}

}  // namespace nnsl::sl
