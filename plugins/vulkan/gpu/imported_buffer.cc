#include "plugins/vulkan/gpu/imported_buffer.h"

#include <sys/stat.h>
#include <unistd.h>
#include <vma/vk_mem_alloc.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "hal/host/descriptor.h"
#include "nnsl/opaque_memory.h"
#include "plugins/vulkan/gpu/buffer.h"

namespace nnsl::vulkan {
namespace {

constexpr auto kOpaque = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
// The usages of a buffer that need no feature, and so can be repeated on the plugin's device.
constexpr VkBufferUsageFlags kPlainUsages = 2 * VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT - 1;

// Memory to import, as Vulkan describes it, and the buffer to lay over it.
struct Source {
  VkExternalMemoryHandleTypeFlagBits kind;
  size_t bytes;
  uint32_t memory_types;
  // The client reads and writes a mapping as it likes, and flushes nothing.
  VkMemoryPropertyFlags properties = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  size_t buffer_bytes = bytes;
  VkBufferUsageFlags usage = kBufferUsage;
  bool dedicated = false;
};

bool IsSameFile(int a, int b) {
  struct stat first = {};
  struct stat second = {};
  return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

absl::StatusOr<Owned<VkBuffer>> CreateBuffer(Context& context, const Source& source) {
  if (const size_t limit = context.capabilities().max_allocation_bytes; source.bytes > limit) {
    return BadData(source.bytes, " bytes exceed the device's largest allocation, ", limit);
  }
  const VkExternalMemoryBufferCreateInfo external = {
      .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
      .handleTypes = static_cast<VkExternalMemoryHandleTypeFlags>(source.kind),
  };
  const VkBufferCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .pNext = &external,
      .size = source.buffer_bytes,
      .usage = source.usage,
  };
  const DeviceApi& api = context.api();
  return context.Create(api.vkCreateBuffer, api.vkDestroyBuffer, info, "create a shared buffer");
}

// `import_info` extends VkMemoryAllocateInfo. `taken` tells, even after a failure, whether Vulkan
// has imported it.
absl::StatusOr<ImportedBuffer> Import(Context& context, const Source& source,
                                      const void* import_info, size_t offset,
                                      bool* taken = nullptr) {
  const DeviceApi& api = context.api();
  ImportedBuffer result = {.offset = offset};
  NNSL_ASSIGN_OR_RETURN(result.permit, context.PermitImport());
  NNSL_ASSIGN_OR_RETURN(result.buffer, CreateBuffer(context, source));
  VkMemoryRequirements needs = {};
  api.vkGetBufferMemoryRequirements(context.device(), result.buffer.get(), &needs);
  if (needs.size > source.bytes) {
    return BadData("the buffer needs ", needs.size, " bytes, and the memory has ", source.bytes);
  }

  VkMemoryAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
      .pNext = import_info,
      .allocationSize = source.bytes,
  };
  const VmaAllocationCreateInfo wanted = {.requiredFlags = source.properties};
  if (vmaFindMemoryTypeIndex(context.allocator(), needs.memoryTypeBits & source.memory_types,
                             &wanted, &info.memoryTypeIndex) != VK_SUCCESS) {
    return BadData("the device cannot share a buffer in that memory type");
  }
  VkMemoryDedicatedAllocateInfo dedication = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .buffer = result.buffer.get()};
  if (source.dedicated) Extend(info, dedication);
  NNSL_ASSIGN_OR_RETURN(result.memory, context.Create(api.vkAllocateMemory, api.vkFreeMemory, info,
                                                      "import the memory"));
  if (taken != nullptr) *taken = true;
  NNSL_RETURN_IF_ERROR(context.Check(
      api.vkBindBufferMemory(context.device(), result.buffer.get(), result.memory.get(), 0),
      "bind the memory"));
  return result;
}

absl::StatusOr<ImportedBuffer> ImportDescriptor(Context& context, const Source& source, int fd,
                                                size_t offset) {
  NNSL_ASSIGN_OR_RETURN(Descriptor copy, Duplicate(fd));
  const VkImportMemoryFdInfoKHR info = {
      .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR,
      .handleType = source.kind,
      .fd = copy.get(),
  };
  bool taken = false;
  absl::StatusOr<ImportedBuffer> result = Import(context, source, &info, offset, &taken);
  // Vulkan owns a descriptor only once it has imported it, but lavapipe also closes one that it
  // refuses, and the number may be another file's by now.
  if (taken || !IsSameFile(copy.get(), fd)) copy.Release();
  return result;
}

absl::StatusOr<ImportedBuffer> ImportDmaBuf(Context& context, const NnslMemory& mapping) {
  constexpr auto kKind = VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT;
  VkMemoryFdPropertiesKHR properties = {VK_STRUCTURE_TYPE_MEMORY_FD_PROPERTIES_KHR};
  NNSL_RETURN_IF_ERROR(context.Check(
      context.api().vkGetMemoryFdPropertiesKHR(context.device(), kKind, mapping.fd, &properties),
      "use the dma-buf"));
  struct stat file = {};
  if (fstat(mapping.fd, &file) != 0) return OpFailed("the dma-buf has no size");
  const Source source = {kKind, static_cast<size_t>(file.st_size), properties.memoryTypeBits};
  return ImportDescriptor(context, source, mapping.fd, mapping.fd_offset);
}

