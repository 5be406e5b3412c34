// Surviving fork, whose child has the memory of every thread but only the one that called it.
#ifndef NNSL_HAL_HOST_FORK_H_
#define NNSL_HAL_HOST_FORK_H_

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <mutex>

namespace nnsl {

// A number that differs between a process and each of its ancestors.
uint32_t ForkGeneration();

// A mutex that a forked child finds unlocked, whichever thread held it in the parent.
class Mutex {
 public:
  void lock() {
    if (generation_.load(std::memory_order_acquire) != ForkGeneration()) Renew();
    mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }

 private:
  void Renew();

  std::mutex mutex_;
  std::atomic<uint32_t> generation_ = ForkGeneration();
};

// From now on a fork waits for `kMutex`. Hold it around calls that take another library's locks,
// which a child would otherwise find held for good. Call this once for each mutex.
template <std::mutex& kMutex>
void MakeForksWaitFor() {
  const auto unlock = [] { kMutex.unlock(); };
  pthread_atfork([] { kMutex.lock(); }, unlock, unlock);
}

}  // namespace nnsl

#endif  // NNSL_HAL_HOST_FORK_H_
