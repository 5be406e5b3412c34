// The transforms of Winograd's minimal filtering. F(m, r) gets m outputs of an r-tap filter from
// n = m + r - 1 products, by evaluating the input and the filter as polynomials at n points.
//
// Bytes are transformed into words, and their results are exact. Interpolation divides, so the
// output transform computes a multiple of each result, modulo 2^32. The multiple's odd factor has
// an inverse in that arithmetic, and its power of two costs that many of the result's bits.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_WINOGRAD_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_WINOGRAD_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <span>

#include "plugins/onednn/simd/output_stage.h"

namespace nnsl::cpu::simd {

struct WinogradScheme {
  int outputs;         // m
  int taps;            // r
  bool square;         // It applies to both axes, and not only to one.
  bool bytes = false;  // If so, it is square.

  constexpr int points() const { return outputs + taps - 1; }
  constexpr int positions() const { return square ? points() * points() : points(); }

  // The points are 0, then pairs of opposite sign, then infinity, which this leaves out. Rounding
  // errors are least when they lie close to 1 and come in reciprocal pairs.
  constexpr double Point(int index) const {
    if (index == 0) return 0;
    const int pair = (index - 1) / 2;
    const double sign = index % 2 == 1 ? 1 : -1;
    if (bytes) return sign * (pair + 1);
    if (points() == 6) return sign * (pair == 0 ? 1 / std::numbers::sqrt2 : std::numbers::sqrt2);
    return sign * (pair == 0 ? 1 : pair == 1 ? 0.5 : 2);
  }

  // The product of a point's distances from the other finite ones, which interpolation divides by.
  constexpr double Divisor(int index) const {
    double divisor = 1;
    for (int other = 0; other < points() - 1 && index < points() - 1; ++other) {
      if (other != index) divisor *= Point(index) - Point(other);
    }
    return divisor;
  }

  // For bytes: the least common multiple of the divisors, and the low bits that its square takes.
  constexpr uint32_t multiple() const { return points() == 4 ? 2 : 24; }
  constexpr int lost_bits() const { return 2 * std::countr_zero(multiple()); }
};

inline constexpr std::array<WinogradScheme, 8> kWinogradSchemes = {{{2, 3, true},
                                                                    {4, 3, true},
                                                                    {2, 5, true},
                                                                    {4, 3, false},
                                                                    {4, 5, false},
                                                                    {2, 7, false},
                                                                    {2, 3, true, true},
                                                                    {4, 3, true, true}}};
inline constexpr int kMostPositions = 36;

// The sum of rows of float32 or of words, each times its factor, with which a filter is
// transformed. The rows are `stride` bytes apart, and `bytes` is a whole number of vectors.
void CombineRows(bool words, const std::byte* rows, int64_t stride, std::span<const float> factors,
                 int64_t bytes, std::byte* to);

// The addresses of a tile's pixels, row by row. All tiles that lie inside their image share one
// list of offsets.
struct Pixels {
  uintptr_t origin = 0;
  const uintptr_t* offsets = nullptr;

  template <typename Element>
  Element* At(int pixel) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<Element*>(origin + offsets[pixel]);
  }
};

// A tile's transform has `channels` for each position, `stride` bytes
// apart. There is at least a vector of them.
void TransformInputTile(int scheme, Pixels pixels, int64_t channels, std::byte* transform,
                        int64_t stride);

struct OutputTile {
  const std::byte* transform;
  int64_t stride;
  int64_t channels;
  const void* biases;    // For bytes they are shifted left by the lost bits,
  const float* factors;  // and these go with them.
  const OutputStage* stage;
  Pixels residuals;  // With no offsets if there are none.
  Pixels pixels;
};

void TransformOutputTile(int scheme, const OutputTile& tile);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_WINOGRAD_H_
