#include "plugins/vulkan/testing/fixture.h"

#include <dlfcn.h>
#include <poll.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <iterator>

#include "testing/conformance/case.h"

namespace nnsl::vulkan {
namespace {

constexpr char kVulkanDrivers[] = "vulkan," NNSL_VULKAN_IMITATIONS ",-reference";

std::vector<DeviceHandle> DevicesOf(const char* drivers) {
  std::vector<DeviceHandle> devices;
  for (const NnslListedDevice& listed : client::DeviceList(Library(), drivers).devices()) {
    devices.push_back(listed.device);
  }
  return devices;
}

}  // namespace

void VulkanTest::SetUp() {
  const client::DeviceList list(Library(), kVulkanDrivers);
  if (list.skipped().empty()) return;
  ASSERT_EQ(std::getenv("VK_DRIVER_FILES"), nullptr) << list.skipped().front().reason;
  GTEST_SKIP() << list.skipped().front().reason;
}

const client::Library& Library() { return linkedNnApiSupportLibrary(); }

const Saboteur& TheSaboteur() {
  static void* const plugin = dlopen(NNSL_VULKAN_IMITATIONS, RTLD_NOW);
  return *static_cast<const Saboteur*>(dlsym(plugin, "nnsl_vulkan_saboteur"));
}

std::vector<DeviceHandle> VulkanDevices() { return DevicesOf(kVulkanDrivers); }

std::vector<DeviceHandle> AllDevices() {
  return DevicesOf("vulkan,onednn,reference," NNSL_VULKAN_IMITATIONS);
}

DeviceHandle DeviceNamed(std::string_view name) {
  for (DeviceHandle device : AllDevices()) {
    if (client::DeviceName(Library(), device) == name) return device;
  }
  ADD_FAILURE() << "there is no device " << name;
  return nullptr;
}

client::Model AddOneModel(const client::Indices& shape, Type type) {
  client::Model model(Library());
  const auto add_tensor = [&](const client::Indices& extents) {
    return model.AddOperand(static_cast<int32_t>(type), extents, IsQuantized(type) ? 1 : 0);
  };
  const uint32_t x = add_tensor(shape);
  const uint32_t y = add_tensor(shape);
  const uint32_t one = add_tensor({1});
  const conformance::Bytes value = conformance::Encode(type, std::vector{1.0});
  model.SetValue(one, value.data(), value.size());
  const uint32_t linear = model.AddScalar(ANEURALNETWORKS_INT32, ANEURALNETWORKS_FUSED_NONE);
  model.AddOperation(ANEURALNETWORKS_ADD, {x, one, linear}, {y});
  EXPECT_EQ(model.Finish({x}, {y}), kOk) << Library().nnsl_last_error();
  return model;
}

client::Compilation Compile(const client::Model& model, DeviceHandle device) {
  client::Compilation compilation(model, {device});
  EXPECT_EQ(compilation.Finish(), kOk) << Library().nnsl_last_error();
  return compilation;
}

int CountDescriptors() {
  namespace fs = std::filesystem;
  int count = 0;
  for (const fs::path& link : fs::directory_iterator("/proc/self/fd")) {
    std::error_code closed;
    const fs::path target = fs::read_symlink(link, closed);
    // A file may have been renamed since its link was read.
    const bool has_name = fs::is_regular_file(target) || fs::read_symlink(link, closed) != target;
    count += closed || has_name ? 0 : 1;
  }
  return count;
}

int PollFence(const client::Event& event, int milliseconds) {
  pollfd fence = {.fd = event.DuplicateFence(), .events = POLLIN};
  EXPECT_GE(fence.fd, 0);
  poll(&fence, 1, milliseconds);
  close(fence.fd);
  return fence.revents;
}

std::map<std::string, uint64_t> Profile(client::Execution& execution) {
  using Counters = std::map<std::string, uint64_t>;
  Counters counters;
  const auto count = [](void* context, DeviceHandle, const char* name, uint64_t value) {
    (*static_cast<Counters*>(context))[name] += value;
  };
  EXPECT_EQ(execution.Profile({.context = &counters, .counter = count}), kOk)
      << Library().nnsl_last_error();
  return counters;
}

}  // namespace nnsl::vulkan
