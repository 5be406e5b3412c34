#include "plugins/vulkan/gpu/imported_buffer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <vma/vk_mem_alloc.h>

#include <cstdint>

#include "plugins/vulkan/gpu/buffer.h"

namespace nnsl::vulkan {
namespace {

constexpr int64_t kDmaBufMagic = 0x444d4142;  // "DMAB". Headers before Linux 5.3 lack it.

// Memory to import, as Vulkan describes it.
struct Source {
  VkExternalMemoryHandleTypeFlagBits kind;
  const void* import_info;  // Extends VkMemoryAllocateInfo.
  size_t bytes;
  uint32_t memory_types;
};

bool IsDmaBuf(int fd) {
  struct statfs system = {};
  return fd >= 0 && fstatfs(fd, &system) == 0 && system.f_type == kDmaBufMagic;
}

absl::StatusOr<Owned<VkBuffer>> CreateBuffer(Context& context, const Source& source) {
  if (source.bytes > context.capabilities().max_allocation_bytes) {
    return OpFailed("the mapping exceeds the device's largest allocation");
  }
  const VkExternalMemoryBufferCreateInfo external = {
      .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
      .handleTypes = static_cast<VkExternalMemoryHandleTypeFlags>(source.kind),
  };
  const VkBufferCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .pNext = &external,
      .size = source.bytes,
      .usage = kBufferUsage,
  };
  const DeviceApi& api = context.api();
  return context.Create(api.vkCreateBuffer, api.vkDestroyBuffer, info, "create a shared buffer");
}

// On failure, `result.memory` tells whether Vulkan took the source before it.
absl::Status Import(Context& context, const Source& source, ImportedBuffer& result) {
  const DeviceApi& api = context.api();
  NNSL_ASSIGN_OR_RETURN(result.buffer, CreateBuffer(context, source));
  VkMemoryRequirements needs = {};
  api.vkGetBufferMemoryRequirements(context.device(), result.buffer.get(), &needs);
  if (needs.size > source.bytes) return OpFailed("the device needs more room than the mapping has");

  VkMemoryAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
      .pNext = source.import_info,
      .allocationSize = source.bytes,
  };
  // The client reads and writes through its own mapping, and flushes nothing.
  constexpr VmaAllocationCreateInfo kCoherent = {.requiredFlags =
                                                     VK_MEMORY_PROPERTY_HOST_COHERENT_BIT};
  NNSL_RETURN_IF_ERROR(context.Check(
      vmaFindMemoryTypeIndex(context.allocator(), needs.memoryTypeBits & source.memory_types,
                             &kCoherent, &info.memoryTypeIndex),
      "share the mapping coherently"));
  NNSL_ASSIGN_OR_RETURN(result.memory, context.Create(api.vkAllocateMemory, api.vkFreeMemory, info,
                                                      "import the mapping"));
  return context.Check(
      api.vkBindBufferMemory(context.device(), result.buffer.get(), result.memory.get(), 0),
      "bind the mapping");
}

absl::StatusOr<ImportedBuffer> ImportDmaBuf(Context& context, const NnslMemory& mapping) {
  constexpr auto kKind = VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT;
  VkMemoryFdPropertiesKHR properties = {VK_STRUCTURE_TYPE_MEMORY_FD_PROPERTIES_KHR};
  NNSL_RETURN_IF_ERROR(context.Check(
      context.api().vkGetMemoryFdPropertiesKHR(context.device(), kKind, mapping.fd, &properties),
      "use the dma-buf"));
  struct stat file = {};
  if (fstat(mapping.fd, &file) != 0) return OpFailed("the dma-buf has no size");
  const VkImportMemoryFdInfoKHR info = {
      .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR,
      .handleType = kKind,
      .fd = fcntl(mapping.fd, F_DUPFD_CLOEXEC, 0),
  };
  if (info.fd < 0) return OpFailed("the process is out of descriptors");

  ImportedBuffer result = {.offset = mapping.fd_offset};
  const Source source = {kKind, &info, static_cast<size_t>(file.st_size),
                         properties.memoryTypeBits};
  const absl::Status status = Import(context, source, result);
  if (result.memory.get() == VK_NULL_HANDLE) close(info.fd);
  NNSL_RETURN_IF_ERROR(status);
  return result;
}

absl::StatusOr<ImportedBuffer> ImportPages(Context& context, const NnslMemory& mapping) {
  // The import is rounded outwards, which stays within mapped pages only up to the page size.
  const size_t unit = context.capabilities().host_import_alignment;
  if (unit == 0 || unit > static_cast<size_t>(sysconf(_SC_PAGESIZE))) {
    return OpFailed("the device cannot import host memory");
  }
  ImportedBuffer result = {.offset = reinterpret_cast<uintptr_t>(mapping.data) % unit};
  const VkImportMemoryHostPointerInfoEXT info = {
      .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
      .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT,
      .pHostPointer = static_cast<std::byte*>(mapping.data) - result.offset,
  };
  VkMemoryHostPointerPropertiesEXT properties = {
      VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
  NNSL_RETURN_IF_ERROR(
      context.Check(context.api().vkGetMemoryHostPointerPropertiesEXT(
                        context.device(), info.handleType, info.pHostPointer, &properties),
                    "use the mapping"));
  const size_t bytes = (result.offset + mapping.length + unit - 1) / unit * unit;
  NNSL_RETURN_IF_ERROR(
      Import(context, {info.handleType, &info, bytes, properties.memoryTypeBits}, result));
  return result;
}

}  // namespace

absl::StatusOr<ImportedBuffer> ImportBuffer(Context& context, const NnslMemory& mapping) {
  if (mapping.length == 0) return OpFailed("the mapping is empty");
  return context.capabilities().dma_buf_import && IsDmaBuf(mapping.fd)
             ? ImportDmaBuf(context, mapping)
             : ImportPages(context, mapping);
}

}  // namespace nnsl::vulkan
