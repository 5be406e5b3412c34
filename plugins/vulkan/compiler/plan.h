// A graph as a list of dispatches. Planning needs no device, only its Capabilities.
#ifndef NNSL_PLUGINS_VULKAN_COMPILER_PLAN_H_
#define NNSL_PLUGINS_VULKAN_COMPILER_PLAN_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "hal/sdk/compiler/constant_pool.h"
#include "hal/sdk/compiler/ir.h"
#include "plugins/vulkan/gpu/capabilities.h"
#include "plugins/vulkan/gpu/kernel.h"
#include "shaders/interface.h"

namespace nnsl::vulkan {

// The bytes that one of a shader's buffers is bound to. The default is a word of constants, which
// suits a buffer that the shader does not use.
struct Region {
  enum Space { kConstants, kArena, kPort, kFaults } space = kConstants;
  uint32_t port = 0;
  size_t offset = 0;
  size_t bytes = sizeof(uint32_t);
};

struct Dispatch {
  uint32_t kernel = 0;  // An index into Plan::kernels.
  uint32_t first_group = 0;
  uint32_t groups = 0;
  bool waits = false;  // Whether it must not overlap the dispatches before it.
  std::array<Region, shader::kBufferCount> buffers;  // The inputs, the output, the fault word.

  std::string_view name;  // For profiles, as is the next.
  std::vector<uint32_t> operations;
};

struct Plan {
  std::vector<Kernel> kernels;  // No two are equal.
  std::vector<std::vector<Dispatch>> submissions;
  size_t arena_bytes = 0;

  // Ports are a request's inputs and then its outputs. One that no dispatch touches has 0 bytes.
  std::vector<size_t> port_bytes;
  size_t input_count = 0;

  // What each fault word speaks for, as a message names it. They are Capabilities::alignment apart.
  std::vector<std::string> fault_sources;
};

// Fails for a tensor that is too large to be one of a shader's buffers.
absl::Status CheckTensorBytes(size_t bytes, const Capabilities& device);

// Optimises the graph and plans it. `constants` is empty and has the device's alignment; it can be
// filled for as long as the graph lives.
absl::StatusOr<Plan> MakePlan(ir::Graph& graph, bool relaxed, const Capabilities& device,
                              ir::ConstantPool& constants);

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_COMPILER_PLAN_H_
