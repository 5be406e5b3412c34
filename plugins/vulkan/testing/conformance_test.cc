// Samples of the conformance kit. A software device takes too long for all of it, or for the rules.
#include <gtest/gtest.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "testing/conformance/kit.h"

namespace nnsl::vulkan {
namespace {

// Expects no failure, and that each device takes at least this share of the cases.
void ExpectConformance(conformance::Options options, double share) {
  // Under a sanitizer, lavapipe can take half a minute to compile one case's shaders.
  options.supervision.patience = std::chrono::minutes(2);
  if (!options.cases_path.empty() && !std::filesystem::exists(options.cases_path)) {
    GTEST_SKIP() << options.cases_path << " is missing";
  }
  const auto devices = conformance::RunKit(linkedNnApiSupportLibrary(), options);
  if (!devices.ok() && std::getenv("VK_DRIVER_FILES") == nullptr) GTEST_SKIP() << devices.status();
  ASSERT_TRUE(devices.ok()) << devices.status();
  ASSERT_FALSE(devices->empty());
  for (const conformance::DeviceResults& device : *devices) {
    const conformance::Tally cases = Count(device.cases);
    EXPECT_EQ(device.failures(), 0) << conformance::ToText({&device, 1});
    EXPECT_GT(cases.passed, share * cases.total()) << device.device;
  }
}

std::string PublicCases() {
  const char* data = std::getenv("NNSL_TEST_DATA");
  return std::string(data != nullptr ? data : "NNSL_TEST_DATA") + "/conformance/cases";
}

TEST(VulkanConformanceTest, PublicCases) {
  ExpectConformance(
      {.drivers = "vulkan", .cases_path = PublicCases(), .every = 53, .modes = "sync"}, 0.65);
}

TEST(VulkanConformanceTest, PublicCasesInEveryMode) {
  ExpectConformance(
      {.drivers = "vulkan", .cases_path = PublicCases(), .every = 257, .modes = "cases"}, 0.65);
}

TEST(VulkanConformanceTest, GeneratedCases) {
  ExpectConformance({.drivers = "vulkan", .count = 60, .modes = "sync"}, 0.5);
}

TEST(VulkanConformanceTest, OtherHardwareInEveryMode) {
  ExpectConformance({.drivers = NNSL_VULKAN_IMITATIONS, .seed = 2, .count = 15, .modes = "cases"},
                    0.3);
}

}  // namespace
}  // namespace nnsl::vulkan
