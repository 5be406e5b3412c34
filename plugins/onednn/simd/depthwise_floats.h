// The inner loops of depthwise convolution on float32. Channels lie across the lanes, and a tile of
// outputs slides along each line of the input, so that every input is loaded once for all the taps
// that use it.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_DEPTHWISE_FLOATS_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_DEPTHWISE_FLOATS_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "plugins/onednn/simd/output_stage.h"

namespace nnsl::cpu::simd {

inline constexpr int kMostTapsInLine = 7;

// Whether a line may have that many taps and that stride. One tap with a stride of 1 always may.
constexpr bool CanSlide(int taps, int stride) {
  return (taps == 3 || taps == 5 || taps == 7) && stride <= 2;
}

// Columns of a value for each channel. Tap k of output x reads column x * stride + k.
struct Line {
  uintptr_t column_zero = 0;
  int64_t begin = 0;  // The columns that exist. The rest add nothing.
  int64_t end = 0;
  int64_t weights = 0;   // The offset in bytes of its taps, among a vector of channels' weights.
  uint32_t present = 0;  // For the kernel's own use.
};

struct FloatRow {
  std::span<Line> lines;
  int taps = 1;
  int stride = 1;
  int64_t column_bytes = 0;
  int64_t outputs = 0;
  int64_t channels = 0;
  // For each vector of channels: the biases, and the lines' taps. The last vector overlaps the one
  // before. With less than a vector, the lines are read beyond their ends.
  const std::byte* weights = nullptr;
  int64_t weight_stride = 0;
  Destination destination;
};

void ConvolveFloatRow(const FloatRow& row);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_DEPTHWISE_FLOATS_H_
