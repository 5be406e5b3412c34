#include "hal/host/thread_pool.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "hal/host/background_thread.h"
#include "hal/host/clock.h"
#include "hal/host/log.h"

namespace nnsl {
namespace {

// Long enough to bridge the gaps between the parallel parts of a network.
constexpr uint64_t kSpinNanoseconds = 200'000;
constexpr int kSpinsPerClockRead = 32;
// A piece that takes longer than this many spins has probably lost its core.
constexpr int kSpinsBeforeYield = 2048;
// A claim takes this fraction of what is left: few claims for tiny pieces, and an even finish.
constexpr uint32_t kClaimDivisor = 8;
// How long the pool remembers that another caller is computing on a core of its own.
constexpr uint32_t kCrowdedCalls = 64;

// Whether this thread is a worker, or a caller that holds the pool.
thread_local bool is_in_pool = false;

void Pause() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

void RunAlone(size_t count, NnslTask task, void* context) {
  for (size_t index = 0; index < count; ++index) task(context, index, 0);
}

void AwaitZero(const std::atomic<uint32_t>& value) {
  for (int spins = 0; value.load(std::memory_order_acquire) != 0;) {
    if (spins < kSpinsBeforeYield) {
      ++spins;
      Pause();
    } else {
      std::this_thread::yield();
    }
  }
}

}  // namespace

ThreadPool::~ThreadPool() {
  stopping_ = true;
  for (Share& share : shares_) ++share.call;
  WakeWorkers();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::ParallelFor(size_t count, NnslTask task, void* context) noexcept {
  if (count <= 1 || count > UINT32_MAX || shares_.size() == 1 || is_in_pool) {
    RunAlone(count, task, context);
    return;
  }
  if (busy_.exchange(true, std::memory_order_acquire)) {
    crowded_calls_.store(kCrowdedCalls, std::memory_order_relaxed);
    RunAlone(count, task, context);
    return;
  }
  is_in_pool = true;
  if (const uint32_t threads = ThreadsFor(count); threads == 1) {
    RunAlone(count, task, context);
  } else {
    if (!started_) StartWorkers();
    Distribute(threads, count, task, context);
    // This can miss a worker that is just falling asleep. It then sits out one call.
    if (someone_sleeps_.load(std::memory_order_relaxed) != 0) WakeWorkers();
    RunAll(threads, 0);
    for (uint32_t thread = 0; thread < threads; ++thread) AwaitZero(shares_[thread].unfinished);
  }
  is_in_pool = false;
  busy_.store(false, std::memory_order_release);
}

uint32_t ThreadPool::ThreadsFor(size_t count) {
  const uint32_t crowded = crowded_calls_.load(std::memory_order_relaxed);
  if (crowded > 0) crowded_calls_.store(crowded - 1, std::memory_order_relaxed);
  return static_cast<uint32_t>(std::min(count, shares_.size() - (crowded > 0 ? 1 : 0)));
}

void ThreadPool::Distribute(uint32_t threads, size_t count, NnslTask task, void* context) {
  ++calls_;
  const auto boundary = [&](uint64_t thread) {
    return static_cast<uint32_t>(count * thread / threads);
  };
  // Thread 0 goes first, so that a quick worker finds something to steal.
  for (uint32_t thread = 0; thread < threads; ++thread) {
    Share& share = shares_[thread];
    const Range range = {boundary(thread), boundary(thread + 1)};
    share.task = task;
    share.context = context;
    share.unfinished.store(range.end - range.begin, std::memory_order_relaxed);
    share.unclaimed.store(range, std::memory_order_release);
    share.call.store(calls_, std::memory_order_release);
  }
}

void ThreadPool::RunAll(uint32_t threads, uint32_t thread) {
  for (uint32_t owner = thread; owner < threads; ++owner) RunShare(owner, thread);
  for (uint32_t owner = 0; owner < thread; ++owner) RunShare(owner, thread);
}

// The owner claims from the front and others from the back, so the owner's pieces stay contiguous.
void ThreadPool::RunShare(uint32_t owner, uint32_t thread) {
  Share& share = shares_[owner];
  Range left = share.unclaimed.load(std::memory_order_relaxed);
  uint32_t finished = 0;
  while (left.begin < left.end) {
    const uint32_t size = std::max((left.end - left.begin) / kClaimDivisor, 1U);
    const uint32_t first = owner == thread ? left.begin : left.end - size;
    const Range rest = owner == thread ? Range{first + size, left.end} : Range{left.begin, first};
    if (!share.unclaimed.compare_exchange_weak(left, rest, std::memory_order_acquire,
                                               std::memory_order_relaxed)) {
      continue;
    }
    const NnslTask task = share.task;
    void* const context = share.context;
    for (uint32_t index = first; index < first + size; ++index) task(context, index, thread);
    finished += size;
    left = rest;
  }
  if (finished > 0) share.unfinished.fetch_sub(finished, std::memory_order_release);
}

// The share of a worker that could not start is stolen, like that of one that sleeps.
void ThreadPool::StartWorkers() try {
  started_ = true;
  workers_.reserve(shares_.size());
  for (uint32_t thread = 1; thread < shares_.size(); ++thread) {
    workers_.push_back(StartBackgroundThread("nnsl-pool", [this, thread] { Work(thread); }));
  }
} catch (const std::exception&) {
  LogLine(NNSL_LOG_WARNING, "cannot start all the threads of the pool");
}

void ThreadPool::WakeWorkers() {
  someone_sleeps_ = 0;
  syscall(SYS_futex, &someone_sleeps_, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void ThreadPool::Work(uint32_t thread) {
  is_in_pool = true;
  for (uint32_t call = 0;;) {
    call = AwaitCall(shares_[thread], call);
    if (stopping_) return;
    RunAll(static_cast<uint32_t>(shares_.size()), thread);
  }
}

uint32_t ThreadPool::AwaitCall(const Share& share, uint32_t last_call) {
  for (uint64_t sleep_at = 0;;) {
    for (int spin = 0; spin < kSpinsPerClockRead; ++spin) {
      if (const uint32_t call = share.call.load(); call != last_call) return call;
      Pause();
    }
    const uint64_t now = NowNanoseconds();
    if (sleep_at == 0) sleep_at = now + kSpinNanoseconds;
    if (now < sleep_at) continue;
    // A worker that is woken for a call in which it has no share comes straight back here.
    someone_sleeps_ = 1;
    if (share.call == last_call) {
      syscall(SYS_futex, &someone_sleeps_, FUTEX_WAIT_PRIVATE, 1, nullptr);
    }
  }
}

}  // namespace nnsl
