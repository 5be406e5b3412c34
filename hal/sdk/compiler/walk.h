// Walks part of a Copy's elements, as runs along its last axis.
#ifndef NNSL_HAL_SDK_COMPILER_WALK_H_
#define NNSL_HAL_SDK_COMPILER_WALK_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "hal/sdk/compiler/ir.h"

namespace nnsl::ir {

// Calls visit(done, source, length) for output elements [first, first + count). A run is `length`
// outputs from first + done, and reads the input from `source` in steps of the last stride.
template <typename Visit>
void WalkRuns(const Copy& copy, int64_t first, int64_t count, const Visit& visit) {
  const int last = copy.extents.rank - 1;
  std::array<int32_t, kMaxRank> position;
  int64_t row = copy.offset;  // The source of the current run along the last axis, from its start.
  // Counts fit 32 bits, where division is faster.
  auto rest = static_cast<uint32_t>(first);
  for (int axis = last; axis >= 0; --axis) {
    const auto extent = static_cast<uint32_t>(copy.extents[axis]);
    position[axis] = static_cast<int32_t>(rest % extent);
    rest /= extent;
    if (axis != last) row += position[axis] * copy.strides[axis];
  }
  int64_t skipped = position[last];
  for (int64_t done = 0; done < count; skipped = 0) {
    const int64_t length = std::min(copy.extents[last] - skipped, count - done);
    visit(done, row + skipped * copy.strides[last], length);
    done += length;
    for (int axis = last - 1; axis >= 0; --axis) {
      row += copy.strides[axis];
      if (++position[axis] < copy.extents[axis]) break;
      row -= copy.strides[axis] * position[axis];
      position[axis] = 0;
    }
  }
}

// The Copy that broadcasts `input` to `output`.
inline Copy MakeBroadcast(const Shape& input, const Shape& output) {
  return MakeCopy({output.begin(), output.end()}, BroadcastStrides(input, output), 0);
}

}  // namespace nnsl::ir

#endif  // NNSL_HAL_SDK_COMPILER_WALK_H_
