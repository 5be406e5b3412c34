// The HAL's device: one Vulkan physical device.
#ifndef NNSL_PLUGINS_VULKAN_DEVICE_H_
#define NNSL_PLUGINS_VULKAN_DEVICE_H_

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "hal/sdk/driver.h"
#include "plugins/vulkan/gpu/capabilities.h"
#include "plugins/vulkan/gpu/gpu.h"
#include "plugins/vulkan/gpu/instance.h"
#include "plugins/vulkan/gpu/probe.h"
#include "plugins/vulkan/scheduler.h"

namespace nnsl::vulkan {

inline constexpr sdk::Features kFeatures = {
    .caching = true,
    .memory = true,
    .fenced = true,
    .binding = true,
    .profiling = true,
    .probe = [] { return ProbeForGpu("/dev"); },
};

struct Adapter {
  Instance instance;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  Capabilities capabilities;
};

// The usable physical devices, discrete ones first and software last; or why there is none.
absl::StatusOr<std::vector<Adapter>> FindAdapters();

// It opens the device when that is first needed, and again after it was lost.
class Device : public sdk::Device {
 public:
  Device(std::string name, Adapter adapter);

  const NnslDeviceInfo& info() const override { return info_; }
  absl::Status Check(Operation operation) override;
  absl::StatusOr<std::unique_ptr<sdk::Program>> Prepare(Graph graph,
                                                        const NnslPrepareOptions& options) override;
  absl::StatusOr<std::unique_ptr<sdk::Program>> Restore(Graph graph,
                                                        const NnslPrepareOptions& options,
                                                        std::span<const NnslBlob> blobs) override;
  absl::StatusOr<std::unique_ptr<sdk::DeviceMemory>> Allocate(size_t length) override;
  absl::StatusOr<std::unique_ptr<sdk::DeviceMemory>> Import(const NnslMemory& mapping,
                                                            bool writable) override;
  absl::StatusOr<std::unique_ptr<sdk::DeviceMemory>> ImportOpaque(
      const NnslOpaqueMemory& opaque) override;

 private:
  // The caller holds a DriverUse.
  absl::StatusOr<std::shared_ptr<Gpu>> Open();

  Adapter adapter_;
  std::string name_;
  std::string version_;
  NnslDeviceInfo info_;
  Scheduler scheduler_;

  std::mutex mutex_;
  std::shared_ptr<Gpu> gpu_;
};

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_DEVICE_H_
