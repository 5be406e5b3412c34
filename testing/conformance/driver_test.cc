// One driver against the whole kit. meson.build registers it once for each driver, with these:
//
//   NNSL_DRIVERS          the driver (default: reference)
//   NNSL_CONFORM_PERCENT  the least share of the cases that must pass (default: 100)
//   NNSL_CONFORM_MODES    as for `nnsl conform --mode` (default: cases)
//   NNSL_CONFORM_EVERY    runs only every so-manyth of Android's cases (default: 1)
//   NNSL_CONFORM_COUNT    the number of random cases (default: 500)
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string>

#include "testing/conformance/kit.h"

namespace nnsl::conformance {
namespace {

std::string Setting(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value == nullptr ? fallback : value;
}

Options DriverOptions() {
  return {.drivers = Setting("NNSL_DRIVERS", "reference"),
          .count = std::stoul(Setting("NNSL_CONFORM_COUNT", "500")),
          .modes = Setting("NNSL_CONFORM_MODES", "cases"),
          .supervision = {.patience = std::chrono::minutes(2)}};
}

void ExpectConformance(const Options& options, int least_percent) {
  const auto results = RunKit(linkedNnApiSupportLibrary(), options);
  ASSERT_TRUE(results.ok()) << results.status();
  std::cout << ToText(*results);
  for (const DeviceResults& device : *results) {
    EXPECT_EQ(device.failures(), 0) << device.device;
    const Tally tally = Count(device.cases.empty() ? device.rules : device.cases);
    EXPECT_GT(tally.passed, 0) << device.device;
    EXPECT_GE(100 * tally.passed, least_percent * tally.total()) << device.device;
  }
}

int LeastPercent() { return std::stoi(Setting("NNSL_CONFORM_PERCENT", "100")); }

TEST(Driver, PassesAndroidsCases) {
  Options options = DriverOptions();
  options.cases_path = Setting("NNSL_TEST_DATA", "") + "/conformance/cases";
  if (!std::filesystem::exists(options.cases_path)) {
    GTEST_SKIP() << "there is no " << options.cases_path;
  }
  options.every = std::stoul(Setting("NNSL_CONFORM_EVERY", "1"));
  ExpectConformance(options, LeastPercent());
}

TEST(Driver, PassesRandomCases) { ExpectConformance(DriverOptions(), LeastPercent()); }

TEST(Driver, KeepsTheRules) {
  Options options = DriverOptions();
  options.modes = "rules";
  ExpectConformance(options, 0);
}

}  // namespace
}  // namespace nnsl::conformance
