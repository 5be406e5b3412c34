#include "clients/cli/profile.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "clients/cli/library.h"
#include "clients/cli/measure.h"
#include "clients/cli/placements.h"
#include "clients/cli/table.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {
namespace {

constexpr size_t kMostRuns = 1000;

class Recorder {
 public:
  // `numbers` are those of the stages' main models.
  absl::Status Run(const NnslSessionInternals* stage, std::span<const uint32_t> numbers) {
    ++runs_;
    main_steps_ = 0;
    profile_.counters.clear();
    const NnslProfiler profiler{this, OnStep, OnCounter};
    for (const uint32_t number : numbers) {
      stage_number_ = number;
      NNSL_RETURN_IF_ERROR(Check(nnsl_profile_execution(stage->execution, &profiler)));
      stage = stage->next;
    }
    return absl::OkStatus();
  }

  size_t runs() const { return runs_; }

  Profile Finish() && {
    for (size_t index = 0; index < times_.size(); ++index) {
      times_[index].resize(runs_);
      profile_.steps[index].milliseconds = Percentile(times_[index], 50);
    }
    return std::move(profile_);
  }

 private:
  static void OnStep(void* context, const NnslProfileStep* report) {
    Recorder& self = *static_cast<Recorder*>(context);
    Profile::Step step{DeviceName(report->device),
                       report->name,
                       self.stage_number_ + report->model,
                       {report->operations, report->operations + report->operation_count}};
    // Two steps of a main model may look alike. In a loop's body, those are iterations.
    const size_t position = report->model == 0 ? self.main_steps_++ : 0;
    const auto [entry, is_new] = self.indices_.try_emplace(
        {position, step.device, step.name, step.model, step.operations}, self.times_.size());
    if (is_new) {
      self.profile_.steps.push_back(std::move(step));
      self.times_.emplace_back();
    }
    std::vector<double>& times = self.times_[entry->second];
    times.resize(self.runs_);
    times.back() += static_cast<double>(report->nanoseconds) / 1e6;
  }

  static void OnCounter(void* context, const ANeuralNetworksDevice* device, const char* name,
                        uint64_t value) {
    static_cast<Recorder*>(context)->profile_.counters[DeviceName(device)][name] += value;
  }

  using StepKey = std::tuple<size_t, std::string, std::string, uint32_t, std::vector<uint32_t>>;

  size_t runs_ = 0;
  size_t main_steps_ = 0;  // So far in this run.
  uint32_t stage_number_ = 0;
  Profile profile_;
  std::map<StepKey, size_t> indices_;
  std::vector<std::vector<double>> times_;  // By step and run.
};

// Such as "1x56x56x24". The library can tell the shapes of the main model only.
std::string OutputShape(const NnslSessionInternals& session, const Profile::Step& step) {
  NnslOperationInfo operation;
  ANeuralNetworksOperandType type;
  if (step.model != 0 || step.operations.empty() ||
      nnsl_get_operation_info(session.model, std::ranges::max(step.operations), &operation) != 0 ||
      nnsl_get_operand_type(session.model, operation.outputs[0], &type) != 0) {
    return "";
  }
  return absl::StrJoin(std::span(type.dimensions, type.dimensionCount), "x");
}

std::vector<std::string> TimeCells(double milliseconds, double total) {
  return {absl::StrFormat("%9.4f", milliseconds),
          absl::StrFormat("%5.1f", total > 0 ? 100 * milliseconds / total : 0)};
}

// Sums the steps that have the same `key`, and lists the sums from the largest down.
Report ReportTotals(const Profile& profile, std::string Profile::Step::* key,
                    const std::string& heading, double total) {
  std::map<std::string, double> sums;
  for (const Profile::Step& step : profile.steps) sums[step.*key] += step.milliseconds;
  std::vector<std::pair<std::string, double>> sorted(sums.begin(), sums.end());
  std::ranges::sort(sorted, {}, [](const auto& entry) { return -entry.second; });
  Table table = {{"       MS", "    %", heading}};
  for (const auto& [name, milliseconds] : sorted) {
    table.emplace_back(TimeCells(milliseconds, total)).push_back(name);
  }
  return {FormatTable(table), Json::Object(sorted.begin(), sorted.end())};
}

Report ReportSteps(const NnslSessionInternals& session, const Profile& profile,
                   std::span<const NnslPlacement> placements, double total) {
  std::map<std::pair<uint32_t, uint32_t>, const char*> names;
  for (const NnslPlacement& each : placements) names[{each.model, each.operation}] = each.name;
  Table table = {{"       MS", "    %", "DEVICE", "STEP", "OUTPUT", "OPERATIONS"}};
  Json::Array steps;
  for (const Profile::Step& step : profile.steps) {
    std::vector<std::string> fused;
    Json::Array operations;
    for (const uint32_t index : step.operations) {
      const char* name = names.at({step.model, index});
      fused.push_back(absl::StrCat(name, " ", FormatOperationIndex(step.model, index)));
      operations.emplace_back(Json::Object{{"operation", index}, {"name", name}});
    }
    std::vector<std::string>& row = table.emplace_back(TimeCells(step.milliseconds, total));
    row.insert(row.end(),
               {step.device, step.name, OutputShape(session, step), absl::StrJoin(fused, ", ")});
    steps.emplace_back(Json::Object{{"device", step.device},
                                    {"name", step.name},
                                    {"model", step.model},
                                    {"operations", operations},
                                    {"median_ms", step.milliseconds}});
  }
  return {FormatTable(table), steps};
}

}  // namespace

absl::StatusOr<Profile> MeasureProfile(const NnslSessionInternals& session, double least_ms) {
  NNSL_ASSIGN_OR_RETURN(const std::vector<uint32_t> numbers, NumberStages(session));
  Recorder recorder;
  const Stopwatch stopwatch;
  do {
    NNSL_RETURN_IF_ERROR(recorder.Run(&session, numbers));
  } while (stopwatch.Milliseconds() < least_ms && recorder.runs() < kMostRuns);
  return std::move(recorder).Finish();
}

absl::StatusOr<Report> ReportProfile(const NnslSessionInternals& session, const Profile& profile) {
  NNSL_ASSIGN_OR_RETURN(const auto placements, GetPlacements(session));
  double total = 0;
  for (const Profile::Step& step : profile.steps) total += step.milliseconds;
  const Report steps = ReportSteps(session, profile, placements, total);
  const Report by_name = ReportTotals(profile, &Profile::Step::name, "ALL STEPS NAMED", total);
  const Report by_device = ReportTotals(profile, &Profile::Step::device, "ALL STEPS ON", total);
  return Report{
      absl::StrCat(steps.text, "\n", by_name.text, "\n", by_device.text),
      Json::Object{
          {"steps", steps.json}, {"ms_by_name", by_name.json}, {"ms_by_device", by_device.json}}};
}

Report ReportCounters(const Profile& profile) {
  std::string text;
  Json::Object json;
  for (const auto& [device, counters] : profile.counters) {
    absl::StrAppend(&text, device, " counts, for one run: ",
                    absl::StrJoin(counters, ", ", absl::PairFormatter(" ")), ".\n");
    json.emplace_back(device, Json::Object(counters.begin(), counters.end()));
  }
  return {text, json};
}

}  // namespace nnsl::cli
