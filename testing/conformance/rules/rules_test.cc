#include "testing/conformance/rules/rules.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "testing/conformance/kit.h"
#include "testing/setting.h"

namespace nnsl::conformance {
namespace {

struct Breach {
  int rule;
  const char* fault;    // For NNSL_FAULT.
  const char* finding;  // What the kit must say of it.
};

constexpr Breach kBreaches[] = {
    {1, "exact_version", "declined to start"},
    {2, "any_major", "it claims major version 2"},
    {3, "bad_description", "has no caching table"},
    {4, "no_reason", "is refused with no reason"},
    {4, "reads_parameters", "with unknown parameters"},
    {5, "prepare:error", "a fault was injected into prepare"},
    {6, "execute:error", "a fault was injected into execute"},
    {7, "stateful", "unlike a first execution"},
    {7, "wrong_shapes", "the report changes the shape of output 0"},
    {8, "overrun", "bytes beside output 0 were written"},
    {8, "underrun", "bytes beside output 0 were written"},
    {9, "overread", "the process crashed"},
    {10, "write_input", "input 0 was changed"},
    {11, "needs_alignment", "unlike a first execution"},
    {12, "race", "unlike a first execution"},
    {13, "prepare:leak", "6 programs left 6 descriptors"},
    {14, "hides_errors", "index -1 gave result code 0"},
    {15, "execute:silent", "no message"},
    {15, "execute:error=99", "99, which is no ResultCode"},
    {16, "impatient", "execute gave result code 5"},
    {17, "stale_cache", "unlike a first execution"},
    {17, "extra_blob", "save wrote blob 2 of 2"},
    {18, "download:silent=0", "input 0 was changed"},
    {19, "early_fence", "the fence signalled before the dependency"},
    {20, "ignore_dependencies", "the fence signalled success"},
    {21, "run:silent=0", "unlike a first execution"},
    {22, "profile:silent=0", "unlike a first execution"},
};

std::vector<Result> RulesOfTheFaultyDriver(const std::string& pattern) {
  const Options options = {.drivers = "faulty", .filters = {pattern}, .modes = "rules"};
  return RunKit(linkedNnApiSupportLibrary(), options).value().at(0).rules;
}

TEST(Rules, ASoundDriverWithEveryTableKeepsThemAll) {
  const std::vector<Result> results = RulesOfTheFaultyDriver("*");
  EXPECT_EQ(results.size(), AllRules().size());
  for (const Result& result : results) {
    EXPECT_EQ(result.verdict, Verdict::kPassed) << result.name << ": " << result.message;
  }
}

TEST(Rules, EachBreachIsFoundAndNamed) {
  for (const auto& [rule, fault, finding] : kBreaches) {
    const Setting setting("NNSL_FAULT", fault);
    const Result result = RulesOfTheFaultyDriver(absl::StrFormat("rule_%02d_*", rule)).at(0);
    EXPECT_EQ(result.verdict, Verdict::kFailed) << fault;
    EXPECT_THAT(result.message, testing::HasSubstr(finding)) << fault;
  }
}

TEST(Rules, EachHasABreachHereAndARowInTheManual) {
  std::ifstream file(MANUAL_FILE);
  const std::string manual(std::istreambuf_iterator<char>(file), {});
  for (const Rule& rule : AllRules()) {
    EXPECT_GT(std::ranges::count(kBreaches, rule.number, &Breach::rule), 0) << NameOf(rule);
    const std::string row = absl::StrCat("| ", rule.number, " | `", rule.name, "` | ", rule.text);
    EXPECT_NE(manual.find(row), std::string::npos) << row;
  }
}

}  // namespace
}  // namespace nnsl::conformance
