#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "clients/cli/commands.h"
#include "clients/cli/divergence.h"
#include "clients/cli/library.h"
#include "clients/cli/model_command.h"
#include "clients/cli/placements.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {
namespace {

Report ReportDivergence(const Divergence& divergence, const NnslPlacement& placement,
                        const NnslSessionInternals& stage, const Session& session) {
  const std::string device = DeviceName(placement.device);
  const std::string summary = absl::StrFormat(
      "%s (operation %s) diverges on %s%s", placement.name,
      FormatOperationIndex(placement.model, placement.operation), device,
      divergence.fused ? ", but only when it is fused with the operations before it" : "");
  std::string text = absl::StrFormat(
      "%s.\nElement %d is %.9g, and on the reference %.9g. The tolerance is %.3g.\n", summary,
      divergence.element, divergence.actual, divergence.expected, divergence.tolerance);
  Json tensor;
  if (const int32_t origin = stage.origins[divergence.operation]; origin >= 0) {
    const NnslOperatorInfo& source = session.operator_info(origin);
    absl::StrAppendFormat(&text, "It comes from the file's operator %d, the %s that writes '%s'.\n",
                          source.index, source.name, absl::Utf8SafeCHexEscape(source.output));
    tensor = source.output;
  }
  const Json::Object details = {
      {"model", placement.model},        {"operation", divergence.operation},
      {"name", placement.name},          {"device", device},
      {"fused", divergence.fused},       {"tensor", tensor},
      {"element", divergence.element},   {"actual", divergence.actual},
      {"expected", divergence.expected}, {"tolerance", divergence.tolerance},
  };
  return {text, Json::Object{{"agrees", false}, {"divergence", details}},
          absl::DataLossError(summary)};
}

class VerifyCommand final : public ModelCommand {
 public:
  Syntax Describe() override {
    return DescribeWith(
        "verify", "Run a model beside the reference, and name the first operation that diverges",
        {});
  }

 private:
  absl::StatusOr<Report> RunOn(ReadyModel& model) override {
    const NnslSessionInternals& internals = model.session.Internals();
    NNSL_ASSIGN_OR_RETURN(const auto placements, GetPlacements(internals));
    if (!UsesOtherDevice(placements)) {
      return absl::FailedPreconditionError(
          "the reference takes every operation, so there is nothing to compare; `nnsl explain` "
          "says why");
    }
    NNSL_ASSIGN_OR_RETURN(const std::vector<uint32_t> numbers, NumberStages(internals));
    const NnslSessionInternals* stage = &internals;
    for (const uint32_t number : numbers) {
      NNSL_ASSIGN_OR_RETURN(const auto divergence, FindDivergence(*stage, relaxed()));
      if (divergence) {
        const auto first = std::ranges::find(placements, number, &NnslPlacement::model);
        return ReportDivergence(*divergence, first[divergence->operation], *stage, model.session);
      }
      stage = stage->next;
    }
    const Report shares = ReportShares(placements);
    return Report{absl::StrCat(shares.text, "Every operation agrees with the reference.\n"),
                  Json::Object{{"agrees", true}, {"operations_by_device", shares.json}}};
  }
};

}  // namespace

std::unique_ptr<Command> MakeVerifyCommand() { return std::make_unique<VerifyCommand>(); }

}  // namespace nnsl::cli
