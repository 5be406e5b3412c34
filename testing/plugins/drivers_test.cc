// The example and test drivers as an application sees them, in its own process and isolated.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nnsl/client.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <numbers>
#include <string>

#include "plugins/example/sdk/dsp_extension.h"
#include "testing/setting.h"

namespace nnsl::client {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using Names = std::vector<std::string>;

constexpr int kOk = ANEURALNETWORKS_NO_ERROR;

const Library& Nnapi() { return linkedNnApiSupportLibrary(); }

// x + x + ... + x, with this many additions.
Model Sum(uint32_t additions, uint32_t length) {
  Model model(Nnapi());
  const uint32_t x = model.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32, {length});
  const uint32_t activation = model.AddScalar(ANEURALNETWORKS_INT32, ANEURALNETWORKS_FUSED_NONE);
  uint32_t sum = x;
  for (uint32_t i = 0; i < additions; ++i) {
    const uint32_t next = model.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32, {length});
    model.AddOperation(ANEURALNETWORKS_ADD, {sum, x, activation}, {next});
    sum = next;
  }
  model.Finish({x}, {sum});
  return model;
}

template <typename Element>
int Compute(const Compilation& compilation, const std::vector<Element>& input,
            std::vector<Element>& output) {
  Execution execution(compilation);
  execution.SetInput(0, input.data(), input.size() * sizeof(Element));
  execution.SetOutput(0, output.data(), output.size() * sizeof(Element));
  return execution.Compute();
}

Names DevicesOf(const Compilation& compilation) {
  Names names;
  for (const NnslPlacement& placement : compilation.placements()) {
    names.push_back(DeviceName(Nnapi(), placement.device));
  }
  return names;
}

// The parameter says whether to isolate the drivers.
class DriversTest : public testing::TestWithParam<bool> {
 protected:
  static const ANeuralNetworksDevice* Device(const std::string& driver) {
    const Setting isolate("NNSL_ISOLATE", GetParam() ? driver : "");
    const DeviceList list(Nnapi(), driver.c_str());
    for (const NnslSkippedPlugin& skipped : list.skipped()) ADD_FAILURE() << skipped.reason;
    EXPECT_EQ(list.devices().at(0).isolated, GetParam());
    return list.devices().at(0).device;
  }
};
INSTANTIATE_TEST_SUITE_P(Where, DriversTest, testing::Bool(), [](const auto& isolated) {
  return isolated.param ? "Isolated" : "InProcess";
});

TEST_P(DriversTest, DriversOfEveryCompatibleVersionCompute) {
  const Model model = Sum(3, 2);
  for (const char* driver : {"example", "frozen", "newer_minor", "fast", "faulty"}) {
    Compilation compilation(model, {Device(driver)});
    ASSERT_EQ(compilation.Finish(), kOk) << driver << ": " << nnsl_last_error();
    std::vector<float> sum(2);
    for (const float x : {1.0F, 1.0F, -3.0F}) {
      EXPECT_EQ(Compute(compilation, {x, 2}, sum), kOk);
      EXPECT_THAT(sum, ElementsAre(4 * x, 8)) << driver;
    }
  }
}

TEST_P(DriversTest, AnUnusablePluginIsSkippedWithItsReason) {
  const std::pair<const char*, const char*> cases[] = {
      {"no_entry", "nnsl_driver_entry"},
      {"missing_dependency", "libnnsl-absent.so"},
      {"declining", "declined to start with HAL version 1."},
      {"newer_major", "2.0"},
      {"no_hardware", "not plugged in"},
      {"repeated_name", "nnapi-reference"},
  };
  for (const auto& [driver, reason] : cases) {
    const Setting isolate("NNSL_ISOLATE", GetParam() ? driver : "");
    const DeviceList list(Nnapi(), (std::string("reference,") + driver).c_str());
    EXPECT_EQ(list.devices().size(), 1) << driver;
    ASSERT_EQ(list.skipped().size(), 1) << driver;
    EXPECT_THAT(list.skipped()[0].reason, HasSubstr(reason));
  }
}

class DspTest : public DriversTest {
 protected:
  static constexpr int kSamples = 8;

  // The spectrum's shape is left to the driver.
  Model Spectrum(int32_t signal_type = ANEURALNETWORKS_TENSOR_FLOAT32) const {
    Model model(Nnapi());
    const uint32_t signal = model.AddOperand(signal_type, {1, kSamples});
    const uint32_t spectrum =
        model.AddOperand(model.ExtensionOperandType(DSP_EXTENSION_NAME, DSP_TENSOR_COMPLEX64));
    model.AddOperation(model.ExtensionOperationType(DSP_EXTENSION_NAME, DSP_SPECTRUM), {signal},
                       {spectrum});
    model.Finish({signal}, {spectrum});
    return model;
  }

