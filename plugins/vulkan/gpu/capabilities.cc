#include "plugins/vulkan/gpu/capabilities.h"

#include <algorithm>
#include <bit>
#include <string_view>
#include <vector>

#include "absl/strings/str_format.h"
#include "plugins/vulkan/gpu/buffer.h"
#include "shaders/interface.h"

namespace nnsl::vulkan {
namespace {

// Shaders index elements with 32 bits, and need room to step past the end of a tensor.
constexpr size_t kMaxIndexableBytes = size_t{1} << 31;
// Larger workgroups gain nothing, and leave each thread fewer registers.
constexpr uint32_t kMaxUsefulThreads = 512;
// Vector loads need this much, whatever the device allows.
constexpr size_t kQuadAlignment = 16;

// The optional features, as Vulkan spells them, for both querying and enabling.
struct Features {
  VkPhysicalDeviceFeatures2 base = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceShaderIntegerDotProductFeatures dot = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrix = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
  VkPhysicalDeviceVulkan12Features types = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceSubgroupSizeControlFeatures subgroups = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES};

  void ChainMatrices() {
    Extend(base, matrix);
    Extend(base, types);
    Extend(base, subgroups);
  }
};

class Inspector {
 public:
  Inspector(const Instance& instance, VkPhysicalDevice device)
      : api_(instance.api), device_(device) {
    api_.vkGetPhysicalDeviceProperties(device, &properties_);
    version_ = std::min(instance.version, properties_.apiVersion);
    extensions_ = Enumerate<VkExtensionProperties>([&](uint32_t* count, auto items) {
      api_.vkEnumerateDeviceExtensionProperties(device, nullptr, count, items);
    });
  }

  absl::StatusOr<Capabilities> Inspect() const {
    Capabilities result = {.name = properties_.deviceName};
    if (version_ < VK_API_VERSION_1_1) return OpFailed(result.name, " is older than Vulkan 1.1");
    Features features;
    if (Has(VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME)) Extend(features.base, features.dot);
    if (version_ >= VK_API_VERSION_1_3 && Has(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME)) {
      features.ChainMatrices();
    }
    api_.vkGetPhysicalDeviceFeatures2(device_, &features.base);
    if (!features.base.features.shaderStorageBufferArrayDynamicIndexing ||
        properties_.limits.maxPerStageDescriptorStorageBuffers < shader::kBufferCount) {
      return OpFailed(result.name, " cannot bind an array of ", shader::kBufferCount, " buffers");
    }
    NNSL_RETURN_IF_ERROR(ChooseQueue(result));
    Identify(result);
    ReadLimits(result);
    FindImports(result);
    result.packed_dot_product = features.dot.shaderIntegerDotProduct;
    result.preserves_specials = FloatControls().shaderSignedZeroInfNanPreserveFloat32;
    FindMatrices(features, result);
    result.checks_bounds = IsSwitchedOn("NNSL_VULKAN_CHECK_BOUNDS");
    return result;
  }

 private:
  bool Has(std::string_view extension) const {
    return std::ranges::any_of(extensions_, [&](const VkExtensionProperties& offered) {
      return offered.extensionName == extension;
    });
  }

  template <typename Properties>
  Properties Query(VkStructureType type) const {
    Properties result = {type};
    VkPhysicalDeviceProperties2 head = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &result};
    api_.vkGetPhysicalDeviceProperties2(device_, &head);
    return result;
  }

