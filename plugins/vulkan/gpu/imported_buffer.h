// A client's memory, made visible to the device without a copy.
#ifndef NNSL_PLUGINS_VULKAN_GPU_IMPORTED_BUFFER_H_
#define NNSL_PLUGINS_VULKAN_GPU_IMPORTED_BUFFER_H_

#include <cstddef>

#include "nnsl/hal.h"
#include "plugins/vulkan/gpu/context.h"

namespace nnsl::vulkan {

struct ImportedBuffer {
  Context::ImportPermit permit;
  Owned<VkDeviceMemory> memory;
  Owned<VkBuffer> buffer;
  size_t offset = 0;  // Where the client's bytes begin in the buffer.
};

// Imports a dma-buf by its descriptor, and anything else by its address. The mapping must outlive
// the result. Failure is normal: many devices cannot import, or not every kind of page.
absl::StatusOr<ImportedBuffer> ImportMapping(Context& context, const NnslMemory& mapping,
                                             bool writable);

// Imports what another logical device of the same GPU and driver has allocated. Vulkan leaves a
// wrong description undefined, so whatever can be checked is, and gives BAD_DATA.
absl::StatusOr<ImportedBuffer> ImportOpaque(Context& context, const NnslOpaqueMemory& opaque);

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_GPU_IMPORTED_BUFFER_H_
