// The memory that executions change, of which each has its own.
#ifndef NNSL_PLUGINS_ONEDNN_WORKSPACE_H_
#define NNSL_PLUGINS_ONEDNN_WORKSPACE_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "plugins/onednn/pages.h"
#include "plugins/onednn/plan.h"

namespace nnsl::cpu {

struct Workspace {
  // Constants can share its huge pages. They come last, since every thread prefetches behind them.
  Workspace(const Plan& plan, size_t constant_bytes)
      : own_bytes(RoundUp(static_cast<int64_t>(plan.arena_bytes + plan.threads * plan.thread_bytes),
                          kVectorBytes)),
        memory(own_bytes + constant_bytes),
        buffers(Plan::kFirstInput + plan.input_count + plan.output_count) {
    buffers[Plan::kArena] = reinterpret_cast<uintptr_t>(memory.data());
  }

  std::byte* room_for_constants() const { return memory.data() + own_bytes; }

  size_t own_bytes;
  Pages memory;  // The arena, then each thread's, and then that room.
  std::vector<uintptr_t> buffers;
  const std::byte* constants = nullptr;  // Those that its executions read.
};

// Keeps as many workspaces as there have been executions at once. A caller gets the one that it had
// last if that is free, so steady callers write to no cache line of each other's.
class WorkspacePool {
  struct Entry : Workspace {
    using Workspace::Workspace;

    Entry* next = nullptr;
    std::atomic<std::thread::id> last_user = std::this_thread::get_id();
    alignas(128) std::atomic<bool> busy = true;  // Processors fetch lines in pairs.
  };
  struct Return {
    void operator()(Entry* entry) const { entry->busy.store(false, std::memory_order_release); }
  };

 public:
  using Lease = std::unique_ptr<Entry, Return>;

  WorkspacePool() = default;
  WorkspacePool(const WorkspacePool&) = delete;
  WorkspacePool& operator=(const WorkspacePool&) = delete;
  ~WorkspacePool() {
    for (Entry* entry = first_; entry != nullptr;) delete std::exchange(entry, entry->next);
  }

  // Null if none is free.
  Lease Take() {
    const std::thread::id caller = std::this_thread::get_id();
    for (const bool own : {true, false}) {
      for (Entry* entry = first_; entry != nullptr; entry = entry->next) {
        if ((own && entry->last_user != caller) || entry->busy.exchange(true)) continue;
        if (!own) entry->last_user = caller;
        return Lease(entry);
      }
    }
    return nullptr;
  }

  bool empty() const { return first_ == nullptr; }

  Lease Add(const Plan& plan, size_t constant_bytes) {
    Lease added(new Entry(plan, constant_bytes));
    while (!first_.compare_exchange_weak(added->next, added.get())) {
    }
    return added;
  }

 private:
  std::atomic<Entry*> first_ = nullptr;  // The list only grows.
};

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_WORKSPACE_H_
