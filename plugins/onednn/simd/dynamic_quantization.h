// The ends of a product whose activations are quantized as it runs.
#ifndef NNSL_PLUGINS_ONEDNN_SIMD_DYNAMIC_QUANTIZATION_H_
#define NNSL_PLUGINS_ONEDNN_SIMD_DYNAMIC_QUANTIZATION_H_

#include <cstddef>
#include <cstdint>

#include "plugins/onednn/simd/output_stage.h"

namespace nnsl::cpu::simd {

// The smallest bounds that hold all the values, and zero.
Bounds BoundsOf(const float* values, size_t count);

// Turns int32 sums into float32 in place: (sum - zero_point * weight_sum) * scale * scales + bias.
void Rescale(float scale, int32_t zero_point, const int32_t* weight_sums, const float* scales,
             const float* biases, size_t count, float* values);

}  // namespace nnsl::cpu::simd

#endif  // NNSL_PLUGINS_ONEDNN_SIMD_DYNAMIC_QUANTIZATION_H_
