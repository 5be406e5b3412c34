// How the kernels that only move elements cut up their work.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_MOVE_SIZES_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_MOVE_SIZES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "plugins/onednn/kernel.h"
#include "plugins/onednn/machine.h"

namespace nnsl::cpu {

inline double MovingCycles(size_t bytes, int64_t items) {
  return static_cast<double>(bytes) / 16 + static_cast<double>(items);
}

// Whether a node's tensors can all be in one core's cache.
inline bool FitsCache(const KernelSource& source) {
  size_t bytes = source.output().bytes();
  for (const ir::TensorId input : source.node.inputs) bytes += source.graph.tensors[input].bytes();
  return std::cmp_less(bytes, ThisMachine().l2_bytes * 7 / 8);
}

// How many units of that size to take at once, so that they stay in the cache while each of their
// parts is written.
inline int64_t BandOf(int64_t unit_bytes) { return std::max<int64_t>(1, 8192 / unit_bytes); }

// The longest of some axes among those whose positions are near each other. `bytes` lie behind each
// position of the last.
inline int LongestNearby(std::span<const int32_t> extents, int64_t bytes) {
  constexpr int64_t kNear = 16384;
  auto longest = static_cast<int>(extents.size()) - 1;
  for (int axis = longest; axis >= 0 && bytes <= kNear; bytes *= extents[axis--]) {
    if (extents[axis] > 2 * int64_t{extents[longest]} && extents[longest] < 16) longest = axis;
  }
  return longest;
}

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_MOVE_SIZES_H_
