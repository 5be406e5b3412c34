#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "clients/cli/commands.h"
#include "nnsl/client.h"
#include "testing/conformance/kit.h"

namespace nnsl::cli {
namespace {

using conformance::DeviceResults;
using conformance::Result;
using conformance::Tally;

Json::Object Summarize(const Tally& tally) {
  return {{"passed", tally.passed}, {"failed", tally.failed}, {"unsupported", tally.unsupported}};
}

Json Summarize(const Result& result) {
  return Json::Object{
      {"name", result.name}, {"verdict", NameOf(result.verdict)}, {"message", result.message}};
}

Json Summarize(const DeviceResults& device, bool verbose) {
  Json::Object operations;
  for (const auto& [name, tally] : CountByOperation(device.cases)) {
    operations.emplace_back(name, Summarize(tally));
  }
  Json::Object modes;
  for (const auto& [name, passed] : CountByMode(device.cases)) modes.emplace_back(name, passed);
  Json::Array cases;
  for (const Result& result : device.cases) {
    if (verbose || result.verdict == conformance::Verdict::kFailed)
      cases.push_back(Summarize(result));
  }
  Json::Array rules;
  for (const Result& result : device.rules) rules.push_back(Summarize(result));

  Json::Object json = Summarize(Count(device.cases));
  json.insert(json.begin(), {{"device", device.device},
                             {"plugin_file", device.plugin_file},
                             {"isolated", device.isolated}});
  json.emplace_back("operations", std::move(operations));
  json.emplace_back("passed_by_mode", std::move(modes));
  json.emplace_back("cases", std::move(cases));
  json.emplace_back("rules", std::move(rules));
  return json;
}

// On a terminal, one line that is redrawn often and erased at the end. In a log, a new line now and
// then.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (on_terminal_) std::fputs(kErase, stderr);
  }

  void Show(const conformance::Progress& progress) {
    const auto now = std::chrono::steady_clock::now();
    if (now - drawn_ < std::chrono::milliseconds(on_terminal_ ? 100 : 10'000)) return;
    drawn_ = now;
    absl::FPrintF(stderr, "%s%s: %d of %d %s, %d failed%s", on_terminal_ ? kErase : "",
                  progress.device, progress.done, progress.total, progress.what, progress.failed,
                  on_terminal_ ? "" : "\n");
  }

 private:
  static constexpr char kErase[] = "\r\033[K";

  const bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  std::chrono::steady_clock::time_point drawn_ = std::chrono::steady_clock::now();
};

class ConformCommand final : public Command {
 public:
  Syntax Describe() override {
    return {
        "conform",
        "Check that drivers compute correctly and keep the HAL's rules",
        {
            {"[CASES_DIR]", "Case files (*.pb.gz); without it, random cases are generated",
             &options_.cases_path},
            {"--filter GLOB", "Only cases and rules whose name or operation matches; repeatable",
             &options_.filters},
            {"--mode LIST",
             "Some of sync, async, burst, reusable, fenced, cached, device-memory, "
             "dynamic-output, signed-twin, threads, rules (default: all)",
             &options_.modes},
            {"--seed N", "The seed of the random cases (default: 1)", &options_.seed},
            {"--count N", "How many random cases (default: 2000)", &count_},
            {"--every N", "Run only every Nth case", &every_},
            {"--jobs N", "How many processes run cases (default: 1)",
             &options_.supervision.processes},
            {"--timeout SECONDS", "When a step counts as a hang (default: 30)", &timeout_},
            {"--in-process", "Start no child process, for a debugger", &in_process_},
            {"--junit FILE", "Also write the results as JUnit XML", &junit_file_},
            {"--verbose", "List every failure, and why cases are unsupported", &verbose_},
        }};
  }

  absl::StatusOr<Report> Run() override {
    // Opened first, so that a bad path does not waste a long run.
    std::ofstream junit;
    if (!junit_file_.empty()) junit.open(junit_file_);
    if (junit.fail()) return CannotWriteJunit();

    const absl::StatusOr<std::vector<DeviceResults>> results = RunKit();
    if (!results.ok()) return results.status();
    if (junit.is_open() && (junit << ToJunit(*results)).flush().fail()) return CannotWriteJunit();

    Json::Array devices;
    int failures = 0;
    bool checked = false;
    for (const DeviceResults& device : *results) {
      devices.push_back(Summarize(device, verbose_));
      failures += device.failures();
      checked |= Count(device.cases).passed > 0 || Count(device.rules).passed > 0;
    }
    Report report{.text = ToText(*results, verbose_),
                  .json = Json::Object{{"seed", options_.seed}, {"devices", std::move(devices)}}};
    if (failures > 0) {
      report.verdict = absl::UnknownError(absl::StrCat(failures, " of the cases and rules failed"));
    } else if (!checked) {
      report.verdict = absl::FailedPreconditionError(
          "all that was chosen is unsupported, so nothing was checked");
    }
    return report;
  }

 private:
  absl::Status CannotWriteJunit() const {
    return absl::ErrnoToStatus(errno, absl::StrCat("cannot write ", junit_file_));
  }

  absl::StatusOr<std::vector<DeviceResults>> RunKit() const {
    conformance::Options options = options_;
    if (const char* drivers = secure_getenv("NNSL_DRIVERS")) options.drivers = drivers;
    options.count = count_;
    options.every = every_;
    options.supervision.patience = std::chrono::seconds(timeout_);
    if (in_process_) options.supervision.processes = 0;
    ProgressLine line;
    options.progress = [&](const conformance::Progress& progress) { line.Show(progress); };
    return conformance::RunKit(linkedNnApiSupportLibrary(), options);
  }

  conformance::Options options_;
  int count_ = static_cast<int>(options_.count);
  int every_ = 1;
  int timeout_ = 30;
  bool in_process_ = false;
  bool verbose_ = false;
  std::string junit_file_;
};

}  // namespace

std::unique_ptr<Command> MakeConformCommand() { return std::make_unique<ConformCommand>(); }

}  // namespace nnsl::cli
