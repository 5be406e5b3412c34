#include "testing/conformance/kit.h"

#include <fnmatch.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <optional>
#include <set>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "hal/graph/status.h"
#include "hal/ops/operation.h"
#include "testing/conformance/case_file.h"
#include "testing/conformance/case_runner.h"
#include "testing/conformance/devices.h"
#include "testing/conformance/modes.h"
#include "testing/conformance/oracle.h"
#include "testing/conformance/random/random_case.h"
#include "testing/conformance/rules/rules.h"

namespace nnsl::conformance {
namespace {

struct ChosenModes {
  std::vector<const Mode*> modes;
  bool rules = false;
};

absl::StatusOr<ChosenModes> ParseModes(std::string_view list) {
  std::vector<std::string> known;
  for (const Mode& mode : AllModes()) known.emplace_back(mode.name);
  known.emplace_back("rules");
  std::vector<bool> wanted(known.size(), list.empty());
  for (const std::string_view entry : absl::StrSplit(list, ',', absl::SkipEmpty())) {
    const std::string name =
        absl::StrReplaceAll(absl::StripAsciiWhitespace(entry), {{" ", "-"}, {"_", "-"}});
    if (name == "all") {
      wanted.assign(known.size(), true);
    } else if (name == "cases") {
      std::fill_n(wanted.begin(), AllModes().size(), true);
    } else if (const auto found = std::ranges::find(known, name); found != known.end()) {
      wanted[found - known.begin()] = true;
    } else {
      return BadData("there is no mode \"", entry, "\"; the modes are ",
                     absl::StrJoin(known, ", "));
    }
  }
  ChosenModes chosen{.rules = wanted.back()};
  for (size_t i = 0; i < AllModes().size(); ++i) {
    if (wanted[i]) chosen.modes.push_back(&AllModes()[i]);
  }
  return chosen;
}

absl::StatusOr<std::string> MakeScratchFolder() {
  std::error_code error;
  std::string folder = std::filesystem::temp_directory_path(error) / "nnsl-conform-XXXXXX";
  if (error) return OpFailed("there is no temporary folder: ", error.message());
  if (mkdtemp(folder.data()) == nullptr) return absl::ErrnoToStatus(errno, "cannot make " + folder);
  return folder;
}

// A result crosses from a child as these fields. The last that a job sends stands.
Message ToMessage(const Result& result) {
  return {result.name, std::string(NameOf(result.verdict)), result.message, result.operations,
          result.passed_modes};
}

Result FromMessage(const Message& message) {
  Verdict verdict = Verdict::kFailed;
  for (const Verdict other : {Verdict::kPassed, Verdict::kUnsupported}) {
    if (message.at(1) == NameOf(other)) verdict = other;
  }
  return {message.at(0), verdict, message.at(2), message.at(3), message.at(4)};
}

// A device of few operations takes too few of the random cases to be judged by them. This finds
// untried ones like those that it took, enough to make `least` in all.
std::set<size_t> MoreLike(std::span<const Result> results, const std::set<size_t>& tried,
                          size_t least) {
  std::vector<size_t> taken;
  for (const Result& result : results) {
    if (result.verdict == Verdict::kFailed) return {};  // The judgement is in.
    if (result.verdict == Verdict::kPassed) taken.push_back(IndexInName(result.name).value());
  }
  std::set<size_t> further;
  for (size_t turn = 0; !taken.empty() && taken.size() + further.size() < least; ++turn) {
    size_t& index = taken[turn % taken.size()];
    index = NextOfItsKind(index);
    if (!tried.contains(index)) further.insert(index);
  }
  return further;
}

using Announce = absl::FunctionRef<void(const Result&)>;

class Kit {
 public:
  Kit(const client::Library& library, const Options& options, ChosenModes chosen,
      std::vector<Case> file_cases, std::string scratch_folder)
      : library_(library),
        options_(options),
        chosen_(std::move(chosen)),
        file_cases_(std::move(file_cases)),
        scratch_folder_(std::move(scratch_folder)) {}

  DeviceResults Test(const DeviceEntry& device) {
    DeviceResults results{device.name, device.plugin_file, device.isolated};
    if (chosen_.rules && options_.supervision.processes > 0) results.rules = TestRules(device);
    if (!chosen_.modes.empty()) results.cases = TestCases(device);
    return results;
  }

 private:
  bool generates() const { return options_.cases_path.empty(); }

  bool Matches(const std::string& name) const {
    return options_.filters.empty() ||
           std::ranges::any_of(options_.filters, [&](const std::string& pattern) {
             return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
           });
  }

  // Supervises `progress.total` jobs. One that announces no result is left out.
  std::vector<Result> Gather(Progress progress, const Supervision& supervision,
                             absl::FunctionRef<void(size_t, Announce)> job) const {
    std::map<size_t, Result> results;
    const auto run = [&](size_t index, const Send& send) {
      job(index, [&](const Result& result) { send(ToMessage(result)); });
    };
    const auto receive = [&](size_t index, const Message& message) {
      results[index] = FromMessage(message);
    };
    const auto end = [&](size_t index, const absl::Status& fate) {
      if (!fate.ok()) {
        Result& lost = results.try_emplace(index, Result{.name = "(between tests)"}).first->second;
        lost.verdict = Verdict::kFailed;
        absl::StrAppend(&lost.message, lost.message.empty() ? "" : ": ", fate.message());
      }
      ++progress.done;
      if (results.contains(index) && results[index].verdict == Verdict::kFailed) ++progress.failed;
      if (options_.progress) options_.progress(progress);
    };
    const absl::Status status = Supervise({progress.total, run, receive, end}, supervision);
    std::vector<Result> in_order;
    in_order.reserve(results.size());
    for (auto& [index, result] : results) in_order.push_back(std::move(result));
    if (!status.ok()) {
      in_order.push_back({.name = absl::StrCat("(the remaining ", progress.what, ")"),
                          .message = std::string(status.message())});
    }
    return in_order;
  }

