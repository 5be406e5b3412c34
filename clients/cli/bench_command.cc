#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "clients/cli/commands.h"
#include "clients/cli/library.h"
#include "clients/cli/measure.h"
#include "clients/cli/model_command.h"
#include "clients/cli/placements.h"
#include "clients/cli/profile.h"
#include "nnsl/runtime.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {
namespace {

// testing/benchmarks/peers.py times the other runtimes in the same way.
constexpr double kWarmUpMs = 250;
constexpr size_t kWarmUpRuns = 3;
constexpr double kTimedMs = 1000;
constexpr size_t kTimedRuns = 10;
constexpr double kProfiledMs = 500;

class BenchCommand final : public ModelCommand {
 public:
  Syntax Describe() override {
    return DescribeWith("bench", "Time a model",
                        {{"--profile", "Also show the time of each step", &profile_},
                         {"--quick", "Time only the load and one more run", &quick_}});
  }

 private:
  absl::StatusOr<Report> RunOn(ReadyModel& model) override {
    const auto run = [&] { model.session.Run(); };
    const double load_ms = model.load_ms + TimeCalls(0, 1, run).front();
    if (!quick_) Repeat(kWarmUpMs, kWarmUpRuns, run);
    const double peak_rss_mb = PeakResidentMegabytes();  // Before the list of times adds to it.
    const std::vector<double> times =
        quick_ ? TimeCalls(0, 1, run) : TimeCalls(kTimedMs, kTimedRuns, run);
    const double median_ms = Percentile(times, 50);
    const double p90_ms = Percentile(times, 90);

    const NnslSessionInternals& internals = model.session.Internals();
    NNSL_ASSIGN_OR_RETURN(const auto placements, GetPlacements(internals));
    NNSL_ASSIGN_OR_RETURN(const Profile profile,
                          MeasureProfile(internals, profile_ ? kProfiledMs : 0));
    const Report shares = ReportShares(placements);
    const Report counters = ReportCounters(profile);

    std::string text = absl::StrFormat(
        "median  %.4g ms over %d runs on %d thread(s)\n"
        "p90     %.4g ms\n"
        "load    %.4g ms from opening the file to the first result\n"
        "memory  %.1f MB at the peak, and %.1f MB before the load\n",
        median_ms, times.size(), nnsl_thread_count(), p90_ms, load_ms, peak_rss_mb,
        model.idle_rss_mb);
    absl::StrAppend(&text, "\n", shares.text, counters.text);
    Json::Object json = {
        {"median_ms", median_ms},
        {"p90_ms", p90_ms},
        {"load_ms", load_ms},
        {"peak_rss_mb", peak_rss_mb},
        {"idle_rss_mb", model.idle_rss_mb},
        {"runs", times.size()},
        {"threads", nnsl_thread_count()},
        {"operations_by_device", shares.json},
        {"counters", counters.json},
    };
    if (profile_) {
      NNSL_ASSIGN_OR_RETURN(const Report report, ReportProfile(internals, profile));
      text = absl::StrCat(report.text, "\n", text);
      json.emplace_back("profile", report.json);
    }
    return Report{text, json};
  }

  bool profile_ = false;
  bool quick_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeBenchCommand() { return std::make_unique<BenchCommand>(); }

}  // namespace nnsl::cli
