// What the shaders with a filter share.
#ifndef NNSL_SHADERS_FILTER_GLSL_
#define NNSL_SHADERS_FILTER_GLSL_

#include "tensor.glsl"

const uint kInputSlot = 0;
const uint kFilterSlot = 1;
const uint kBiasSlot = 2;
const uint kScalesSlot = 3;

// The real value of one unit of a sum of products, and of the bias, in these output channels.
vec4 ScaleOfSums(uvec4 channels) {
  const vec4 filter_scale = kHasChannelScales ? LoadUnscaled(TensorAt(kScalesSlot), channels)
                                              : vec4(kTensorScale[kFilterSlot]);
  return kTensorScale[kInputSlot] * filter_scale;
}

#endif  // NNSL_SHADERS_FILTER_GLSL_