  std::vector<Result> TestRules(const DeviceEntry& device) const {
    std::vector<const Rule*> rules;
    for (const Rule& rule : AllRules()) {
      if (Matches(NameOf(rule))) rules.push_back(&rule);
    }
    if (rules.empty()) return {};
    RuleTarget target{device.plugin_file, device.name, options_.seed};
    FindSamples(target, options_.supervision);
    Supervision supervision = options_.supervision;
    supervision.process_per_job = true;  // A plugin can be started only once in a process.
    return Gather({device.name, "rules", 0, rules.size()}, supervision,
                  [&](size_t index, Announce announce) {
                    announce(CheckRule(*rules[index], target, announce));
                  });
  }

  std::vector<Result> TestCases(const DeviceEntry& device) {
    const size_t count = generates() ? options_.count : file_cases_.size();
    std::set<size_t> indices;
    for (size_t index = 0; index < count; index += options_.every) indices.insert(index);
    if (!generates()) return TestCases(device, "cases", indices);

    const size_t least_taken = indices.size() / 10;
    for (const std::string& filter : options_.filters) {
      if (const std::optional<size_t> named = IndexInName(filter)) indices.insert(*named);
    }
    std::vector<Result> results = TestCases(device, "cases", indices);
    const std::set<size_t> further = MoreLike(results, indices, least_taken);
    std::ranges::move(TestCases(device, "further cases", further), std::back_inserter(results));
    return results;
  }

  std::vector<Result> TestCases(const DeviceEntry& device, std::string_view what,
                                const std::set<size_t>& indices) {
    const std::vector<size_t> jobs(indices.begin(), indices.end());
    return Gather({device.name, what, 0, jobs.size()}, options_.supervision,
                  [&](size_t job, Announce announce) { TestCase(device, jobs[job], announce); });
  }

  void TestCase(const DeviceEntry& device, size_t index, Announce announce) {
    absl::StatusOr<Case> made =
        generates() ? GenerateCase(options_.seed, index) : file_cases_[index];
    if (!made.ok()) {
      return announce({.name = absl::StrCat("(case ", index, ")"),
                       .message = std::string(made.status().message())});
    }
    Case& test = *made;
    std::vector<std::string> operations;
    for (const int32_t code : TestedOperations(test)) operations.push_back(OperationName(code));
    const auto matches = [&](const std::string& name) { return Matches(name); };
    const auto applies = [&](const Mode* mode) { return mode->AppliesTo(test); };
    if (!Matches(test.name) && std::ranges::none_of(operations, matches)) return;
    if (std::ranges::none_of(chosen_.modes, applies)) return;

    Result result{.name = test.name, .operations = absl::StrJoin(operations, " ")};
    if (const absl::Status status = Open(device); status.ok()) {
      RunCase(*bench_, std::move(test), result, announce);
    } else {
      result.message = status.message();
    }
    announce(result);
  }

  // Loads the drivers when a child first needs them.
  absl::Status Open(const DeviceEntry& entry) {
    if (bench_ && client::DeviceName(library_, bench_->device) == entry.name) {
      return absl::OkStatus();
    }
    NNSL_ASSIGN_OR_RETURN(const auto* device, OpenDevice(library_, options_.drivers, entry.name));
    if (generates()) {
      NNSL_ASSIGN_OR_RETURN(const auto* reference,
                            OpenDevice(library_, kReferenceDriver, kReferenceDevice));
      oracle_.emplace(library_, reference);
    }
    bench_.emplace(
        Bench{library_, device, chosen_.modes, scratch_folder_, oracle_ ? &*oracle_ : nullptr});
    return absl::OkStatus();
  }

  const client::Library& library_;
  const Options& options_;
  const ChosenModes chosen_;
  const std::vector<Case> file_cases_;
  const std::string scratch_folder_;
  std::optional<Oracle> oracle_;
  std::optional<Bench> bench_;
};

}  // namespace

absl::StatusOr<std::vector<DeviceResults>> RunKit(const client::Library& library,
                                                  const Options& options) {
  NNSL_ASSIGN_OR_RETURN(ChosenModes chosen, ParseModes(options.modes));
  if (chosen.modes.empty() && options.supervision.processes == 0)
    return BadData("the rules need child processes, and so cannot run in this one");
  std::vector<Case> file_cases;
  if (!options.cases_path.empty()) {
    NNSL_ASSIGN_OR_RETURN(file_cases, ReadCases(options.cases_path));
  }
  NNSL_ASSIGN_OR_RETURN(const std::vector<DeviceEntry> devices,
                        ChooseDevices(library, options.drivers, options.supervision));
  NNSL_ASSIGN_OR_RETURN(const std::string scratch_folder, MakeScratchFolder());
  const absl::Cleanup remove = [&] {
    std::error_code ignored;
    std::filesystem::remove_all(scratch_folder, ignored);
  };
  Kit kit(library, options, std::move(chosen), std::move(file_cases), scratch_folder);
  std::vector<DeviceResults> results;
  for (const DeviceEntry& device : devices) {
    const DeviceResults& latest = results.emplace_back(kit.Test(device));
    if (latest.rules.empty() && latest.cases.empty()) {
      return BadData("no case or rule matches the filter and the modes");
    }
  }
  return results;
}

}  // namespace nnsl::conformance
