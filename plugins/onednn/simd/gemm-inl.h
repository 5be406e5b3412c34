// The loops that float32 and byte products share. Included once for each of Highway's targets.
#if defined(NNSL_PLUGINS_ONEDNN_SIMD_GEMM_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NNSL_PLUGINS_ONEDNN_SIMD_GEMM_INL_H_
#undef NNSL_PLUGINS_ONEDNN_SIMD_GEMM_INL_H_
#else
#define NNSL_PLUGINS_ONEDNN_SIMD_GEMM_INL_H_
#endif

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "plugins/onednn/simd/gemm.h"
#include "plugins/onednn/simd/output_stage-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {

// Steps through Rows.
struct RowCursor {
  const std::byte* line;
  int64_t x = 0;
  int64_t index = 0;

  HWY_INLINE const std::byte* Take(const Rows& rows) {
    const std::byte* row = line + x * rows.stride;
    ++index;
    if (++x == rows.width) {
      x = 0;
      line += rows.line_stride;
    }
    return row;
  }

  template <int kCount>
  HWY_INLINE void Take(const Rows& rows, const std::byte* (&taken)[kCount]) {
    if (HWY_UNLIKELY(x + kCount >= rows.width)) {
      NNSL_UNROLL
      for (int i = 0; i < kCount; ++i) taken[i] = Take(rows);
      return;
    }
    NNSL_UNROLL
    for (int i = 0; i < kCount; ++i) taken[i] = line + (x + i) * rows.stride;
    x += kCount;
    index += kCount;
  }
};

// A step of one row or of a narrow panel has so little arithmetic that its bookkeeping shows, so
// several share it.
inline constexpr int kUnrolledSteps = 4;
inline constexpr int kWidestUnrolled = kRegisters >= 32 ? 2 : 1;

// A panel with what it needs of its matrix.
struct PanelView {
  const std::byte* weights;
  const uint32_t* offsets;
  int32_t steps;
  int32_t run_steps;
  int32_t vectors;
  int32_t columns;
};

// One panel's progress through its rows.
struct Sweep {
  Rows rows;
  PanelView panel;
  Destination destination;
  RowCursor cursor;
  const std::byte* prefetch;
  int64_t prefetch_step;
  int32_t unrolled_steps;
  bool fetches_residual;
  // Of a panel that is narrower than a vector, the rows that may be stored as whole vectors all the
  // same, since the rows behind them are stored later.
  int64_t roomy_rows;
};

// Where a tile's vectors lie in their rows.
template <int kVectors>
class TileColumns {
 public:
  explicit TileColumns(const Sweep& sweep) : columns_(sweep.panel.columns) {}

  HWY_INLINE bool narrow() const { return kVectors == 1 && HWY_UNLIKELY(columns_ < kLanes); }
  HWY_INLINE bool overlap() const { return kVectors > 1 && columns_ < kVectors * kLanes; }
  HWY_INLINE size_t columns() const { return columns_; }
  HWY_INLINE size_t First(int vector) const {
    return vector == 0 || vector + 1 < kVectors ? vector * kLanes : columns_ - kLanes;
  }

 private:
  size_t columns_;
};

template <int kRows, int kVectors, typename Body>
HWY_INLINE void ForEachSum(const Body& body) {
  NNSL_UNROLL
  for (int r = 0; r < kRows; ++r) {
    NNSL_UNROLL
    for (int v = 0; v < kVectors; ++v) body(r, v);
  }
}

// Stores lanes(row, vector) for a tile that begins with that row.
template <int kRows, int kVectors, typename Element, typename Lanes>
HWY_INLINE void StoreTile(const Sweep& sweep, int64_t first, const Lanes& lanes) {
  const TileColumns<kVectors> tile(sweep);
  const int64_t pitch = sweep.destination.output_pitch;
  Element* output = static_cast<Element*>(sweep.destination.output) + first * pitch;
  if (tile.narrow() && first + kRows > sweep.roomy_rows) {
    return ForEachSum<kRows, 1>([&](int r, int) NNSL_INLINE_LAMBDA {
      StoreLanes(lanes(r, 0), output + r * pitch, tile.columns());
    });
  }
  ForEachSum<kRows, kVectors>([&](int r, int v) NNSL_INLINE_LAMBDA {
    StoreLanes(lanes(r, v), output + r * pitch + tile.First(v), Whole());
  });
}

