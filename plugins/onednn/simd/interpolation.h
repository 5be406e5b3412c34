// The two passes of bilinear resizing, on float32 or 8-bit images.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_INTERPOLATION_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_INTERPOLATION_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hal/graph/type.h"

namespace nnsl::cpu::simd {

// A point between two positions of an axis, `weight` of the way from the first to the second.
struct Sample {
  int32_t first;
  int32_t second;
  float weight;
};

// Makes a line, with one pixel for each sample of a row of `length` elements. A line has room for a
// float32 for each element, and for a vector beyond them unless its pixels are whole vectors.
void InterpolatePixels(Type type, const void* row, size_t length, size_t channels,
                       std::span<const Sample> samples, void* to);

// The same for float32 pixels that are much shorter than a vector. Each piece of the line is picked
// from a window of two vectors, by one vector of each of three tables.
struct NarrowSamples {
  struct Piece {
    int32_t window;  // Where it begins in the row.
    int32_t length;
  };
  std::vector<Piece> pieces;
  std::vector<int32_t> first;  // Positions in the window.
  std::vector<int32_t> second;
  std::vector<float> weights;
};
void InterpolateNarrowPixels(const float* row, const NarrowSamples& samples, float* to);

// Makes a row of the image from two lines.
void InterpolateRows(Type type, const void* first, const void* second, float weight, size_t length,
                     void* to);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_INTERPOLATION_H_
