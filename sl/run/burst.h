// What a client's ANeuralNetworksBurst is: a workspace that a series of executions shares. When
// they keep using the same memories, drivers get to bind their requests.
#ifndef NNSL_SL_RUN_BURST_H_
#define NNSL_SL_RUN_BURST_H_

#include <algorithm>
#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "sl/run/compilation.h"

namespace nnsl::sl {

class Burst {
 public:
  explicit Burst(std::shared_ptr<Compilation> compilation) : compilation_(std::move(compilation)) {}
  Burst(const Burst&) = delete;
  Burst& operator=(const Burst&) = delete;
  ~Burst() { compilation_->GiveBack(std::move(workspace_)); }

  const Compilation& compilation() const { return *compilation_; }

  // It serves one execution at a time, which holds it for the methods below.
  bool TryAcquire() { return !busy_.exchange(true, std::memory_order_acquire); }
  void Release() { busy_.store(false, std::memory_order_release); }

  std::unique_ptr<Workspace>& workspace() { return workspace_; }

  // Whether these arguments may be bound: they are those of last time, and all are in memories,
  // which the burst can keep alive. `plain` says that the request has no options.
  bool Repeats(std::span<const Argument> arguments, bool plain) {
    const auto is_same = [](const Argument& now, const Argument& before) {
      return (now.memory != nullptr || now.tensor.omitted) &&
             now.tensor.buffer == before.tensor.buffer && now.tensor.shape == before.tensor.shape;
    };
    if (plain && std::ranges::equal(arguments, last_, is_same)) return true;
    if (workspace_ != nullptr) workspace_->Unbind();
    last_.assign(arguments.begin(), arguments.end());
    return false;
  }

 private:
  std::shared_ptr<Compilation> compilation_;
  std::atomic<bool> busy_ = false;
  std::vector<Argument> last_;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_RUN_BURST_H_
