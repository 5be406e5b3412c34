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

// A step of a panel of one vector has so little arithmetic that its bookkeeping shows, so several
// share it.
inline constexpr int kUnrolledSteps = 4;

// One panel's progress through its rows.
struct Sweep {
  Rows rows;
  Panel panel;
  Destination destination;
  RowCursor cursor;
  const std::byte* prefetch;
  int64_t prefetch_step;
  bool unrolled;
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

// Computes `tiles` times kRows rows. Product supplies the arithmetic, kHeaderVectors, Store,
// perhaps Begin, and the kSpareRegisters that it does not need for itself.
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
          Lane lane;
          std::memcpy(&lane, rows[r] + offset + i * sizeof lane, sizeof lane);
          const Sums x = hn::Set(kTag, lane);
          NNSL_UNROLL
          for (int v = 0; v < kVectors; ++v) sums[r][v] = Product::MulAdd(x, loaded[v], sums[r][v]);
        }
      }
      step += count;
    };
    if (kVectors == 1 && shared.unrolled) {
      do multiply(kUnrolledSteps);
      while (step != end);
    } else {
      do multiply(1);
      while (step != end);
    }
    shared.prefetch = prefetch;

    Product::Store(sums, shared, first_row);
  }
}

using TileFunction = void (*)(Sweep&, int64_t);

template <typename Product, int kVectors, int kRows>
constexpr TileFunction TileOrNull() {
  if constexpr (kRows <= TileRows(Product::kSpareRegisters, kVectors)) {
    return &MultiplyTiles<Product, kRows, kVectors>;
  }
  return nullptr;
}

template <typename Product, int... kIndex>
constexpr std::array<TileFunction, 32> TileFunctions(std::integer_sequence<int, kIndex...>) {
  return {TileOrNull<Product, kIndex / 8 + 1, kIndex % 8 + 1>()...};
}

template <typename Product>
HWY_INLINE void MultiplyPanel(const Rows& rows, const Panel& panel,
                              const Destination& destination) {
  static constexpr auto kFunctions = TileFunctions<Product>(std::make_integer_sequence<int, 32>());
  const TileFunction* by_rows = &kFunctions[(panel.vectors - 1) * 8];
  // Tiles of two neighbouring heights, so that none is so short that it waits for its own sums.
  const auto count = static_cast<uint32_t>(rows.count);
  const uint32_t tallest = TileRows(Product::kSpareRegisters, panel.vectors);
  const uint32_t tiles = (count + tallest - 1) / tallest;
  const uint32_t height = count / tiles;
  const uint32_t taller = count % tiles;

  // The next panel is taken to be like this one, and its fetching is spread over all the tiles.
  const uint32_t step_bytes = panel.vectors * kLanes * sizeof(float);
  const bool unrolled = panel.vectors == 1 && panel.run_steps % kUnrolledSteps == 0;
  const uint32_t prefetch_bytes = step_bytes * (unrolled ? kUnrolledSteps : 1);
  Sweep sweep = {rows,
                 panel,
                 destination,
                 {rows.data},
                 panel.weights + int64_t{Product::kHeaderVectors + panel.steps} * step_bytes,
                 tiles == 1 ? 0 : std::min<uint32_t>(64, (prefetch_bytes + tiles - 1) / tiles),
                 unrolled,
                 destination.output_pitch == panel.columns ? rows.count - int64_t{kLanes} : 0};
  if (taller > 0) by_rows[height](sweep, taller);
  by_rows[height - 1](sweep, tiles - taller);
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_GEMM_INL_H_
