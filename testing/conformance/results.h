// What the kit found.
#ifndef NNSL_TESTING_CONFORMANCE_RESULTS_H_
#define NNSL_TESTING_CONFORMANCE_RESULTS_H_

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nnsl::conformance {

enum class Verdict { kPassed, kFailed, kUnsupported };

// "passed", "failed" or "unsupported".
std::string_view NameOf(Verdict verdict);

// The outcome of one case, in all of its modes, or of one rule.
struct Result {
  std::string name;
  Verdict verdict = Verdict::kFailed;
  std::string message;       // Why it did not pass.
  std::string operations;    // The names of those that a case tests, with spaces between.
  std::string passed_modes;  // Likewise.
};

struct Tally {
  int passed = 0;
  int failed = 0;
  int unsupported = 0;

  void Add(Verdict verdict);
  int total() const { return passed + failed + unsupported; }
};

Tally Count(std::span<const Result> results);

// A case counts under each operation that it tests.
std::map<std::string, Tally> CountByOperation(std::span<const Result> cases);

// How many cases passed in each mode.
std::map<std::string, int> CountByMode(std::span<const Result> cases);

struct DeviceResults {
  std::string device;
  std::string plugin_file;
  bool isolated = false;  // For its cases. Rules are always checked on the plugin itself.
  std::vector<Result> rules;
  std::vector<Result> cases;

  int failures() const { return Count(rules).failed + Count(cases).failed; }
};

// The failures, a table of operations and a summary. `verbose` adds why cases are unsupported.
std::string ToText(std::span<const DeviceResults> devices, bool verbose = false);

// A JUnit XML document, in which what is unsupported counts as skipped.
std::string ToJunit(std::span<const DeviceResults> devices);

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_RESULTS_H_
