// Buffers that the plugin allocates.
#ifndef NNSL_PLUGINS_VULKAN_GPU_BUFFER_H_
#define NNSL_PLUGINS_VULKAN_GPU_BUFFER_H_

#include <cstddef>
#include <functional>
#include <memory>

#include "plugins/vulkan/gpu/commands.h"
#include "plugins/vulkan/gpu/context.h"

struct VmaAllocation_T;

namespace nnsl::vulkan {

inline constexpr VkBufferUsageFlags kBufferUsage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                                   VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                                   VK_BUFFER_USAGE_TRANSFER_DST_BIT;

// Shaders see buffers as 32-bit words.
constexpr size_t WholeWords(size_t bytes) { return (bytes + 3) / 4 * 4; }

// Its Context must outlive it.
class Buffer {
 public:
  enum Placement {
    kDevice,  // Where shaders reach it fastest.
    kHost,    // Mapped and coherent.
  };

  // The buffer ends on a whole word, and is never empty.
  static absl::StatusOr<std::unique_ptr<Buffer>> Create(Context& context, size_t bytes,
                                                        Placement placement);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  VkBuffer handle() const { return handle_; }
  std::byte* mapped() const { return mapped_; }  // Only for kHost.

  // UploadTo and DownloadFrom, for the first `bytes`.
  absl::Status Upload(size_t bytes, const std::function<void(std::byte*)>& fill);
  absl::Status Download(size_t bytes, const std::function<void(const std::byte*)>& read) const;

 private:
  explicit Buffer(Context& context) : context_(context) {}

  Context& context_;
  VkBuffer handle_ = VK_NULL_HANDLE;
  VmaAllocation_T* allocation_ = nullptr;
  std::byte* mapped_ = nullptr;
};

// Move bytes through a temporary host buffer, which the callback fills or reads. An `imported`
// buffer is taken over from its other users meanwhile.
absl::Status UploadTo(Context& context, const Slice& to, bool imported,
                      const std::function<void(std::byte*)>& fill);
absl::Status DownloadFrom(Context& context, const Slice& from, bool imported,
                          const std::function<void(const std::byte*)>& read);

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_GPU_BUFFER_H_
