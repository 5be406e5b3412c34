// Reading and writing tensors of any type, four elements (a quad) at a time.
//
// Buffers are arrays of 32-bit words, so no device feature is needed for narrow types. A Tensor is
// made of specialization constants, so the driver keeps one branch of each function below.
#ifndef NNSL_SHADERS_TENSOR_GLSL_
#define NNSL_SHADERS_TENSOR_GLSL_

#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_spirv_intrinsics : require

#include "interface.h"

// SignedZeroInfNanPreserve for float32. Without it, a driver may compile as if no value could be
// infinite or NaN. The plugin takes it out again for a device that does not know it.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);

layout(local_size_x_id = 0) in;
layout(push_constant) uniform Launch { uint first_group; };

// Three views of each buffer, in which one entry is a quad of 1-, 2- and 4-byte elements.
layout(binding = kInputBinding) readonly buffer Input1 { uint at[]; } input_words[kInputCount];
layout(binding = kInputBinding) readonly buffer Input2 { uvec2 at[]; } input_pairs[kInputCount];
layout(binding = kInputBinding) readonly buffer Input4 { uvec4 at[]; } input_quads[kInputCount];
layout(binding = kOutputBinding) buffer Output1 { uint at[]; } output_words;
layout(binding = kOutputBinding) writeonly buffer Output2 { uvec2 at[]; } output_pairs;
layout(binding = kOutputBinding) writeonly buffer Output4 { uvec4 at[]; } output_quads;
layout(binding = kFaultBinding) buffer Fault { uint fault; };

// One entry of a view. Every access goes through this, so that bounds can be checked: some devices
// forgive a step outside a buffer, and so hide it, while others stop the process's whole context.
#define ENTRY(view, index) view.at[Checked(index, view.at.length())]

uint Checked(uint index, uint entries) {
  if (!kChecksBounds || index < entries) return index;
  atomicOr(fault, kOutOfBoundsFault);
  return 0;
}

const uvec4 kLane = uvec4(0, 1, 2, 3);

uint GroupIndex() { return first_group + gl_WorkGroupID.x; }
uint ThreadIndex() { return GroupIndex() * kThreads + gl_LocalInvocationIndex; }

// Up to four consecutive elements.
struct Span {
  uint first;
  uint count;
};

// The indices of a span's elements. Spare lanes repeat the last, so they are always safe to load.
uvec4 Lanes(Span span) { return span.first + min(kLane, uvec4(span.count - 1)); }

// How many of the four positions from `first` on lie below `extent`.
uint CountBelow(uint first, uint extent) { return extent % 4 == 0 ? 4 : min(4, extent - first); }

// This thread's quad of the output, where each has one. False if it lies past the end.
bool ClaimQuad(out Span span) {
  span.first = ThreadIndex() * 4;
  span.count = CountBelow(span.first, kElements);
  return span.first < kElements;
}

struct Tensor {
  uint slot;
  uint format;
  bool aligned;
  float scale;
  int zero_point;
};

Tensor TensorAt(uint slot) {
  return Tensor(slot, kTensorFormat[slot], kTensorAligned[slot], kTensorScale[slot],
                kTensorZeroPoint[slot]);
}

uint ElementBits(Tensor tensor) {
  return tensor.format <= kInt32 ? 32 : tensor.format == kFloat16 ? 16 : 8;
}

uint PackBytes(uvec4 bytes) {
  bytes = (bytes & 0xff) << (8 * kLane);
  return bytes.x | bytes.y | bytes.z | bytes.w;
}

// Four float16, each the nearest to its value. A conversion that rounds towards zero, as AMD's
// packHalf2x16 does, has a bias that grows from layer to layer.
#if defined(COOPERATIVE) && !defined(EIGHT_BIT)
// RoundingModeRTE for float16, which every device that gets this variant has.
spirv_execution_mode(capabilities = [4467], 4462, 16);

uvec2 PackHalves(vec4 values) {
  const f16vec4 halves = f16vec4(values);
  return uvec2(packFloat2x16(halves.xy), packFloat2x16(halves.zw));
}
#else
// packHalf2x16 is given values that need no rounding.
uvec2 PackHalves(vec4 values) {
  const uvec4 bits = floatBitsToUint(values);
  const uvec4 magnitude = bits & 0x7fffffff;
  const uvec4 infinity = uvec4(0x7f800000);
  uvec4 rounded = (magnitude + 0xfff + (magnitude >> 13 & 1)) & ~0x1fff;
  rounded = mix(rounded, infinity, greaterThanEqual(rounded, uvec4(floatBitsToUint(65536.0))));
  rounded = mix(rounded, magnitude, greaterThan(magnitude, infinity));  // A NaN stays one.
  // Below 2^-14, float16 has a fixed step.
  const vec4 steps = roundEven(abs(values) * 16777216.0) * (1.0 / 16777216.0);
  rounded = mix(rounded, floatBitsToUint(steps), lessThan(magnitude, uvec4(113 << 23)));
  values = uintBitsToFloat(rounded | (bits ^ magnitude));
  return uvec2(packHalf2x16(values.xy), packHalf2x16(values.zw));
}
#endif

