#include "hal/host/host.h"

#include <pthread.h>

#include <memory>

#include "hal/graph/status.h"
#include "hal/host/fence.h"
#include "hal/host/log.h"
#include "hal/host/thread_count.h"
#include "hal/host/thread_pool.h"
#include "hal/host/trace.h"

namespace nnsl {
namespace {

// Never destroyed: other threads may still be computing while the process exits.
ThreadPool* pool = nullptr;

void ParallelFor(size_t count, NnslTask task, void* context) {
  pool->ParallelFor(count, task, context);
}

void TraceDriverSpan(const char* name, uint64_t begin, uint64_t end) { Trace(name, begin, end); }

NnslResult CreateDriverFence(int32_t* fence, NnslFenceSignal** signal) {
  return ToResultCode(CatchExceptions([&] { return CreateRawFence(fence, signal); }));
}

NnslHost MakeHost() {
  pool = new ThreadPool(ThreadCount());
  // A child has none of the workers, so it starts over in the same storage.
  pthread_atfork(nullptr, nullptr, [] { std::construct_at(pool, ThreadCount()); });
  return {
      .size = sizeof(NnslHost),
      .hal_version = {NNSL_HAL_MAJOR, NNSL_HAL_MINOR},
      .log = LogLine,
      .trace = IsTracing() ? TraceDriverSpan : nullptr,
      .thread_count = ThreadCount,
      .parallel_for = ParallelFor,
      .create_fence = CreateDriverFence,
      .signal_fence = SignalRawFence,
  };
}

}  // namespace

const NnslHost& Host() {
  static const NnslHost host = MakeHost();
  return host;
}

}  // namespace nnsl
