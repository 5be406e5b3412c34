// Moves items of any size between strided places. Nothing needs to be aligned, and each function
// writes exactly the items that it is given. It may also read what lies between two of them.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_MOVEMENT_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_MOVEMENT_H_

#include <cstdint>
#include <span>

namespace nnsl::cpu::simd {

// A grid of items. It covers a transposition, a slice, a reversal and a repetition alike.
struct Plane {
  // In bytes. Those of the source may be negative or 0.
  struct Strides {
    int64_t row = 0;
    int64_t column = 0;
  };

  int64_t bytes;  // Of an item.
  int64_t rows = 1;
  int64_t columns = 1;
  Strides from;
  Strides to;
  bool is_cached = false;  // A hint that both sides are likely to be in this core's cache.
};

void CopyPlane(const Plane& plane, const void* from, void* to);

// Consecutive runs of at least kShortestSpacedRun, which get gaps of a constant between them.
struct Spacing {
  int64_t run_bytes;
  std::span<const int64_t> gaps;  // In bytes: before each run of a unit, and after its last.
  uint64_t pattern;               // The constant, over and over.
};
inline constexpr int64_t kShortestSpacedRun = 64;

void CopySpaced(const Spacing& spacing, int64_t units, const void* from, void* to);

// Copies the items that have these numbers to consecutive places, for each of `tables` tables that
// are `table_bytes` apart.
struct Picks {
  int64_t bytes;  // Of an item.
  std::span<const int32_t> numbers;
  int64_t tables = 1;
  int64_t table_bytes = 0;
};

void CopyPicks(const Picks& picks, const void* from, void* to);
// The other way round, for one table.
void ReplacePicks(const Picks& picks, const void* from, void* to);

// Writes column j of a matrix of 4-byte elements as row j of another. Strides are in bytes.
inline void TransposeWords(const void* from, int64_t from_stride, int64_t rows, int64_t columns,
                           void* to, int64_t to_stride) {
  CopyPlane({4, columns, rows, {4, from_stride}, {to_stride, 4}}, from, to);
}

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_MOVEMENT_H_
