// What the plugin's tests share. They go through the Support Library, as a client would.
#ifndef NNSL_PLUGINS_VULKAN_TESTING_FIXTURE_H_
#define NNSL_PLUGINS_VULKAN_TESTING_FIXTURE_H_

#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "hal/graph/type.h"
#include "nnsl/client.h"
#include "plugins/vulkan/testing/imitations.h"

namespace nnsl::vulkan {

using DeviceHandle = const ANeuralNetworksDevice*;

inline constexpr int kOk = ANEURALNETWORKS_NO_ERROR;
inline constexpr char kRealDevice[] = "nnsl-vulkan0";

// Skips a test on a machine without Vulkan, unless VK_DRIVER_FILES says that it has it.
class VulkanTest : public testing::Test {
 protected:
  void SetUp() override;
};

const client::Library& Library();
const Saboteur& TheSaboteur();

// The real Vulkan devices, and the imitations.
std::vector<DeviceHandle> VulkanDevices();
// Any of those, or the device of another installed driver.
DeviceHandle DeviceNamed(std::string_view name);
std::vector<DeviceHandle> AllDevices();

// y = x + 1. Quantized types have a scale of 1 and a zero point of 0.
client::Model AddOneModel(const client::Indices& shape, Type type = Type::kFloat32);
client::Compilation Compile(const client::Model& model, DeviceHandle device);

// An execution of a float32 AddOneModel on ones.
struct PlainRun {
  PlainRun(const client::Compilation& compilation, uint32_t count)
      : input(count, 1), output(count), execution(compilation) {
    execution.SetInput(0, input.data(), count * sizeof(float));
    execution.SetOutput(0, output.data(), count * sizeof(float));
  }
  std::vector<float> input;
  std::vector<float> output;
  client::Execution execution;
};

// Those that the process has open, but for files with a name: a thread of the Vulkan driver may be
// writing its shader cache.
int CountDescriptors();

// What the event's fence polls within that time: 0 if it has not signalled.
int PollFence(const client::Event& event, int milliseconds);

// Runs the execution, and gives the device's counters.
std::map<std::string, uint64_t> Profile(client::Execution& execution);

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_TESTING_FIXTURE_H_
