// Binds the weights of products and filters, packing those that are constants.
#ifndef NNSL_PLUGINS_VULKAN_COMPILER_FACTORS_H_
#define NNSL_PLUGINS_VULKAN_COMPILER_FACTORS_H_

#include <cstdint>

#include "plugins/vulkan/compiler/builder.h"

namespace nnsl::vulkan {

// The right factor: `batches` matrices, one after another, of [taps * channels, columns].
struct RightLayout {
  int64_t batches = 1;
  int64_t columns = 1;
  int64_t taps = 1;
  int64_t channels = 1;
  bool by_column = true;  // Whether each column is contiguous, as in a filter.

  int64_t depth() const { return taps * channels; }
  int64_t quads() const { return taps * CeilDivide(channels, 4); }
  int64_t column_stride() const { return by_column ? depth() : 1; }
  int64_t channel_stride() const { return by_column ? 1 : columns; }
  int64_t Index(int64_t batch, int64_t column, int64_t position) const {
    return batch * columns * depth() + column * column_stride() + position * channel_stride();
  }
};

// Each binds the next slot, if the node has such an operand.
void ReadRight(DispatchBuilder& dispatch, const RightLayout& right, bool as_half);
void ReadBias(DispatchBuilder& dispatch, const RightLayout& layout, bool aligned);
void ReadChannelScales(DispatchBuilder& dispatch, bool aligned);

// Binds a depthwise node's constant filter and bias as one float32 table: see kDepthwiseSlot.
void ReadRealDepthwise(DispatchBuilder& dispatch);

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_COMPILER_FACTORS_H_
