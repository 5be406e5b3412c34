#include "plugins/vulkan/gpu/probe.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace nnsl::vulkan {
namespace {

constexpr auto kVariables = {"VK_DRIVER_FILES", "VK_ADD_DRIVER_FILES", "VK_ICD_FILENAMES"};

class ProbeTest : public ::testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : kVariables) unsetenv(name);
    std::string pattern = ::testing::TempDir() + "nodes-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    nodes_ = pattern;
  }
  void TearDown() override { std::filesystem::remove_all(nodes_); }

  void AddNode(const char* name) const {
    std::filesystem::create_directories((nodes_ / name).parent_path());
    const std::ofstream node(nodes_ / name);
  }

  std::filesystem::path nodes_;
};

TEST_F(ProbeTest, SaysWhyWhenThereIsOnlyADisplay) {
  for (const char* name : {"null", "nvme0", "dri/card0"}) {
    AddNode(name);
    EXPECT_THAT(ProbeForGpu(nodes_).message(), ::testing::HasSubstr("has no GPU")) << name;
  }
}

TEST_F(ProbeTest, SeesEveryKindOfNode) {
  for (const char* name : {"dri/renderD128", "nvidiactl", "nvidia0", "nvgpu", "nvhost-gpu", "dxg",
                           "kgsl-3d0", "mali0", "galcore", "pvrsrvkm"}) {
    AddNode(name);
    EXPECT_TRUE(ProbeForGpu(nodes_).ok()) << name;
    std::filesystem::remove(nodes_ / name);
  }
}

TEST_F(ProbeTest, TrustsTheUsersChoiceOfDriver) {
  for (const char* name : kVariables) {
    setenv(name, "driver.json", 1);
    EXPECT_TRUE(ProbeForGpu(nodes_).ok()) << name;
    unsetenv(name);
  }
}

TEST_F(ProbeTest, DoesNotJudgeWhatItCannotList) {
  AddNode("dri");
  EXPECT_TRUE(ProbeForGpu(nodes_).ok());
}

}  // namespace
}  // namespace nnsl::vulkan
