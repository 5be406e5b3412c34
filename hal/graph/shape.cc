#include "hal/graph/shape.h"

namespace nnsl {

std::string Shape::ToString() const {
  if (!has_rank()) return "[...]";
  std::string text = "[";
  for (int axis = 0; axis < rank; ++axis) {
    if (axis > 0) text += ", ";
    text += extents[axis] == kUnknown ? "?" : std::to_string(extents[axis]);
  }
  return text + "]";
}

std::optional<Shape> Merge(const Shape& a, const Shape& b) {
  if (!a.has_rank()) return b;
  if (!b.has_rank()) return a;
  if (a.rank != b.rank) return std::nullopt;
  Shape merged = a;
  for (int axis = 0; axis < a.rank; ++axis) {
    if (a[axis] == kUnknown) {
      merged[axis] = b[axis];
    } else if (b[axis] != kUnknown && a[axis] != b[axis]) {
      return std::nullopt;
    }
  }
  return merged;
}

std::optional<Shape> Broadcast(const Shape& a, const Shape& b) {
  Shape result = a.rank >= b.rank ? a : b;
  const Shape& shorter = a.rank >= b.rank ? b : a;
  for (int axis = 0; axis < shorter.rank; ++axis) {
    int32_t& extent = result[result.rank - shorter.rank + axis];
    if (extent == 1) {
      extent = shorter[axis];
    } else if (shorter[axis] != 1 && shorter[axis] != extent) {
      return std::nullopt;
    }
  }
  return result;
}

}  // namespace nnsl
