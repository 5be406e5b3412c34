// The order in which kernels are called, and by which thread.
//
// Most kernels run whole, one after another. But where the tensors between some kernels are too
// large for the cache, those kernels form a chain and take turns, a band of rows at a time. Such a
// tensor never exists in full: each thread has a ring of its latest rows. This is what fuses the
// expansion, depthwise convolution and projection of an inverted residual block, and any other run
// of kernels that work row by row.
#ifndef NNSL_PLUGINS_ONEDNN_SCHEDULE_H_
#define NNSL_PLUGINS_ONEDNN_SCHEDULE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "plugins/onednn/kernel.h"

namespace nnsl::cpu {

struct Call {
  uint32_t node;
  Range units;
  int64_t first_row = 0;
  int slice = 0;
  int slices = 1;
};

// Work that is finished before the next stage begins. Its shares may run at once.
struct Stage {
  std::vector<std::vector<Call>> shares;
};

struct Ring {
  ir::TensorId tensor;
  int64_t rows;
  size_t offset;  // Among a thread's rings.
};

struct Schedule {
  std::vector<Stage> stages;
  std::vector<Ring> rings;
  size_t ring_bytes = 0;        // For each thread.
  std::vector<uint32_t> times;  // For ir::MemoryOptions.
};

// There is a kernel for each node, which is null if the node needs no work. The tensors that are
// `pinned` must exist in full.
Schedule MakeSchedule(const ir::Graph& graph, std::span<const KernelPointer> kernels,
                      const std::vector<bool>& pinned);

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_SCHEDULE_H_
