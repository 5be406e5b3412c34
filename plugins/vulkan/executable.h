// A compiled graph: the part that all of its executions share, and none changes.
#ifndef NNSL_PLUGINS_VULKAN_EXECUTABLE_H_
#define NNSL_PLUGINS_VULKAN_EXECUTABLE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "hal/graph/graph.h"
#include "plugins/vulkan/compiler/plan.h"
#include "plugins/vulkan/gpu/buffer.h"
#include "plugins/vulkan/gpu/gpu.h"

namespace nnsl::vulkan {

// The blobs of a cache entry. Planning is quick, so a plan is made again rather than saved.
enum CacheBlob : uint32_t {
  kModelBlob,  // The layout of the constants, and then Vulkan's pipeline cache.
  kDataBlob,   // The packed constants.
};

struct Executable {
  std::shared_ptr<Gpu> gpu;
  Plan plan;
  Pipelines pipelines;  // One for each of the plan's kernels.
  std::unique_ptr<Buffer> constants;
  std::vector<uint64_t> constant_layout;

  // `cached` is empty, or what Save wrote.
  static absl::StatusOr<Executable> Compile(std::shared_ptr<Gpu> gpu, Graph graph,
                                            std::span<const NnslBlob> cached);
  absl::Status Save(const NnslCacheWriter& writer) const;

  Context& context() const { return *gpu->context; }
};

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_EXECUTABLE_H_
