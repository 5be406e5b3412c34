// The project's own drivers against the whole kit. meson.build runs each suite as a test of its
// own.
#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "testing/conformance/case_file.h"
#include "testing/conformance/kit.h"
#include "testing/conformance/modes.h"
#include "testing/sanitizers/thinning.h"
#include "testing/setting.h"

namespace nnsl::conformance {
namespace {

std::string AndroidsCases() {
  return absl::StrCat(absl::NullSafeStringView(std::getenv("NNSL_TEST_DATA")),
                      "/conformance/cases");
}

#define SKIP_WITHOUT_ANDROIDS_CASES()            \
  if (!std::filesystem::exists(AndroidsCases())) \
  GTEST_SKIP() << "Android's test vectors are not in " << AndroidsCases()

// Runs the kit on a driver of one device, and expects that nothing fails and that at least this
// percentage of the cases passes.
DeviceResults ExpectConformance(Options options, int percent) {
  options.every *= Thinning();
  options.supervision.patience = std::chrono::minutes(5);
  const auto devices = RunKit(linkedNnApiSupportLibrary(), options);
  if (!devices.ok() || devices->size() != 1) {
    ADD_FAILURE() << "there are no results for one device: " << devices.status();
    return {};
  }
  std::cout << ToText(*devices);
  const DeviceResults& device = devices->front();
  const Tally cases = Count(device.cases);
  EXPECT_EQ(device.failures(), 0);
  EXPECT_GT(cases.passed, 0);
  EXPECT_GE(100 * cases.passed, percent * cases.total());
  return device;
}

TEST(Reference, PassesAndroidsCasesInEveryMode) {
  SKIP_WITHOUT_ANDROIDS_CASES();
  const DeviceResults results = ExpectConformance(
      {.drivers = "reference", .cases_path = AndroidsCases(), .modes = "cases"}, 100);
  const std::vector<Case> cases = ReadCases(AndroidsCases()).value();
  std::map<std::string, int> applicable;
  for (size_t i = 0; i < cases.size(); i += Thinning()) {
    for (const Mode& mode : AllModes()) {
      if (mode.AppliesTo(cases[i])) ++applicable[std::string(mode.name)];
    }
  }
  EXPECT_EQ(CountByMode(results.cases), applicable);
}

TEST(Reference, PassesRandomCasesAndKeepsTheRules) {
  ExpectConformance({.drivers = "reference", .count = 400}, 100);
}

// The parameter is ONEDNN_MAX_CPU_ISA, which caps the driver's own kernels too.
class Onednn : public testing::TestWithParam<const char*> {
  const Setting cap_{"ONEDNN_MAX_CPU_ISA", GetParam()};
};
INSTANTIATE_TEST_SUITE_P(Cap, Onednn, testing::Values("ALL", "AVX2"),
                         [](const auto& cap) { return cap.param; });

// The cap changes only the kernels, which are the same in every mode.
TEST_P(Onednn, PassesAndroidsCases) {
  SKIP_WITHOUT_ANDROIDS_CASES();
  const char* modes = std::string_view(GetParam()) == "ALL" ? "cases" : "sync";
  ExpectConformance({.drivers = "onednn", .cases_path = AndroidsCases(), .modes = modes}, 70);
}

TEST_P(Onednn, PassesRandomCasesAndKeepsTheRules) {
  ExpectConformance({.drivers = "onednn", .count = 400}, 70);
}

TEST_P(Onednn, PassesManyMoreRandomCasesInOneMode) {
  ExpectConformance({.drivers = "onednn", .seed = 2, .count = 2000, .modes = "sync"}, 70);
}

void ExpectTheSameInIsolation(Options options) {
  options.drivers = "onednn";
  const DeviceResults in_process = ExpectConformance(options, 70);
  const Setting isolate("NNSL_ISOLATE", "onednn");
  const DeviceResults isolated = ExpectConformance(options, 70);
  EXPECT_FALSE(in_process.isolated);
  EXPECT_TRUE(isolated.isolated);
  ASSERT_EQ(isolated.cases.size(), in_process.cases.size());
  for (size_t i = 0; i < isolated.cases.size(); ++i) {
    EXPECT_EQ(isolated.cases[i].passed_modes, in_process.cases[i].passed_modes)
        << isolated.cases[i].name;
  }
}

TEST(IsolatedOnednn, GivesTheSameResultsForAndroidsCases) {
  SKIP_WITHOUT_ANDROIDS_CASES();
  ExpectTheSameInIsolation({.cases_path = AndroidsCases(), .modes = "sync"});
  ExpectTheSameInIsolation({.cases_path = AndroidsCases(), .every = 17, .modes = "cases"});
}

TEST(IsolatedOnednn, GivesTheSameResultsForRandomCases) {
  ExpectTheSameInIsolation({.count = 200, .modes = "cases"});
}

TEST(Examples, Conform) {
  // They take so few operations that thinning would leave them none.
  const Setting every("NNSL_TEST_EVERY", "1");
  EXPECT_EQ(ExpectConformance({.drivers = "example", .count = 500}, 0).device, "example-cpu");
  EXPECT_EQ(ExpectConformance({.drivers = "example-dsp", .count = 500}, 0).device, "example-dsp");
  EXPECT_EQ(ExpectConformance({.drivers = "frozen", .count = 500}, 0).device, "test-frozen");
}

}  // namespace
}  // namespace nnsl::conformance