// A residual is older than the rows, and so has often left the cache.
template <typename Lane, int kRows, int kVectors>
HWY_INLINE void FetchResidual(const Sweep& sweep, int64_t first) {
  constexpr size_t kBytes = std::is_integral_v<Lane> ? 1 : sizeof(Lane);
  const int64_t pitch = sweep.destination.residual_pitch * int64_t{kBytes};
  const auto* row = static_cast<const std::byte*>(sweep.destination.residual) + first * pitch;
  NNSL_UNROLL
  for (int r = 0; r < kRows; ++r, row += pitch) {
    NNSL_UNROLL
    for (size_t i = 0; i < kVectors * kLanes * kBytes; i += 64) __builtin_prefetch(row + i);
  }
}

// One of some steps that lie side by side in a row, in every lane.
template <typename Product>
HWY_INLINE auto Broadcast(const std::byte* first, int step) {
  if constexpr (requires { Product::Broadcast(first, step); }) {
    return Product::Broadcast(first, step);
  } else {
    typename Product::Lane lane;
    std::memcpy(&lane, first + step * sizeof lane, sizeof lane);
    return hn::Set(Product::kTag, lane);
  }
}

// Computes `tiles` times kRows rows. Product supplies the arithmetic, kHeaderVectors, Store,
// perhaps Begin, Broadcast and kMostVectors, and the kSpareRegisters that it does not need for
// itself.
template <typename Product, int kRows, int kVectors>
HWY_NOINLINE void MultiplyTiles(Sweep& shared, int64_t tiles) {
  using Lane = typename Product::Lane;
  using Sums = typename Product::Sums;
  constexpr auto kTag = Product::kTag;
  const auto* biases = reinterpret_cast<const Lane*>(shared.panel.weights);
  const int64_t prefetch_step = shared.prefetch_step;
  for (; tiles > 0; --tiles) {
    const int64_t first_row = shared.cursor.index;
    const std::byte* rows[kRows];
    shared.cursor.Take(shared.rows, rows);

    if (shared.fetches_residual) FetchResidual<Lane, kRows, kVectors>(shared, first_row);

    Sums sums[kRows][kVectors];
    if constexpr (requires { Product::Begin(sums, rows, shared.panel); }) {
      Product::Begin(sums, rows, shared.panel);
    } else {
      ForEachSum<kRows, kVectors>([&](int r, int v) NNSL_INLINE_LAMBDA {
        sums[r][v] = hn::Load(kTag, biases + v * kLanes);
      });
    }

    const Lane* weights = biases + Product::kHeaderVectors * kVectors * kLanes;
    const std::byte* prefetch = shared.prefetch;
    const uint32_t* step = shared.panel.offsets;
    const uint32_t* const end = step + shared.panel.steps;
    // One row has too few sums to hide the time that adding float32 takes, so steps take turns with
    // several sets of them.
    constexpr int kSets = kRows > 1 || !std::is_same_v<Lane, float> ? 1 : kVectors > 2 ? 2 : 4;
    Sums sets[kSets][kVectors];
    ForEachSum<kSets, kVectors>([&](int set, int v)
                                    NNSL_INLINE_LAMBDA { sets[set][v] = hn::Zero(kTag); });

    // `count` steps that lie side by side in each row.
    const auto multiply = [&](int count) NNSL_INLINE_LAMBDA {
      __builtin_prefetch(prefetch, 0, 2);
      prefetch += prefetch_step;
      const size_t offset = *step;
      NNSL_UNROLL
      for (int i = 0; i < count; ++i, weights += kVectors * kLanes) {
        Sums loaded[kVectors];
        NNSL_UNROLL
        for (int v = 0; v < kVectors; ++v) loaded[v] = hn::Load(kTag, weights + v * kLanes);
        NNSL_UNROLL
        for (int r = 0; r < kRows; ++r) {
          const auto x = Broadcast<Product>(rows[r] + offset, i);
          NNSL_UNROLL
          for (int v = 0; v < kVectors; ++v) {
            Sums& sum = i % kSets == 0 ? sums[r][v] : sets[i % kSets][v];
            sum = Product::MulAdd(x, loaded[v], sum);
          }
        }
      }
      step += count;
    };
    if constexpr (kRows == 1 || kVectors <= kWidestUnrolled) {
      for (int32_t left = shared.unrolled_steps; left > 0; left -= kUnrolledSteps)
        multiply(kUnrolledSteps);
      while (step != end) multiply(1);
    } else {
      do multiply(1);
      while (step != end);
    }
    shared.prefetch = prefetch;
    ForEachSum<kSets, kVectors>([&](int set, int v) NNSL_INLINE_LAMBDA {
      if (set > 0) sums[0][v] = hn::Add(sums[0][v], sets[set][v]);
    });

    Product::Store(sums, shared, first_row);
  }
}

