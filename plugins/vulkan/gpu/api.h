// The Vulkan functions that the plugin calls. It links none of them, so that it loads, and can say
// what is missing, on a machine without Vulkan.
#ifndef NNSL_PLUGINS_VULKAN_GPU_API_H_
#define NNSL_PLUGINS_VULKAN_GPU_API_H_

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hal/graph/status.h"

#define NNSL_VULKAN_INSTANCE_FUNCTIONS(X)              \
  X(vkCreateDebugUtilsMessengerEXT)                    \
  X(vkCreateDevice)                                    \
  X(vkEnumerateDeviceExtensionProperties)              \
  X(vkEnumeratePhysicalDevices)                        \
  X(vkGetDeviceProcAddr)                               \
  X(vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR) \
  X(vkGetPhysicalDeviceExternalBufferProperties)       \
  X(vkGetPhysicalDeviceFeatures2)                      \
  X(vkGetPhysicalDeviceProperties)                     \
  X(vkGetPhysicalDeviceProperties2)                    \
  X(vkGetPhysicalDeviceQueueFamilyProperties)

#define NNSL_VULKAN_DEVICE_FUNCTIONS(X)  \
  X(vkAllocateCommandBuffers)            \
  X(vkAllocateDescriptorSets)            \
  X(vkAllocateMemory)                    \
  X(vkBeginCommandBuffer)                \
  X(vkBindBufferMemory)                  \
  X(vkCmdBindDescriptorSets)             \
  X(vkCmdBindPipeline)                   \
  X(vkCmdCopyBuffer)                     \
  X(vkCmdDispatch)                       \
  X(vkCmdPipelineBarrier)                \
  X(vkCmdPushConstants)                  \
  X(vkCmdResetQueryPool)                 \
  X(vkCmdSetEvent)                       \
  X(vkCmdWriteTimestamp)                 \
  X(vkCreateBuffer)                      \
  X(vkCreateCommandPool)                 \
  X(vkCreateComputePipelines)            \
  X(vkCreateDescriptorPool)              \
  X(vkCreateDescriptorSetLayout)         \
  X(vkCreateEvent)                       \
  X(vkCreateFence)                       \
  X(vkCreatePipelineCache)               \
  X(vkCreatePipelineLayout)              \
  X(vkCreateQueryPool)                   \
  X(vkCreateShaderModule)                \
  X(vkDestroyBuffer)                     \
  X(vkDestroyCommandPool)                \
  X(vkDestroyDescriptorPool)             \
  X(vkDestroyDescriptorSetLayout)        \
  X(vkDestroyDevice)                     \
  X(vkDestroyEvent)                      \
  X(vkDestroyFence)                      \
  X(vkDestroyPipeline)                   \
  X(vkDestroyPipelineCache)              \
  X(vkDestroyPipelineLayout)             \
  X(vkDestroyQueryPool)                  \
  X(vkDestroyShaderModule)               \
  X(vkEndCommandBuffer)                  \
  X(vkFreeMemory)                        \
  X(vkGetBufferMemoryRequirements)       \
  X(vkGetDeviceQueue)                    \
  X(vkGetEventStatus)                    \
  X(vkGetFenceStatus)                    \
  X(vkGetMemoryFdPropertiesKHR)          \
  X(vkGetMemoryHostPointerPropertiesEXT) \
  X(vkGetPipelineCacheData)              \
  X(vkGetQueryPoolResults)               \
  X(vkMergePipelineCaches)               \
  X(vkQueueSubmit)                       \
  X(vkQueueWaitIdle)                     \
  X(vkResetEvent)                        \
  X(vkResetFences)                       \
  X(vkUpdateDescriptorSets)              \
  X(vkWaitForFences)

namespace nnsl::vulkan {

// In both tables, the function of an absent extension is null.
#define NNSL_VULKAN_DECLARE(name) PFN_##name name = nullptr;
struct InstanceApi {
  NNSL_VULKAN_DECLARE(vkGetInstanceProcAddr)
  NNSL_VULKAN_INSTANCE_FUNCTIONS(NNSL_VULKAN_DECLARE)
};
struct DeviceApi {
  NNSL_VULKAN_DEVICE_FUNCTIONS(NNSL_VULKAN_DECLARE)
};
#undef NNSL_VULKAN_DECLARE

InstanceApi LoadInstanceApi(PFN_vkGetInstanceProcAddr lookup, VkInstance handle);
DeviceApi LoadDeviceApi(PFN_vkGetDeviceProcAddr lookup, VkDevice handle);

// OK unless `result` is an error. `action` completes "Vulkan could not ...".
absl::Status ToStatus(VkResult result, std::string_view action);

using Uuid = std::span<const uint8_t, VK_UUID_SIZE>;
std::string UuidText(Uuid uuid);

// Calls list(&count, items) twice, as Vulkan's enumerations need. Each item starts as `blank`.
template <typename Item, typename List>
std::vector<Item> Enumerate(const List& list, const Item& blank = {}) {
  uint32_t count = 0;
  list(&count, nullptr);
  std::vector<Item> items(count, blank);
  if (count > 0) list(&count, items.data());
  items.resize(count);
  return items;
}

// Puts `link` at the front of the chain of structures that extend `head`.
template <typename Head, typename Link>
void Extend(Head& head, Link& link) {
  link.pNext = const_cast<void*>(static_cast<const void*>(head.pNext));
  head.pNext = &link;
}

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_GPU_API_H_
