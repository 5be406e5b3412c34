// What one physical device can do. Everything else in the plugin decides by these facts alone.
#ifndef NNSL_PLUGINS_VULKAN_GPU_CAPABILITIES_H_
#define NNSL_PLUGINS_VULKAN_GPU_CAPABILITIES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "plugins/vulkan/gpu/instance.h"

namespace nnsl::vulkan {

// A subgroup multiplies [rows, depth] by [depth, columns] in one instruction.
struct MatrixShape {
  uint32_t rows;
  uint32_t columns;
  uint32_t depth;
};

struct Capabilities {
  enum Kind { kDiscrete, kIntegrated, kSoftware };

  Kind kind = kDiscrete;
  std::string name;
  std::string identity;  // The chip and the driver's build, which a pipeline cache depends on.
  uint32_t queue_family = 0;

  // Limits. The defaults are the least that Vulkan allows.
  uint32_t max_threads = 128;  // In a workgroup; a power of two.
  uint32_t max_groups = 65535;
  uint32_t shared_bytes = 16384;
  size_t max_tensor_bytes = size_t{1} << 27;
  size_t max_allocation_bytes = size_t{1} << 30;
  uint32_t max_allocations = 4096;
  size_t alignment = 256;  // Of a tensor in a buffer.

  // Estimates, by the kind of device.
  uint32_t cores = 1;                // Multiprocessors or compute units: a workgroup runs on one.
  uint64_t work_per_submission = 1;  // Multiply-adds that end well before any watchdog fires.

  // Optional features.
  uint32_t timestamp_bits = 0;
  float timestamp_nanoseconds = 0;
  size_t host_import_alignment = 0;  // 0 if host memory cannot be imported.
  bool dma_buf_import = false;
  VkExternalMemoryFeatureFlags opaque_fd_features = 0;
  VkPhysicalDeviceIDProperties ids = {};  // What an opaque descriptor's exporter must match.
  uint32_t outside_family = VK_QUEUE_FAMILY_EXTERNAL;  // Stands for an import's other users.
  bool preserves_specials = false;  // Shaders can ask that infinities and NaN be respected.
  bool packed_dot_product = false;
  std::optional<MatrixShape> half_matrix;  // float16 products, summed in float32.
  std::optional<MatrixShape> int8_matrix;  // int8 products, summed in int32.
  uint32_t subgroup_size = 0;              // Both only where there are cooperative matrices.
  uint32_t max_subgroups = 0;

  bool checks_bounds = false;  // For tests: shaders report any access outside a buffer.

  bool has_matrices() const { return half_matrix || int8_matrix; }
};

// Fails, with the reason, for a device that cannot run the shaders.
absl::StatusOr<Capabilities> QueryCapabilities(const Instance& instance, VkPhysicalDevice device);

// Creates a logical device with one queue, and exactly the features that `capabilities` lists.
absl::StatusOr<VkDevice> CreateDevice(const Instance& instance, VkPhysicalDevice device,
                                      const Capabilities& capabilities);

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_GPU_CAPABILITIES_H_
