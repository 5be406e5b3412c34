#include "plugins/vulkan/example/producer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

namespace example {
namespace {

constexpr uint32_t kFillShader[] =
#include "plugins/vulkan/example/fill.spv.inc"
    ;
constexpr uint32_t kBytesPerGroup = 64 * sizeof(uint32_t);
constexpr auto kHostMemory = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;

uint32_t FindComputeFamily(VkPhysicalDevice device) {
  uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(device, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families.data());
  const auto computes = [](const auto& family) { return family.queueFlags & VK_QUEUE_COMPUTE_BIT; };
  return std::ranges::find_if(families, computes) - families.begin();
}

}  // namespace

std::unique_ptr<Producer> Producer::Create(const NnApiSupportLibrary& library,
                                           AHardwareBuffer* buffer) {
  std::unique_ptr<Producer> producer(new Producer(library));
  const bool ready = producer->OpenDevice() && producer->Import(buffer) &&
                     producer->CreatePipeline() && producer->CreateCommands();
  return ready ? std::move(producer) : nullptr;
}

Producer::~Producer() {
  if (worker_.joinable()) worker_.join();
  for (const auto& cleanup : std::views::reverse(cleanups_)) cleanup();
}

// A driver that exports sync files could hand over one of those instead, with no thread.
int Producer::Fill(uint32_t pattern, std::function<bool()> gate) {
  if (worker_.joinable()) worker_.join();
  int fence = -1;
  NnslFenceSignal* signal = nullptr;
  if (library_.nnsl_create_fence(&fence, &signal) != ANEURALNETWORKS_NO_ERROR) return -1;
  worker_ = std::thread([this, pattern, signal, gate = std::move(gate)] {
    library_.nnsl_signal_fence(signal, gate() && Dispatch(pattern));
  });
  return fence;
}

template <typename Handle, typename Info, typename Make, typename Destroy>
bool Producer::Own(Make make, Destroy destroy, const Info& info, Handle& handle) {
  if (make(device_, &info, nullptr, &handle) != VK_SUCCESS) return false;
  cleanups_.emplace_back([this, destroy, handle] { destroy(device_, handle, nullptr); });
  return true;
}

bool Producer::OpenDevice() {
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                              .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  if (vkCreateInstance(&instance_info, nullptr, &instance) != VK_SUCCESS) return false;
  cleanups_.emplace_back([instance] { vkDestroyInstance(instance, nullptr); });

  VkPhysicalDevice physical = VK_NULL_HANDLE;
  uint32_t count = 1;
  if (vkEnumeratePhysicalDevices(instance, &count, &physical) < 0 || count == 0) return false;
  queue_family_ = FindComputeFamily(physical);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = queue_family_,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
  const char* extension = VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME;
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue,
                                   .enabledExtensionCount = 1,
                                   .ppEnabledExtensionNames = &extension};
  if (vkCreateDevice(physical, &info, nullptr, &device_) != VK_SUCCESS) return false;
  cleanups_.emplace_back([this] { vkDestroyDevice(device_, nullptr); });
  vkGetDeviceQueue(device_, queue_family_, 0, &queue_);
  return true;
}

// Maps the descriptor behind the hardware buffer, and gives those pages to Vulkan.
bool Producer::Import(AHardwareBuffer* buffer) {
  AHardwareBuffer_Desc description = {};
  library_.AHardwareBuffer_describe(buffer, &description);
  bytes_ = description.width;
  int fd = -1;
  if (library_.nnsl_get_hardware_buffer_fd(buffer, &fd) != ANEURALNETWORKS_NO_ERROR) return false;
  void* pages = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  close(fd);
  if (pages == MAP_FAILED) return false;
  cleanups_.emplace_back([this, pages] { munmap(pages, bytes_); });

  const auto get_properties = reinterpret_cast<PFN_vkGetMemoryHostPointerPropertiesEXT>(
      vkGetDeviceProcAddr(device_, "vkGetMemoryHostPointerPropertiesEXT"));
  VkMemoryHostPointerPropertiesEXT properties = {
      VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
  if (get_properties(device_, kHostMemory, pages, &properties) != VK_SUCCESS) return false;
  const VkImportMemoryHostPointerInfoEXT import = {
      .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
      .handleType = kHostMemory,
      .pHostPointer = pages};
  const VkMemoryAllocateInfo memory_info = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
      .pNext = &import,
      .allocationSize = bytes_,
      .memoryTypeIndex = static_cast<uint32_t>(std::countr_zero(properties.memoryTypeBits))};
  const VkExternalMemoryBufferCreateInfo external = {
      .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, .handleTypes = kHostMemory};
  const VkBufferCreateInfo buffer_info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                          .pNext = &external,
                                          .size = bytes_,
                                          .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  return Own(vkAllocateMemory, vkFreeMemory, memory_info, memory) &&
         Own(vkCreateBuffer, vkDestroyBuffer, buffer_info, buffer_) &&
         vkBindBufferMemory(device_, buffer_, memory, 0) == VK_SUCCESS;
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
  if (!Own(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout, set, set_layout_) ||
      !Own(vkCreatePipelineLayout, vkDestroyPipelineLayout, layout, layout_) ||
      !Own(vkCreateShaderModule, vkDestroyShaderModule, code, module)) {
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
  return Own(create, vkDestroyPipeline, pipeline, pipeline_);
}

bool Producer::CreateCommands() {
  const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
  const VkDescriptorPoolCreateInfo sets = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                           .maxSets = 1,
                                           .poolSizeCount = 1,
                                           .pPoolSizes = &size};
  const VkCommandPoolCreateInfo buffers = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                           .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                           .queueFamilyIndex = queue_family_};
  VkDescriptorSetAllocateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                     .descriptorSetCount = 1,
                                     .pSetLayouts = &set_layout_};
  VkCommandBufferAllocateInfo commands = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                          .commandBufferCount = 1};
  if (!Own(vkCreateDescriptorPool, vkDestroyDescriptorPool, sets, set.descriptorPool) ||
      !Own(vkCreateCommandPool, vkDestroyCommandPool, buffers, commands.commandPool) ||
      vkAllocateDescriptorSets(device_, &set, &set_) != VK_SUCCESS ||
      vkAllocateCommandBuffers(device_, &commands, &commands_) != VK_SUCCESS) {
    return false;
  }
  const VkDescriptorBufferInfo image = {buffer_, 0, bytes_};
  const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = set_,
                                      .descriptorCount = 1,
                                      .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                      .pBufferInfo = &image};
  vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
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
  // Whoever waits for the fence may read the pages from the host, or from another device.
  const VkMemoryBarrier to_host = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                   .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                   .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                       0, 1, &to_host, 0, nullptr, 0, nullptr);
  const VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = 1,
                               .pCommandBuffers = &commands_};
  return vkEndCommandBuffer(commands_) == VK_SUCCESS &&
         vkQueueSubmit(queue_, 1, &submit, VK_NULL_HANDLE) == VK_SUCCESS &&
         vkQueueWaitIdle(queue_) == VK_SUCCESS;
}

}  // namespace example
