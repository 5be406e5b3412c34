// An application's own Vulkan device, and three ways to make a buffer that nnsl can read. It shares
// nothing with the plugin, and uses only nnsl's public headers.
#ifndef NNSL_PLUGINS_VULKAN_EXAMPLE_GPU_H_
#define NNSL_PLUGINS_VULKAN_EXAMPLE_GPU_H_

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "nnsl/opaque_memory.h"

namespace example {

// Whatever it makes lives as long as it does.
class Gpu {
 public:
  Gpu() = default;
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  // Opens the first device.
  bool Open();

  VkDevice device() const { return device_; }
  VkQueue queue() const { return queue_; }
  uint32_t queue_family() const { return queue_family_; }

  // Each gives a null handle if the device cannot do it.
  // A buffer in these pages, which must outlive the device.
  VkBuffer ImportPages(void* pages, size_t bytes);
  // A buffer in memory of the device's own, which the host can read at `mapped`.
  VkBuffer AllocateMapped(size_t bytes, void*& mapped);
  // A buffer in device-local memory, which `opaque` describes.
  VkBuffer AllocateExported(size_t bytes, bool dedicated, NnslOpaqueMemory& opaque);

  // Calls one of Vulkan's vkCreate functions, and later its vkDestroy.
  template <typename Handle, typename Info, typename Make, typename Destroy>
  bool Own(Make make, Destroy destroy, const Info& info, Handle& handle) {
    if (make(device_, &info, nullptr, &handle) != VK_SUCCESS) return false;
    cleanups_.emplace_back([this, destroy, handle] { destroy(device_, handle, nullptr); });
    return true;
  }

 private:
  struct Unbound {
    VkBuffer buffer = VK_NULL_HANDLE;
    VkMemoryAllocateInfo memory = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO};
  };

  // A buffer, and what to allocate for it: one of the `types` that has these properties.
  std::optional<Unbound> CreateBuffer(size_t bytes, VkExternalMemoryHandleTypeFlags sharing,
                                      VkMemoryPropertyFlags properties, uint32_t types = ~0U);
  // Allocates and binds its memory, or gives a null handle.
  VkDeviceMemory Bind(const Unbound& unbound);

  std::vector<std::function<void()>> cleanups_;
  VkPhysicalDevice physical_ = VK_NULL_HANDLE;
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  uint32_t queue_family_ = 0;
};

}  // namespace example

#endif  // NNSL_PLUGINS_VULKAN_EXAMPLE_GPU_H_