absl::StatusOr<ImportedBuffer> ImportPages(Context& context, const NnslMemory& mapping) {
  // The import is rounded outwards, which stays within mapped pages only up to the page size.
  const size_t unit = context.capabilities().host_import_alignment;
  if (unit == 0 || unit > static_cast<size_t>(sysconf(_SC_PAGESIZE))) {
    return OpFailed("the device cannot import host memory");
  }
  const size_t offset = reinterpret_cast<uintptr_t>(mapping.data) % unit;
  const VkImportMemoryHostPointerInfoEXT info = {
      .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
      .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT,
      .pHostPointer = static_cast<std::byte*>(mapping.data) - offset,
  };
  VkMemoryHostPointerPropertiesEXT properties = {
      VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
  NNSL_RETURN_IF_ERROR(
      context.Check(context.api().vkGetMemoryHostPointerPropertiesEXT(
                        context.device(), info.handleType, info.pHostPointer, &properties),
                    "use the mapping"));
  const size_t bytes = (offset + mapping.length + unit - 1) / unit * unit;
  return Import(context, {info.handleType, bytes, properties.memoryTypeBits}, &info, offset);
}

absl::Status CheckUuid(std::string_view kind, Uuid theirs, Uuid ours) {
  if (std::ranges::equal(theirs, ours)) return absl::OkStatus();
  return BadData("the memory's ", kind, " UUID is ", UuidText(theirs), ", not ", UuidText(ours));
}

absl::Status CheckAllocation(const Context& context, const NnslOpaqueMemory& opaque) {
  const VkPhysicalDeviceMemoryProperties* memory = nullptr;
  vmaGetMemoryProperties(context.allocator(), &memory);
  const uint32_t index = opaque.memory_type_index;
  if (index >= memory->memoryTypeCount) {
    return BadData("memory type ", index, " is not among the device's ", memory->memoryTypeCount);
  }
  const size_t heap = memory->memoryHeaps[memory->memoryTypes[index].heapIndex].size;
  struct stat file = {};
  if (fstat(opaque.fd, &file) != 0) return BadData("descriptor ", opaque.fd, ": ", ErrnoText());
  // Some drivers' descriptors have a size.
  const size_t limit = file.st_size > 0 ? std::min<size_t>(file.st_size, heap) : heap;
  if (opaque.allocation_size <= limit) return absl::OkStatus();
  return BadData("the allocation has at most ", limit, " bytes, not ", opaque.allocation_size);
}

absl::Status CheckDedication(const Capabilities& device, const NnslOpaqueMemory& opaque) {
  const uint64_t bytes = opaque.dedicated_buffer_size;
  if (bytes == 0) {
    return device.opaque_fd_features & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT
               ? BadData("the device shares only dedicated allocations")
               : absl::OkStatus();
  }
  if (bytes < opaque.offset + opaque.length || bytes > opaque.allocation_size) {
    return BadData("a dedicated buffer of ", bytes, " bytes must hold the part, and fit in ",
                   opaque.allocation_size);
  }
  if ((opaque.dedicated_buffer_usage & (kBufferUsage | ~kPlainUsages)) != kBufferUsage) {
    return BadData(
        "a dedicated buffer's usage must include storage and both transfers, and "
        "nothing later than Vulkan 1.0");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ImportedBuffer> ImportMapping(Context& context, const NnslMemory& mapping,
                                             bool writable) {
  if (mapping.length == 0) return OpFailed("the mapping is empty");
  if (context.capabilities().dma_buf_import && IsDmaBuf(mapping.fd))
    return ImportDmaBuf(context, mapping);
  // Pages cannot be imported for reading only. A driver that pins them for writing as late as a
  // submission, as Intel's does, would lose the device there.
  if (!writable) return OpFailed("Vulkan imports only writable pages");
  return ImportPages(context, mapping);
}

absl::StatusOr<ImportedBuffer> ImportOpaque(Context& context, const NnslOpaqueMemory& opaque) {
  const Capabilities& device = context.capabilities();
  if (!(device.opaque_fd_features & VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT)) {
    return BadData("the device imports no opaque memory");
  }
  NNSL_RETURN_IF_ERROR(CheckUuid("device", opaque.device_uuid, device.ids.deviceUUID));
  NNSL_RETURN_IF_ERROR(CheckUuid("driver", opaque.driver_uuid, device.ids.driverUUID));
  NNSL_RETURN_IF_ERROR(CheckAllocation(context, opaque));
  NNSL_RETURN_IF_ERROR(CheckDedication(device, opaque));
  // The buffer of a dedicated allocation must be identical to the exporter's.
  const bool dedicated = opaque.dedicated_buffer_size != 0;
  const Source source = {
      .kind = kOpaque,
      .bytes = opaque.allocation_size,
      .memory_types = 1U << opaque.memory_type_index,
      .properties = 0,
      .buffer_bytes = dedicated ? opaque.dedicated_buffer_size : opaque.offset + opaque.length,
      .usage = dedicated ? opaque.dedicated_buffer_usage : kBufferUsage,
      .dedicated = dedicated,
  };
  return ImportDescriptor(context, source, opaque.fd, opaque.offset);
}

}  // namespace nnsl::vulkan
