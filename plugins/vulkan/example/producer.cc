#include "plugins/vulkan/example/producer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <utility>

namespace example {
namespace {

constexpr uint32_t kFillShader[] =
#include "plugins/vulkan/example/fill.spv.inc"
    ;
constexpr uint32_t kBytesPerGroup = 64 * sizeof(uint32_t);

}  // namespace

std::unique_ptr<Producer> Producer::Create(const NnApiSupportLibrary& library,
                                           AHardwareBuffer* buffer, bool may_import) {
  AHardwareBuffer_Desc description = {};
  library.AHardwareBuffer_describe(buffer, &description);
  std::unique_ptr<Producer> producer(new Producer(library, description.width));
  if (!producer->gpu_.Open() || !producer->Map(buffer)) return nullptr;
  if (may_import) {
    producer->buffer_ = producer->gpu_.ImportPages(producer->pages_.get(), producer->bytes_);
  }
  // Many drivers import no pages of a file.
  if (producer->buffer_ == VK_NULL_HANDLE) {
    producer->buffer_ = producer->gpu_.AllocateMapped(producer->bytes_, producer->staged_);
  }
  return producer->Prepare() ? std::move(producer) : nullptr;
}

std::unique_ptr<Producer> Producer::CreateExporting(const NnApiSupportLibrary& library,
                                                    size_t bytes, bool dedicated) {
  std::unique_ptr<Producer> producer(new Producer(library, bytes));
  if (!producer->gpu_.Open()) return nullptr;
  producer->buffer_ = producer->gpu_.AllocateExported(bytes, dedicated, producer->exported_);
  return producer->Prepare() ? std::move(producer) : nullptr;
}

Producer::~Producer() { Join(); }

void Producer::Join() {
  if (worker_.joinable()) worker_.join();
}

// A driver that exports sync files could hand over one of those instead, with no thread.
int Producer::Fill(uint32_t pattern, std::function<bool()> gate) {
  Join();
  int fence = -1;
  NnslFenceSignal* signal = nullptr;
  if (library_.nnsl_create_fence(&fence, &signal) != ANEURALNETWORKS_NO_ERROR) return -1;
  worker_ = std::thread([this, pattern, signal, gate = std::move(gate)] {
    library_.nnsl_signal_fence(signal, gate() && Dispatch(pattern));
  });
  return fence;
}

bool Producer::Map(AHardwareBuffer* buffer) {
  int fd = -1;
  if (library_.nnsl_get_hardware_buffer_fd(buffer, &fd) != ANEURALNETWORKS_NO_ERROR) return false;
  void* pages = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  close(fd);
  if (pages == MAP_FAILED) return false;
  pages_.reset(pages, [bytes = bytes_](void* start) { munmap(start, bytes); });
  return true;
}

bool Producer::Prepare() {
  return buffer_ != VK_NULL_HANDLE && CreatePipeline() && CreateCommands();
}

bool Producer::CreatePipeline() {
  const VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                VK_SHADER_STAGE_COMPUTE_BIT};
  const VkDescriptorSetLayoutCreateInfo set = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = 1,
      .pBindings = &binding};
  const VkPushConstantRange pattern = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(uint32_t)};
  const VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                             .setLayoutCount = 1,
                                             .pSetLayouts = &set_layout_,
                                             .pushConstantRangeCount = 1,
                                             .pPushConstantRanges = &pattern};
  const VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                         .codeSize = sizeof kFillShader,
                                         .pCode = kFillShader};
  VkShaderModule module = VK_NULL_HANDLE;
  if (!gpu_.Own(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout, set, set_layout_) ||
      !gpu_.Own(vkCreatePipelineLayout, vkDestroyPipelineLayout, layout, layout_) ||
      !gpu_.Own(vkCreateShaderModule, vkDestroyShaderModule, code, module)) {
    return false;
  }
  const VkComputePipelineCreateInfo pipeline = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module,
                .pName = "main"},
      .layout = layout_};
  const auto create = [](VkDevice device, auto* info, auto allocator, VkPipeline* result) {
    return vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, info, allocator, result);
  };
  return gpu_.Own(create, vkDestroyPipeline, pipeline, pipeline_);
}

bool Producer::CreateCommands() {
  const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
  const VkDescriptorPoolCreateInfo sets = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                           .maxSets = 1,
                                           .poolSizeCount = 1,
                                           .pPoolSizes = &size};
  const VkCommandPoolCreateInfo buffers = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                           .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                           .queueFamilyIndex = gpu_.queue_family()};
  VkDescriptorSetAllocateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                     .descriptorSetCount = 1,
                                     .pSetLayouts = &set_layout_};
  VkCommandBufferAllocateInfo commands = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                          .commandBufferCount = 1};
  if (!gpu_.Own(vkCreateDescriptorPool, vkDestroyDescriptorPool, sets, set.descriptorPool) ||
      !gpu_.Own(vkCreateCommandPool, vkDestroyCommandPool, buffers, commands.commandPool) ||
      vkAllocateDescriptorSets(gpu_.device(), &set, &set_) != VK_SUCCESS ||
      vkAllocateCommandBuffers(gpu_.device(), &commands, &commands_) != VK_SUCCESS) {
    return false;
  }
  const VkDescriptorBufferInfo image = {buffer_, 0, bytes_};
  const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = set_,
                                      .descriptorCount = 1,
                                      .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                      .pBufferInfo = &image};
  vkUpdateDescriptorSets(gpu_.device(), 1, &write, 0, nullptr);
  return true;
}

bool Producer::Dispatch(uint32_t pattern) {
  const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  if (vkBeginCommandBuffer(commands_, &begin) != VK_SUCCESS) return false;
  vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
  vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 0,
                          nullptr);
  vkCmdPushConstants(commands_, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof pattern, &pattern);
  vkCmdDispatch(commands_, (bytes_ + kBytesPerGroup - 1) / kBytesPerGroup, 1, 1);
  HandOver();
  const VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = 1,
                               .pCommandBuffers = &commands_};
  const bool done = vkEndCommandBuffer(commands_) == VK_SUCCESS &&
                    vkQueueSubmit(gpu_.queue(), 1, &submit, VK_NULL_HANDLE) == VK_SUCCESS &&
                    vkQueueWaitIdle(gpu_.queue()) == VK_SUCCESS;
  if (done && staged_ != nullptr) std::memcpy(pages_.get(), staged_, bytes_);
  return done;
}

// Whoever waits for the fence reads pages as the host would, and exported memory from a queue of
// another Vulkan instance. To keep what that has written, a shader would first have to acquire the
// buffer with the opposite barrier; this one overwrites it all.
void Producer::HandOver() {
  const bool to_host = pages_ != nullptr;
  const VkBufferMemoryBarrier barrier = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
      .dstAccessMask = to_host ? VK_ACCESS_HOST_READ_BIT : VK_ACCESS_NONE,
      .srcQueueFamilyIndex = gpu_.queue_family(),
      .dstQueueFamilyIndex = to_host ? gpu_.queue_family() : VK_QUEUE_FAMILY_EXTERNAL,
      .buffer = buffer_,
      .size = VK_WHOLE_SIZE};
  vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                       to_host ? VK_PIPELINE_STAGE_HOST_BIT : VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                       0, 0, nullptr, 1, &barrier, 0, nullptr);
}

}  // namespace example
