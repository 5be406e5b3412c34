#include "plugins/vulkan/recording.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace nnsl::vulkan {
namespace {

class Recorder {
 public:
  Recorder(const Executable& executable, const Buffers& buffers, Timing timing)
      : executable_(executable),
        plan_(executable.plan),
        context_(executable.context()),
        api_(context_.api()),
        buffers_(buffers),
        timing_(timing) {}

  absl::StatusOr<Recording> Record() && {
    if (!plan_.submissions.empty()) NNSL_RETURN_IF_ERROR(CreateDescriptorPool());
    for (size_t i = 0; i < plan_.submissions.size(); ++i) NNSL_RETURN_IF_ERROR(RecordSubmission(i));
    return std::move(recording_);
  }

 private:
  absl::Status CreateDescriptorPool() {
    uint32_t sets = 0;
    for (const auto& dispatches : plan_.submissions) sets += dispatches.size();
    const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                       sets * shader::kBufferCount};
    const VkDescriptorPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = sets,
        .poolSizeCount = 1,
        .pPoolSizes = &size,
    };
    NNSL_ASSIGN_OR_RETURN(recording_.descriptors,
                          context_.Create(api_.vkCreateDescriptorPool, api_.vkDestroyDescriptorPool,
                                          info, "create descriptors"));
    return absl::OkStatus();
  }

  absl::Status RecordSubmission(size_t index) {
    const std::vector<Dispatch>& dispatches = plan_.submissions[index];
    const bool each = timing_ == Timing::kDispatches;
    NNSL_ASSIGN_OR_RETURN(Commands commands, Commands::Begin(context_));
    for (VkBuffer buffer : buffers_.imports) commands.Acquire(buffer);
    if (index == 0) CopyInputs(commands);
    const size_t spans = each ? dispatches.size() : size_t{timing_ == Timing::kSubmissions};
    NNSL_ASSIGN_OR_RETURN(Stopwatch stopwatch, Stopwatch::Start(context_, commands, spans));
    for (const Dispatch& dispatch : dispatches) {
      if (dispatch.waits || each) commands.Barrier(Stage::kShader, Stage::kShader);
      NNSL_RETURN_IF_ERROR(RecordDispatch(commands, dispatch));
      if (each || &dispatch == &dispatches.back()) stopwatch.Mark(commands);
    }
    if (index + 1 == plan_.submissions.size()) CopyOutputs(commands);
    for (VkBuffer buffer : buffers_.imports) commands.Release(buffer);
    NNSL_RETURN_IF_ERROR(commands.End());
    recording_.submissions.push_back({std::move(commands), std::move(stopwatch)});
    return absl::OkStatus();
  }

  static bool AnyIsCopied(std::span<const Buffers::Port> ports) {
    return std::ranges::any_of(ports, [](const auto& port) { return port.outside.has_value(); });
  }

  void CopyInputs(Commands& commands) const {
    const auto inputs = std::span(buffers_.ports).first(plan_.input_count);
    for (const Buffers::Port& port : inputs) {
      if (port.outside) commands.Copy(*port.outside, port.working);
    }
    if (AnyIsCopied(inputs)) commands.Barrier(Stage::kCopy, Stage::kShader);
  }

  void CopyOutputs(Commands& commands) const {
    const auto outputs = std::span(buffers_.ports).subspan(plan_.input_count);
    commands.Barrier(Stage::kShader, Stage::kHost);
    if (!AnyIsCopied(outputs)) return;
    commands.Barrier(Stage::kShader, Stage::kCopy);
    for (const Buffers::Port& port : outputs) {
      if (port.outside) commands.Copy(port.working, *port.outside);
    }
    commands.Barrier(Stage::kCopy, Stage::kHost);
  }

  absl::Status RecordDispatch(Commands& commands, const Dispatch& dispatch) {
    NNSL_ASSIGN_OR_RETURN(VkDescriptorSet set, Describe(dispatch));
    VkCommandBuffer buffer = commands.handle();
    VkPipelineLayout layout = executable_.gpu->pipelines->layout();
    constexpr VkPipelineBindPoint kCompute = VK_PIPELINE_BIND_POINT_COMPUTE;
    api_.vkCmdBindPipeline(buffer, kCompute, executable_.pipelines[dispatch.kernel]->handle.get());
    api_.vkCmdBindDescriptorSets(buffer, kCompute, layout, 0, 1, &set, 0, nullptr);
    api_.vkCmdPushConstants(buffer, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                            sizeof dispatch.first_group, &dispatch.first_group);
    api_.vkCmdDispatch(buffer, dispatch.groups, 1, 1);
    return absl::OkStatus();
  }

  absl::StatusOr<VkDescriptorSet> Describe(const Dispatch& dispatch) {
    VkDescriptorSetLayout layout = executable_.gpu->pipelines->set_layout();
    const VkDescriptorSetAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = recording_.descriptors.get(),
        .descriptorSetCount = 1,
        .pSetLayouts = &layout,
    };
    VkDescriptorSet set = VK_NULL_HANDLE;
    NNSL_RETURN_IF_ERROR(context_.Check(
        api_.vkAllocateDescriptorSets(context_.device(), &info, &set), "create descriptors"));
    std::array<Slice, shader::kBufferCount> slices;
    std::ranges::transform(dispatch.buffers, slices.begin(),
                           [&](const Region& region) { return Resolve(region); });
    // What does not fit the first binding runs on into those after it.
    const VkWriteDescriptorSet write = {
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .dstSet = set,
        .dstBinding = shader::kInputBinding,
        .descriptorCount = slices.size(),
        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .pBufferInfo = slices.data(),
    };
    api_.vkUpdateDescriptorSets(context_.device(), 1, &write, 0, nullptr);
    return set;
  }

  Slice Resolve(const Region& region) const {
    const size_t bytes = WholeWords(region.bytes);
    switch (region.space) {
      case Region::kConstants:
        return {executable_.constants->handle(), region.offset, bytes};
      case Region::kArena:
        return {buffers_.arena, region.offset, bytes};
      case Region::kFaults:
        return {buffers_.faults, region.offset, bytes};
      case Region::kPort:
        break;
    }
    const Slice& port = buffers_.ports[region.port].working;
    return {port.buffer, port.offset, bytes};
  }

  const Executable& executable_;
  const Plan& plan_;
  Context& context_;
  const DeviceApi& api_;
  const Buffers& buffers_;
  Timing timing_;
  Recording recording_;
};

}  // namespace

absl::StatusOr<Recording> Record(const Executable& executable, const Buffers& buffers,
                                 Timing timing) {
  return Recorder(executable, buffers, timing).Record();
}

}  // namespace nnsl::vulkan
