#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "clients/cli/commands.h"
#include "clients/cli/library.h"
#include "clients/cli/model_command.h"
#include "clients/cli/placements.h"
#include "clients/cli/profile.h"
#include "clients/cli/table.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {
namespace {

// Counters come from a run. The reference has none, and may take minutes over one.
absl::StatusOr<Report> CountWork(const NnslSessionInternals& session,
                                 std::span<const NnslPlacement> placements) {
  if (!UsesOtherDevice(placements)) return ReportCounters(Profile());
  NNSL_ASSIGN_OR_RETURN(const Profile profile, MeasureProfile(session, /*least_ms=*/0));
  return ReportCounters(profile);
}

class ExplainCommand final : public ModelCommand {
 public:
  Syntax Describe() override {
    return DescribeWith("explain", "Show which device takes each operation, and why no other", {});
  }

 private:
  absl::StatusOr<Report> RunOn(ReadyModel& model) override {
    const NnslSessionInternals& internals = model.session.Internals();
    NNSL_ASSIGN_OR_RETURN(const auto placements, GetPlacements(internals));
    Table table = {{"INDEX", "OPERATION", "STEP", "DEVICE", "WHY NOT ANOTHER"}};
    Json::Array operations;
    for (const NnslPlacement& placement : placements) {
      std::vector<std::string> reasons;
      Json::Array refusals;
      for (const NnslRefusal& refusal : std::span(placement.refusals, placement.refusal_count)) {
        reasons.push_back(absl::StrCat(DeviceName(refusal.device), ": ", refusal.reason));
        refusals.emplace_back(Json::Object{{"device", DeviceName(refusal.device)},
                                           {"supported", refusal.supported},
                                           {"reason", refusal.reason}});
      }
      const std::string device = DeviceName(placement.device);
      table.push_back({FormatOperationIndex(placement.model, placement.operation), placement.name,
                       absl::StrCat(placement.step), device, absl::StrJoin(reasons, "; ")});
      operations.emplace_back(Json::Object{{"model", placement.model},
                                           {"operation", placement.operation},
                                           {"name", placement.name},
                                           {"step", placement.step},
                                           {"device", device},
                                           {"refusals", refusals}});
    }
    const Report shares = ReportShares(placements);
    // The placements are worth having even if the run fails.
    const absl::StatusOr<Report> counted = CountWork(internals, placements);
    const Report counters = counted.value_or(Report());
    return Report{absl::StrCat(FormatTable(table), "\n", shares.text, counters.text),
                  Json::Object{{"operations", operations},
                               {"operations_by_device", shares.json},
                               {"counters", counters.json}},
                  counted.status()};
  }
};

}  // namespace

std::unique_ptr<Command> MakeExplainCommand() { return std::make_unique<ExplainCommand>(); }

}  // namespace nnsl::cli
