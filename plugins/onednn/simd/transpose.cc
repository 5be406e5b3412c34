#include "plugins/onednn/simd/transpose.h"

#include <algorithm>
#include <cstring>

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/transpose.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

constexpr int64_t kSide = kLanes;

// Interleaving row i with the one half the square away, log2(side) times over, transposes it.
HWY_INLINE void TransposeSquare(const uint8_t* from, int64_t from_stride, uint8_t* to,
                                int64_t to_stride) {
  Ints rows[kSide];
  NNSL_UNROLL
  for (int i = 0; i < kSide; ++i)
    rows[i] = hn::BitCast(kInt, hn::LoadU(kByte, from + i * from_stride));
  NNSL_UNROLL
  for (int span = 1; span < kSide; span *= 2) {
    Ints mixed[kSide];
    NNSL_UNROLL
    for (int i = 0; i < kSide; i += 2) {
      mixed[i] = hn::InterleaveWholeLower(kInt, rows[i / 2], rows[(i + kSide) / 2]);
      mixed[i + 1] = hn::InterleaveWholeUpper(kInt, rows[i / 2], rows[(i + kSide) / 2]);
    }
    NNSL_UNROLL
    for (int i = 0; i < kSide; ++i) rows[i] = mixed[i];
  }
  NNSL_UNROLL
  for (int i = 0; i < kSide; ++i)
    hn::StoreU(hn::BitCast(kByte, rows[i]), kByte, to + i * to_stride);
}

}  // namespace

void Transpose(const void* from, int64_t from_stride, int64_t rows, int64_t columns, void* to,
               int64_t to_stride) {
  const auto source = [&](int64_t y, int64_t x) {
    return static_cast<const uint8_t*>(from) + y * from_stride + x * 4;
  };
  const auto target = [&](int64_t y, int64_t x) {
    return static_cast<uint8_t*>(to) + x * to_stride + y * 4;
  };
  if (rows < kSide || columns < kSide) {
    const int64_t longer = std::max(rows, columns);
    for (int64_t first = 0; first < longer; first += 256) {
      for (int64_t across = 0; across < std::min(rows, columns); ++across) {
        for (int64_t along = first; along < std::min(longer, first + 256); ++along) {
          const auto [y, x] = rows < columns ? std::pair(across, along) : std::pair(along, across);
          std::memcpy(target(y, x), source(y, x), 4);
        }
      }
    }
    return;
  }
  // The last square of each axis overlaps the one before.
  for (int64_t top = 0; top < rows; top += kSide) {
    for (int64_t left = 0; left < columns; left += kSide) {
      const int64_t y = std::min(top, rows - kSide);
      const int64_t x = std::min(left, columns - kSide);
      TransposeSquare(source(y, x), from_stride, target(y, x), to_stride);
    }
  }
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(Transpose);

void TransposeWords(const void* from, int64_t from_stride, int64_t rows, int64_t columns, void* to,
                    int64_t to_stride) {
  HWY_DYNAMIC_DISPATCH(Transpose)(from, from_stride, rows, columns, to, to_stride);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
