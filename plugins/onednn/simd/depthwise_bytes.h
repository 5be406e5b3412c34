// The inner loops of depthwise convolution on bytes. A block is one vector of bytes from a row of
// the output. Each step takes the same block from a few taps, interleaves them, and multiplies:
// four taps by a dot product, or two on a machine that has only pairs.
//
// Pairs are summed in 16 bits, twice as many at once as sums of 32 bits would be. So that they fit,
// each weight is split into two digits of kRadix, which have sums of their own until
// kStepsBetweenCarries have passed.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_DEPTHWISE_BYTES_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_DEPTHWISE_BYTES_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "plugins/onednn/simd/output_stage.h"

namespace nnsl::cpu::simd {

inline constexpr int kRadix = 23;
inline constexpr int kStepsBetweenCarries = 5;
static_assert(kRadix / 2 * (kRadix + 1) >= UINT8_MAX, "two digits reach every weight");
static_assert(2 * kStepsBetweenCarries * (kRadix / 2) * UINT8_MAX <= INT16_MAX, "sums fit");

// A block's weights are groups of four vectors: the biases, the factors, and one for each step. A
// step of pairs has two vectors of low digits and then two of high ones.
inline constexpr int kVectorsInGroup = 4;
inline constexpr int kHeaderGroups = 2;

// Interleaving works within 16 bytes. This is where it leaves byte `index` of a block of `size`,
// as a byte offset among consecutive vectors, once each byte has grown to a lane of `width`.
constexpr int64_t InterleavedOffset(int64_t index, int64_t size, int64_t width) {
  const int64_t lanes = 16 / width;
  return index % 16 / lanes * size + index / 16 * 16 + index % lanes * width;
}

// A block can slide down a square window, and then interleaves each row of the input once for all
// the outputs that use it. It has a step for the first taps of each row of the window. Any column
// that is left over follows: for dot products from the top, and for pairs as (0, 1) and (none, 2).
constexpr bool CanSlideDown(int size, int stride, bool pairs_only) {
  return (size == 3 || (size == 5 && !pairs_only)) && stride <= 2;
}
// The lines that a block touches on its way down must stay in the cache for its neighbour.
inline constexpr int64_t kMostSlidingRows = 16;

struct Tap {
  int64_t row;     // An index into ByteRows::inputs.
  int64_t offset;  // For the first output of a stretch.
};

// Consecutive outputs whose windows have the same taps in the padding.
struct Stretch {
  int64_t outputs;
  int64_t input_step;  // From one output's taps to the next one's.
};

struct Slide {
  int size = 0;  // Of the window, or 0 if blocks do not slide.
  int stride = 1;
  int64_t rows = 1;       // Of the output,
  int64_t row_pitch = 0;  // and the bytes from one to the next.
  // With dot products and a size of 3, the blocks that go on to a second set of steps on the same
  // taps.
  const uint8_t* doubled = nullptr;
  // With a size of 3 and a stride of 2 both ways: a block spans pixels, which are a power of two
  // from 4 bytes to half a vector, by picking every second one from two vectors.
  bool picks = false;
};

// One row of the output, or several if blocks slide.
struct ByteRows {
  const uint8_t* const* inputs;  // They are read up to a vector beyond the last tap.
  std::span<const Stretch> stretches;
  // For each stretch, those of each step. If blocks slide, those of the window's first row instead,
  // whose later rows are the following inputs.
  const Tap* taps;
  int64_t steps;
  int64_t channels;
  // Blocks of the channels, and of the following pixels' for as long as `blocks` lasts. If they end
  // where a pixel does, a block may span pixels.
  const std::byte* weights;
  int64_t blocks;
  int64_t slab_blocks;  // So many blocks are finished for the whole row before the next are begun.
  Slide slide;
  Destination destination;
  // With a pitch of `channels`: how much from a row's start on may be written, if it is written
  // again later.
  int64_t room;
  const uint8_t** scratch;  // For the taps of one stretch.
};

void ConvolveByteRows(const ByteRows& rows);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_DEPTHWISE_BYTES_H_
