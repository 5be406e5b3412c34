#include "plugins/vulkan/compiler/patches.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace nnsl::vulkan {
namespace {

// Places each patch as shaders/product_patch.glsl does.
void ExpectCovered(const PatchAxis& cut, const ir::WindowAxis& axis, int64_t inputs,
                   int64_t outputs) {
  ASSERT_GE(cut.count * cut.outputs, outputs);
  ASSERT_LE(cut.inputs, inputs);
  for (int64_t output = 0; output < outputs; ++output) {
    const int64_t first = output / cut.outputs * cut.outputs * axis.stride - axis.padding;
    const int64_t corner = std::clamp<int64_t>(first, 0, inputs - cut.inputs);
    for (int64_t tap = 0; tap < axis.size; ++tap) {
      const int64_t input = output * axis.stride + tap * axis.dilation - axis.padding;
      if (input < 0 || input >= inputs) continue;
      ASSERT_TRUE(input >= corner && input < corner + cut.inputs) << "output " << output;
    }
  }
}

TEST(PatchesTest, HoldEveryTapOfTheirOutputs) {
  std::mt19937 random(1);  // NOLINT(cert-*): the same cases every time.
  const auto up_to = [&](int most) { return static_cast<int32_t>(1 + random() % most); };
  const auto any_axis = [&] { return ir::WindowAxis{up_to(5), up_to(3), up_to(2), up_to(3) - 1}; };
  int cut = 0;
  for (int trial = 0; trial < 2000 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const ir::Window window = {any_axis(), any_axis()};
    const Shape input = {1, up_to(40), up_to(40), 4};
    const Shape output = {1, up_to(input[1] + 2), up_to(input[2] + 2), 4};
    const int64_t pixels = int64_t{8} << up_to(5);
    const std::optional<Patches> patches = ChoosePatches(window, input, output, pixels);
    if (!patches) continue;
    ++cut;
    EXPECT_LE(patches->y.inputs * patches->x.inputs, pixels);
    ExpectCovered(patches->y, window.y, input[1], output[1]);
    ExpectCovered(patches->x, window.x, input[2], output[2]);
  }
  EXPECT_GT(cut, 1500);
}

TEST(PatchesTest, SpendNothingOnPadding) {
  const ir::WindowAxis axis = {.size = 3, .padding = 1};
  const Shape image = {1, 14, 14, 4};
  EXPECT_EQ(ChoosePatches({axis, axis}, image, image, 64).value_or(Patches{}).count(), 4);
}

}  // namespace
}  // namespace nnsl::vulkan
