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
  bool has_window = false;
  int64_t depthwise_taps = 0;  // Of a depthwise convolution that the product feeds.
};

// How a variant of the shader multiplies.
struct Multiplier {
  int64_t quad_bytes;
  std::optional<MatrixShape> matrix;  // The cooperative matrix, if it uses one.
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
  double nanoseconds = 0;  // An estimate of the dispatch's time.

  int64_t Groups(const ProductSize& size) const;
  int64_t SharedBytes(const ProductSize& size, int64_t quad_bytes) const;
};

inline constexpr int64_t kMaxTileRows = 256;

// The tiling with the least estimated time. Large tiles reuse more of what they fetch, but a
// network with a batch of one has too few of them to occupy a GPU, and waits for memory instead.
// Small tiles whose threads take slices of the depth do better there.
Tiling ChooseTiling(const ProductSize& size, const Multiplier& multiplier,
                    const Capabilities& device);

// The same among tiles with exactly so many rows, a power of two. Nothing if none fits the device.
std::optional<Tiling> ChooseTilingOfRows(int64_t rows, const ProductSize& size,
                                         const Multiplier& multiplier, const Capabilities& device);

// The estimated time of a dispatch that only moves so many bytes, with the wait for the one before.
double EstimateTimeToMove(int64_t bytes, const Capabilities& device);

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_COMPILER_TILING_H_
