// The shape of an operand, which may be partly unknown.
#ifndef NNSL_HAL_GRAPH_SHAPE_H_
#define NNSL_HAL_GRAPH_SHAPE_H_

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>

#include "nnsl/hal.h"

namespace nnsl {

inline constexpr int kMaxRank = NNSL_MAX_RANK;
inline constexpr int32_t kUnknown = NNSL_UNKNOWN;

// Every tensor is smaller than this, in bytes.
inline constexpr int64_t kTensorByteLimit = int64_t{1} << 32;

// An NnslShape that behaves like a small vector of extents. It never allocates; callers keep the
// rank within kMaxRank. The default is a scalar's shape.
struct Shape : NnslShape {
  constexpr Shape() : NnslShape{} {}
  constexpr Shape(const NnslShape& shape) : NnslShape(shape) {}  // NOLINT(*-explicit-*)
  constexpr Shape(std::initializer_list<int32_t> list) : Shape(std::span(list)) {}
  constexpr explicit Shape(std::span<const int32_t> list) : NnslShape{} {
    for (const int32_t extent : list) push_back(extent);
  }
  static constexpr Shape UnknownRank() { return NnslShape{.rank = kUnknown, .extents = {}}; }

  constexpr int32_t& operator[](int axis) { return extents[axis]; }
  constexpr int32_t operator[](int axis) const { return extents[axis]; }
  constexpr int32_t* begin() { return extents; }
  constexpr int32_t* end() { return extents + std::max(rank, 0); }
  constexpr const int32_t* begin() const { return extents; }
  constexpr const int32_t* end() const { return extents + std::max(rank, 0); }
  constexpr int32_t back() const { return extents[rank - 1]; }
  constexpr void push_back(int32_t extent) { extents[rank++] = extent; }

  constexpr bool has_rank() const { return rank != kUnknown; }
  // Whether the rank and every extent are known.
  constexpr bool is_known() const {
    return has_rank() && std::find(begin(), end(), kUnknown) == end();
  }

  // The product of the known extents of axes [first, last). It saturates at kTensorByteLimit, so
  // that a hostile shape fails a size check instead of wrapping around.
  constexpr int64_t Product(int first, int last) const {
    int64_t product = 1;
    for (int axis = first; axis < last; ++axis) {
      product = std::min(product * extents[axis], kTensorByteLimit);
    }
    return product;
  }
  // The number of elements of a known shape.
  constexpr int64_t count() const { return Product(0, rank); }

  // "[1, 224, ?, 3]", or "[...]" for an unknown rank.
  std::string ToString() const;

  friend constexpr bool operator==(const Shape& a, const Shape& b) {
    return a.rank == b.rank && std::equal(a.begin(), a.end(), b.begin());
  }
  template <typename Sink>
  friend void AbslStringify(Sink& sink, const Shape& shape) {
    sink.Append(shape.ToString());
  }
};

// All that `a` and `b` together say about one tensor, or nothing if they contradict each other.
std::optional<Shape> Merge(const Shape& a, const Shape& b);

// The result of broadcasting two known shapes, aligned at their last axes, if they allow it.
std::optional<Shape> Broadcast(const Shape& a, const Shape& b);

// For a positive divisor. A negative value gives some number that is not positive.
constexpr int64_t CeilDivide(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}
constexpr int64_t RoundUp(int64_t value, int64_t multiple) {
  return CeilDivide(value, multiple) * multiple;
}

}  // namespace nnsl

#endif  // NNSL_HAL_GRAPH_SHAPE_H_