  VkPhysicalDeviceFloatControlsProperties FloatControls() const {
    if (!Has(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME)) return {};
    return Query<VkPhysicalDeviceFloatControlsProperties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES);
  }

  // Only vendors' extensions tell.
  uint32_t CountCores(uint32_t guess) const {
    if (Has(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) {
      return Query<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
                 VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV)
          .shaderSMCount;
    }
    if (!Has(VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME)) return guess;
    const auto amd = Query<VkPhysicalDeviceShaderCorePropertiesAMD>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD);
    return amd.shaderEngineCount * amd.shaderArraysPerEngineCount * amd.computeUnitsPerShaderArray;
  }

  // A queue without graphics, if there is one, runs beside the desktop instead of stalling it.
  absl::Status ChooseQueue(Capabilities& result) const {
    const auto families = Enumerate<VkQueueFamilyProperties>([&](uint32_t* count, auto items) {
      api_.vkGetPhysicalDeviceQueueFamilyProperties(device_, count, items);
    });
    const auto merit = [](const VkQueueFamilyProperties& family) {
      if (!(family.queueFlags & VK_QUEUE_COMPUTE_BIT)) return 0;
      return family.queueFlags & VK_QUEUE_GRAPHICS_BIT ? 1 : 2;
    };
    const auto best = std::ranges::max_element(families, {}, merit);
    if (best == families.end() || merit(*best) == 0) {
      return OpFailed(result.name, " has no compute queue");
    }
    result.queue_family = best - families.begin();
    result.timestamp_bits = best->timestampValidBits;
    result.timestamp_nanoseconds = properties_.limits.timestampPeriod;
    return absl::OkStatus();
  }

  void Identify(Capabilities& result) const {
    result.ids =
        Query<VkPhysicalDeviceIDProperties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES);
    result.identity = absl::StrFormat("%04x:%04x, driver %s, pipelines %s", properties_.vendorID,
                                      properties_.deviceID, UuidText(result.ids.driverUUID),
                                      UuidText(properties_.pipelineCacheUUID));
    // The shortest watchdogs allow about half a second. At the pace of the slowest device of each
    // kind, a submission takes a few tenths of one.
    if (properties_.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) {
      result.kind = Capabilities::kDiscrete;
      result.cores = CountCores(32);
      result.work_per_submission = uint64_t{1} << 35;
    } else {
      const bool software = properties_.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
      result.kind = software ? Capabilities::kSoftware : Capabilities::kIntegrated;
      result.cores = CountCores(8);
      result.work_per_submission = uint64_t{1} << 33;
    }
  }

  void ReadLimits(Capabilities& result) const {
    const VkPhysicalDeviceLimits& limits = properties_.limits;
    result.max_threads =
        std::bit_floor(std::min({limits.maxComputeWorkGroupInvocations,
                                 limits.maxComputeWorkGroupSize[0], kMaxUsefulThreads}));
    result.max_groups = limits.maxComputeWorkGroupCount[0];
    result.max_allocations = limits.maxMemoryAllocationCount;
    result.shared_bytes = limits.maxComputeSharedMemorySize;
    result.alignment = std::max<size_t>(limits.minStorageBufferOffsetAlignment, kQuadAlignment);
    // A tensor is bound as whole words, and the limit is often one less than a power of two.
    result.max_tensor_bytes =
        std::min<size_t>(limits.maxStorageBufferRange, kMaxIndexableBytes) / 4 * 4;
    result.max_allocation_bytes = Query<VkPhysicalDeviceMaintenance3Properties>(
                                      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES)
                                      .maxMemoryAllocationSize;
    if (version_ < VK_API_VERSION_1_3) return;
    const auto buffers = Query<VkPhysicalDeviceMaintenance4Properties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES);
    result.max_allocation_bytes =
        std::min<size_t>(result.max_allocation_bytes, buffers.maxBufferSize);
  }

  // Having the extension does not mean that a storage buffer can be imported with it.
  VkExternalMemoryFeatureFlags SharingFeatures(std::string_view extension,
                                               VkExternalMemoryHandleTypeFlagBits kind) const {
    if (!Has(extension)) return 0;
    const VkPhysicalDeviceExternalBufferInfo buffer = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
        .usage = kBufferUsage,
        .handleType = kind,
    };
    VkExternalBufferProperties properties = {VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
    api_.vkGetPhysicalDeviceExternalBufferProperties(device_, &buffer, &properties);
    return properties.externalMemoryProperties.externalMemoryFeatures;
  }

  bool CanImport(std::string_view extension, VkExternalMemoryHandleTypeFlagBits kind) const {
    const VkExternalMemoryFeatureFlags features = SharingFeatures(extension, kind);
    return (features & VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT) != 0 &&
           (features & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT) == 0;
  }

  void FindImports(Capabilities& result) const {
    if (Has(VK_EXT_QUEUE_FAMILY_FOREIGN_EXTENSION_NAME)) {
      result.outside_family = VK_QUEUE_FAMILY_FOREIGN_EXT;
    }
    result.opaque_fd_features = SharingFeatures(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME,
                                                VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT);
    result.dma_buf_import = Has(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME) &&
                            CanImport(VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME,
                                      VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT);
    if (!CanImport(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME,
                   VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT)) {
      return;
    }
    result.host_import_alignment =
        Query<VkPhysicalDeviceExternalMemoryHostPropertiesEXT>(
            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT)
            .minImportedHostPointerAlignment;
  }

  // The matrix shaders divide a workgroup into full subgroups of a size that they know.
  void FindMatrices(const Features& features, Capabilities& result) const {
    if (!features.matrix.cooperativeMatrix || !features.types.vulkanMemoryModel ||
        !features.types.vulkanMemoryModelDeviceScope || !features.subgroups.subgroupSizeControl ||
        !features.subgroups.computeFullSubgroups) {
      return;
    }
    const auto control = Query<VkPhysicalDeviceSubgroupSizeControlProperties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
    if (!(control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT)) return;
    result.subgroup_size = std::clamp(32U, control.minSubgroupSize, control.maxSubgroupSize);
    result.max_subgroups = std::bit_floor(
        std::min(control.maxComputeWorkgroupSubgroups, result.max_threads / result.subgroup_size));
    const VkPhysicalDeviceFloatControlsProperties floats = FloatControls();
    if (features.types.shaderFloat16 && result.preserves_specials &&
        floats.shaderRoundingModeRTEFloat16 &&
        floats.roundingModeIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE) {
      result.half_matrix = FindMatrix(VK_COMPONENT_TYPE_FLOAT16_KHR, VK_COMPONENT_TYPE_FLOAT32_KHR);
    }
    if (features.types.shaderInt8) {
      result.int8_matrix = FindMatrix(VK_COMPONENT_TYPE_SINT8_KHR, VK_COMPONENT_TYPE_SINT32_KHR);
    }
  }

  // Drivers list the shapes that they prefer first.
  std::optional<MatrixShape> FindMatrix(VkComponentTypeKHR factor, VkComponentTypeKHR sum) const {
    const auto offers = Enumerate<VkCooperativeMatrixPropertiesKHR>(
        [&](uint32_t* count, auto items) {
          api_.vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR(device_, count, items);
        },
        {VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR});
    const auto tiles = [](uint32_t size) {
      return std::has_single_bit(size) && size >= 4 && size <= 32;
    };
    for (const VkCooperativeMatrixPropertiesKHR& offer : offers) {
      if (offer.AType == factor && offer.BType == factor && offer.CType == sum &&
          offer.ResultType == sum && !offer.saturatingAccumulation &&
          offer.scope == VK_SCOPE_SUBGROUP_KHR && tiles(offer.MSize) && tiles(offer.NSize) &&
          tiles(offer.KSize)) {
        return MatrixShape{.rows = offer.MSize, .columns = offer.NSize, .depth = offer.KSize};
      }
    }
    return std::nullopt;
  }

  const InstanceApi& api_;
  VkPhysicalDevice device_;
  VkPhysicalDeviceProperties properties_ = {};
  uint32_t version_ = 0;
  std::vector<VkExtensionProperties> extensions_;
};

}  // namespace

