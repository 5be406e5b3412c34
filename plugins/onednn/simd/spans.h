// Elementwise work on consecutive elements. Each function touches exactly `count` of them. Its
// output may be one of its inputs, unless it says otherwise.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_SPANS_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_SPANS_H_

#include <cstddef>
#include <cstdint>

#include "hal/graph/type.h"
#include "hal/sdk/compiler/expression.h"

namespace nnsl::cpu::simd {

struct Target {
  const char* name;
  int lanes;
  int registers;
  bool pairs_only;
};

// The target whose code every function in this folder runs.
Target ChosenTarget();

// How a tensor stores real values.
struct Format {
  Type type = Type::kFloat32;
  float scale = 1;
  int32_t zero_point = 0;

  template <typename Tensor>
  static Format Of(const Tensor& tensor) {
    return {tensor.type, tensor.scale, tensor.zero_point};
  }

  // For a quantized type.
  float RealOf(int32_t stored) const { return static_cast<float>(stored - zero_point) * scale; }
};

// From and to float32, as an ir::Expression loads and stores.
void Decode(const Format& format, const void* from, size_t count, float* to);
void Encode(const Format& format, const float* from, size_t count, void* to);

// One instruction that has arguments, on float32 or on int32.
void Apply(const ir::Instruction& instruction, const float* a, const float* b, const float* c,
           size_t count, float* to);
void Apply(const ir::Instruction& instruction, const int32_t* a, const int32_t* b, const int32_t* c,
           size_t count, int32_t* to);

// Short runs of instructions that are worth a pass of their own.
enum class Idiom {
  kCeiling,            // -floor(-a)
  kOrder,              // (a < b) - (b < a)
  kSquaredDifference,  // (a - b) * (a - b)
};
void Apply(Idiom idiom, const float* a, const float* b, size_t count, float* to);

// The outputs of these overlap no input. False if an integer does not fit.
bool NarrowIntegers(const int64_t* from, size_t count, int32_t* to);
void WidenIntegers(const int32_t* from, size_t count, int64_t* to);

// to[i] = from[i] ^ bits. The output overlaps no input.
void FlipBits(uint8_t bits, const uint8_t* from, size_t count, uint8_t* to);

// to[i] = table[from[i]], for a table of 256 bytes.
void LookUp(const uint8_t* table, const uint8_t* from, size_t count, uint8_t* to);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_SPANS_H_
