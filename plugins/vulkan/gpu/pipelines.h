// Turns kernels into pipelines, and remembers the recent ones.
#ifndef NNSL_PLUGINS_VULKAN_GPU_PIPELINES_H_
#define NNSL_PLUGINS_VULKAN_GPU_PIPELINES_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "plugins/vulkan/gpu/context.h"
#include "plugins/vulkan/gpu/kernel.h"

namespace nnsl::vulkan {

struct Pipeline {
  Owned<VkPipeline> handle;
  std::shared_ptr<const Owned<VkPipelineCache>> cache;  // The one that holds its code.
};

using Pipelines = std::vector<std::shared_ptr<const Pipeline>>;

// Safe to use from many threads. Its Context must outlive it and its pipelines.
class PipelineStore {
 public:
  static absl::StatusOr<std::unique_ptr<PipelineStore>> Create(Context& context);

  // Every shader has the layouts that shaders/interface.h describes.
  VkDescriptorSetLayout set_layout() const { return set_layout_.get(); }
  VkPipelineLayout layout() const { return layout_.get(); }

  // One pipeline for each kernel. New ones compile on the host's thread pool, with the help of
  // `saved`, which is empty or came from Save.
  absl::StatusOr<Pipelines> Get(std::span<const Kernel> kernels, std::span<const std::byte> saved);

  // Vulkan's pipeline cache for these pipelines.
  absl::StatusOr<std::vector<std::byte>> Save(const Pipelines& pipelines);

 private:
  explicit PipelineStore(Context& context) : context_(context) {}

  absl::StatusOr<Owned<VkPipelineCache>> CreateCache(std::span<const std::byte> saved);
  absl::StatusOr<VkShaderModule> Module(shader::Variant variant);
  absl::StatusOr<Owned<VkPipeline>> Compile(const Kernel& kernel, VkPipelineCache cache);
  std::shared_ptr<const Pipeline> Find(const Kernel& kernel);
  void Remember(const Kernel& kernel, std::shared_ptr<const Pipeline> pipeline);

  Context& context_;
  Owned<VkDescriptorSetLayout> set_layout_;
  Owned<VkPipelineLayout> layout_;

  std::mutex mutex_;
  std::map<shader::Variant, Owned<VkShaderModule>> modules_;
  // When `recent_` is full it replaces `older_`, so what is not asked for again is dropped.
  std::map<Kernel, std::shared_ptr<const Pipeline>> recent_;
  std::map<Kernel, std::shared_ptr<const Pipeline>> older_;
};

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_GPU_PIPELINES_H_
