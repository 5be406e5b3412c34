#include "plugins/vulkan/gpu/pipelines.h"

#include <array>
#include <set>
#include <utility>

#include "hal/sdk/driver.h"
#include "plugins/vulkan/gpu/spirv.h"

namespace nnsl::vulkan {
namespace {

constexpr size_t kRecentPipelines = 128;  // A large network has about as many.

}  // namespace

absl::StatusOr<std::unique_ptr<PipelineStore>> PipelineStore::Create(Context& context) {
  const DeviceApi& api = context.api();
  std::unique_ptr<PipelineStore> store(new PipelineStore(context));
  const auto buffers = [](uint32_t binding, uint32_t count) {
    return VkDescriptorSetLayoutBinding{binding, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count,
                                        VK_SHADER_STAGE_COMPUTE_BIT};
  };
  const std::array bindings = {buffers(shader::kInputBinding, shader::kInputCount),
                               buffers(shader::kOutputBinding, 1),
                               buffers(shader::kFaultBinding, 1)};
  const VkDescriptorSetLayoutCreateInfo set = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = bindings.size(),
      .pBindings = bindings.data(),
  };
  NNSL_ASSIGN_OR_RETURN(store->set_layout_,
                        context.Create(api.vkCreateDescriptorSetLayout,
                                       api.vkDestroyDescriptorSetLayout, set, "create a layout"));
  VkDescriptorSetLayout set_layout = store->set_layout();
  const VkPushConstantRange first_group = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(uint32_t)};
  const VkPipelineLayoutCreateInfo layout = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
      .setLayoutCount = 1,
      .pSetLayouts = &set_layout,
      .pushConstantRangeCount = 1,
      .pPushConstantRanges = &first_group,
  };
  NNSL_ASSIGN_OR_RETURN(store->layout_,
                        context.Create(api.vkCreatePipelineLayout, api.vkDestroyPipelineLayout,
                                       layout, "create a layout"));
  return store;
}

absl::StatusOr<Pipelines> PipelineStore::Get(std::span<const Kernel> kernels,
                                             std::span<const std::byte> saved) {
  Pipelines pipelines;
  std::vector<size_t> missing;
  for (const Kernel& kernel : kernels) {
    pipelines.push_back(Find(kernel));
    if (pipelines.back() == nullptr) missing.push_back(pipelines.size() - 1);
  }
  if (missing.empty()) return pipelines;

  NNSL_ASSIGN_OR_RETURN(Owned<VkPipelineCache> created, CreateCache(saved));
  const auto cache = std::make_shared<const Owned<VkPipelineCache>>(std::move(created));
  std::vector<absl::Status> results(missing.size());
  sdk::ParallelFor(missing.size(), [&](size_t task, uint32_t) {
    results[task] = CatchExceptions([&]() -> absl::Status {
      const size_t index = missing[task];
      NNSL_ASSIGN_OR_RETURN(Owned<VkPipeline> handle, Compile(kernels[index], cache->get()));
      pipelines[index] = std::make_shared<const Pipeline>(Pipeline{std::move(handle), cache});
      Remember(kernels[index], pipelines[index]);
      return absl::OkStatus();
    });
  });
  for (const absl::Status& result : results) NNSL_RETURN_IF_ERROR(result);
  return pipelines;
}

absl::StatusOr<std::vector<std::byte>> PipelineStore::Save(const Pipelines& pipelines) {
  const DeviceApi& api = context_.api();
  NNSL_ASSIGN_OR_RETURN(const Owned<VkPipelineCache> merged, CreateCache({}));
  std::set<VkPipelineCache> sources;
  for (const auto& pipeline : pipelines) sources.insert(pipeline->cache->get());
  for (VkPipelineCache source : sources) {
    NNSL_RETURN_IF_ERROR(context_.Check(
        api.vkMergePipelineCaches(context_.device(), merged.get(), 1, &source), "save pipelines"));
  }
  size_t size = 0;
  const auto read = [&](void* data) {
    return context_.Check(api.vkGetPipelineCacheData(context_.device(), merged.get(), &size, data),
                          "save pipelines");
  };
  NNSL_RETURN_IF_ERROR(read(nullptr));
  std::vector<std::byte> bytes(size);
  NNSL_RETURN_IF_ERROR(read(bytes.data()));
  bytes.resize(size);
  return bytes;
}

