// A look for a GPU that loads no Vulkan driver.
#ifndef NNSL_PLUGINS_VULKAN_GPU_PROBE_H_
#define NNSL_PLUGINS_VULKAN_GPU_PROBE_H_

#include <filesystem>

#include "absl/status/status.h"

namespace nnsl::vulkan {

// Fails only if the folder of device nodes surely has no GPU's, and the user has not chosen a
// Vulkan driver. This takes microseconds, where loading a software driver only to learn that it is
// one takes tens of milliseconds.
absl::Status ProbeForGpu(const std::filesystem::path& nodes);

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_GPU_PROBE_H_
