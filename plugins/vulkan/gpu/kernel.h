// A shader with values for its specialization constants: all that a pipeline is made from.
#ifndef NNSL_PLUGINS_VULKAN_GPU_KERNEL_H_
#define NNSL_PLUGINS_VULKAN_GPU_KERNEL_H_

#include <bit>
#include <compare>
#include <cstdint>
#include <map>
#include <type_traits>

#include "shaders/catalog.h"
#include "shaders/interface.h"

namespace nnsl::vulkan {

struct Kernel {
  shader::Variant variant = {};
  uint32_t subgroup_size = 0;              // If not 0, every subgroup is full and this large.
  std::map<uint32_t, uint32_t> constants;  // The bits of each, by its id.

  template <typename Type, typename Value>
  void Set(shader::Constant<Type> constant, Value value) {
    // Vulkan's bool is as wide as its other scalars.
    using Stored = std::conditional_t<std::is_same_v<Type, bool>, uint32_t, Type>;
    constants[constant.id] = std::bit_cast<uint32_t>(static_cast<Stored>(value));
  }

  friend auto operator<=>(const Kernel&, const Kernel&) = default;
};

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_GPU_KERNEL_H_
