// What a client's ANeuralNetworksEvent stands for. Any number of threads may use one.
#ifndef NNSL_SL_RUN_EVENT_H_
#define NNSL_SL_RUN_EVENT_H_

#include <functional>
#include <memory>
#include <optional>

#include "absl/functional/function_ref.h"
#include "hal/host/fence.h"
#include "hal/host/fork.h"

namespace nnsl::sl {

class Event {
 public:
  using Work = std::function<absl::Status()>;
  using Completion = std::function<void(const absl::Status&)>;

  // For a client's fence.
  static std::shared_ptr<Event> OfFence(Descriptor fence);
  // For a driver's job, which `start` queues once nothing else can fail. The first Wait calls
  // `finish`, which gives the result.
  static absl::StatusOr<std::shared_ptr<Event>> OfJob(
      absl::FunctionRef<absl::StatusOr<Descriptor>()> start, Work finish);
  // Starts `work` in the background. The first Wait does it itself if no thread has begun it, and
  // afterwards calls `complete`. The event must be waited for before it is destroyed.
  static absl::StatusOr<std::shared_ptr<Event>> OfWork(Work work, Completion complete,
                                                       bool shows_fence);

  virtual ~Event() = default;

  absl::Status Wait();
  // Waits unless it is a client's fence, which may never signal and leaves nothing to clean up.
  void Settle();

  virtual FenceState Poll() = 0;
  // A fence for the work, which stays the event's. Work in the background gets one on demand.
  virtual absl::StatusOr<int> Fence() = 0;
  // Whether a client may have that fence.
  bool shows_fence() const { return shows_fence_; }

 protected:
  Event(bool has_execution, bool shows_fence)
      : has_execution_(has_execution), shows_fence_(shows_fence) {}

  // Whether its execution runs in the process that this one was forked from.
  bool IsParents() const { return has_execution_ && generation_ != ForkGeneration(); }

 private:
  // The first Wait.
  virtual absl::Status Conclude() = 0;

  bool has_execution_;
  bool shows_fence_;
  uint32_t generation_ = ForkGeneration();
  Mutex mutex_;
  std::optional<absl::Status> result_;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_RUN_EVENT_H_
