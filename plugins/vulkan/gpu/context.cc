#include "plugins/vulkan/gpu/context.h"

#include <vma/vk_mem_alloc.h>

namespace nnsl::vulkan {
namespace {

// The allocator's default of 256 MiB suits games. Larger buffers get allocations of their own.
constexpr VkDeviceSize kBlockBytes = VkDeviceSize{32} << 20;

}  // namespace

absl::StatusOr<std::unique_ptr<Context>> Context::Open(const Instance& instance,
                                                       VkPhysicalDevice physical,
                                                       const Capabilities& capabilities) {
  std::unique_ptr<Context> context(new Context(capabilities));
  NNSL_ASSIGN_OR_RETURN(context->device_, CreateDevice(instance, physical, capabilities));
  context->api_ = LoadDeviceApi(instance.api.vkGetDeviceProcAddr, context->device_);
  context->api_.vkGetDeviceQueue(context->device_, capabilities.queue_family, 0, &context->queue_);

  const VmaVulkanFunctions functions = {
      .vkGetInstanceProcAddr = instance.api.vkGetInstanceProcAddr,
      .vkGetDeviceProcAddr = instance.api.vkGetDeviceProcAddr,
  };
  const VmaAllocatorCreateInfo info = {
      .physicalDevice = physical,
      .device = context->device_,
      .preferredLargeHeapBlockSize = kBlockBytes,
      .pVulkanFunctions = &functions,
      .instance = instance.handle,
      .vulkanApiVersion = VK_API_VERSION_1_1,
  };
  NNSL_RETURN_IF_ERROR(
      context->Check(vmaCreateAllocator(&info, &context->allocator_), "create an allocator"));
  return context;
}

Context::~Context() {
  const auto use = DriverUse::Begin();
  if (!use.ok() || device_ == VK_NULL_HANDLE) return;
  vmaDestroyAllocator(allocator_);
  api_.vkDestroyDevice(device_, nullptr);
}

absl::StatusOr<DriverUse> Context::Enter() const {
  if (lost_) return ToStatus(VK_ERROR_DEVICE_LOST, "go on until the model is compiled again");
  return DriverUse::Begin();
}

absl::Status Context::Check(VkResult result, std::string_view action) {
  if (result == VK_ERROR_DEVICE_LOST) lost_ = true;
  NNSL_RETURN_IF_ERROR(ToStatus(result, action));
  return ValidationStatus();
}

absl::StatusOr<Context::ImportPermit> Context::PermitImport() {
  const uint32_t limit = capabilities_.max_allocations / 2;
  ImportPermit permit(this);
  if (++imports_ <= limit) return permit;
  return MakeError(ANEURALNETWORKS_RESOURCE_EXHAUSTED_TRANSIENT,
                   absl::StrCat("the device can import only ", limit, " memories at a time"));
}

absl::Status Context::Submit(VkCommandBuffer commands, VkFence fence) {
  const VkSubmitInfo info = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
      .commandBufferCount = 1,
      .pCommandBuffers = &commands,
  };
  const std::lock_guard lock(queue_mutex_);
  const VkResult result = api_.vkQueueSubmit(queue_, 1, &info, fence);
  // After this error alone, the work may be running, on buffers that are about to go.
  if (result == VK_ERROR_DEVICE_LOST) api_.vkQueueWaitIdle(queue_);
  // Work that was accepted must be waited for, whatever the validation layer thinks of it.
  return result == VK_SUCCESS ? absl::OkStatus() : Check(result, "submit work");
}

}  // namespace nnsl::vulkan
