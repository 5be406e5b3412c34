#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "clients/cli/commands.h"
#include "clients/cli/library.h"
#include "clients/cli/model_command.h"
#include "clients/cli/table.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {
namespace {

class ExplainCommand final : public ModelCommand {
 public:
  Syntax Describe() override {
    return DescribeWith("explain", "Show which device takes each operation, and why no other", {});
  }

 private:
  absl::StatusOr<Report> RunOn(ReadyModel& model) override {
    NNSL_ASSIGN_OR_RETURN(const auto placements,
                          GetPlacements(model.session.Internals().compilation));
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
    return Report{absl::StrCat(FormatTable(table), "\n", shares.text),
                  Json::Object{{"operations", operations}, {"operations_by_device", shares.json}}};
  }
};

}  // namespace

std::unique_ptr<Command> MakeExplainCommand() { return std::make_unique<ExplainCommand>(); }

}  // namespace nnsl::cli
