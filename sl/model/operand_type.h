// The types and shapes that clients declare: NNAPI's, the deprecated OEM ones, and extensions'.
#ifndef NNSL_SL_MODEL_OPERAND_TYPE_H_
#define NNSL_SL_MODEL_OPERAND_TYPE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "hal/graph/shape.h"
#include "hal/graph/type.h"

namespace nnsl::sl {

// How the values of a type lie in memory.
struct Layout {
  size_t element_bytes = 0;
  bool is_tensor = false;

  // For a known shape that it admits.
  size_t Bytes(const Shape& shape) const { return shape.count() * element_bytes; }
  // The same, with 1 for each unknown extent.
  uint64_t LeastBytes(Shape shape) const;
  // Whether a shape from anywhere is well formed, and can be within the limit on size.
  bool Admits(const Shape& shape) const;

  // A vendor's element may have any size, and is aligned to the largest power of two in it.
  bool IsAligned(const void* data) const {
    const size_t alignment = std::min(element_bytes & -element_bytes, alignof(std::max_align_t));
    return (reinterpret_cast<uintptr_t>(data) & (alignment - 1)) == 0;
  }
};

// For a type that ReadOperandType has accepted.
Layout LayoutOf(Type type);

// A tensor's shape as NNAPI writes it, where an extent of 0, and a rank of 0, mean unknown.
absl::StatusOr<Shape> ReadDimensions(std::span<const uint32_t> dimensions);

// Checks a client's type by itself, and returns its shape.
absl::StatusOr<Shape> ReadOperandType(const ANeuralNetworksOperandType& type);

}  // namespace nnsl::sl

#endif  // NNSL_SL_MODEL_OPERAND_TYPE_H_
