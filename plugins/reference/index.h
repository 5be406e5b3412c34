// Addressing the elements of a tensor by one coordinate for each axis.
#ifndef NNSL_PLUGINS_REFERENCE_INDEX_H_
#define NNSL_PLUGINS_REFERENCE_INDEX_H_

#include <array>
#include <cstdint>

#include "hal/graph/shape.h"
#include "hal/ops/axis.h"

namespace nnsl::reference {

using Index = std::array<int32_t, kMaxRank>;

// Calls visit(offset, index) for each element, in row-major order.
template <typename Visit>
void ForEachIndex(const Shape& shape, const Visit& visit) {
  Index index = {};
  const int64_t count = shape.count();
  for (int64_t offset = 0; offset < count; ++offset) {
    visit(offset, index);
    for (int axis = shape.rank - 1; axis >= 0 && ++index[axis] == shape[axis]; --axis) {
      index[axis] = 0;
    }
  }
}

inline int64_t Offset(const Shape& shape, const Index& index) {
  int64_t offset = 0;
  for (int axis = 0; axis < shape.rank; ++axis) offset = offset * shape[axis] + index[axis];
  return offset;
}

// The offset in a tensor of `shape` that is broadcast to a tensor of `rank`, which `index` is in.
inline int64_t BroadcastOffset(const Shape& shape, const Index& index, int rank) {
  int64_t offset = 0;
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (shape[axis] != 1) offset = offset * shape[axis] + index[rank - shape.rank + axis];
  }
  return offset;
}

// Calls visit(offset in a, offset in b, offset in the output) for each element of the output.
template <typename Visit>
void ForEachBroadcast(const Shape& a, const Shape& b, const Shape& output, const Visit& visit) {
  ForEachIndex(output, [&](int64_t offset, const Index& index) {
    visit(BroadcastOffset(a, index, output.rank), BroadcastOffset(b, index, output.rank), offset);
  });
}

// Calls visit(lane, first) for each line of elements along the view's axis. `lane` counts them, and
// a line's elements are at first + i * view.inner.
template <typename Visit>
void ForEachLane(const AxisView& view, const Visit& visit) {
  for (int64_t lane = 0; lane < view.outer * view.inner; ++lane) {
    visit(lane, lane / view.inner * view.extent * view.inner + lane % view.inner);
  }
}

}  // namespace nnsl::reference

#endif  // NNSL_PLUGINS_REFERENCE_INDEX_H_
