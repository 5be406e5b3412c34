// A fence is one end of a socket pair, which has sent a byte to the other. If the producer reads
// the byte and shuts its end down, the fence polls POLLIN. If its end closes with the byte unread,
// as it does when the producer dies, the kernel resets the connection and the fence polls POLLERR.
#include "hal/host/fence.h"

#include <linux/sync_file.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "hal/graph/status.h"
#include "hal/host/clock.h"
#include "hal/host/trace.h"

// They exist in a process that runs under ThreadSanitizer, even if this code was built without.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" __attribute__((weak)) void __tsan_acquire(void* address);
extern "C" __attribute__((weak)) void __tsan_release(void* address);
// NOLINTEND(readability-identifier-naming)

namespace nnsl {
namespace {

// ThreadSanitizer cannot see that a poll orders memory, so it is told. Any address will do that is
// the same in each plugin's copy of this code.
void TellThreadSanitizer(void (*of)(void* address)) {
  if (of != nullptr) of(&environ);
}

// A fence fails only once every copy of the producer's end has closed, so a forked child must not
// keep any. A fork waits for the mutex.
constinit std::mutex producers_mutex;
constinit std::unordered_set<Descriptor*>* producers = nullptr;

[[gnu::constructor]] void CloseProducersInChildren() {
  pthread_atfork([] { producers_mutex.lock(); }, [] { producers_mutex.unlock(); },
                 [] {
                   if (producers != nullptr) {
                     for (Descriptor* end : *producers) *end = Descriptor();
                   }
                   producers_mutex.unlock();
                 });
}

// A kernel's sync file polls POLLIN however its work ended.
bool IsFailedSyncFile(int fence) {
  sync_file_info info = {};
  return ioctl(fence, SYNC_IOC_FILE_INFO, &info) == 0 && info.status < 0;
}

FenceState StateOf(const pollfd& polled) {
  if (polled.fd < 0) return FenceState::kFailed;
  if (polled.revents == 0) return FenceState::kPending;
  TellThreadSanitizer(__tsan_acquire);
  const bool readable = (polled.revents & (POLLIN | POLLERR | POLLNVAL)) == POLLIN;
  return readable && !IsFailedSyncFile(polled.fd) ? FenceState::kSucceeded : FenceState::kFailed;
}

}  // namespace

absl::StatusOr<NewFence> CreateFence() {
  const auto failure = [] {
    return MakeError(ANEURALNETWORKS_RESOURCE_EXHAUSTED_TRANSIENT,
                     "cannot create a fence: " + ErrnoText());
  };
  NewFence made;
  made.signal.socket.reset(new Descriptor);
  const std::lock_guard lock(producers_mutex);
  if (producers == nullptr) producers = new std::unordered_set<Descriptor*>;
  producers->insert(made.signal.socket.get());
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return failure();
  made.fence = Descriptor(ends[0]);
  *made.signal.socket = Descriptor(ends[1]);
  if (send(ends[0], "", 1, MSG_NOSIGNAL) != 1) return failure();
  return made;
}

void SignalFence(NnslFenceSignal signal, bool success) {
  const TraceSpan span(success ? "signal fence" : "fail fence");
  TellThreadSanitizer(__tsan_release);
  if (!success || signal.socket == nullptr) return;
  char byte;
  recv(signal.socket->get(), &byte, 1, MSG_DONTWAIT);
  shutdown(signal.socket->get(), SHUT_RDWR);
}

absl::Status CreateRawFence(int* fence, NnslFenceSignal** signal) {
  NNSL_ASSIGN_OR_RETURN(NewFence made, CreateFence());
  *signal = new NnslFenceSignal(std::move(made.signal));
  *fence = made.fence.Release();
  return absl::OkStatus();
}

void SignalRawFence(NnslFenceSignal* signal, bool success) {
  if (signal != nullptr) SignalFence(std::move(*signal), success);
  delete signal;
}

FenceState PollFence(int fence) {
  pollfd polled = {.fd = fence, .events = POLLIN};
  poll(&polled, 1, 0);
  return StateOf(polled);
}

FenceState WaitForFences(std::span<const int> fences, NnslDeadline deadline) {
  if (fences.empty()) return FenceState::kSucceeded;
  const TraceSpan span("wait for fences");
  std::vector<pollfd> pending;
  for (const int fence : fences) {
    if (fence < 0) return FenceState::kFailed;
    pending.push_back({.fd = fence, .events = POLLIN});
  }
  while (!pending.empty()) {
    const timespec timeout = TimeUntil(deadline);
    const int ready =
        ppoll(pending.data(), pending.size(), deadline == 0 ? nullptr : &timeout, nullptr);
    if (ready == 0) return FenceState::kPending;
    if (ready < 0 && errno == EINTR) continue;
    const auto has_failed = [](const pollfd& one) { return StateOf(one) == FenceState::kFailed; };
    if (ready < 0 || std::ranges::any_of(pending, has_failed)) return FenceState::kFailed;
    std::erase_if(pending, [](const pollfd& one) { return one.revents != 0; });
  }
  return FenceState::kSucceeded;
}

}  // namespace nnsl

void NnslFenceSignal::Close::operator()(nnsl::Descriptor* end) const {
  const std::lock_guard lock(nnsl::producers_mutex);
  if (nnsl::producers != nullptr) nnsl::producers->erase(end);
  delete end;
}
