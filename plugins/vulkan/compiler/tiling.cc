#include "plugins/vulkan/compiler/tiling.h"

#include <algorithm>
#include <bit>

#include "plugins/vulkan/compiler/builder.h"

namespace nnsl::vulkan {
namespace {

constexpr int64_t kMaxTileColumns = 128;
// What the threads fetch ahead stays in their registers.
constexpr int64_t kMaxFetchesPerThread = 12;

// What one piece of work costs, in nanoseconds: of the core, which all its workgroups share, and
// of the thread that does it, which cannot go on meanwhile.
struct Cost {
  double core;
  double thread;
};

struct Costs {
  double dispatch;  // With the barrier before it.
  double round;     // Of the workgroups that a core holds at once.
  double step;      // Of a tile's depth, in each round: mostly the wait for memory.
  Cost fetch;       // Of a quad.
  Cost window;      // What finding that quad in an image adds.
  Cost byte;        // What each of its bytes adds.
  Cost product;     // Of two quads.
  Cost read;        // Of a byte of shared memory.
  Cost finish;      // Of a quad of sums.
  Cost slice;       // What each slice of that quad adds.
  Cost tap;         // What each tap of a depthwise window adds.
};

// Estimated for a core that runs 128 threads a cycle at 1.7 GHz. Only their ratios matter.
constexpr Costs kThreadCosts = {.dispatch = 2500,
                                .round = 400,
                                .step = 300,
                                .fetch = {0.03, 5},
                                .window = {0.04, 8},
                                .byte = {0.012, 0},
                                .product = {0.018, 1},
                                .read = {0.0015, 0.1},
                                .finish = {0.2, 50},
                                .slice = {0.12, 8},
                                .tap = {0.12, 8}};
constexpr Costs kMatrixCosts = [] {
  Costs costs = kThreadCosts;
  costs.product = {0.002, 0.1};
  costs.read = {0.004, 0.1};
  return costs;
}();
constexpr int64_t kResidentThreads = 1024;  // As many as a core has registers for.

int64_t PowerOfTwoAtLeast(int64_t n) { return static_cast<int64_t>(std::bit_ceil<uint64_t>(n)); }

// What multiplies: a thread, or a subgroup.
struct Unit {
  int64_t threads;
  int64_t most;  // In a workgroup.
  int64_t min_rows;
  int64_t max_rows;
  int64_t min_columns;
  int64_t max_columns;
  int64_t quads;    // The depth of one step.
  int64_t padding;  // Quads after each row in shared memory, so that rows begin in different banks.
};

Unit UnitOf(const Multiplier& multiplier, const Capabilities& device) {
  if (!multiplier.matrix) return {1, device.max_threads, 1, 8, 4, 4, 1, 1};
  const MatrixShape& matrix = *multiplier.matrix;
  return {.threads = device.subgroup_size,
          .most = device.max_subgroups,
          .min_rows = matrix.rows,
          .max_rows = 2 * int64_t{matrix.rows},
          .min_columns = matrix.columns,
          .max_columns = 2 * int64_t{matrix.columns},
          .quads = matrix.depth / 4,
          .padding = 16 / multiplier.quad_bytes};  // A matrix's rows are 16-byte aligned.
}

double EstimateTime(const Tiling& tiling, const ProductSize& size, const Multiplier& multiplier,
                    const Capabilities& device) {
  const Costs& costs = multiplier.matrix ? kMatrixCosts : kThreadCosts;
  const auto real = [](int64_t n) { return static_cast<double>(n); };
  const int64_t groups = CeilDivide(tiling.Groups(size), device.cores);  // On the busiest core.
  const double rounds = real(CeilDivide(groups, kResidentThreads / tiling.threads));
  // The time for so many pieces in each workgroup.
  const auto time = [&](const Cost& cost, int64_t pieces) {
    return real(groups * pieces) * cost.core +
           rounds * real(CeilDivide(pieces, tiling.threads)) * cost.thread;
  };
  const int64_t steps = CeilDivide(size.quads, tiling.depth);
  const int64_t fetches = (tiling.rows + tiling.columns) * tiling.depth;
  const int64_t products = tiling.rows * tiling.columns * tiling.depth;
  const int64_t reads = products / tiling.block_rows + products / tiling.block_columns;
  const int64_t results = tiling.rows * tiling.columns / 4;
  const double step =
      rounds * costs.step + time(costs.fetch, fetches) +
      time(costs.window, size.has_window ? tiling.rows * tiling.depth : 0) +
      time(costs.product, products) +
      real(multiplier.quad_bytes) * (time(costs.byte, fetches) + time(costs.read, reads));
  return costs.dispatch + rounds * costs.round + real(steps) * step + time(costs.finish, results) +
         real(tiling.slices) * time(costs.slice, results) +
         real(size.depthwise_taps) * time(costs.tap, results);
}

// Keeps the best of the tilings that it is shown.
class TilingSearch {
 public:
  TilingSearch(const ProductSize& size, const Multiplier& multiplier, const Capabilities& device)
      : size_(size), multiplier_(multiplier), device_(device), unit_(UnitOf(multiplier, device)) {}

