#include "hal/host/fork.h"

#include <pthread.h>

#include <memory>

namespace nnsl {
namespace {

// Both change only in a new child, which has one thread.
uint32_t generation = 0;
std::mutex renewal_mutex;

void EnterChild() {
  ++generation;
  std::construct_at(&renewal_mutex);
}

[[gnu::constructor]] void WatchForForks() { pthread_atfork(nullptr, nullptr, EnterChild); }

}  // namespace

uint32_t ForkGeneration() { return generation; }

void Mutex::Renew() {
  const std::lock_guard lock(renewal_mutex);
  if (generation_ == generation) return;
  std::construct_at(&mutex_);
  generation_ = generation;
}

}  // namespace nnsl
