// The inner loops of packing weights that are bytes.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_GEMM_PACKING_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_GEMM_PACKING_H_

#include <cstdint>
#include <span>

namespace nnsl::cpu::simd {

// Write each (stored ^ flip) - zero, and return their sum. Both may wrap.
uint32_t DecodeWeights(std::span<const uint8_t> stored, uint8_t flip, int32_t zero, int8_t* to);
uint32_t DecodeWeights(std::span<const uint8_t> stored, uint8_t flip, int32_t zero, int16_t* to);

// Lowers a sentinel's pairs of bytes until they saturate downwards whenever the column's pairs
// saturate at all. It reads and writes up to a vector beyond.
void LowerSentinel(const int8_t* column, std::span<int16_t> sentinel);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_GEMM_PACKING_H_
