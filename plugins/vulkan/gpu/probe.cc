#include "plugins/vulkan/gpu/probe.h"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <string_view>
#include <system_error>

#include "hal/graph/status.h"

namespace nnsl::vulkan {
namespace {

// A folder that exists but cannot be listed may hold anything.
bool MayHold(const std::filesystem::path& folder,
             std::initializer_list<std::string_view> prefixes) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); })) {
      return true;
    }
  }
  return error && error != std::errc::no_such_file_or_directory;
}

}  // namespace

absl::Status ProbeForGpu(const std::filesystem::path& nodes) {
  // The chosen driver may reach its GPU by any means.
  for (const char* name : {"VK_DRIVER_FILES", "VK_ADD_DRIVER_FILES", "VK_ICD_FILENAMES"}) {
    if (secure_getenv(name) != nullptr) return absl::OkStatus();
  }
  if (MayHold(nodes / "dri", {"renderD"})) return absl::OkStatus();
  // The drivers with nodes of their own: NVIDIA, Tegra (two), WSL, Adreno, Mali, Vivante, PowerVR.
  if (MayHold(nodes, {"nvidia", "nvgpu", "nvhost", "dxg", "kgsl", "mali", "galcore", "pvr"})) {
    return absl::OkStatus();
  }
  return MakeError(ANEURALNETWORKS_UNAVAILABLE_DEVICE,
                   nodes.string() + " has no GPU; name the driver to use a software Vulkan device");
}

}  // namespace nnsl::vulkan
