// The HAL's device memory: allocations, and imports of a client's mappings and allocations.
#ifndef NNSL_PLUGINS_VULKAN_DEVICE_MEMORY_H_
#define NNSL_PLUGINS_VULKAN_DEVICE_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "hal/sdk/driver.h"
#include "plugins/vulkan/gpu/buffer.h"
#include "plugins/vulkan/gpu/gpu.h"
#include "plugins/vulkan/gpu/imported_buffer.h"

namespace nnsl::vulkan {

// How shaders reach one buffer of a request. Commands that were recorded for some routes serve
// every request with equal ones.
struct Route {
  enum Kind {
    kStaged,   // The host copies it to or from a buffer of the plugin's. The rest is unused.
    kCopied,   // The device does.
    kInPlace,  // Shaders work on it directly.
  } kind = kStaged;
  uint64_t memory = 0;  // Unlike a handle, this is never reused.
  VkBuffer buffer = VK_NULL_HANDLE;
  size_t offset = 0;
  bool imported = false;

  friend bool operator==(const Route&, const Route&) = default;
};

class Memory : public sdk::DeviceMemory {
 public:
  static absl::StatusOr<std::unique_ptr<Memory>> Allocate(std::shared_ptr<Gpu> gpu, size_t bytes);
  static absl::StatusOr<std::unique_ptr<Memory>> Import(std::shared_ptr<Gpu> gpu,
                                                        const NnslMemory& mapping, bool writable);
  static absl::StatusOr<std::unique_ptr<Memory>> Import(std::shared_ptr<Gpu> gpu,
                                                        const NnslOpaqueMemory& opaque);

  absl::Status Upload(std::span<const std::byte> from) override;
  absl::Status Download(std::span<std::byte> to) override;

  // The best route from a program on `gpu` to the first `bytes` of a buffer.
  static absl::StatusOr<Route> RouteTo(const NnslBuffer& buffer, size_t bytes, const Gpu& gpu);

 private:
  explicit Memory(std::shared_ptr<Gpu> gpu);

  bool imported() const { return allocation_ == nullptr; }
  VkBuffer handle() const { return imported() ? import_.buffer.get() : allocation_->handle(); }

  std::shared_ptr<Gpu> gpu_;
  uint64_t id_;
  std::unique_ptr<Buffer> allocation_;  // Either this, or the next.
  ImportedBuffer import_;
  bool mapped_ = false;
  // The host can copy it if the device is lost. A dma-buf would need a sync.
  bool survives_ = false;
};

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_DEVICE_MEMORY_H_
