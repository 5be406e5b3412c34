// The transforms of Winograd's minimal filtering. F(m, r) gets m outputs of an r-tap filter from
// n = m + r - 1 products, by evaluating the input and the filter as polynomials at n points.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_WINOGRAD_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_WINOGRAD_H_

#include <array>
#include <cstdint>
#include <numbers>
#include <span>

#include "plugins/onednn/simd/output_stage.h"

namespace nnsl::cpu::simd {

struct WinogradScheme {
  int outputs;  // m
  int taps;     // r
  bool square;  // It applies to both axes, and not only to one.

  constexpr int points() const { return outputs + taps - 1; }
  constexpr int positions() const { return square ? points() * points() : points(); }

  // The points are 0, then plus and minus each of these, then infinity. Rounding errors are least
  // when they lie close to 1 and come in reciprocal pairs.
  constexpr double Point(int pair) const {
    if (points() == 6) return pair == 0 ? 1 / std::numbers::sqrt2 : std::numbers::sqrt2;
    return pair == 0 ? 1 : pair == 1 ? 0.5 : 2;
  }
};

inline constexpr std::array<WinogradScheme, 6> kWinogradSchemes = {
    {{2, 3, true}, {4, 3, true}, {2, 5, true}, {4, 3, false}, {4, 5, false}, {2, 7, false}}};
inline constexpr int kMostPositions = 36;

// The sum of consecutive rows, each times its factor, with which a filter is transformed.
void CombineRows(const float* rows, std::span<const float> factors, int64_t length, float* to);

// A tile's pixels go row by row. Its transform has `channels` for each position, `stride` floats
// apart. There is at least a vector of channels.

void TransformInputTile(int scheme, const float* const* pixels, int64_t channels, float* transform,
                        int64_t stride);

// Adds the biases and any residuals, which is a null pointer or like `pixels`.
void TransformOutputTile(int scheme, const float* transform, int64_t stride, int64_t channels,
                         const float* biases, const float* const* residuals,
                         const OutputStage* stage, float* const* pixels);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_WINOGRAD_H_
