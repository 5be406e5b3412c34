// The HAL's numbered rules: what hal.h asks of a driver, beyond computing the right numbers.
#ifndef NNSL_TESTING_CONFORMANCE_RULES_RULES_H_
#define NNSL_TESTING_CONFORMANCE_RULES_RULES_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "testing/conformance/results.h"
#include "testing/conformance/supervisor.h"

namespace nnsl::conformance {

class Subject;

struct Rule {
  int number;  // It never changes, and is never used again.
  std::string_view name;
  std::string_view text;
  absl::Status (*check)(Subject& subject);
  bool starts_plugin = false;  // Otherwise the subject comes started.
};

std::span<const Rule> AllRules();

// As in "rule_08_no_stray_writes".
std::string NameOf(const Rule& rule);

struct RuleTarget {
  std::string plugin_file;
  std::string device;
  uint64_t seed = 0;
  std::vector<size_t> samples;  // The indices of small random cases that the device accepts.
  absl::Status search;          // Whether the search for those was cut short.
};

// Fills in the samples, by asking the device in a child process.
void FindSamples(RuleTarget& target, const Supervision& supervision);

// Needs a process in which the plugin has not been started. Before each step it calls `announce`
// with the result that should stand if the process does not survive that step.
Result CheckRule(const Rule& rule, const RuleTarget& target,
                 absl::FunctionRef<void(const Result&)> announce);

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_RULES_RULES_H_
