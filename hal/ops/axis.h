// A tensor seen along one of its axes.
#ifndef NNSL_HAL_OPS_AXIS_H_
#define NNSL_HAL_OPS_AXIS_H_

#include <algorithm>
#include <cstdint>
#include <span>

#include "hal/graph/shape.h"

namespace nnsl {

// The tensor as [outer, extent, inner].
struct AxisView {
  int axis = 0;
  int64_t outer = 1;
  int32_t extent = 0;
  int64_t inner = 1;

  static AxisView Of(const Shape& shape, int axis) {
    return {axis, shape.Product(0, axis), shape[axis], shape.Product(axis + 1, shape.rank)};
  }
};

// `shape` with `replacement` in place of one axis. The result must be within kMaxRank.
constexpr Shape ReplaceAxis(const Shape& shape, int axis, const Shape& replacement) {
  Shape result(std::span(shape.begin(), axis));
  for (const int32_t extent : replacement) result.push_back(extent);
  for (int later = axis + 1; later < shape.rank; ++later) result.push_back(shape[later]);
  return result;
}

// `shape` with a new axis at that index. The result must be within kMaxRank.
constexpr Shape InsertAxis(const Shape& shape, int axis, int32_t extent) {
  Shape result = shape;
  result.push_back(extent);
  std::rotate(result.begin() + axis, result.end() - 1, result.end());
  return result;
}

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_AXIS_H_