vec4 UnpackHalves(uvec2 halves) { return vec4(unpackHalf2x16(halves.x), unpackHalf2x16(halves.y)); }

// The word that holds each element. Nothing is computed from them, so a shader that calls this early
// does not wait for memory until it calls BitsIn.
uvec4 LoadWords(Tensor tensor, uvec4 indices) {
  const uint width = ElementBits(tensor);
  if (!tensor.aligned) {
    uvec4 words;
    [[unroll]] for (uint lane = 0; lane < 4; ++lane) {
      words[lane] = ENTRY(input_words[tensor.slot], indices[lane] / (32 / width));
    }
    return words;
  }
  if (width == 32) return ENTRY(input_quads[tensor.slot], indices.x / 4);
  if (width == 16) return ENTRY(input_pairs[tensor.slot], indices.x / 4).xxyy;
  return uvec4(ENTRY(input_words[tensor.slot], indices.x / 4));
}

// The elements as they are stored, extended with zeros.
uvec4 BitsIn(Tensor tensor, uvec4 words, uvec4 indices) {
  const uint width = ElementBits(tensor);
  const uvec4 position = (tensor.aligned ? kLane : indices) % (32 / width);
  return (words >> (position * width)) & (~0u >> (32 - width));
}

uvec4 LoadBits(Tensor tensor, uvec4 indices) {
  return BitsIn(tensor, LoadWords(tensor, indices), indices);
}

// The stored integers of a tensor that is not floating point.
ivec4 LoadIntegers(Tensor tensor, uvec4 indices) {
  const ivec4 bits = ivec4(LoadBits(tensor, indices));
  return tensor.format == kInt8 ? bitfieldExtract(bits, 0, 8) : bits;
}

// The values in units of the tensor's scale.
vec4 Unscaled(Tensor tensor, uvec4 bits) {
  if (tensor.format == kFloat32) return uintBitsToFloat(bits);
  if (tensor.format == kFloat16) return UnpackHalves(bits.xz | bits.yw << 16);
  if (tensor.format == kBool) return vec4(notEqual(bits, uvec4(0)));
  const ivec4 stored = tensor.format == kInt8 ? bitfieldExtract(ivec4(bits), 0, 8) : ivec4(bits);
  return vec4(stored - tensor.zero_point);
}

vec4 LoadUnscaled(Tensor tensor, uvec4 indices) {
  return Unscaled(tensor, LoadBits(tensor, indices));
}

vec4 LoadReals(Tensor tensor, uvec4 indices) {
  return LoadUnscaled(tensor, indices) * tensor.scale;
}

// Writes the low bits of each lane to the output.
void StoreBits(Span span, uvec4 bits) {
  const Tensor tensor = TensorAt(kOutputSlot);
  const uint width = ElementBits(tensor);
  const uint mask = ~0u >> (32 - width);
  bits &= mask;
  if (tensor.aligned || (span.first % 4 == 0 && span.count == 4)) {
    if (width == 32) {
      ENTRY(output_quads, span.first / 4) = bits;
    } else if (width == 16) {
      ENTRY(output_pairs, span.first / 4) = bits.xz | bits.yw << 16;
    } else {
      ENTRY(output_words, span.first / 4) = PackBytes(bits);
    }
    return;
  }
  for (uint lane = 0; lane < span.count; ++lane) {
    const uint index = span.first + lane;
    if (width == 32) {
      ENTRY(output_words, index) = bits[lane];
    } else {
      // Other threads may be writing the rest of this word.
      const uint per_word = 32 / width;
      const uint shift = index % per_word * width;
      atomicAnd(ENTRY(output_words, index / per_word), ~(mask << shift));
      atomicOr(ENTRY(output_words, index / per_word), bits[lane] << shift);
    }
  }
}

// To the nearest whole number, with ties away from zero. GLSL's round leaves ties to the device.
vec4 RoundAway(vec4 x) { return trunc(x + sign(x) * 0.49999997); }

// Converts to the output's type, and writes.
void StoreReals(Span span, vec4 values) {
  const Tensor tensor = TensorAt(kOutputSlot);
  uvec4 bits;
  if (tensor.format == kFloat32) {
    bits = floatBitsToUint(values);
  } else if (tensor.format == kFloat16) {
    bits = PackHalves(values).xxyy >> (kLane % 2 * 16);
  } else if (tensor.format == kBool) {
    bits = uvec4(notEqual(values, vec4(0)));
  } else if (tensor.format == kInt32) {
    const float limit = 2147483648.0;
    const ivec4 whole = ivec4(max(RoundAway(values), -limit));
    bits = uvec4(mix(whole, ivec4(0x7fffffff), greaterThanEqual(values, vec4(limit))));
  } else {
    const float lowest = tensor.format == kInt8 ? -128 : 0;
    const vec4 level = RoundAway(values / tensor.scale) + tensor.zero_point;
    bits = uvec4(ivec4(clamp(level, lowest, lowest + 255)));
  }
  StoreBits(span, bits);
}

#endif  // NNSL_SHADERS_TENSOR_GLSL_
