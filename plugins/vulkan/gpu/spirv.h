// Adapts a compiled shader to a device.
#ifndef NNSL_PLUGINS_VULKAN_GPU_SPIRV_H_
#define NNSL_PLUGINS_VULKAN_GPU_SPIRV_H_

#include <cstdint>
#include <span>
#include <vector>

namespace nnsl::vulkan {

// A valid SPIR-V module, less its request that infinities and NaN be respected. An execution mode
// cannot depend on a specialization constant, and this saves embedding each shader twice.
std::vector<uint32_t> WithoutFloatControls(std::span<const uint32_t> module);

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_GPU_SPIRV_H_
