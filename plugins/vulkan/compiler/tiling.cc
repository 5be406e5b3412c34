#include "plugins/vulkan/compiler/tiling.h"

#include <algorithm>
#include <bit>

#include "plugins/vulkan/compiler/builder.h"

namespace nnsl::vulkan {
namespace {

constexpr int64_t kMaxTileColumns = 64;
constexpr int64_t kMaxTileRows = 256;
// Below this edge a tile fetches more than it multiplies, however idle the device is.
constexpr int64_t kSmallTileEdge = 16;
// What the threads prefetch stays in their registers.
constexpr int64_t kMaxFetchesPerThread = 8;

int64_t PowerOfTwoAbove(int64_t n) { return static_cast<int64_t>(std::bit_ceil<uint64_t>(n)); }

// What multiplies: a thread, or a subgroup.
struct Unit {
  int64_t threads;
  int64_t min_rows;
  int64_t max_rows;
  int64_t columns;
  int64_t quads;    // The depth of one step.
  int64_t padding;  // Quads after each row in shared memory, so that rows begin in different banks.
};

Tiling TileWith(int64_t units, const Unit& unit, const ProductSize& size, int64_t busy_groups) {
  const int64_t area = units * unit.max_rows * unit.columns;
  Tiling tiling = {.block_columns = unit.columns};
  tiling.columns = std::clamp(PowerOfTwoAbove(size.columns), unit.columns,
                              std::min(kMaxTileColumns, area / unit.max_rows));
  tiling.rows = std::clamp(PowerOfTwoAbove(size.rows), unit.min_rows,
                           std::min(kMaxTileRows, area / tiling.columns));
  while (tiling.Groups(size) < busy_groups) {
    const bool can_narrow = tiling.columns > std::max(kSmallTileEdge, unit.columns);
    const bool can_shorten = tiling.rows > std::max(kSmallTileEdge, unit.min_rows);
    if (!can_narrow && !can_shorten) break;
    (can_narrow && (tiling.columns >= tiling.rows || !can_shorten) ? tiling.columns
                                                                   : tiling.rows) /= 2;
  }
  tiling.block_rows = std::min(tiling.rows, unit.max_rows);

  const int64_t blocks = tiling.rows / tiling.block_rows * (tiling.columns / unit.columns);
  const int64_t steps = PowerOfTwoAbove(DivideUp(size.quads, unit.quads));
  tiling.slices = std::clamp<int64_t>(steps / 2, 1, units / blocks);
  tiling.threads = blocks * tiling.slices * unit.threads;
  tiling.depth = steps * unit.quads;
  return tiling;
}

}  // namespace

int64_t Tiling::Groups(const ProductSize& size) const {
  return size.batches * DivideUp(size.rows, rows) * DivideUp(size.columns, columns);
}

int64_t Tiling::SharedBytes(int64_t quad_bytes) const {
  constexpr int64_t kSumBytes = 4;
  return (rows + columns) * (stride * quad_bytes + kSumBytes) + slices * rows * columns * kSumBytes;
}

Tiling ChooseTiling(const ProductSize& size, int64_t quad_bytes,
                    const std::optional<MatrixShape>& matrix, const Capabilities& device) {
  Unit unit = {.threads = 1, .min_rows = 1, .max_rows = 4, .columns = 4, .quads = 1, .padding = 1};
  if (matrix) {
    unit = {.threads = device.subgroup_size,
            .min_rows = matrix->rows,
            .max_rows = 2 * int64_t{matrix->rows},
            .columns = matrix->columns,
            .quads = matrix->depth / 4,
            .padding = 16 / quad_bytes};  // Rows of a cooperative matrix are 16-byte aligned.
  }
  // Take the deepest tile that fits, and failing that, use fewer units. One unit always fits.
  for (int64_t units = matrix ? device.max_subgroups : device.max_threads;; units /= 2) {
    Tiling tiling = TileWith(units, unit, size, device.busy_groups);
    for (;; tiling.depth /= 2) {
      tiling.stride = std::max(tiling.depth, unit.padding) + unit.padding;
      const bool shallowest = tiling.depth == tiling.slices * unit.quads;
      const bool few_fetches =
          (tiling.rows + tiling.columns) * tiling.depth <= kMaxFetchesPerThread * tiling.threads;
      const bool fits = tiling.SharedBytes(quad_bytes) <= device.shared_bytes;
      if (fits && (few_fetches || shallowest)) return tiling;
      if (shallowest) break;
    }
  }
}

}  // namespace nnsl::vulkan
