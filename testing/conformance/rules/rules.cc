#include "testing/conformance/rules/rules.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "hal/graph/status.h"
#include "hal/ops/operation.h"
#include "testing/conformance/random/random_case.h"
#include "testing/conformance/rules/checks.h"

namespace nnsl::conformance {
namespace {

constexpr Rule kRules[] = {
    {1, "later_minor",
     "A driver works with a host of a later minor version, whose structs are longer.",
     CheckLaterMinor, true},
    {2, "other_major",
     "Given a host of another major version, the entry point calls none of its functions, and "
     "returns NULL or a table with the driver's own version.",
     CheckOtherMajor, true},
    {3, "description",
     "A device's description is valid and never changes. It counts cache files only if the driver "
     "has a caching table.",
     CheckDescription},
    {4, "verdicts",
     "check answers for every operation, also when extents or parameters are unknown. It gives the "
     "same answer each time, and a reason with each refusal.",
     CheckVerdicts},
    {5, "accepted_is_prepared",
     "prepare takes every graph that check accepted, with its extents known or unknown.",
     CheckAcceptedIsPrepared},
    {6, "executes", "execute takes every valid request.", CheckExecutes},
    {7, "repeatable",
     "The outputs depend on the inputs alone: not on earlier executions, nor on what the output "
     "buffers held. The report keeps the shapes that were known.",
     CheckRepeatable},
    {8, "no_stray_writes", "Nothing is written before or after a buffer.", CheckNoStrayWrites},
    {9, "no_stray_reads", "Nothing is read before or after a buffer.", CheckNoStrayReads},
    {10, "inputs_unchanged", "Inputs and constants are not written to.", CheckInputsUnchanged},
    {11, "any_alignment", "A buffer need be aligned only to its element.", CheckAnyAlignment},
    {12, "concurrency",
     "Calls from several threads at once, on one program and on one device, do not disturb each "
     "other.",
     CheckConcurrency},
    {13, "no_leaks", "A released program leaves no descriptor or thread behind.", CheckNoLeaks},
    {14, "bad_indices",
     "An index that is out of range gives BAD_DATA or OP_FAILED, and the program stays usable.",
     CheckBadIndices},
    {15, "failures_explained", "A call that fails returns a ResultCode and writes a message.",
     CheckFailuresExplained},
    {16, "deadlines",
     "With a deadline that has passed, a call does its work or gives a MISSED_DEADLINE code.",
     CheckDeadlines},
    {17, "caching",
     "save writes only the blobs that the device counts, and restore makes of them a program with "
     "the same outputs.",
     CheckCaching},
    {18, "device_memory",
     "download gives back what was uploaded, and executions read and write allocated memory.",
     CheckDeviceMemory},
    {19, "fence_order",
     "A fenced execution reads no input before its dependencies succeed, and signals its fence "
     "only once the outputs are complete.",
     CheckFenceOrder},
    {20, "failed_dependency", "When a dependency fails, so do the job and its fence.",
     CheckFailedDependency},
    {21, "binding", "Each run of a binding uses what its buffers hold at that time.", CheckBinding},
    {22, "profile",
     "profile gives the outputs of execute, and its steps name only operations of the graph.",
     CheckProfile},
};

// Enough rounds for each operation to come in each type, and enough samples for each to be there.
constexpr size_t kMostRounds = 8;
constexpr size_t kEnoughSamples = 100;
constexpr double kMostRuleWork = 200'000;

bool IsSample(const Subject& subject, const Case& test) {
  HalGraph graph(test.main, test.relaxed);
  if (!subject.MayBeOffered(graph)) return false;
  double work = 0;
  for (uint32_t i = 0; i < graph.view().operation_count(); ++i) {
    if (HasDataDependentShape(graph.view().operation(i))) return false;
    work += EstimateWork(graph.view().operation(i));
  }
  if (work > kMostRuleWork) return false;
  const auto accepts = [&] {
    const absl::StatusOr<std::vector<NnslVerdict>> verdicts = subject.Check(graph);
    return verdicts.ok() && std::ranges::all_of(*verdicts, &NnslVerdict::supported);
  };
  if (accepts()) return true;
  graph.ForgetExtents();
  return accepts();
}

}  // namespace

std::span<const Rule> AllRules() { return kRules; }

std::string NameOf(const Rule& rule) {
  return absl::StrFormat("rule_%02d_%s", rule.number, rule.name);
}

void FindSamples(RuleTarget& target, const Supervision& supervision) {
  const auto search = [&](size_t, const Send& send) {
    Subject subject(target, nullptr);
    if (!subject.Start().ok()) return;
    size_t found = 0;
    for (size_t index = 0; index < kMostRounds * CasesPerRound(); ++index) {
      if (index % CasesPerRound() == 0 && found >= kEnoughSamples) return;
      const absl::StatusOr<Case> test = GenerateCase(target.seed, index);
      if (!test.ok() || !IsSample(subject, *test)) continue;
      send({absl::StrCat(index)});
      ++found;
    }
  };
  const auto receive = [&](size_t, const Message& message) {
    if (size_t index = 0; absl::SimpleAtoi(message.at(0), &index)) target.samples.push_back(index);
  };
  const auto end = [&](size_t, const absl::Status& fate) { target.search.Update(fate); };
  target.search.Update(Supervise({1, search, receive, end}, supervision));
}

Result CheckRule(const Rule& rule, const RuleTarget& target,
                 absl::FunctionRef<void(const Result&)> announce) {
  Result result{.name = NameOf(rule), .message = absl::StrCat(rule.text, " Starting")};
  announce(result);
  Subject subject(target, [&](std::string_view step) {
    result.message = absl::StrCat(rule.text, " With ", step);
    announce(result);
  });
  absl::Status status = rule.starts_plugin ? absl::OkStatus() : subject.Start();
  if (status.ok()) status = rule.check(subject);
  if (status.ok()) return {.name = result.name, .verdict = Verdict::kPassed};
  if (IsNotApplicable(status)) {
    return {result.name, Verdict::kUnsupported, std::string(status.message())};
  }
  return {result.name, Verdict::kFailed, absl::StrCat(rule.text, " But: ", status.message())};
}

}  // namespace nnsl::conformance
