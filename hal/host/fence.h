// Fences: descriptors that poll POLLIN once their work has succeeded, and POLLERR or a bare POLLHUP
// once it has failed. Those made here are sockets; a kernel's sync files and eventfds work too.
#ifndef NNSL_HAL_HOST_FENCE_H_
#define NNSL_HAL_HOST_FENCE_H_

#include <memory>
#include <span>
#include <utility>

#include "absl/status/statusor.h"
#include "hal/host/descriptor.h"
#include "nnsl/hal.h"

// The producer's end of a fence. Destroying it unsignalled fails the fence. In a forked child it
// signals nothing.
struct NnslFenceSignal {
  struct Close {
    void operator()(nnsl::Descriptor* end) const;
  };
  std::unique_ptr<nnsl::Descriptor, Close> socket;
};

namespace nnsl {

struct NewFence {
  Descriptor fence;
  NnslFenceSignal signal;
};

absl::StatusOr<NewFence> CreateFence();
void SignalFence(NnslFenceSignal signal, bool success);

// The same two, as NnslHost and nnsl/runtime.h offer them to C.
absl::Status CreateRawFence(int* fence, NnslFenceSignal** signal);
void SignalRawFence(NnslFenceSignal* signal, bool success);

enum class FenceState { kPending, kSucceeded, kFailed };

// The state now. A descriptor that is not open has failed.
FenceState PollFence(int fence);

// Waits until all have succeeded or one has failed. Gives kPending if the deadline comes first.
FenceState WaitForFences(std::span<const int> fences, NnslDeadline deadline = 0);
inline FenceState WaitForFence(int fence, NnslDeadline deadline = 0) {
  return WaitForFences({&fence, 1}, deadline);
}

}  // namespace nnsl

#endif  // NNSL_HAL_HOST_FENCE_H_
