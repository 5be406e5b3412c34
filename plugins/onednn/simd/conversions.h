// Conversions of consecutive elements to another type. Each touches exactly `count` of them.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_CONVERSIONS_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_CONVERSIONS_H_

#include <cstddef>
#include <cstdint>

#include "hal/graph/type.h"

namespace nnsl::cpu::simd {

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

// The outputs of these overlap no input. False if an integer does not fit.
bool NarrowIntegers(const int64_t* from, size_t count, int32_t* to);
void WidenIntegers(const int32_t* from, size_t count, int64_t* to);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_CONVERSIONS_H_
