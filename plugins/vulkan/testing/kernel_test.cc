// Layers that are large enough to fill several tiles, slices and workgroups, with ragged edges,
// judged against the reference. Conformance cases are mostly smaller than one tile.
#include <gtest/gtest.h>

#include <string>
#include <tuple>

#include "plugins/vulkan/testing/fixture.h"
#include "testing/conformance/case_runner.h"
#include "testing/conformance/random/layers.h"

namespace nnsl::vulkan {
namespace {

using conformance::CaseBuilder;
using conformance::Id;
using conformance::SquareWindow;
using conformance::Style;

struct Layer {
  const char* name;
  void (*build)(CaseBuilder& b);
};

constexpr Layer kLayers[] = {
    {"Convolution",
     [](CaseBuilder& b) { Convolution(b, b.Input({2, 9, 11, 20}), SquareWindow(3), 72); }},
    {"RaggedConvolution",
     [](CaseBuilder& b) { Convolution(b, b.Input({1, 23, 19, 3}), SquareWindow(5, 2), 37); }},
    {"DeepVector", [](CaseBuilder& b) { Dense(b, b.Input({1, 1030}), 50); }},
    {"Depthwise",
     [](CaseBuilder& b) { Depthwise(b, b.Input({1, 31, 33, 72}), SquareWindow(3), 1); }},
    {"DenseAndDepthwise",
     [](CaseBuilder& b) {
       Id x = Convolution(b, b.Input({2, 15, 13, 18}), SquareWindow(1), 44);
       x = Convolution(b, Depthwise(b, x, SquareWindow(3), 1), SquareWindow(1), 20);
       Depthwise(b, x, SquareWindow(5, 2), 1);
     }},
    {"LongLines",
     [](CaseBuilder& b) {
       Mean(b, b.Input({2, 150, 10}), {1}, false);
       const Id x = b.Input({3, 1001});
       b.Apply(ANEURALNETWORKS_SOFTMAX, {x, b.Real(1)},
               ResultFormat(b, ANEURALNETWORKS_SOFTMAX, x));
       b.Apply(ANEURALNETWORKS_ARGMAX, {x, b.Int(1)}, {Type::kInt32});
     }},
    {"AlternatingBroadcast",
     [](CaseBuilder& b) {
       const conformance::Format format = b.AnyFormat();
       const Id x = b.Random(format, {2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 3, 1}, {0, 1});
       const Id y = b.Random(format, {1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2}, {0, 1});
       b.Apply(ANEURALNETWORKS_MAXIMUM, {x, y}, format);
     }},
    {"ManyParts",
     [](CaseBuilder& b) {
       const conformance::Format format = b.AnyFormat();
       conformance::Ids parts;
       for (int width = 1; width < 9; ++width)
         parts.push_back(b.Random(format, {70, width}, {0, 1}));
       Concatenate(b, parts, 1);
     }},
};

struct Precision {
  const char* name;
  Style style;
};

constexpr Precision kPrecisions[] = {
    {"Float32", {.type = Type::kFloat32}},
    {"Relaxed", {.type = Type::kFloat32, .relaxed = true}},
    {"Float16Inputs", {.type = Type::kFloat16, .run_time_weights = true}},
    {"Uint8", {.type = Type::kUint8}},
    {"Uint8Inputs", {.type = Type::kUint8, .run_time_weights = true, .extreme = true}},
    {"Int8PerChannel", {.type = Type::kInt8, .per_channel = true}},
};

class KernelTest : public VulkanTest,
                   public testing::WithParamInterface<std::tuple<Layer, Precision>> {};

TEST_P(KernelTest, AgreesWithTheReference) {
  const auto& [layer, precision] = GetParam();
  conformance::Dice dice(1);
  CaseBuilder builder(dice, precision.style);
  layer.build(builder);
  const absl::StatusOr<conformance::Case> test = std::move(builder).Finish();
  ASSERT_TRUE(test.ok()) << test.status();

  const conformance::Oracle oracle(Library(), DeviceNamed("nnapi-reference"));
  for (DeviceHandle device : VulkanDevices()) {
    conformance::Result result;
    RunCase({Library(), device, {&conformance::AllModes().front()}, "", &oracle}, *test, result,
            [](const conformance::Result&) {});
    EXPECT_EQ(result.verdict, conformance::Verdict::kPassed)
        << client::DeviceName(Library(), device) << ": " << result.message;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Large, KernelTest, testing::Combine(testing::ValuesIn(kLayers), testing::ValuesIn(kPrecisions)),
    [](const auto& info) {
      return std::string(std::get<0>(info.param).name) + std::get<1>(info.param).name;
    });

}  // namespace
}  // namespace nnsl::vulkan