absl::StatusOr<Capabilities> QueryCapabilities(const Instance& instance, VkPhysicalDevice device) {
  return Inspector(instance, device).Inspect();
}

absl::StatusOr<VkDevice> CreateDevice(const Instance& instance, VkPhysicalDevice device,
                                      const Capabilities& capabilities) {
  std::vector<const char*> extensions;
  Features features;
  features.base.features.shaderStorageBufferArrayDynamicIndexing = VK_TRUE;
  if (capabilities.host_import_alignment != 0) {
    extensions.push_back(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
  }
  if (capabilities.dma_buf_import || capabilities.opaque_fd_features != 0) {
    extensions.push_back(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME);
  }
  if (capabilities.dma_buf_import) {
    extensions.push_back(VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME);
  }
  if (capabilities.outside_family == VK_QUEUE_FAMILY_FOREIGN_EXT) {
    extensions.push_back(VK_EXT_QUEUE_FAMILY_FOREIGN_EXTENSION_NAME);
  }
  if (capabilities.preserves_specials) {
    extensions.push_back(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME);
  }
  if (capabilities.packed_dot_product) {
    extensions.push_back(VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME);
    Extend(features.base, features.dot);
    features.dot.shaderIntegerDotProduct = VK_TRUE;
  }
  if (capabilities.has_matrices()) {
    extensions.push_back(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
    features.ChainMatrices();
    features.matrix.cooperativeMatrix = VK_TRUE;
    features.types.shaderFloat16 = capabilities.half_matrix.has_value();
    features.types.shaderInt8 = capabilities.int8_matrix.has_value();
    features.types.vulkanMemoryModel = VK_TRUE;
    features.types.vulkanMemoryModelDeviceScope = VK_TRUE;
    features.subgroups.subgroupSizeControl = VK_TRUE;
    features.subgroups.computeFullSubgroups = VK_TRUE;
  }

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueFamilyIndex = capabilities.queue_family,
      .queueCount = 1,
      .pQueuePriorities = &priority,
  };
  const VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &features.base,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
      .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
      .ppEnabledExtensionNames = extensions.data(),
  };
  VkDevice result = VK_NULL_HANDLE;
  NNSL_RETURN_IF_ERROR(
      ToStatus(instance.api.vkCreateDevice(device, &info, nullptr, &result), "open the device"));
  return result;
}

}  // namespace nnsl::vulkan
