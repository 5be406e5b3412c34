#include "plugins/vulkan/testing/imitations.h"

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "plugins/vulkan/device.h"

namespace nnsl::vulkan {
namespace {

struct State {
  std::mutex mutex;
  std::map<std::string, int> calls;
  std::string victim;
  int skip = 0;
  VkResult failure = VK_SUCCESS;

  std::atomic<bool> drops_barriers = false;
  std::atomic<void (*)()> compile_hook = nullptr;
  PFN_vkGetDeviceProcAddr real_lookup = nullptr;
};
State& state = *new State;

VkResult CountCall(std::string_view function) {
  const std::lock_guard lock(state.mutex);
  ++state.calls[std::string(function)];
  return function == state.victim && state.skip-- == 0 ? state.failure : VK_SUCCESS;
}

// Stands between the plugin and one function. All imitations have the same driver behind them.
template <auto kSlot, typename Function>
struct Interposer;

template <auto kSlot, typename Result, typename... Arguments>
struct Interposer<kSlot, Result (*)(Arguments...)> {
  static inline std::atomic<Result (*)(Arguments...)> real;
  static inline std::atomic<const char*> name;

  static Result Call(Arguments... arguments) {
    const std::string_view function = name.load();
    const VkResult failure = CountCall(function);
    if (function == "vkCreateComputePipelines" && state.compile_hook) state.compile_hook.load()();
    if constexpr (std::is_void_v<Result>) {
      if (failure != VK_SUCCESS || (function == "vkCmdPipelineBarrier" && state.drops_barriers))
        return;
    } else if (failure != VK_SUCCESS) {
      // A device that is really lost has stopped working.
      if (function == "vkWaitForFences" && failure == VK_ERROR_DEVICE_LOST)
        real.load()(arguments...);
      return failure;
    }
    return real.load()(arguments...);
  }
};

template <auto kSlot, typename Function>
PFN_vkVoidFunction Interpose(const char* name, PFN_vkVoidFunction real) {
  using Stub = Interposer<kSlot, Function>;
  Stub::name = name;
  Stub::real = reinterpret_cast<Function>(real);
  return reinterpret_cast<PFN_vkVoidFunction>(&Stub::Call);
}

PFN_vkVoidFunction Lookup(VkDevice device, const char* wanted) {
  const PFN_vkVoidFunction real = state.real_lookup(device, wanted);
  if (real == nullptr) return nullptr;
#define NNSL_INTERPOSE(name)             \
  if (std::string_view(wanted) == #name) \
    return Interpose<&DeviceApi::name, PFN_##name>(#name, real);
  NNSL_VULKAN_DEVICE_FUNCTIONS(NNSL_INTERPOSE)
#undef NNSL_INTERPOSE
  return real;
}

absl::StatusOr<sdk::Devices> ListDevices() {
  NNSL_ASSIGN_OR_RETURN(const std::vector<Adapter> adapters, FindAdapters());
  Adapter discrete = adapters.front();
  state.real_lookup = std::exchange(discrete.instance.api.vkGetDeviceProcAddr, Lookup);
  Adapter minimal = discrete;

  discrete.capabilities.kind = Capabilities::kDiscrete;
  discrete.capabilities.max_allocations = 2 * kDiscreteImports;
  discrete.capabilities.cores = 1;  // So that small tests get the largest tiles.
  discrete.capabilities.half_matrix = discrete.capabilities.int8_matrix = std::nullopt;
  minimal.capabilities = {
      .name = discrete.capabilities.name,
      .identity = discrete.capabilities.identity,
      .queue_family = discrete.capabilities.queue_family,
      .max_groups = 16,
      .max_tensor_bytes = kMinimalTensorBytes,
      .max_allocation_bytes = kMinimalAllocationBytes,
      .cores = 128,
      .work_per_submission = 1 << 22,
      .checks_bounds = true,
  };
  sdk::Devices devices;
  devices.push_back(std::make_unique<Device>(kMinimalDevice, std::move(minimal)));
  devices.push_back(std::make_unique<Device>(kDiscreteDevice, std::move(discrete)));
  return devices;
}

void Fail(const char* function, int skip, VkResult result) {
  const std::lock_guard lock(state.mutex);
  state.victim = function;
  state.skip = skip;
  state.failure = result;
}

bool Relent() {
  const std::lock_guard lock(state.mutex);
  state.victim.clear();
  return state.skip < 0;
}

int CountCalls(const char* function) {
  const std::lock_guard lock(state.mutex);
  return state.calls[function];
}

}  // namespace
}  // namespace nnsl::vulkan

extern "C" __attribute__((visibility("default")))
const nnsl::vulkan::Saboteur nnsl_vulkan_saboteur = {
    nnsl::vulkan::Fail, nnsl::vulkan::Relent, nnsl::vulkan::CountCalls,
    [] { nnsl::vulkan::state.drops_barriers = true; },
    [](void (*hook)()) { nnsl::vulkan::state.compile_hook = hook; }};

const NnslDriver* nnsl_driver_entry(const NnslHost* host) {
  return nnsl::sdk::MakeDriver(host, nnsl::vulkan::ListDevices, nnsl::vulkan::kFeatures);
}
