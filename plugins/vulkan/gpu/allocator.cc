// The one translation unit that holds the Vulkan Memory Allocator, a header-only library.
#define VMA_IMPLEMENTATION
#include <vma/vk_mem_alloc.h>
