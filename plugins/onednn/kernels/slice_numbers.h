// Turns the indices of a gather or a scatter into the numbers of the slices that they name.
#ifndef NNSL_PLUGINS_ONEDNN_KERNELS_SLICE_NUMBERS_H_
#define NNSL_PLUGINS_ONEDNN_KERNELS_SLICE_NUMBERS_H_

#include <cstdint>
#include <span>
#include <type_traits>

#include "hal/graph/shape.h"

namespace nnsl::cpu {

// Each number takes one index for each of the extents. False if any is out of range. Each index is
// read once, since the caller could change it between a check and a use.
inline bool NumberSlices(const Shape extents, const int32_t* indices, std::span<int32_t> numbers) {
  const auto number = [&](auto depth) {
    uint32_t outside = 0;  // No branch, so that the compiler vectorises it.
    for (int32_t& slice : numbers) {
      uint32_t sum = 0;
      for (int axis = 0; axis < depth; ++axis) {
        const auto index = static_cast<uint32_t>(*indices++);
        outside |= index >= static_cast<uint32_t>(extents[axis]) ? 1 : 0;
        sum = sum * extents[axis] + index;
      }
      slice = static_cast<int32_t>(sum);
    }
    return outside == 0;
  };
  if (extents.rank == 1) return number(std::integral_constant<int, 1>());
  return extents.rank == 2 ? number(std::integral_constant<int, 2>()) : number(int{extents.rank});
}

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNELS_SLICE_NUMBERS_H_
