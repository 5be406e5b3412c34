#include "plugins/vulkan/gpu/commands.h"

#include <chrono>
#include <limits>
#include <thread>

namespace nnsl::vulkan {
namespace {

// Waking a sleeping thread can take as long as a small network does.
constexpr std::chrono::microseconds kSpin(1000);

struct Access {
  VkPipelineStageFlags stage;
  VkAccessFlags reads;
  VkAccessFlags writes;
};

Access AccessOf(Stage stage) {
  switch (stage) {
    case Stage::kShader:
      return {VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT,
              VK_ACCESS_SHADER_WRITE_BIT};
    case Stage::kCopy:
      return {VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_READ_BIT,
              VK_ACCESS_TRANSFER_WRITE_BIT};
    case Stage::kHost:
      break;
  }
  return {VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT, VK_ACCESS_HOST_WRITE_BIT};
}

// Whatever a submission does to a buffer.
constexpr Access kAnyWork = {VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                             VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT,
                             VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT};

VkBufferMemoryBarrier Handover(VkBuffer buffer, uint32_t from_family, uint32_t to_family) {
  return {.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
          .srcQueueFamilyIndex = from_family,
          .dstQueueFamilyIndex = to_family,
          .buffer = buffer,
          .size = VK_WHOLE_SIZE};
}

}  // namespace

absl::StatusOr<Commands> Commands::Begin(Context& context) {
  const DeviceApi& api = context.api();
  Commands commands(context);
  const VkCommandPoolCreateInfo pool = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
      .queueFamilyIndex = context.capabilities().queue_family,
  };
  NNSL_ASSIGN_OR_RETURN(commands.pool_,
                        context.Create(api.vkCreateCommandPool, api.vkDestroyCommandPool, pool,
                                       "create a command pool"));
  const VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  NNSL_ASSIGN_OR_RETURN(commands.fence_, context.Create(api.vkCreateFence, api.vkDestroyFence,
                                                        fence, "create a fence"));
  const VkEventCreateInfo event = {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
  NNSL_ASSIGN_OR_RETURN(commands.ended_, context.Create(api.vkCreateEvent, api.vkDestroyEvent,
                                                        event, "create an event"));
  const VkCommandBufferAllocateInfo buffer = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = commands.pool_.get(),
      .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
      .commandBufferCount = 1,
  };
  NNSL_RETURN_IF_ERROR(
      context.Check(api.vkAllocateCommandBuffers(context.device(), &buffer, &commands.buffer_),
                    "create a command buffer"));
  const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  NNSL_RETURN_IF_ERROR(
      context.Check(api.vkBeginCommandBuffer(commands.buffer_, &begin), "record commands"));
  return commands;
}

void Commands::Copy(const Slice& from, const Slice& to) {
  const VkBufferCopy region = {from.offset, to.offset, from.range};
  context_->api().vkCmdCopyBuffer(buffer_, from.buffer, to.buffer, 1, &region);
}

void Commands::Barrier(Stage before, Stage after) {
  const Access source = AccessOf(before);
  const Access target = AccessOf(after);
  const VkMemoryBarrier barrier = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
      .srcAccessMask = source.writes,
      .dstAccessMask = target.reads | target.writes,
  };
  context_->api().vkCmdPipelineBarrier(buffer_, source.stage, target.stage, 0, 1, &barrier, 0,
                                       nullptr, 0, nullptr);
}

void Commands::Acquire(VkBuffer buffer) {
  const Capabilities& device = context_->capabilities();
  VkBufferMemoryBarrier barrier = Handover(buffer, device.outside_family, device.queue_family);
  barrier.dstAccessMask = kAnyWork.reads | kAnyWork.writes;
  context_->api().vkCmdPipelineBarrier(buffer_, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, kAnyWork.stage,
                                       0, 0, nullptr, 1, &barrier, 0, nullptr);
}

void Commands::Release(VkBuffer buffer) {
  const Capabilities& device = context_->capabilities();
  VkBufferMemoryBarrier barrier = Handover(buffer, device.queue_family, device.outside_family);
  barrier.srcAccessMask = kAnyWork.writes;
  context_->api().vkCmdPipelineBarrier(buffer_, kAnyWork.stage,
                                       VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0, 0, nullptr, 1,
                                       &barrier, 0, nullptr);
}

