// The inner loops of depthwise convolution. Channels lie across the lanes, and a tile of outputs
// slides along each line of the input, so that every input is loaded once for all the taps that
// use it. For bytes, a line is several rows of the input side by side in each lane, so that one dot
// product takes that much of a column of the window.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_DEPTHWISE_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_DEPTHWISE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "plugins/onednn/simd/output_stage.h"

namespace nnsl::cpu::simd {

inline constexpr int kDepthwiseTile = 8;

// Whether a line may have that many taps and that stride. One tap with a stride of 1 always may.
constexpr bool CanSlide(int taps, int stride) {
  return (taps == 3 || taps == 5 || taps == 7) && stride <= 2;
}

// Columns of 32-bit lanes, one lane for each channel. Tap k of output x reads column x * stride +
// k.
struct Line {
  uintptr_t column_zero = 0;
  int64_t begin = 0;  // The columns that exist. The rest add nothing.
  int64_t end = 0;
  int64_t weights = 0;   // The offset in bytes of its taps, among a vector of channels' weights.
  uint32_t present = 0;  // For the kernel's own use.
};

struct DepthwiseRow {
  std::span<Line> lines;
  int taps = 1;
  int stride = 1;
  int64_t column_bytes = 0;
  int64_t outputs = 0;
  int64_t channels = 0;
  // For each vector of channels: the biases, for bytes the factors, and the lines' taps. The last
  // vector overlaps the one before. With less than a vector, the lines are read beyond their ends.
  const std::byte* weights = nullptr;
  int64_t weight_stride = 0;
  Destination destination;
};

void ConvolveFloatRow(const DepthwiseRow& row);
void ConvolveByteRow(const DepthwiseRow& row);

// What a line of bytes is made from: columns of as many rows as a lane holds, between columns of
// padding.
struct Interleaving {
  std::array<const uint8_t*, 4> rows;
  int64_t stride;  // From one column of a row to the next.
  int64_t channels;
  int64_t before;
  int64_t inside;
  int64_t after;
  uint8_t padding;
};

// It reads up to a vector beyond each column, and writes up to four beyond the line.
void InterleaveRows(const Interleaving& source, uint32_t* line);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_DEPTHWISE_H_