  static Model Logistic() {
    Model model(Nnapi());
    const uint32_t x = model.AddOperand(ANEURALNETWORKS_TENSOR_QUANT8_ASYMM, {3}, 1.0F / 256, 128);
    const uint32_t y = model.AddOperand(ANEURALNETWORKS_TENSOR_QUANT8_ASYMM, {3}, 1.0F / 256, 0);
    model.AddOperation(ANEURALNETWORKS_LOGISTIC, {x}, {y});
    model.Finish({x}, {y});
    return model;
  }

  // Checks the spectrum of a constant plus two turns of a sine.
  static void ExpectSpectrum(const Compilation& compilation) {
    std::array<float, kSamples> signal;
    for (int j = 0; j < kSamples; ++j) {
      signal[j] = static_cast<float>(1 + std::sin(4 * std::numbers::pi * j / kSamples));
    }
    std::array<float, 10> spectrum = {};
    Execution execution(compilation);
    execution.SetInput(0, signal.data(), sizeof signal);
    execution.SetOutput(0, spectrum.data(), sizeof spectrum);
    ASSERT_EQ(execution.Compute(), kOk) << nnsl_last_error();
    EXPECT_THAT(spectrum, Pointwise(FloatNear(1e-5), {8, 0, 0, 0, 0, -4, 0, 0, 0, 0}));
    Indices shape;
    execution.GetOutputDimensions(0, &shape);
    EXPECT_THAT(shape, ElementsAre(1, 5));
  }

  const std::vector<const ANeuralNetworksDevice*> dsp_ = {Device("example-dsp")};
  const Setting drivers_{"NNSL_DRIVERS", "example-dsp"};
};
INSTANTIATE_TEST_SUITE_P(Where, DspTest, testing::Bool(), [](const auto& isolated) {
  return isolated.param ? "Isolated" : "InProcess";
});

TEST_P(DspTest, RunsItsExtensionAndCachesIt) {
  std::string folder = testing::TempDir() + "nnsl-dsp-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  const uint8_t token[ANEURALNETWORKS_BYTE_SIZE_OF_CACHE_TOKEN] = {1};
  const Model model = Spectrum();
  for (const uint64_t hits : {0, 1}) {
    Compilation compilation(model, dsp_);
    compilation.SetCaching(folder.c_str(), token);
    ASSERT_EQ(compilation.Finish(), kOk) << nnsl_last_error();
    ExpectSpectrum(compilation);
    EXPECT_EQ(compilation.counter(NNSL_COUNTER_CACHE_HITS), hits);
  }
  std::filesystem::remove_all(folder);
}

TEST_P(DspTest, RefusesAnotherSignature) {
  const Model model = Spectrum(ANEURALNETWORKS_TENSOR_INT32);
  EXPECT_NE(Compilation(model, dsp_).Finish(), kOk);
  EXPECT_THAT(nnsl_last_error(), HasSubstr("DSP_SPECTRUM takes one TENSOR_FLOAT32"));
}

TEST_P(DspTest, ReadsItsAttribute) {
  const Model model = Logistic();
  for (const uint32_t threads : {3, 0}) {
    Compilation hinted(model, dsp_);
    ANeuralNetworksCompilation_addExtensionAttribute(
        hinted.get(), DSP_EXTENSION_NAME, DSP_ATTRIBUTE_MAX_THREADS, &threads, sizeof threads);
    EXPECT_EQ(hinted.Finish() == kOk, threads > 0);

    Compilation plain(model, dsp_);
    plain.Finish();
    std::array<uint8_t, 6> bytes = {0, 128, 255};
    Execution execution(plain);
    execution.SetInput(0, bytes.data(), 3);
    execution.SetOutput(0, &bytes[3], 3);
    ANeuralNetworksExecution_addExtensionAttribute(
        execution.get(), DSP_EXTENSION_NAME, DSP_ATTRIBUTE_MAX_THREADS, &threads, sizeof threads);
    EXPECT_EQ(execution.Compute() == kOk, threads > 0);
  }
  EXPECT_THAT(nnsl_last_error(), HasSubstr("DSP_ATTRIBUTE_MAX_THREADS"));
}

