// A plugin for tests: the real one, on the first Vulkan device, posing as other hardware. That way
// one device exercises the paths that others would take. Its calls can be counted and made to fail.
#ifndef NNSL_PLUGINS_VULKAN_TESTING_IMITATIONS_H_
#define NNSL_PLUGINS_VULKAN_TESTING_IMITATIONS_H_

#include <vulkan/vulkan_core.h>

#include <cstddef>

namespace nnsl::vulkan {

// A discrete GPU with no optional feature, Vulkan's lowest limits, and an impatient watchdog.
inline constexpr char kMinimalDevice[] = "imitation-minimal";
inline constexpr size_t kMinimalTensorBytes = size_t{1} << 20;
inline constexpr size_t kMinimalAllocationBytes = size_t{4} << 20;

// A discrete GPU with every feature of the real device but cooperative matrices.
inline constexpr char kDiscreteDevice[] = "imitation-discrete";
inline constexpr int kDiscreteImports = 16;  // The most that it takes at a time.

// The plugin exports one of these as "nnsl_vulkan_saboteur". Functions go by Vulkan's names.
struct Saboteur {
  // Lets `skip` calls through, and fails the next.
  void (*fail)(const char* function, int skip, VkResult result);
  // Withdraws the failure, and tells whether it had happened.
  bool (*relent)();
  int (*count_calls)(const char* function);
  // From now on barriers are left out, which the validation layer should notice.
  void (*drop_barriers)();
  // From now on `hook` runs before each shader is compiled, as if it were the driver's own code.
  void (*on_compile)(void (*hook)());
};

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_TESTING_IMITATIONS_H_
