// How an image is cut up when a product feeds a depthwise convolution in the same dispatch. See
// shaders/product_patch.glsl.
#ifndef NNSL_PLUGINS_VULKAN_COMPILER_PATCHES_H_
#define NNSL_PLUGINS_VULKAN_COMPILER_PATCHES_H_

#include <cstdint>
#include <optional>

#include "hal/sdk/compiler/ir.h"

namespace nnsl::vulkan {

// Along one axis: `count` patches, each of which makes so many outputs from so many inputs.
struct PatchAxis {
  int64_t count;
  int64_t inputs;
  int64_t outputs;
};

struct Patches {
  PatchAxis y;
  PatchAxis x;

  int64_t count() const { return y.count * x.count; }
};

// The fewest patches of one image that each read at most `pixels`, or nothing if no window fits.
std::optional<Patches> ChoosePatches(const ir::Window& window, const Shape& input,
                                     const Shape& output, int64_t pixels);

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_COMPILER_PATCHES_H_
