// Where each tensor of a graph lives while it runs.
#ifndef NNSL_HAL_SDK_COMPILER_MEMORY_PLAN_H_
#define NNSL_HAL_SDK_COMPILER_MEMORY_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hal/sdk/compiler/ir.h"

namespace nnsl::ir {

struct Place {
  enum Space { kNowhere, kInput, kOutput, kConstant, kArena } space = kNowhere;
  uint32_t index = 0;  // Which input or output; for a constant, the tensor that has the data.
  size_t offset = 0;   // In bytes, from the start of that buffer or of the arena.
};

// A tensor that a back end wants inside another, such as a piece of a concatenation. The part would
// otherwise be in the arena, lies in only one whole, and is not the output of a Reshape.
struct Nesting {
  TensorId part;
  TensorId whole;
  size_t offset;
};

struct MemoryOptions {
  size_t alignment = 64;  // Of every tensor in the arena that is not nested.
  // When each node runs, never decreasing. Nodes with the same time may overlap, so their tensors
  // share no memory. If empty, each node has a time of its own.
  std::span<const uint32_t> times;
  std::span<const Nesting> nestings;
  std::span<const TensorId> unplaced;  // Temporaries that the back end keeps elsewhere.
  size_t margin = 0;  // Bytes behind each tensor in the arena that nothing else uses meanwhile.
};

struct MemoryPlan {
  std::vector<Place> places;  // By TensorId.
  size_t arena_bytes = 0;
};

// Packs the temporaries into one arena, reusing memory as they die. A node's output overlaps none
// of its inputs, except that a Reshape's is its input, so Reshape nodes need no work. (Simplify
// puts a Copy wherever two of the client's buffers would have to be the same one.)
MemoryPlan PlanMemory(const Graph& graph, const MemoryOptions& options = {});

// For each tensor that a node uses, whether PlanMemory without options would put it in the arena.
std::vector<bool> FindArenaTensors(const Graph& graph);

}  // namespace nnsl::ir

#endif  // NNSL_HAL_SDK_COMPILER_MEMORY_PLAN_H_
