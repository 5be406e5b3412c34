// Functions from one byte to another. Each touches exactly `count` of them.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_BYTE_TABLES_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_BYTE_TABLES_H_

#include <cstddef>
#include <cstdint>

namespace nnsl::cpu::simd {

// to[i] = from[i] ^ bits. The output overlaps no input.
void FlipBits(uint8_t bits, const uint8_t* from, size_t count, uint8_t* to);

// to[i] = table[from[i]], for a table of 256 bytes. The output may be the input.
void LookUp(const uint8_t* table, const uint8_t* from, size_t count, uint8_t* to);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_BYTE_TABLES_H_
