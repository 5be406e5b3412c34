// Everything that is decided about a graph before it runs.
#ifndef NNSL_PLUGINS_ONEDNN_PLAN_H_
#define NNSL_PLUGINS_ONEDNN_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "plugins/onednn/kernel.h"
#include "plugins/onednn/schedule.h"

namespace nnsl::cpu {

// One node of the legalized graph.
struct Step {
  KernelPointer kernel;             // Null if the node's output is a view of its input.
  std::vector<Location> locations;  // Of its inputs, and then of its outputs.
  size_t input_count = 0;
  std::vector<uint32_t> operations;
};

struct Plan {
  // Task::buffers holds these two, then the request's inputs, and then its outputs.
  static constexpr uint32_t kAbsolute = 0;  // Always zero, so that an offset is an address.
  static constexpr uint32_t kArena = 1;
  static constexpr uint32_t kFirstInput = 2;

  std::vector<Step> steps;
  std::vector<Stage> stages;
  size_t input_count = 0;
  size_t output_count = 0;
  size_t streamed_tensors = 0;
  size_t arena_bytes = 0;
  size_t thread_bytes = 0;                             // Each thread's scratch area and rings.
  size_t threads = 1;                                  // How many need that.
  std::vector<std::shared_ptr<const void>> constants;  // Folded ones that kernels read as they run.
};

// For a graph that has been legalized. Its weights are packed when the pool is filled.
Plan MakePlan(const ir::Graph& graph, ir::ConstantPool& pool);

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_PLAN_H_
