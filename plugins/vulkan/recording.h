// An executable's command buffers, for one set of buffers.
#ifndef NNSL_PLUGINS_VULKAN_RECORDING_H_
#define NNSL_PLUGINS_VULKAN_RECORDING_H_

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "plugins/vulkan/executable.h"
#include "plugins/vulkan/gpu/commands.h"

namespace nnsl::vulkan {

// The buffers that a plan's regions stand for, other than the constants.
struct Buffers {
  struct Port {
    Slice working;                 // What shaders use.
    std::optional<Slice> outside;  // What it is copied from if it is an input, and otherwise to.
  };
  std::vector<Port> ports;
  std::set<VkBuffer> imports;  // Those among the ports that others own between submissions.
  VkBuffer arena = VK_NULL_HANDLE;
  VkBuffer faults = VK_NULL_HANDLE;
};

// What the stopwatches time.
enum class Timing {
  kNothing,
  kSubmissions,
  kDispatches,  // One after another, which is slower than a normal run.
};

struct Recording {
  struct Submission {
    Commands commands;
    Stopwatch stopwatch;
  };

  Owned<VkDescriptorPool> descriptors;
  std::vector<Submission> submissions;  // Each is to be submitted once the last has finished.
};

absl::StatusOr<Recording> Record(const Executable& executable, const Buffers& buffers,
                                 Timing timing);

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_RECORDING_H_
