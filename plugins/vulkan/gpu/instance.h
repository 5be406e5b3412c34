// The process's connection to the Vulkan loader.
#ifndef NNSL_PLUGINS_VULKAN_GPU_INSTANCE_H_
#define NNSL_PLUGINS_VULKAN_GPU_INSTANCE_H_

#include <cstdint>
#include <vector>

#include "plugins/vulkan/gpu/api.h"

namespace nnsl::vulkan {

// A plain value. The VkInstance behind it lives as long as the process, as devices do.
struct Instance {
  VkInstance handle = VK_NULL_HANDLE;
  uint32_t version = 0;
  InstanceApi api;

  // Loads libvulkan and its drivers, or says why not. With NNSL_VULKAN_VALIDATION=1 it turns on the
  // validation layer, and fails if there is none.
  static absl::StatusOr<Instance> Create();

  absl::StatusOr<std::vector<VkPhysicalDevice>> PhysicalDevices() const;
};

// Whether this variable of the environment is 1.
bool IsSwitchedOn(const char* variable);

// Fails from the moment that the validation layer has had something to say, which is logged.
absl::Status ValidationStatus();

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_GPU_INSTANCE_H_