absl::StatusOr<Owned<VkPipelineCache>> PipelineStore::CreateCache(
    std::span<const std::byte> saved) {
  const VkPipelineCacheCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
      .initialDataSize = saved.size(),
      .pInitialData = saved.data(),
  };
  const DeviceApi& api = context_.api();
  return context_.Create(api.vkCreatePipelineCache, api.vkDestroyPipelineCache, info,
                         "create a pipeline cache");
}

absl::StatusOr<VkShaderModule> PipelineStore::Module(shader::Variant variant) {
  const std::lock_guard lock(mutex_);
  Owned<VkShaderModule>& module = modules_[variant];
  if (module.get() == VK_NULL_HANDLE) {
    std::span<const uint32_t> code = shader::CodeOf(variant);
    std::vector<uint32_t> reduced;
    if (!context_.capabilities().preserves_specials) code = reduced = WithoutFloatControls(code);
    const VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = code.size_bytes(),
        .pCode = code.data(),
    };
    const DeviceApi& api = context_.api();
    NNSL_ASSIGN_OR_RETURN(module,
                          context_.Create(api.vkCreateShaderModule, api.vkDestroyShaderModule, info,
                                          "load a shader"));
  }
  return module.get();
}

absl::StatusOr<Owned<VkPipeline>> PipelineStore::Compile(const Kernel& kernel,
                                                         VkPipelineCache cache) {
  NNSL_ASSIGN_OR_RETURN(const DriverUse use, context_.Enter());
  std::vector<VkSpecializationMapEntry> entries;
  std::vector<uint32_t> values;
  for (const auto& [id, bits] : kernel.constants) {
    entries.push_back({id, static_cast<uint32_t>(values.size() * sizeof bits), sizeof bits});
    values.push_back(bits);
  }
  const VkSpecializationInfo specialization = {
      .mapEntryCount = static_cast<uint32_t>(entries.size()),
      .pMapEntries = entries.data(),
      .dataSize = values.size() * sizeof(uint32_t),
      .pData = values.data(),
  };
  VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .pName = "main",
                .pSpecializationInfo = &specialization},
      .layout = layout(),
  };
  NNSL_ASSIGN_OR_RETURN(info.stage.module, Module(kernel.variant));
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = kernel.subgroup_size,
  };
  if (kernel.subgroup_size != 0) {
    Extend(info.stage, subgroups);
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }

  const DeviceApi& api = context_.api();
  VkPipeline handle = VK_NULL_HANDLE;
  const VkResult result =
      api.vkCreateComputePipelines(context_.device(), cache, 1, &info, nullptr, &handle);
  Owned<VkPipeline> pipeline(context_.device(), handle, api.vkDestroyPipeline);
  NNSL_RETURN_IF_ERROR(
      context_.Check(result, absl::StrCat("compile ", shader::NameOf(kernel.variant))));
  return pipeline;
}

std::shared_ptr<const Pipeline> PipelineStore::Find(const Kernel& kernel) {
  const std::lock_guard lock(mutex_);
  if (auto entry = older_.extract(kernel)) recent_.insert(std::move(entry));
  const auto found = recent_.find(kernel);
  return found == recent_.end() ? nullptr : found->second;
}

void PipelineStore::Remember(const Kernel& kernel, std::shared_ptr<const Pipeline> pipeline) {
  const std::lock_guard lock(mutex_);
  if (recent_.size() >= kRecentPipelines) older_ = std::exchange(recent_, {});
  recent_[kernel] = std::move(pipeline);
}

}  // namespace nnsl::vulkan
