// What convolutions do to their sums while those are still in registers.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_OUTPUT_STAGE_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_OUTPUT_STAGE_H_

#include <cstdint>
#include <limits>

namespace nnsl::cpu::simd {

struct Bounds {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
};

// With t = sum * the channel's factor for bytes, and r the residual's stored value:
//
//            without a residual          with one
//   float32  clamp(sum, last)            clamp(clamp(sum, first) + r, last)
//   bytes    clamp(t + offset, last)     clamp(round(clamp(t, first)) * result_factor
//                                              + r * residual_factor + offset, last)
//
// Bytes are rounded down, so `offset` has a half in it as well as the zero points.
struct OutputStage {
  Bounds first;
  Bounds last;
  float result_factor = 1;
  float residual_factor = 1;
  float offset = 0;
  // For bytes, these stand in for `last`. Each has its bound in all four of its bytes.
  uint32_t lowest = 0;
  uint32_t highest = UINT32_MAX;
};

// Where a convolution's results go. A pitch is in elements, from one pixel to the next.
struct Destination {
  void* output = nullptr;
  int64_t output_pitch = 0;
  const void* residual = nullptr;  // Or null.
  int64_t residual_pitch = 0;
  // A float32 product's residual may end before its output does, and is zero from there on.
  // A residual that is shorter than its output or than a vector may be read a vector beyond.
  int64_t residual_columns = 0;
  const OutputStage* stage = nullptr;  // If null, the sums are stored as they are, in 32 bits.
};

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_OUTPUT_STAGE_H_