using TileFunction = void (*)(Sweep&, int64_t);

template <typename Product, int kVectors, int kRows>
constexpr TileFunction TileOrNull() {
  if constexpr (requires { requires kVectors > Product::kMostVectors; }) {
    return nullptr;
  } else if constexpr (kRows <= TileRows(Product::kSpareRegisters, kVectors)) {
    return &MultiplyTiles<Product, kRows, kVectors>;
  }
  return nullptr;
}

template <typename Product, int... kIndex>
constexpr std::array<TileFunction, 32> TileFunctions(std::integer_sequence<int, kIndex...>) {
  return {TileOrNull<Product, kIndex / 8 + 1, kIndex % 8 + 1>()...};
}

// Tiles of two neighbouring heights, so that none is so short that it waits for its own sums.
struct Tiling {
  Tiling(uint32_t rows, uint32_t tallest) : tiles(1), height(rows) {
    if (rows <= tallest) return;
    tiles = (rows + tallest - 1) / tallest;
    height = rows / tiles;
    taller = rows % tiles;
  }

  uint32_t tiles;
  uint32_t height;
  uint32_t taller = 0;
};

struct NoPreparation {
  void operator()(const PanelView&) const {}
};

// It calls prepare(panel) before each panel.
template <typename Product, typename Prepare = NoPreparation>
HWY_INLINE void MultiplyPanels(const Rows& rows, const Matrix& matrix,
                               const Destination& destination, const Prepare& prepare = {}) {
  static constexpr auto kFunctions = TileFunctions<Product>(std::make_integer_sequence<int, 32>());
  const int64_t element_bytes =
      std::is_integral_v<typename Product::Lane> && destination.stage != nullptr ? 1 : 4;
  Sweep sweep = {rows, {.offsets = matrix.offsets, .run_steps = matrix.run_steps}, destination};
  // With one panel it is read in order, which the processor foresees.
  sweep.fetches_residual =
      destination.residual != nullptr && destination.residual_pitch > matrix.panels[0].columns;
  Tiling tiling(0, 0);
  const bool may_unroll =
      matrix.run_steps % kUnrolledSteps == 0 || matrix.run_steps == matrix.steps;
  sweep.unrolled_steps = may_unroll ? matrix.steps / kUnrolledSteps * kUnrolledSteps : 0;
  for (const Panel& panel : matrix.panels) {
    const uint32_t step_bytes = panel.vectors * kLanes * sizeof(float);
    if (std::exchange(sweep.panel.vectors, panel.vectors) != panel.vectors) {
      tiling = Tiling(rows.count, TileRows(Product::kSpareRegisters, panel.vectors));
      const bool unrolls = may_unroll && panel.vectors <= kWidestUnrolled;
      // The next panel is taken to be like this one, and its fetching is spread over all the tiles.
      const uint32_t bytes = step_bytes * (unrolls ? kUnrolledSteps : 1);
      sweep.prefetch_step =
          tiling.tiles == 1 ? 0 : std::min<uint32_t>(64, (bytes + tiling.tiles - 1) / tiling.tiles);
    }
    sweep.panel.steps = matrix.steps + (panel.repeats ? matrix.repeated_steps : 0);
    sweep.panel.weights = matrix.packed + panel.offset;
    sweep.panel.columns = panel.columns;
    sweep.destination.output =
        static_cast<std::byte*>(destination.output) + panel.first_column * element_bytes;
    if (destination.residual != nullptr) {
      sweep.destination.residual =
          static_cast<const std::byte*>(destination.residual) + panel.first_column * element_bytes;
      sweep.destination.residual_columns = destination.residual_columns - panel.first_column;
    }
    prepare(sweep.panel);
    sweep.cursor = {rows.data + panel.row_offset};
    sweep.prefetch =
        sweep.panel.weights +
        int64_t{Product::kHeaderVectors + matrix.steps + matrix.repeated_steps} * step_bytes;
    sweep.roomy_rows = destination.output_pitch == panel.columns ? rows.count - int64_t{kLanes} : 0;
    const TileFunction* by_rows = &kFunctions[(panel.vectors - 1) * 8];
    if (tiling.taller > 0) by_rows[tiling.height](sweep, tiling.taller);
    by_rows[tiling.height - 1](sweep, tiling.tiles - tiling.taller);
  }
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_GEMM_INL_H_
