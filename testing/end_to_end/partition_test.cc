// Which device gets which operation, and what happens when a driver fails.
#include <random>

#include "testing/end_to_end/fixture.h"

namespace nnsl::testing {
namespace {

using ::testing::internal::CaptureStderr;
using ::testing::internal::GetCapturedStderr;

constexpr int32_t kAdd = ANEURALNETWORKS_ADD;
constexpr int32_t kMul = ANEURALNETWORKS_MUL;
constexpr int32_t kSub = ANEURALNETWORKS_SUB;
constexpr char kReference[] = "nnapi-reference";

using PartitionTest = ApiTest;

TEST_F(PartitionTest, SplitsWhereADriverRefusesAndSaysWhy) {
  const Compilation compilation =
      Compile(Chain({kAdd, kAdd, kMul, kAdd}, {1}), PluginFile("example"));
  EXPECT_THAT(PlacedOn(compilation),
              ElementsAre("example-cpu", "example-cpu", kReference, "example-cpu"));
  EXPECT_EQ(compilation.counter(NNSL_COUNTER_STEPS), 3);
  EXPECT_THAT(Compute(compilation, {{1}, {2}}), ElementsAre(12));
  const std::vector<NnslPlacement> placements = compilation.placements();
  EXPECT_STREQ(placements[2].name, "MUL");
  ASSERT_EQ(placements[2].refusal_count, 1);
  EXPECT_FALSE(placements[2].refusals[0].supported);
  EXPECT_STRNE(placements[2].refusals[0].reason, "");
  EXPECT_TRUE(placements[0].refusals[0].supported);
}

TEST_F(PartitionTest, FailsWhenNoDeviceTakesAnOperation) {
  Compilation compilation(Chain({kAdd, kMul, kSub}, {1}),
                          (PluginFile("example") + ",-reference").c_str());
  EXPECT_EQ(compilation.Finish(), kBadData);
  EXPECT_THAT(api_.nnsl_last_error(),
              HasSubstr("no device takes MUL (operation 1); example-cpu: "));
  EXPECT_THAT(PlacedOn(compilation), ElementsAre("example-cpu", "", ""));
}

TEST_F(PartitionTest, RefusalsSplitNoMoreThanDependenciesForce) {
  // ADD, MUL, ADD, MUL, ... in the order of adding, but no MUL waits for an ADD.
  Model model(api_);
  const uint32_t input = model.AddOperand(kFloat, {1});
  uint32_t sum = AddBinary(model, kAdd, input, input, {1});
  for (int term = 0; term < 5; ++term) {
    sum = AddBinary(model, kAdd, sum, AddBinary(model, kMul, input, input, {1}), {1});
  }
  ASSERT_OK(model.Finish({input}, {sum}));
  const Compilation compilation = Compile(model, PluginFile("example"));
  EXPECT_EQ(compilation.counter(NNSL_COUNTER_STEPS), 2);
  EXPECT_THAT(Compute(compilation, {{3}}), ElementsAre(6 + 5 * 9));
}

// Scratch buffers are reused between steps, and requests are bound from the second run on.
TEST_F(PartitionTest, RandomGraphsGiveTheSameResultHoweverTheyAreSplit) {
  const std::string drivers =
      PluginFile("example") + "," + PluginFile("alternate") + "," + PluginFile("faulty");
  for (uint32_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Model model(api_);
    const Indices declared = {seed % 2 == 0 ? 3U : 0U};
    Indices operands = {model.AddOperand(kFloat, declared)};
    std::vector<float> values = {1};
    for (int count = 0; count < 20; ++count) {
      const size_t a = random() % operands.size();
      const size_t b = operands.size() - 1 - random() % std::min<size_t>(operands.size(), 3);
      const bool add = random() % 2 == 0;
      operands.push_back(AddBinary(model, add ? kAdd : kSub, operands[a], operands[b], declared));
      values.push_back(add ? values[a] + values[b] : values[a] - values[b]);
    }
    ASSERT_OK(model.Finish({operands.front()}, {operands.back()}));
    const Compilation compilation = Compile(model, drivers);
    Request request(compilation, {Floats(3)}, 3, Indices{3});
    request.execution.SetReusable(true);
    for (const float scale : {1.0F, 2.0F, 3.0F}) {
      std::ranges::fill(request.inputs[0], scale);
      ASSERT_OK(request.execution.Compute());
      EXPECT_THAT(request.output, Each(scale * values.back()));
    }
    EXPECT_GT(compilation.counter(NNSL_COUNTER_STEPS), 1);
    EXPECT_EQ(compilation.counter(NNSL_COUNTER_FALLBACKS), 0);
  }
}

TEST_F(PartitionTest, DeviceIsNotOfferedOperationsAboveItsLevel) {
  const Compilation compilation =
      Compile(Chain({kAdd, kSub}, {1}), LoadAccelerator("fast", "level=27"));
  EXPECT_THAT(PlacedOn(compilation), ElementsAre("test-fast", kReference));
  EXPECT_THAT(compilation.placements()[1].refusals[0].reason, HasSubstr("needs feature level 2"));
}

class CostModelTest : public ApiTest {
 protected:
  void SetUp() override {
    if (!HasDriver("onednn")) GTEST_SKIP() << "the oneDNN plugin is not built";
  }

