// What one execution needs to itself: an arena, staging buffers and command buffers.
#ifndef NNSL_PLUGINS_VULKAN_FRAME_H_
#define NNSL_PLUGINS_VULKAN_FRAME_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "plugins/vulkan/device_memory.h"
#include "plugins/vulkan/executable.h"
#include "plugins/vulkan/recording.h"

namespace nnsl::vulkan {

// It serves one run after another. Each is Start and then, if that succeeded, Finish.
class Frame {
 public:
  explicit Frame(const Executable& executable);

  // Copies what inputs it must, and hands the work to the device. A request whose routes are like
  // those of a recent one needs no allocation and no recording. `profile` times every dispatch.
  absl::Status Start(const NnslRequest& request, NnslDeadline deadline, bool profile = false);
  // Waits until the outputs are complete. Work that has been submitted cannot be taken back, so the
  // deadline only stops further submissions.
  absl::Status Finish(NnslReport& report);

  // Both describe the last run. There are no spans on a device without a clock.
  absl::StatusOr<std::vector<uint64_t>> Spans() const;
  uint64_t BytesCopied() const;

 private:
  // Made when a route first needs them.
  struct PortBuffers {
    std::unique_ptr<Buffer> staging;
    std::unique_ptr<Buffer> working;
  };
  struct Entry {
    std::vector<Route> routes;
    Timing timing;
    Recording recording;
  };

  const NnslBuffer& BufferAt(size_t port) const;
  bool DeviceCopies(Route::Kind kind) const;
  absl::Status FindOrRecord(Timing timing);
  absl::StatusOr<Buffers::Port> Connect(size_t port);
  absl::StatusOr<VkBuffer> Ensure(std::unique_ptr<Buffer>& buffer, size_t bytes,
                                  Buffer::Placement placement);
  absl::Status Submit(size_t index);
  absl::Status CheckFaults() const;

  const Executable& executable_;
  const Plan& plan_;
  const Capabilities& device_;
  std::unique_ptr<Buffer> arena_;
  std::unique_ptr<Buffer> faults_;
  std::vector<PortBuffers> ports_;
  std::list<Entry> recordings_;  // The most recently used first.

  // The present run.
  const NnslRequest* request_ = nullptr;
  NnslDeadline deadline_ = 0;
  std::vector<Route> routes_;
  std::optional<DriverUse> use_;
};

// The frames of one executable. Safe to use from many threads.
class FramePool {
 public:
  struct Returner {
    FramePool* pool;
    void operator()(Frame* frame) const;
  };
  using Lease = std::unique_ptr<Frame, Returner>;

  explicit FramePool(const Executable& executable);

  absl::StatusOr<Lease> Take();

 private:
  const Executable& executable_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Frame>> idle_;
};

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_FRAME_H_
