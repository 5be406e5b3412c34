// Valid operations that no real network has, on which `onednn` must still agree with `reference`.
#include <sys/resource.h>

#include <cmath>
#include <limits>
#include <utility>

#include "hal/ops/examples/example_graph.h"
#include "testing/end_to_end/example_model.h"

namespace nnsl::testing {
namespace {

using examples::F32;
using examples::I32;
using examples::S8;
using examples::U8;

struct Geometry {
  int before;
  int after;
  int stride;
  int dilation = 1;
};

// Small whole numbers, whose sums of products are exact.
examples::Value Counting(examples::Value value) {
  for (int64_t i = 0; i < value.shape.count(); ++i) value.elements.push_back(i * 5 % 7);
  return value;
}

// An operation with a window of 2 by 2, from 4 channels to 4, and an output of unknown size.
examples::Example Windowed(int32_t code, bool quantized, const Geometry& y, const Geometry& x) {
  const auto tensor = [&](const Shape& shape) { return quantized ? U8(shape, {}, 1) : F32(shape); };
  examples::Values inputs = {Counting(tensor({2, 2, 3, 4}))};
  const auto add = [&](const examples::Values& more) {
    inputs.insert(inputs.end(), more.begin(), more.end());
  };
  const bool depthwise = code == ANEURALNETWORKS_DEPTHWISE_CONV_2D;
  const bool grouped = code == ANEURALNETWORKS_GROUPED_CONV_2D;
  add({Counting(tensor({depthwise ? 1 : 4, 2, 2, grouped ? 2 : 4})),
       Counting(quantized ? I32({4}, {}, 1) : F32({4})), x.before, x.after, y.before, y.after,
       x.stride, y.stride});
  if (depthwise || grouped) add({grouped ? 2 : 1});
  add({ANEURALNETWORKS_FUSED_NONE, false});
  if (depthwise || code == ANEURALNETWORKS_CONV_2D) add({x.dilation, y.dilation});
  return {code, inputs, {tensor({kUnknown, kUnknown, kUnknown, kUnknown})}};
}

// The elements of the one output, with the example's first `variables` operands as inputs.
std::vector<double> ResultOn(const std::string& driver, const examples::Example& example,
                             int variables) {
  Indices positions;
  for (int i = 0; i < variables; ++i) positions.push_back(i);
  Execution execution(CompileFor(ModelOf(example, positions), DeviceOf(driver)));
  std::vector<std::vector<std::byte>> inputs;
  for (int i = 0; i < variables; ++i) {
    const auto& bytes = inputs.emplace_back(examples::Encode(example.inputs[i]));
    execution.SetInput(i, bytes.data(), bytes.size());
  }
  std::vector<std::byte> output(1 << 16);
  execution.SetOutput(0, output.data(), output.size());
  EXPECT_CODE(kOk, execution.Compute()) << ", on " << driver;
  Indices dimensions;
  execution.GetOutputDimensions(0, &dimensions);
  size_t bytes = ElementBytes(example.outputs[0].type);
  for (const uint32_t extent : dimensions) bytes *= extent;
  output.resize(bytes);
  return examples::Decode(example.outputs[0].type, output);
}

class ExtremesTest : public ApiTest {
 protected:
  void SetUp() override {
    if (!HasDriver("onednn")) GTEST_SKIP() << "the plugin is not built";
  }

  // All these tensors are tiny.
  void TearDown() override {
    if (!kIsSanitized) {
      EXPECT_LT(PeakMegabytes() - peak_before_, 500);
    }
  }

  static int64_t PeakMegabytes() {
    rusage usage = {};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss / 1024;
  }

  // Along either axis and both, in both types, with a constant filter and one that is an input.
  static void ExpectAgreement(int32_t code, const Geometry& far) {
    constexpr Geometry kNear = {0, 0, 1};
    for (const auto& [y, x] : {std::pair(far, kNear), {kNear, far}, {far, far}}) {
      for (const auto& [quantized, variables] :
           {std::pair(false, 1), {false, 3}, {true, 1}, {true, 3}}) {
        const examples::Example example = Windowed(code, quantized, y, x);
        SCOPED_TRACE(::testing::Message() << example << ", with " << variables << " inputs");
        EXPECT_EQ(ResultOn("onednn", example, variables),
                  ResultOn("reference", example, variables));
      }
    }
  }

 private:
  int64_t peak_before_ = PeakMegabytes();
};

TEST_F(ExtremesTest, WindowsMayLieFarApartAndFarOutside) {
  constexpr int kHuge = 1'000'000'000;
  for (const int32_t code : {ANEURALNETWORKS_CONV_2D, ANEURALNETWORKS_DEPTHWISE_CONV_2D,
                             ANEURALNETWORKS_GROUPED_CONV_2D}) {
    for (const Geometry& far : {Geometry{5, 4, 1},
                                {65'536, 65'536, 65'536},
                                {kHuge, 2 * kHuge, kHuge},
                                {0, kHuge, kHuge, kHuge},
                                {10'000'000, 10'000'000, 1'000'000},
                                {9'000, 9'000, 6'000, 3'000}}) {
      ExpectAgreement(code, far);
    }
  }
}

TEST_F(ExtremesTest, TransposedWindowsMayLieFarApart) {
  // Of an input of 2 by 3, the padding leaves the surroundings of pixel 1 of each axis.
  for (const int stride : {40, 65'536, 1'000'000'000}) {
    for (const bool quantized : {false, true}) {
      const examples::Example example =
          Windowed(ANEURALNETWORKS_TRANSPOSE_CONV_2D, quantized, {stride - 2, 0, stride},
                   {stride - 1, stride - 1, stride});
      for (const int variables : {1, 3}) {
        EXPECT_EQ(ResultOn("onednn", example, variables), ResultOn("reference", example, variables))
            << example;
      }
    }
  }
}

TEST_F(ExtremesTest, QuantizingSaturatesInfinitiesAndTakesNanForZero) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const examples::Value input = F32({5}, {std::nan(""), kInfinity, -kInfinity, 1e30, 1});
  for (const std::string driver : {"reference", "onednn"}) {
    EXPECT_THAT(ResultOn(driver, {ANEURALNETWORKS_QUANTIZE, {input}, {U8({0}, {}, 0.5, 9)}}, 1),
                ElementsAre(9, 255, 0, 255, 11));
    EXPECT_THAT(ResultOn(driver, {ANEURALNETWORKS_QUANTIZE, {input}, {S8({0}, {}, 0.5, -9)}}, 1),
                ElementsAre(-9, 127, -128, 127, -7));
  }
}

}  // namespace
}  // namespace nnsl::testing
