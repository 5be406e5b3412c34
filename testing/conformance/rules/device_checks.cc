// The rules on starting a driver, and on what it says before anything runs.
#include <cstring>

#include "hal/graph/status.h"
#include "hal/ops/operation.h"
#include "testing/conformance/random/random_case.h"
#include "testing/conformance/rules/checks.h"
#include "testing/conformance/rules/request.h"

namespace nnsl::conformance {
namespace {

bool IsFeatureLevel(int64_t level) {
  return (level >= ANEURALNETWORKS_FEATURE_LEVEL_1 && level <= ANEURALNETWORKS_FEATURE_LEVEL_5) ||
         level >= ANEURALNETWORKS_FEATURE_LEVEL_6;
}

absl::Status CheckVerdictsOn(const Subject& subject, const HalGraph& graph) {
  NNSL_ASSIGN_OR_RETURN(const std::vector<NnslVerdict> verdicts, subject.Check(graph));
  NNSL_ASSIGN_OR_RETURN(const std::vector<NnslVerdict> again, subject.Check(graph));
  for (uint32_t i = 0; i < verdicts.size(); ++i) {
    const std::string operation = Describe(graph.view().operation(i));
    const size_t length = strnlen(verdicts[i].reason, sizeof verdicts[i].reason);
    if (verdicts[i].supported != again[i].supported) {
      return OpFailed(operation, " gets two different answers");
    }
    if (verdicts[i].supported) continue;
    if (length == 0) return OpFailed(operation, " is refused with no reason");
    if (length == sizeof verdicts[i].reason) {
      return OpFailed(operation, " is refused with a reason that lacks its zero byte");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckLaterMinor(Subject& subject) {
  NNSL_RETURN_IF_ERROR(subject.Start(/*as_later_host=*/true));
  return subject.ForEachSample(
      [&](Sample& sample) {
        NNSL_RETURN_IF_ERROR(subject.Prepare(sample, sample.program).status());
        return Request(subject, sample.graph, sample.variants[0]).Execute(sample.program).status();
      },
      /*limit=*/8);
}

absl::Status CheckOtherMajor(Subject& subject) {
  // Every function is null, as nothing is known of that version but its first two fields.
  static constexpr NnslHost kHost = {.size = sizeof kHost, .hal_version = {NNSL_HAL_MAJOR + 1, 0}};
  NNSL_ASSIGN_OR_RETURN(const NnslDriver* driver,
                        Plugin::Enter(subject.target().plugin_file, kHost));
  if (driver == nullptr || driver->hal_version.major == NNSL_HAL_MAJOR) return absl::OkStatus();
  return OpFailed("it claims major version ", driver->hal_version.major);
}

absl::Status CheckDescription(Subject& subject) {
  // The host has checked the rest, or it would not have listed the device.
  const NnslDeviceInfo info = CopySized(subject.driver().describe(subject.device()));
  if (info.type < ANEURALNETWORKS_DEVICE_UNKNOWN ||
      info.type > ANEURALNETWORKS_DEVICE_ACCELERATOR) {
    return OpFailed(info.type, " is no DeviceTypeCode");
  }
  if (!IsFeatureLevel(info.feature_level)) {
    return OpFailed(info.feature_level, " is no FeatureLevelCode");
  }
  if (*info.version == '\0') return OpFailed("the version is empty");
  if (subject.driver().caching == nullptr && info.model_cache_files + info.data_cache_files > 0) {
    return OpFailed("it counts cache files, and has no caching table");
  }
  const std::string version = info.version;
  const NnslDeviceInfo again = CopySized(subject.driver().describe(subject.device()));
  if (again.name != subject.target().device || again.version != version ||
      again.type != info.type || again.feature_level != info.feature_level) {
    return OpFailed("a second description differs from the first");
  }
  return absl::OkStatus();
}

absl::Status CheckVerdicts(Subject& subject) {
  NNSL_RETURN_IF_ERROR(Annotate(subject.target().search, "while it was asked about many graphs"));
  for (size_t index = 0; index < CasesPerRound(); ++index) {
    NNSL_ASSIGN_OR_RETURN(const Case test, GenerateCase(subject.target().seed, index));
    HalGraph graph(test.main, test.relaxed);
    if (!subject.MayBeOffered(graph)) continue;
    subject.Note(test.name);
    NNSL_RETURN_IF_ERROR(Annotate(CheckVerdictsOn(subject, graph), test.name));
    graph.ForgetExtents();
    NNSL_RETURN_IF_ERROR(
        Annotate(CheckVerdictsOn(subject, graph), test.name + " with unknown extents"));
    graph.ForgetParameters();
    subject.Note(test.name + " with unknown parameters");
    NNSL_RETURN_IF_ERROR(
        Annotate(CheckVerdictsOn(subject, graph), test.name + " with unknown parameters"));
  }
  return absl::OkStatus();
}

absl::Status CheckAcceptedIsPrepared(Subject& subject) {
  return subject.ForEachSample(
      [&](Sample& sample) { return subject.Prepare(sample, sample.program).status(); });
}

}  // namespace nnsl::conformance
