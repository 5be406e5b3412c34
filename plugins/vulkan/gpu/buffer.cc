#include "plugins/vulkan/gpu/buffer.h"

#include <vma/vk_mem_alloc.h>

#include <algorithm>

namespace nnsl::vulkan {
namespace {

absl::Status CopyNow(Context& context, const Slice& from, const Slice& to, VkBuffer import) {
  if (from.range == 0) return absl::OkStatus();
  NNSL_ASSIGN_OR_RETURN(Commands commands, Commands::Begin(context));
  if (import != VK_NULL_HANDLE) commands.Acquire(import);
  commands.Copy(from, to);
  commands.Barrier(Stage::kCopy, Stage::kHost);
  if (import != VK_NULL_HANDLE) commands.Release(import);
  NNSL_RETURN_IF_ERROR(commands.End());
  NNSL_RETURN_IF_ERROR(commands.Submit());
  return commands.Wait();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Buffer>> Buffer::Create(Context& context, size_t bytes,
                                                       Placement placement) {
  if (const size_t limit = context.capabilities().max_allocation_bytes; bytes > limit) {
    return MakeError(ANEURALNETWORKS_OUT_OF_MEMORY,
                     absl::StrCat(bytes, " bytes exceed the device's largest allocation, ", limit));
  }
  const VkBufferCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = WholeWords(std::max<size_t>(bytes, 1)),
      .usage = kBufferUsage,
  };
  constexpr VmaAllocationCreateInfo kOnDevice = {.usage = VMA_MEMORY_USAGE_AUTO_PREFER_DEVICE};
  constexpr VmaAllocationCreateInfo kOnHost = {
      .flags = VMA_ALLOCATION_CREATE_HOST_ACCESS_RANDOM_BIT | VMA_ALLOCATION_CREATE_MAPPED_BIT,
      .usage = VMA_MEMORY_USAGE_AUTO_PREFER_HOST,
      .requiredFlags = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
  };
  std::unique_ptr<Buffer> buffer(new Buffer(context));
  VmaAllocationInfo allocated = {};
  NNSL_RETURN_IF_ERROR(context.Check(
      vmaCreateBuffer(context.allocator(), &info, placement == kHost ? &kOnHost : &kOnDevice,
                      &buffer->handle_, &buffer->allocation_, &allocated),
      absl::StrCat("allocate ", bytes, " bytes")));
  buffer->mapped_ = static_cast<std::byte*>(allocated.pMappedData);
  return buffer;
}

Buffer::~Buffer() {
  if (const auto use = DriverUse::Begin(); use.ok()) {
    vmaDestroyBuffer(context_.allocator(), handle_, allocation_);
  }
}

absl::Status Buffer::Upload(size_t bytes, const std::function<void(std::byte*)>& fill) {
  return UploadTo(context_, {handle_, 0, bytes}, /*imported=*/false, fill);
}

absl::Status Buffer::Download(size_t bytes,
                              const std::function<void(const std::byte*)>& read) const {
  return DownloadFrom(context_, {handle_, 0, bytes}, /*imported=*/false, read);
}

absl::Status UploadTo(Context& context, const Slice& to, bool imported,
                      const std::function<void(std::byte*)>& fill) {
  NNSL_ASSIGN_OR_RETURN(const auto staging, Buffer::Create(context, to.range, Buffer::kHost));
  fill(staging->mapped());
  return CopyNow(context, {staging->handle(), 0, to.range}, to,
                 imported ? to.buffer : VK_NULL_HANDLE);
}

absl::Status DownloadFrom(Context& context, const Slice& from, bool imported,
                          const std::function<void(const std::byte*)>& read) {
  NNSL_ASSIGN_OR_RETURN(const auto staging, Buffer::Create(context, from.range, Buffer::kHost));
  NNSL_RETURN_IF_ERROR(CopyNow(context, from, {staging->handle(), 0, from.range},
                               imported ? from.buffer : VK_NULL_HANDLE));
  read(staging->mapped());
  return absl::OkStatus();
}

}  // namespace nnsl::vulkan
