// How a matrix product is divided among workgroups and threads. See shaders/product.comp.
#ifndef NNSL_PLUGINS_VULKAN_COMPILER_TILING_H_
#define NNSL_PLUGINS_VULKAN_COMPILER_TILING_H_

#include <cstdint>
#include <optional>

#include "plugins/vulkan/gpu/capabilities.h"

namespace nnsl::vulkan {

struct ProductSize {
  int64_t batches;
  int64_t rows;
  int64_t columns;
  int64_t quads;  // The depth, in fours.
};

// Every number but `stride` is a power of two. They mean what they do in shaders/interface.h.
struct Tiling {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  int64_t stride;
  int64_t block_rows;
  int64_t block_columns;
  int64_t slices;
  int64_t threads;

  int64_t Groups(const ProductSize& size) const;
  int64_t SharedBytes(int64_t quad_bytes) const;
};

// Large tiles reuse more of what they fetch, but a network with a batch of one has few of them. So
// tiles shrink until there are enough to occupy the device, and the threads that this frees take
// slices of the depth. `matrix` is the cooperative matrix to use, if any.
Tiling ChooseTiling(const ProductSize& size, int64_t quad_bytes,
                    const std::optional<MatrixShape>& matrix, const Capabilities& device);

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_COMPILER_TILING_H_
