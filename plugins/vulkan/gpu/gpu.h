// An open device with its pipelines.
#ifndef NNSL_PLUGINS_VULKAN_GPU_GPU_H_
#define NNSL_PLUGINS_VULKAN_GPU_GPU_H_

#include <memory>

#include "plugins/vulkan/gpu/context.h"
#include "plugins/vulkan/gpu/pipelines.h"

namespace nnsl::vulkan {

// Programs and memories share it, so that they can outlive the loss of their device.
struct Gpu {
  std::unique_ptr<Context> context;
  std::unique_ptr<PipelineStore> pipelines;
};

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_GPU_GPU_H_