TEST_P(DspTest, ChainsExecutionsThroughFencesAndDeviceMemory) {
  const Model model = Logistic();
  Compilation compilation(model, dsp_);
  ASSERT_EQ(compilation.Finish(), kOk);
  Model next_model(Nnapi());
  const uint32_t x = next_model.AddOperand(ANEURALNETWORKS_TENSOR_QUANT8_ASYMM, {3}, 1.0F / 256, 0);
  const uint32_t y = next_model.AddOperand(ANEURALNETWORKS_TENSOR_QUANT8_ASYMM, {3}, 1.0F / 256, 0);
  next_model.AddOperation(ANEURALNETWORKS_LOGISTIC, {x}, {y});
  next_model.Finish({x}, {y});
  Compilation next(next_model, dsp_);
  ASSERT_EQ(next.Finish(), kOk);

  ANeuralNetworksMemoryDesc* roles = nullptr;
  ANeuralNetworksMemoryDesc_create(&roles);
  ANeuralNetworksMemoryDesc_addOutputRole(roles, compilation.get(), 0, 1);
  ANeuralNetworksMemoryDesc_addInputRole(roles, next.get(), 0, 1);
  ANeuralNetworksMemoryDesc_finish(roles);
  const Memory between(Nnapi(), roles);
  ANeuralNetworksMemoryDesc_free(roles);

  int fence = -1;
  NnslFenceSignal* signal = nullptr;
  ASSERT_EQ(nnsl_create_fence(&fence, &signal), kOk);
  const Event input_ready(Nnapi(), fence);
  close(fence);

  std::array<uint8_t, 3> input = {};
  std::array<uint8_t, 3> output = {};
  Execution first(compilation);
  first.SetInput(0, input.data(), input.size());
  first.SetOutput(0, between, 0, 0);
  const Event halfway = first.StartAfter({input_ready.get()});
  Execution second(next);
  second.SetInput(0, between, 0, 0);
  second.SetOutput(0, output.data(), output.size());
  const Event done = second.StartAfter({halfway.get()});

  input = {0, 128, 255};
  nnsl_signal_fence(signal, true);
  ASSERT_EQ(done.Wait(), kOk) << nnsl_last_error();
  EXPECT_THAT(output, ElementsAre(152, 159, 167));  // The logistic of that of -0.5, 0 and 0.5.
}

TEST(AcceleratorTest, TheAlternateOneTakesEverySecondOperation) {
  const Model model = Sum(4, 2);
  Compilation compilation(model, "alternate");
  ASSERT_EQ(compilation.Finish(), kOk);
  EXPECT_EQ(DevicesOf(compilation),
            (Names{"test-alternate", "nnapi-reference", "test-alternate", "nnapi-reference"}));
  std::vector<float> sum(2);
  EXPECT_EQ(Compute(compilation, {1, 2}, sum), kOk);
  EXPECT_THAT(sum, ElementsAre(5, 10));
}

// It has a copy of the faulty driver, since an earlier test may have started the original.
class FaultTest : public testing::Test {
 protected:
  FaultTest() {
    std::filesystem::create_directory(folder_);
    std::filesystem::copy_file(TEST_PLUGIN_DIR "/faulty.so", file_);
  }
  ~FaultTest() override { std::filesystem::remove_all(folder_); }

  const std::string folder_ = testing::TempDir() + "nnsl-" + std::to_string(getpid()) + "-" +
                              testing::UnitTest::GetInstance()->current_test_info()->name();
  const std::string file_ = folder_ + "/copy.so";
};

TEST_F(FaultTest, ADriverWhoseProbeFailsStartsOnlyWhenItIsNamed) {
  const Setting path("NNSL_PLUGIN_PATH", folder_);
  const Setting fault("NNSL_FAULT", "probe:error");
  const DeviceList unnamed(Nnapi(), "-reference");
  ASSERT_EQ(unnamed.skipped().size(), 1);
  EXPECT_THAT(unnamed.skipped()[0].reason, HasSubstr("a fault was injected into probe"));
  EXPECT_EQ(DeviceName(Nnapi(), DeviceList(Nnapi(), "copy").devices().at(0).device), "nnsl-faulty");
}

TEST_F(FaultTest, AnApplicationOutlivesACrashAndCompilesAgain) {
  const Setting isolate("NNSL_ISOLATE", file_);
  const Setting fault("NNSL_FAULT", "execute:crash@2");  // In each process of the driver.
  const Model model = Sum(1, 2);
  const ANeuralNetworksDevice* device = DeviceList(Nnapi(), file_.c_str()).devices().at(0).device;
  std::vector<float> sum(2);
  for (int life = 0; life < 2; ++life) {
    Compilation named(model, {device});
    ASSERT_EQ(named.Finish(), kOk) << nnsl_last_error();
    EXPECT_EQ(Compute(named, {1, 2}, sum), kOk);
    EXPECT_EQ(Compute(named, {1, 2}, sum), ANEURALNETWORKS_DEAD_OBJECT);
    EXPECT_THAT(nnsl_last_error(), HasSubstr("signal 11"));
  }
  EXPECT_EQ(ANeuralNetworksDevice_wait(device), kOk);

  Compilation automatic(model, file_.c_str());
  ASSERT_EQ(automatic.Finish(), kOk);
  EXPECT_THAT(DevicesOf(automatic), Each("nnsl-faulty"));
  for (const float x : {1.0F, 2.0F, 3.0F}) {
    EXPECT_EQ(Compute(automatic, {x, x}, sum), kOk);
    EXPECT_THAT(sum, Each(2 * x));
  }
  EXPECT_GE(automatic.counter(NNSL_COUNTER_FALLBACKS), 1);
}

}  // namespace
}  // namespace nnsl::client
