#include "plugins/vulkan/example/gpu.h"

#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <string_view>

namespace example {
namespace {

constexpr auto kHostMemory = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
constexpr auto kOpaqueFd = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr VkBufferUsageFlags kUsage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_DST_BIT;

uint32_t FindComputeFamily(VkPhysicalDevice device) {
  uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(device, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families.data());
  const auto computes = [](const auto& family) { return family.queueFlags & VK_QUEUE_COMPUTE_BIT; };
  return std::ranges::find_if(families, computes) - families.begin();
}

std::vector<const char*> FindSharingExtensions(VkPhysicalDevice device) {
  uint32_t count = 0;
  vkEnumerateDeviceExtensionProperties(device, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> offers(count);
  vkEnumerateDeviceExtensionProperties(device, nullptr, &count, offers.data());
  std::vector<const char*> names = {VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME,
                                    VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME};
  std::erase_if(names, [&](std::string_view name) {
    return std::ranges::none_of(offers, [&](auto& offer) { return offer.extensionName == name; });
  });
  return names;
}

}  // namespace

Gpu::~Gpu() {
  for (const auto& cleanup : std::views::reverse(cleanups_)) cleanup();
}

bool Gpu::Open() {
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                              .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  if (vkCreateInstance(&instance_info, nullptr, &instance) != VK_SUCCESS) return false;
  cleanups_.emplace_back([instance] { vkDestroyInstance(instance, nullptr); });

  uint32_t count = 1;
  if (vkEnumeratePhysicalDevices(instance, &count, &physical_) < 0 || count == 0) return false;
  queue_family_ = FindComputeFamily(physical_);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = queue_family_,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
  const std::vector<const char*> extensions = FindSharingExtensions(physical_);
  const VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
      .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
      .ppEnabledExtensionNames = extensions.data()};
  if (vkCreateDevice(physical_, &info, nullptr, &device_) != VK_SUCCESS) return false;
  cleanups_.emplace_back([this] { vkDestroyDevice(device_, nullptr); });
  vkGetDeviceQueue(device_, queue_family_, 0, &queue_);
  return true;
}

VkBuffer Gpu::ImportPages(void* pages, size_t bytes) {
  const auto get_properties = reinterpret_cast<PFN_vkGetMemoryHostPointerPropertiesEXT>(
      vkGetDeviceProcAddr(device_, "vkGetMemoryHostPointerPropertiesEXT"));
  VkMemoryHostPointerPropertiesEXT properties = {
      VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
  if (get_properties == nullptr ||
      get_properties(device_, kHostMemory, pages, &properties) != VK_SUCCESS) {
    return VK_NULL_HANDLE;
  }
  std::optional<Unbound> unbound = CreateBuffer(
      bytes, kHostMemory, VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, properties.memoryTypeBits);
  if (!unbound || unbound->memory.allocationSize != bytes) return VK_NULL_HANDLE;
  const VkImportMemoryHostPointerInfoEXT import = {
      .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
      .handleType = kHostMemory,
      .pHostPointer = pages};
  unbound->memory.pNext = &import;
  return Bind(*unbound) != VK_NULL_HANDLE ? unbound->buffer : VK_NULL_HANDLE;
}

VkBuffer Gpu::AllocateMapped(size_t bytes, void*& mapped) {
  const std::optional<Unbound> unbound = CreateBuffer(
      bytes, 0, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  if (!unbound) return VK_NULL_HANDLE;
  VkDeviceMemory memory = Bind(*unbound);
  const bool ready =
      memory != VK_NULL_HANDLE && vkMapMemory(device_, memory, 0, bytes, 0, &mapped) == VK_SUCCESS;
  return ready ? unbound->buffer : VK_NULL_HANDLE;
}

VkBuffer Gpu::AllocateExported(size_t bytes, bool dedicated, NnslOpaqueMemory& opaque) {
  const auto get_fd =
      reinterpret_cast<PFN_vkGetMemoryFdKHR>(vkGetDeviceProcAddr(device_, "vkGetMemoryFdKHR"));
  if (get_fd == nullptr) return VK_NULL_HANDLE;
  std::optional<Unbound> unbound =
      CreateBuffer(bytes, kOpaqueFd, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  if (!unbound) return VK_NULL_HANDLE;
  const VkMemoryDedicatedAllocateInfo dedication = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .buffer = unbound->buffer};
  const VkExportMemoryAllocateInfo exported = {
      .sType = VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
      .pNext = dedicated ? &dedication : nullptr,
      .handleTypes = kOpaqueFd};
  unbound->memory.pNext = &exported;
  const VkMemoryGetFdInfoKHR request = {.sType = VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR,
                                        .memory = Bind(*unbound),
                                        .handleType = kOpaqueFd};
  int fd = -1;
  if (request.memory == VK_NULL_HANDLE || get_fd(device_, &request, &fd) != VK_SUCCESS) {
    return VK_NULL_HANDLE;
  }
  cleanups_.emplace_back([fd] { close(fd); });

  VkPhysicalDeviceIDProperties ids = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
  VkPhysicalDeviceProperties2 properties = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &ids};
  vkGetPhysicalDeviceProperties2(physical_, &properties);
  opaque = {.size = sizeof opaque,
            .fd = fd,
            .memory_type_index = unbound->memory.memoryTypeIndex,
            .allocation_size = unbound->memory.allocationSize,
            .dedicated_buffer_size = dedicated ? bytes : 0,
            .dedicated_buffer_usage = dedicated ? kUsage : 0,
            .length = bytes};
  std::ranges::copy(ids.deviceUUID, opaque.device_uuid);
  std::ranges::copy(ids.driverUUID, opaque.driver_uuid);
  return unbound->buffer;
}

std::optional<Gpu::Unbound> Gpu::CreateBuffer(size_t bytes, VkExternalMemoryHandleTypeFlags sharing,
                                              VkMemoryPropertyFlags properties, uint32_t types) {
  const VkExternalMemoryBufferCreateInfo external = {
      .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, .handleTypes = sharing};
  const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                   .pNext = &external,
                                   .size = bytes,
                                   .usage = kUsage};
  Unbound unbound;
  if (!Own(vkCreateBuffer, vkDestroyBuffer, info, unbound.buffer)) return std::nullopt;
  VkMemoryRequirements needs = {};
  vkGetBufferMemoryRequirements(device_, unbound.buffer, &needs);
  unbound.memory.allocationSize = needs.size;
  VkPhysicalDeviceMemoryProperties memory = {};
  vkGetPhysicalDeviceMemoryProperties(physical_, &memory);
  for (uint32_t& type = unbound.memory.memoryTypeIndex; type < memory.memoryTypeCount; ++type) {
    const bool allowed = ((needs.memoryTypeBits & types) >> type & 1) != 0;
    if (allowed && (properties & ~memory.memoryTypes[type].propertyFlags) == 0) return unbound;
  }
  return std::nullopt;
}

VkDeviceMemory Gpu::Bind(const Unbound& unbound) {
  VkDeviceMemory memory = VK_NULL_HANDLE;
  const bool bound = Own(vkAllocateMemory, vkFreeMemory, unbound.memory, memory) &&
                     vkBindBufferMemory(device_, unbound.buffer, memory, 0) == VK_SUCCESS;
  return bound ? memory : VK_NULL_HANDLE;
}

}  // namespace example
