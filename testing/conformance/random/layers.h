// Operations with their weights and parameters, as parts of single cases and of networks.
#ifndef NNSL_TESTING_CONFORMANCE_RANDOM_LAYERS_H_
#define NNSL_TESTING_CONFORMANCE_RANDOM_LAYERS_H_

#include <cstdint>
#include <vector>

#include "testing/conformance/random/case_builder.h"
#include "testing/conformance/random/shapes.h"

namespace nnsl::conformance {

inline constexpr int32_t kLinear = ANEURALNETWORKS_FUSED_NONE;

// A FuseCode.
int32_t AnyFusedActivation(Dice& dice);

// A format for what the operation makes of `x`: the one that it prescribes, or else any.
Format ResultFormat(CaseBuilder& b, int32_t code, Id x);

// An operation with the one input.
Id Unary(CaseBuilder& b, int32_t code, Id x);

// One of the activations that are operations of their own.
Id AnyActivation(CaseBuilder& b, Id x);

// ADD, SUB, MUL or DIV.
Id Arithmetic(CaseBuilder& b, int32_t code, Id x, Id y, int32_t activation = kLinear);

Id Reshape(CaseBuilder& b, Id x, const Shape& shape);
Id Transpose(CaseBuilder& b, Id x, const std::vector<int32_t>& order);
Id Mean(CaseBuilder& b, Id x, const std::vector<int32_t>& axes, bool keep_axes);
Id Concatenate(CaseBuilder& b, Ids parts, int axis);

// The operands that place a window, in the order of every signature: its padding, then its strides.
void AppendPlacement(CaseBuilder& b, const Window& window, Ids& inputs);

// A filter for `x`, of which `fan_in` elements meet in each output, and its bias. The channels are
// along `channel_axis`.
struct Filter {
  Id weights;
  Id bias;
};
struct FilterLayout {
  Shape shape;
  int fan_in = 1;
  int channel_axis = 0;
  bool may_be_per_channel = true;
  bool dequantized = false;  // Float weights come from DEQUANTIZE of an 8-bit constant.
};
Filter MakeFilter(CaseBuilder& b, Id x, const FilterLayout& layout);

Id Convolution(CaseBuilder& b, Id x, const Window& window, int channels,
               int32_t activation = kLinear, bool dequantized = false);
Id Depthwise(CaseBuilder& b, Id x, const Window& window, int multiplier = 1,
             int32_t activation = kLinear, bool dequantized = false);
// FULLY_CONNECTED along the last axis of `x`.
Id Dense(CaseBuilder& b, Id x, int units, int32_t activation = kLinear, bool dequantized = false);
Id Pool(CaseBuilder& b, int32_t code, Id x, const Window& window, int32_t activation = kLinear);

// How RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR map an output pixel to the input.
enum class Sampling { kPlain, kAlignCorners, kHalfPixel };
Sampling AnySampling(Dice& dice);

// `width` and `height` are operands: both extents, or both scales.
Id Resize(CaseBuilder& b, int32_t code, Id x, Id width, Id height, Sampling sampling,
          bool nchw = false);

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_RANDOM_LAYERS_H_
