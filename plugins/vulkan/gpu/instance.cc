#include "plugins/vulkan/gpu/instance.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <string_view>

#include "hal/sdk/driver.h"
#include "plugins/vulkan/gpu/driver_use.h"

namespace nnsl::vulkan {
namespace {

constexpr const char* kValidationLayer = "VK_LAYER_KHRONOS_validation";

constinit std::atomic<bool> validation_failed = false;

absl::Status Unavailable(std::string_view reason) {
  return MakeError(ANEURALNETWORKS_UNAVAILABLE_DEVICE, reason);
}

VKAPI_ATTR VkBool32 VKAPI_CALL OnValidationMessage(VkDebugUtilsMessageSeverityFlagBitsEXT,
                                                   VkDebugUtilsMessageTypeFlagsEXT,
                                                   const VkDebugUtilsMessengerCallbackDataEXT* data,
                                                   void*) {
  validation_failed = true;
  sdk::Host().log(NNSL_LOG_ERROR, data->pMessage);
  return VK_FALSE;
}

// Creates the instance under the validation layer, which then also checks the barriers.
absl::Status CreateValidated(PFN_vkGetInstanceProcAddr lookup, PFN_vkCreateInstance create,
                             VkInstanceCreateInfo info, VkInstance& handle) {
  static constexpr VkBool32 kOn = VK_TRUE;
  const auto enable = [](const char* name) {
    return VkLayerSettingEXT{kValidationLayer, name, VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &kOn};
  };
  const std::array settings = {enable("validate_sync"),
                               enable("syncval_shader_accesses_heuristic")};
  VkLayerSettingsCreateInfoEXT settings_info = {
      .sType = VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT,
      .settingCount = settings.size(),
      .pSettings = settings.data(),
  };
  Extend(info, settings_info);
  const std::array extensions = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                 VK_EXT_LAYER_SETTINGS_EXTENSION_NAME};
  info.enabledLayerCount = 1;
  info.ppEnabledLayerNames = &kValidationLayer;
  info.enabledExtensionCount = extensions.size();
  info.ppEnabledExtensionNames = extensions.data();
  NNSL_RETURN_IF_ERROR(ToStatus(create(&info, nullptr, &handle), "start"));

  const VkDebugUtilsMessengerCreateInfoEXT listener = {
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = OnValidationMessage,
  };
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  return ToStatus(LoadInstanceApi(lookup, handle)
                      .vkCreateDebugUtilsMessengerEXT(handle, &listener, nullptr, &messenger),
                  "listen to the validation layer");
}

}  // namespace

bool IsSwitchedOn(const char* variable) {
  const char* value = secure_getenv(variable);
  return value != nullptr && std::string_view(value) == "1";
}

absl::StatusOr<Instance> Instance::Create() {
  void* loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (loader == nullptr) return Unavailable(absl::StrCat("no Vulkan loader: ", dlerror()));
  const auto lookup =
      reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(loader, "vkGetInstanceProcAddr"));
  if (lookup == nullptr) return Unavailable("libvulkan.so.1 is not a Vulkan loader");
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(lookup(nullptr, "vkCreateInstance"));
  const auto get_version = reinterpret_cast<PFN_vkEnumerateInstanceVersion>(
      lookup(nullptr, "vkEnumerateInstanceVersion"));
  if (get_version == nullptr) return Unavailable("the Vulkan loader is older than 1.1");

  Instance instance;
  NNSL_RETURN_IF_ERROR(ToStatus(get_version(&instance.version), "tell its version"));
  instance.version = std::min(instance.version, VK_API_VERSION_1_3);
  const VkApplicationInfo application = {
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
      .pEngineName = "nnsl",
      .apiVersion = instance.version,
  };
  const VkInstanceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
      .pApplicationInfo = &application,
  };
  NNSL_RETURN_IF_ERROR(IsSwitchedOn("NNSL_VULKAN_VALIDATION")
                           ? CreateValidated(lookup, create, info, instance.handle)
                           : ToStatus(create(&info, nullptr, &instance.handle), "start"));
  instance.api = LoadInstanceApi(lookup, instance.handle);
  DriverUse::WatchProcess();
  return instance;
}

absl::StatusOr<std::vector<VkPhysicalDevice>> Instance::PhysicalDevices() const {
  VkResult result = VK_SUCCESS;
  auto found = Enumerate<VkPhysicalDevice>([&](uint32_t* count, VkPhysicalDevice* devices) {
    result = api.vkEnumeratePhysicalDevices(handle, count, devices);
    if (result < VK_SUCCESS) *count = 0;
  });
  NNSL_RETURN_IF_ERROR(ToStatus(result, "find a device"));
  return found;
}

absl::Status ValidationStatus() {
  return validation_failed ? OpFailed("the Vulkan validation layer reported an error")
                           : absl::OkStatus();
}

}  // namespace nnsl::vulkan
