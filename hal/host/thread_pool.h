// The pool behind NnslHost.parallel_for, whose comment is its contract.
//
// A network calls it every few microseconds, so a call takes no lock and allocates nothing. Each
// thread has one cache line, which holds its share of the indices and all that it needs to run
// them. Any thread may claim pieces from any share, so the caller waits only for pieces that are
// already running, and never for a worker to wake up.
#ifndef NNSL_HAL_HOST_THREAD_POOL_H_
#define NNSL_HAL_HOST_THREAD_POOL_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <thread>
#include <vector>

#include "nnsl/hal.h"

namespace nnsl {

class ThreadPool {
 public:
  // `size` includes the caller. The workers start at the first call that can use them.
  explicit ThreadPool(uint32_t size) : shares_(size) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  void ParallelFor(size_t count, NnslTask task, void* context) noexcept;

 private:
  // Twice the usual cache line, since x86 fetches lines in pairs and some Arm cores have wide ones.
  static constexpr size_t kLineBytes = 128;

  struct Range {
    uint32_t begin;
    uint32_t end;
  };

  struct alignas(kLineBytes) Share {
    alignas(sizeof(Range)) std::atomic<Range> unclaimed = Range{};
    std::atomic<uint32_t> unfinished = 0;
    std::atomic<uint32_t> call = 0;  // Changes when there is new work. Its owner spins on it.
    // Read only by a thread that holds a claim, which keeps the call from ending.
    NnslTask task = nullptr;
    void* context = nullptr;
  };

  uint32_t ThreadsFor(size_t count);
  void Distribute(uint32_t threads, size_t count, NnslTask task, void* context);
  void RunAll(uint32_t threads, uint32_t thread);
  void RunShare(uint32_t owner, uint32_t thread);
  void StartWorkers();
  void WakeWorkers();
  void Work(uint32_t thread);
  uint32_t AwaitCall(const Share& share, uint32_t last_call);

  std::vector<Share> shares_;
  std::atomic<bool> stopping_ = false;
  std::atomic<uint32_t> someone_sleeps_ = 0;  // A futex.

  alignas(kLineBytes) std::atomic<bool> busy_ = false;  // Guards the rest, as a lock would.
  std::atomic<uint32_t> crowded_calls_ = 0;  // How many more calls leave a core to another caller.
  uint32_t calls_ = 0;
  bool started_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace nnsl

#endif  // NNSL_HAL_HOST_THREAD_POOL_H_
