#include "plugins/vulkan/gpu/api.h"

#include "absl/strings/escaping.h"

namespace nnsl::vulkan {

#define NNSL_VULKAN_LOAD(name) api.name = reinterpret_cast<PFN_##name>(lookup(handle, #name));

InstanceApi LoadInstanceApi(PFN_vkGetInstanceProcAddr lookup, VkInstance handle) {
  InstanceApi api = {.vkGetInstanceProcAddr = lookup};
  NNSL_VULKAN_INSTANCE_FUNCTIONS(NNSL_VULKAN_LOAD)
  return api;
}

DeviceApi LoadDeviceApi(PFN_vkGetDeviceProcAddr lookup, VkDevice handle) {
  DeviceApi api;
  NNSL_VULKAN_DEVICE_FUNCTIONS(NNSL_VULKAN_LOAD)
  return api;
}

#undef NNSL_VULKAN_LOAD

absl::Status ToStatus(VkResult result, std::string_view action) {
  if (result >= VK_SUCCESS) return absl::OkStatus();
  const auto error = [&](ResultCode code, std::string_view cause) {
    return MakeError(code, absl::StrCat("Vulkan could not ", action, ": ", cause));
  };
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
      return error(ANEURALNETWORKS_OUT_OF_MEMORY, "the host is out of memory");
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_OUT_OF_POOL_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
      return error(ANEURALNETWORKS_OUT_OF_MEMORY, "the device is out of memory");
    case VK_ERROR_DEVICE_LOST:
      return error(ANEURALNETWORKS_UNAVAILABLE_DEVICE, "the device was lost");
    case VK_ERROR_INCOMPATIBLE_DRIVER:
      return error(ANEURALNETWORKS_UNAVAILABLE_DEVICE, "no Vulkan driver is installed");
    case VK_ERROR_INITIALIZATION_FAILED:
      return error(ANEURALNETWORKS_UNAVAILABLE_DEVICE,
                   "its driver did not start, perhaps for want of access to the GPU in /dev");
    case VK_ERROR_EXTENSION_NOT_PRESENT:
    case VK_ERROR_FEATURE_NOT_PRESENT:
      return error(ANEURALNETWORKS_UNAVAILABLE_DEVICE, "its driver lacks a feature that it listed");
    case VK_ERROR_MEMORY_MAP_FAILED:
      return error(ANEURALNETWORKS_OUT_OF_MEMORY, "the memory cannot be mapped");
    case VK_ERROR_LAYER_NOT_PRESENT:
      return error(ANEURALNETWORKS_UNAVAILABLE_DEVICE, "the validation layer cannot be loaded");
    case VK_ERROR_INVALID_EXTERNAL_HANDLE:
      return error(ANEURALNETWORKS_BAD_DATA, "the driver does not recognise that memory");
    default:
      return error(ANEURALNETWORKS_OP_FAILED, absl::StrCat("VkResult ", result));
  }
}

std::string UuidText(Uuid uuid) {
  return absl::BytesToHexString({reinterpret_cast<const char*>(uuid.data()), uuid.size()});
}

}  // namespace nnsl::vulkan
