// A command buffer that is recorded once and submitted many times, and timestamps to put in it.
#ifndef NNSL_PLUGINS_VULKAN_GPU_COMMANDS_H_
#define NNSL_PLUGINS_VULKAN_GPU_COMMANDS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "plugins/vulkan/gpu/context.h"

namespace nnsl::vulkan {

// Bytes in a buffer.
using Slice = VkDescriptorBufferInfo;

// Who touches memory, on one side of a barrier.
enum class Stage { kShader, kCopy, kHost };

// One thread at a time may use it, and must call Wait after each Submit that succeeded.
class Commands {
 public:
  // Returns it ready to record.
  static absl::StatusOr<Commands> Begin(Context& context);

  VkCommandBuffer handle() const { return buffer_; }

  // Copies as many bytes as `from` has.
  void Copy(const Slice& from, const Slice& to);
  // Makes what `after` does next wait for what `before` has done, and see what it wrote.
  void Barrier(Stage before, Stage after);
  // Take an imported buffer over from whatever else uses its memory, and hand it back.
  void Acquire(VkBuffer buffer);
  void Release(VkBuffer buffer);
  absl::Status End();

  absl::Status Submit();
  // Even if it fails, the device is done with the commands and their buffers.
  absl::Status Wait();

 private:
  explicit Commands(Context& context) : context_(&context) {}

  Context* context_;
  Owned<VkCommandPool> pool_;
  Owned<VkFence> fence_;
  // The last command sets it. A lost device may signal the fence regardless.
  Owned<VkEvent> ended_;
  VkCommandBuffer buffer_ = VK_NULL_HANDLE;
};

// Times the spans between marks in a command buffer. Without a clock or a span it does nothing.
class Stopwatch {
 public:
  // Records the start of the first of `spans` spans.
  static absl::StatusOr<Stopwatch> Start(Context& context, Commands& commands, uint32_t spans);

  // Records the end of a span, which comes once all earlier commands have finished.
  void Mark(Commands& commands);

  // After the commands have run: the nanoseconds of each span, or none without a clock.
  absl::StatusOr<std::vector<uint64_t>> Read() const;

 private:
  explicit Stopwatch(Context& context) : context_(&context) {}

  Context* context_;
  Owned<VkQueryPool> pool_;
  uint32_t marks_ = 0;
};

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_GPU_COMMANDS_H_
