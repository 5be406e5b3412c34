// Threads for computations that their callers do not wait for.
//
// A task may block on a fence for as long as it likes, so none ever queues behind another: there is
// an idle thread for it, or a new one. A thread that finds no work for a second ends.
#ifndef NNSL_SL_RUN_BACKGROUND_H_
#define NNSL_SL_RUN_BACKGROUND_H_

#include "absl/status/status.h"

namespace nnsl::sl {

class BackgroundTask {
 public:
  // Has Run called on another thread. The task must live until Run has said that it is done.
  // Fails if no thread can be started.
  absl::Status Post();
  // Takes the task back if no thread has begun it, and says whether it did.
  bool Withdraw();

  virtual void Run() noexcept = 0;

 protected:
  ~BackgroundTask() = default;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_RUN_BACKGROUND_H_
