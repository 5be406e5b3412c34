// What the kit makes of drivers that compute wrongly, crash or hang, and of bad options.
#include "testing/conformance/kit.h"

#include <gmock/gmock.h>

#include <string>
#include <utility>

#include "testing/setting.h"

namespace nnsl::conformance {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// Six cases of one execution each, on the faulty driver.
Options FewCases() { return {.drivers = "faulty", .count = 6, .modes = "sync"}; }

std::vector<Result> CasesWith(const char* fault, const Options& options = FewCases()) {
  const Setting setting("NNSL_FAULT", fault);
  return RunKit(linkedNnApiSupportLibrary(), options).value().at(0).cases;
}

std::string ErrorOf(const Options& options) {
  return std::string(RunKit(linkedNnApiSupportLibrary(), options).status().message());
}

TEST(Kit, NamesTheCaseTheModeAndTheWrongElement) {
  EXPECT_EQ(Count(CasesWith("")).passed, 6);
  const std::vector<Result> results = CasesWith("wrong_values");
  EXPECT_EQ(Count(results).failed, 6);
  EXPECT_THAT(results.at(0).name, testing::EndsWith("_float32_0"));
  EXPECT_THAT(results.at(0).message, AllOf(StartsWith("sync: output 0"), HasSubstr("element [")));
}

TEST(Kit, EachModeReachesItsPartOfTheDriver) {
  const std::pair<const char*, const char*> faults[] = {
      {"async", "execute:error"}, {"burst", "execute:error"}, {"burst", "run:error"},
      {"burst", "import:crash"},  {"reusable", "stateful"},   {"fenced", "start:error"},
      {"cached", "stale_cache"},  {"threads", "stateful"},    {"device-memory", "upload:error"},
  };
  for (const auto& [mode, fault] : faults) {
    const Options options = {.drivers = "faulty", .count = 1, .modes = mode};
    EXPECT_EQ(CasesWith("", options).at(0).passed_modes, mode);
    EXPECT_THAT(CasesWith(fault, options).at(0).message, StartsWith(mode));
  }
}

TEST(Kit, ARefusalIsUnsupportedAndHasItsReason) {
  const Options options = {
      .drivers = "example", .count = 200, .filters = {"TANH"}, .modes = "sync"};
  const Result result = CasesWith("", options).at(0);
  EXPECT_EQ(result.verdict, Verdict::kUnsupported);
  EXPECT_THAT(result.message, HasSubstr("the device has no kernel for this operation"));
}

TEST(Kit, ADeviceOfOneOperationGetsFurtherCasesThatCanBeRepeatedByName) {
  const std::vector<Result> results =
      CasesWith("", {.drivers = "example", .count = 500, .modes = "sync"});
  EXPECT_GT(Count(results).passed, 40);
  EXPECT_THAT(results.back().name, StartsWith("add_float32_"));
  const Options one = {.drivers = "example", .count = 1, .filters = {results.back().name}};
  EXPECT_EQ(CasesWith("", one).size(), 1);
}

TEST(Kit, ACrashOrAnExitCostsOneCase) {
  for (const auto& [fault, finding] : {std::pair("execute:crash@4", "sync: the process crashed"),
                                       {"execute:exit@4", "sync: the process exited"}}) {
    const std::vector<Result> results = CasesWith(fault);
    EXPECT_EQ(Count(results).passed, 5);
    EXPECT_THAT(results.at(3).message, StartsWith(finding));
  }
}

TEST(Kit, AHangCostsOneCase) {
  Options options = FewCases();
  options.supervision.patience = std::chrono::seconds(3);
  const std::vector<Result> results = CasesWith("prepare:hang@4", options);
  EXPECT_EQ(Count(results).passed, 5);
  EXPECT_EQ(results.at(3).message, "preparing: the process hung for 3 s");
}

TEST(Kit, SeveralProcessesShareTheCasesAndReportProgress) {
  Options options = FewCases();
  options.supervision.processes = 4;
  std::vector<size_t> done;
  options.progress = [&](const Progress& progress) { done.push_back(progress.done); };
  const std::vector<Result> results = CasesWith("", options);
  EXPECT_EQ(Count(results).passed, 6);
  EXPECT_THAT(results.at(5).name, testing::EndsWith("_5"));
  EXPECT_THAT(done, testing::ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Kit, WhatKeepsItFromRunningIsAnError) {
  EXPECT_THAT(ErrorOf({.modes = "sink"}), HasSubstr("there is no mode \"sink\""));
  EXPECT_THAT(ErrorOf({.drivers = "absent"}), HasSubstr("driver absent: "));
  EXPECT_THAT(ErrorOf({.cases_path = "/no/such/folder"}), HasSubstr("/no/such/folder"));
  EXPECT_THAT(ErrorOf({.drivers = "example", .count = 1, .filters = {"?"}}),
              HasSubstr("no case or rule matches"));
  {
    const Setting fault("NNSL_FAULT", "missing_function");
    EXPECT_THAT(ErrorOf(FewCases()), HasSubstr("NnslDriver lacks the function release"));
  }
  const Setting fault("NNSL_FAULT", "entry:crash");
  EXPECT_THAT(ErrorOf(FewCases()), HasSubstr("loading the drivers: the process crashed"));
}

TEST(Results, JunitHasEachVerdictAndEscapesAnyBytes) {
  const DeviceResults device = {.device = "d",
                                .cases = {{"a", Verdict::kPassed},
                                          {"b", Verdict::kFailed, "1 < 2 & \"\xff\""},
                                          {"c", Verdict::kUnsupported, "no"}}};
  EXPECT_EQ(ToJunit({&device, 1}), R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="d.cases" tests="3" failures="1" skipped="1">
    <testcase classname="d.cases" name="a"></testcase>
    <testcase classname="d.cases" name="b"><failure message="1 &lt; 2 &amp; &quot;\xff&quot;"/></testcase>
    <testcase classname="d.cases" name="c"><skipped message="no"/></testcase>
  </testsuite>
</testsuites>
)");
}

}  // namespace
}  // namespace nnsl::conformance