absl::Status Commands::End() {
  context_->api().vkCmdSetEvent(buffer_, ended_.get(), kAnyWork.stage);
  return context_->Check(context_->api().vkEndCommandBuffer(buffer_), "record commands");
}

absl::Status Commands::Submit() {
  VkFence fence = fence_.get();
  NNSL_RETURN_IF_ERROR(context_->Check(context_->api().vkResetFences(context_->device(), 1, &fence),
                                       "reset a fence"));
  NNSL_RETURN_IF_ERROR(context_->Check(
      context_->api().vkResetEvent(context_->device(), ended_.get()), "reset an event"));
  return context_->Submit(buffer_, fence);
}

absl::Status Commands::Wait() {
  const DeviceApi& api = context_->api();
  VkFence fence = fence_.get();
  const auto busy = [&] { return api.vkGetFenceStatus(context_->device(), fence) == VK_NOT_READY; };
  // A software device needs the core that spinning would take.
  if (context_->capabilities().kind != Capabilities::kSoftware) {
    const auto limit = std::chrono::steady_clock::now() + kSpin;
    while (busy() && std::chrono::steady_clock::now() < limit) std::this_thread::yield();
  }
  // Vulkan promises that this returns even if the device is lost.
  const VkResult result = api.vkWaitForFences(context_->device(), 1, &fence, VK_TRUE,
                                              std::numeric_limits<uint64_t>::max());
  // A wait that ran out of memory leaves the work running, on buffers that may be about to go.
  while (result != VK_SUCCESS && result != VK_ERROR_DEVICE_LOST && busy()) {
    std::this_thread::sleep_for(kSpin);
  }
  NNSL_RETURN_IF_ERROR(context_->Check(result, "finish its work"));
  const VkResult ended = api.vkGetEventStatus(context_->device(), ended_.get());
  return context_->Check(ended == VK_EVENT_RESET ? VK_ERROR_DEVICE_LOST : ended, "finish its work");
}

absl::StatusOr<Stopwatch> Stopwatch::Start(Context& context, Commands& commands, uint32_t spans) {
  Stopwatch stopwatch(context);
  if (context.capabilities().timestamp_bits == 0 || spans == 0) return stopwatch;
  const DeviceApi& api = context.api();
  const VkQueryPoolCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
      .queryType = VK_QUERY_TYPE_TIMESTAMP,
      .queryCount = spans + 1,
  };
  NNSL_ASSIGN_OR_RETURN(stopwatch.pool_, context.Create(api.vkCreateQueryPool,
                                                        api.vkDestroyQueryPool, info, "keep time"));
  api.vkCmdResetQueryPool(commands.handle(), stopwatch.pool_.get(), 0, info.queryCount);
  stopwatch.Mark(commands);
  return stopwatch;
}

void Stopwatch::Mark(Commands& commands) {
  if (pool_.get() == VK_NULL_HANDLE) return;
  context_->api().vkCmdWriteTimestamp(commands.handle(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                      pool_.get(), marks_++);
}

absl::StatusOr<std::vector<uint64_t>> Stopwatch::Read() const {
  std::vector<uint64_t> ticks(marks_);
  if (ticks.empty()) return ticks;
  NNSL_RETURN_IF_ERROR(context_->Check(
      context_->api().vkGetQueryPoolResults(
          context_->device(), pool_.get(), 0, marks_, marks_ * sizeof(uint64_t), ticks.data(),
          sizeof(uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
      "read its clock"));
  const Capabilities& device = context_->capabilities();
  const uint64_t valid = std::numeric_limits<uint64_t>::max() >> (64 - device.timestamp_bits);
  std::vector<uint64_t> spans;
  for (size_t i = 1; i < ticks.size(); ++i) {
    const auto elapsed = static_cast<double>((ticks[i] - ticks[i - 1]) & valid);
    spans.push_back(static_cast<uint64_t>(elapsed * device.timestamp_nanoseconds));
  }
  return spans;
}

}  // namespace nnsl::vulkan
