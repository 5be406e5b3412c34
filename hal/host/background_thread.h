// Threads that the library starts inside somebody else's process.
#ifndef NNSL_HAL_HOST_BACKGROUND_THREAD_H_
#define NNSL_HAL_HOST_BACKGROUND_THREAD_H_

#include <pthread.h>

#include <csignal>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"

namespace nnsl {

// Starts a thread that takes none of the signals that are sent to the process, which are the
// application's. The name has at most 15 characters. Throws as std::thread does.
template <typename Body>
std::thread StartBackgroundThread(const char* name, Body body) {
  sigset_t blocked;
  sigfillset(&blocked);
  // A blocked fault would kill the process without running the application's crash handler.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) {
    sigdelset(&blocked, fault);
  }
  sigset_t before;
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  const absl::Cleanup restore = [&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); };
  return std::thread([name, body = std::move(body)]() mutable {
    pthread_setname_np(pthread_self(), name);
    body();
  });
}

}  // namespace nnsl

#endif  // NNSL_HAL_HOST_BACKGROUND_THREAD_H_
