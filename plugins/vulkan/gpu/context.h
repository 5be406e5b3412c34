// An open device: its queue, its allocator, and whether it still works.
#ifndef NNSL_PLUGINS_VULKAN_GPU_CONTEXT_H_
#define NNSL_PLUGINS_VULKAN_GPU_CONTEXT_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include "plugins/vulkan/gpu/api.h"
#include "plugins/vulkan/gpu/capabilities.h"
#include "plugins/vulkan/gpu/driver_use.h"
#include "plugins/vulkan/gpu/instance.h"

struct VmaAllocator_T;

namespace nnsl::vulkan {

// Owns one Vulkan object. Its Context must outlive it.
template <typename Handle>
class Owned {
 public:
  using Destroy = void (*)(VkDevice, Handle, const VkAllocationCallbacks*);

  Owned() = default;
  Owned(VkDevice device, Handle handle, Destroy destroy)
      : device_(device), handle_(handle), destroy_(destroy) {}
  Owned(Owned&& other) noexcept { *this = std::move(other); }
  Owned& operator=(Owned&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(handle_, other.handle_);
    std::swap(destroy_, other.destroy_);
    return *this;
  }
  ~Owned() {
    if (handle_ == VK_NULL_HANDLE) return;
    if (const auto use = DriverUse::Begin(); use.ok()) destroy_(device_, handle_, nullptr);
  }

  Handle get() const { return handle_; }

 private:
  VkDevice device_ = VK_NULL_HANDLE;
  Handle handle_ = VK_NULL_HANDLE;
  Destroy destroy_ = nullptr;
};

// Safe to use from many threads.
class Context {
 public:
  static absl::StatusOr<std::unique_ptr<Context>> Open(const Instance& instance,
                                                       VkPhysicalDevice physical,
                                                       const Capabilities& capabilities);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  const Capabilities& capabilities() const { return capabilities_; }
  const DeviceApi& api() const { return api_; }
  VkDevice device() const { return device_; }
  VmaAllocator_T* allocator() const { return allocator_; }

  // A lost context never works again, but the device can be opened anew.
  bool lost() const { return lost_; }

  // What an entry point holds while it works with the device, or the reason that it may not.
  absl::StatusOr<DriverUse> Enter() const;

  // As ToStatus, and it also notices a lost device and validation messages.
  absl::Status Check(VkResult result, std::string_view action);

  absl::Status Submit(VkCommandBuffer commands, VkFence fence);

  // Each import is an allocation, of which a device may have only so many. Imports get half, and
  // hold one of these meanwhile.
  struct EndImport {
    void operator()(Context* context) const { --context->imports_; }
  };
  using ImportPermit = std::unique_ptr<Context, EndImport>;
  absl::StatusOr<ImportPermit> PermitImport();

  // Calls one of Vulkan's vkCreate functions, and pairs the result with its vkDestroy.
  template <typename Handle, typename Info>
  absl::StatusOr<Owned<Handle>> Create(VkResult (*create)(VkDevice, const Info*,
                                                          const VkAllocationCallbacks*, Handle*),
                                       typename Owned<Handle>::Destroy destroy, const Info& info,
                                       std::string_view action) {
    Handle handle = VK_NULL_HANDLE;
    const VkResult result = create(device_, &info, nullptr, &handle);
    Owned<Handle> owned(device_, result == VK_SUCCESS ? handle : VK_NULL_HANDLE, destroy);
    NNSL_RETURN_IF_ERROR(Check(result, action));
    return owned;
  }

 private:
  explicit Context(Capabilities capabilities) : capabilities_(std::move(capabilities)) {}

  Capabilities capabilities_;
  DeviceApi api_;
  VkDevice device_ = VK_NULL_HANDLE;
  VmaAllocator_T* allocator_ = nullptr;
  std::atomic<bool> lost_ = false;
  std::atomic<uint32_t> imports_ = 0;

  std::mutex queue_mutex_;
  VkQueue queue_ = VK_NULL_HANDLE;
};

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_GPU_CONTEXT_H_