  std::vector<std::string> Place(uint32_t size,
                                 int32_t preference = ANEURALNETWORKS_PREFER_FAST_SINGLE_ANSWER) {
    Compilation compilation(Chain(std::vector(8, kAdd), {size}));
    compilation.SetPreference(preference);
    EXPECT_CODE(kOk, compilation.Finish());
    return PlacedOn(compilation);
  }
};

TEST_F(CostModelTest, AcceleratorThatWouldFragmentTheModelIsLeftOut) {
  OfferOnly({"onednn", "reference", LoadAccelerator("alternate", "time=0.1")});
  EXPECT_THAT(Place(1 << 20), Each("nnsl-onednn"));
}

TEST_F(CostModelTest, FasterAcceleratorIsUsedOnceTheWorkPaysForItsLaunch) {
  OfferOnly({"onednn", "reference", LoadAccelerator("fast", "time=0.1,launch=50")});
  EXPECT_THAT(Place(16), Each("nnsl-onednn"));
  EXPECT_THAT(Place(1 << 20), Each("test-fast"));
}

TEST_F(CostModelTest, LowPowerPrefersTheDeviceThatUsesLessEnergy) {
  OfferOnly({"onednn", "reference", LoadAccelerator("fast", "time=0.1,energy=3")});
  EXPECT_THAT(Place(1 << 20, ANEURALNETWORKS_PREFER_LOW_POWER), Each("nnsl-onednn"));
}

TEST_F(CostModelTest, OrderOfPreferenceOverridesTheCosts) {
  SetVariable("NNSL_DRIVERS", LoadAccelerator("fast", "time=9") + ",onednn");
  EXPECT_THAT(Place(16), Each("test-fast"));
}

class FallbackTest : public ApiTest, public ::testing::WithParamInterface<const char*> {
 protected:
  // The result of compiling, or else of computing.
  int CompileAndCompute(Compilation& compilation) {
    if (compilation.Finish() != kOk) return compilation.result();
    Request request(compilation, {{1}, {2}}, 1);
    const int result = request.execution.Compute();
    EXPECT_TRUE(result != kOk || request.output[0] == 6);
    return result;
  }

  const ANeuralNetworksDevice* device_ = DeviceOf(PluginFile("faulty"));
  Model model_ = Chain({kAdd, kMul}, {1});
};

INSTANTIATE_TEST_SUITE_P(, FallbackTest,
                         ::testing::Values("check:error", "prepare:error", "execute:error",
                                           "execute:silent", "execute:error=8", "execute:error=999",
                                           "wrong_shapes"));

TEST_P(FallbackTest, AutomaticCompilationMovesToTheCpuAndWarnsOnce) {
  SetVariable("NNSL_FAULT", GetParam());
  Compilation compilation(model_, PluginFile("faulty").c_str());
  CaptureStderr();
  EXPECT_CODE(kOk, CompileAndCompute(compilation));
  EXPECT_THAT(GetCapturedStderr(), HasSubstr("warning: falling back to the CPU"));
  EXPECT_THAT(Compute(compilation, {{2}, {2}}), ElementsAre(8));
  EXPECT_EQ(compilation.counter(NNSL_COUNTER_FALLBACKS), 1);
  EXPECT_THAT(PlacedOn(compilation), Each(kReference));
  EXPECT_THAT(compilation.placements()[0].refusals[0].reason, HasSubstr("it failed"));
}

TEST_P(FallbackTest, NamedDeviceGivesItsError) {
  SetVariable("NNSL_FAULT", GetParam());
  Compilation compilation(model_, std::vector{device_});
  EXPECT_EQ(CompileAndCompute(compilation), kOpFailed);
  EXPECT_THAT(api_.nnsl_last_error(), HasSubstr("nnsl-faulty: "));
}

TEST_P(FallbackTest, WithNothingToFallBackOnTheErrorIsTheDrivers) {
  SetVariable("NNSL_FAULT", GetParam());
  Compilation compilation(model_, (PluginFile("faulty") + ",-reference").c_str());
  EXPECT_CODE(kOpFailed, CompileAndCompute(compilation));
}

}  // namespace
}  // namespace nnsl::testing