  const Unit& unit() const { return unit_; }
  const std::optional<Tiling>& best() const { return best_; }

  void TryRows(int64_t rows) {
    const int64_t widest =
        std::clamp(PowerOfTwoAtLeast(size_.columns), unit_.min_columns, kMaxTileColumns);
    Tiling tiling = {.rows = rows};
    for (tiling.columns = unit_.min_columns; tiling.columns <= widest; tiling.columns *= 2) {
      for (tiling.block_rows = unit_.min_rows; tiling.block_rows <= std::min(rows, unit_.max_rows);
           tiling.block_rows *= 2) {
        for (tiling.block_columns = unit_.min_columns;
             tiling.block_columns <= std::min(tiling.columns, unit_.max_columns);
             tiling.block_columns *= 2) {
          TryBlocks(tiling);
        }
      }
    }
  }

 private:
  void TryBlocks(Tiling tiling) {
    const int64_t blocks = tiling.rows * tiling.columns / tiling.block_rows / tiling.block_columns;
    const int64_t deepest = PowerOfTwoAtLeast(CeilDivide(size_.quads, unit_.quads)) * unit_.quads;
    for (tiling.slices = 1; blocks * tiling.slices <= unit_.most; tiling.slices *= 2) {
      tiling.threads = blocks * tiling.slices * unit_.threads;
      if (tiling.threads < tiling.columns / 4) continue;  // Each finishes one quad of columns.
      const int64_t shallowest = tiling.slices * unit_.quads;
      for (tiling.depth = shallowest; tiling.depth <= deepest; tiling.depth *= 2) {
        tiling.stride = std::max(tiling.depth, unit_.padding) + unit_.padding;
        const int64_t fetches = (tiling.rows + tiling.columns) * tiling.depth;
        const bool is_least = blocks == 1 && tiling.depth == unit_.quads;
        if ((fetches > kMaxFetchesPerThread * tiling.threads && !is_least) ||
            tiling.SharedBytes(size_, multiplier_.quad_bytes) > device_.shared_bytes) {
          break;
        }
        tiling.nanoseconds = EstimateTime(tiling, size_, multiplier_, device_);
        if (!best_ || tiling.nanoseconds < best_->nanoseconds) best_ = tiling;
      }
    }
  }

  const ProductSize& size_;
  const Multiplier& multiplier_;
  const Capabilities& device_;
  Unit unit_;
  std::optional<Tiling> best_;
};

}  // namespace

int64_t Tiling::Groups(const ProductSize& size) const {
  return size.batches * CeilDivide(size.rows, rows) * CeilDivide(size.columns, columns);
}

int64_t Tiling::SharedBytes(const ProductSize& size, int64_t quad_bytes) const {
  constexpr int64_t kSumBytes = 4;
  constexpr int64_t kAlignmentBytes = 64;  // For the gaps between the shader's arrays.
  return (rows + columns) * (stride * quad_bytes + kSumBytes) +
         (slices * rows + size.depthwise_taps + 1) * columns * kSumBytes + kAlignmentBytes;
}

Tiling ChooseTiling(const ProductSize& size, const Multiplier& multiplier,
                    const Capabilities& device) {
  TilingSearch search(size, multiplier, device);
  const int64_t least = search.unit().min_rows;
  const int64_t most = std::clamp(PowerOfTwoAtLeast(size.rows), least, kMaxTileRows);
  for (int64_t rows = least; rows <= most; rows *= 2) search.TryRows(rows);
  return search.best().value();  // A tile of one unit always fits.
}

std::optional<Tiling> ChooseTilingOfRows(int64_t rows, const ProductSize& size,
                                         const Multiplier& multiplier, const Capabilities& device) {
  TilingSearch search(size, multiplier, device);
  search.TryRows(rows);
  return search.best();
}

double EstimateTimeToMove(int64_t bytes, const Capabilities& device) {
  const Costs& costs = kThreadCosts;
  return costs.dispatch + costs.round + costs.step +
         static_cast<double>(bytes) * costs.byte.core / device.cores;
}

}  // namespace nnsl::vulkan
