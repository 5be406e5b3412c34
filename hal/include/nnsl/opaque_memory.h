/* Memory that an application's own Vulkan device has exported as an opaque descriptor
 * (VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT). Such a descriptor cannot be mapped, and tells
 * nothing about itself, so the application repeats how it made the allocation.
 */
#ifndef NNSL_OPAQUE_MEMORY_H_
#define NNSL_OPAQUE_MEMORY_H_

#include <stddef.h>
#include <stdint.h>

typedef struct NnslOpaqueMemory {
  size_t size; /* sizeof(NnslOpaqueMemory). Later versions may add fields, whose default is zero. */
  int32_t fd;  /* From vkGetMemoryFdKHR. It stays the caller's. */

  /* From the exporter's VkPhysicalDeviceIDProperties. */
  uint8_t device_uuid[16];
  uint8_t driver_uuid[16];

  /* From its VkMemoryAllocateInfo. */
  uint32_t memory_type_index;
  uint64_t allocation_size;

  /* From the VkBufferCreateInfo of the buffer that the allocation is dedicated to, or zeros if it
   * is not dedicated. That buffer has no flags and is not shared between queue families. */
  uint64_t dedicated_buffer_size;
  uint32_t dedicated_buffer_usage;

  /* The part of the allocation to import. */
  uint64_t offset;
  uint64_t length;
} NnslOpaqueMemory;

#endif /* NNSL_OPAQUE_MEMORY_H_ */
