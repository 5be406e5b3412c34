// Finding, skipping and swapping drivers, and what the library says about them and about itself.
#include <atomic>
#include <complex>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "plugins/example/sdk/dsp_extension.h"
#include "testing/end_to_end/fixture.h"

namespace nnsl::testing {
namespace {

using DriverTest = ApiTest;

std::vector<std::string> CountDevices() {
  uint32_t count = 0;
  EXPECT_CODE(kOk, Api().ANeuralNetworks_getDeviceCount(&count));
  std::vector<std::string> names;
  for (uint32_t index = 0; index < count; ++index) {
    ANeuralNetworksDevice* device = nullptr;
    EXPECT_CODE(kOk, Api().ANeuralNetworks_getDevice(index, &device));
    names.push_back(client::DeviceName(Api(), device));
  }
  return names;
}

TEST_F(DriverTest, SkipsEachBadPluginWithItsReason) {
  std::ofstream(folder() / "text.so") << "not a shared object";
  const std::map<std::string, std::string> reasons = {
      {folder() / "text.so", "cannot be loaded"},
      {PluginFile("missing_dependency"), "libnnsl-absent.so"},
      {PluginFile("no_entry"), "does not export nnsl_driver_entry"},
      {PluginFile("declining"), "declined"},
      {PluginFile("newer_major"), "HAL version 2."},
      {PluginFile("no_hardware"), ""},
      {PluginFile("repeated_name"), "repeats the device name nnapi-reference"},
  };
  std::vector<std::string> drivers = {"reference", PluginFile("frozen"), PluginFile("newer_minor")};
  for (const auto& [file, reason] : reasons) drivers.push_back(file);
  OfferOnly(drivers);

  EXPECT_THAT(CountDevices(), ElementsAre("test-frozen", "test-newer_minor", "nnapi-reference"));
  const DeviceList list(api_);
  ASSERT_EQ(list.skipped().size(), reasons.size());
  for (const NnslSkippedPlugin& skipped : list.skipped()) {
    EXPECT_THAT(skipped.reason, HasSubstr(reasons.at(skipped.plugin_file)));
    EXPECT_FALSE(skipped.requested);
  }
  for (const NnslListedDevice& listed : list.devices()) {
    EXPECT_THAT(Compute(CompileFor(AddModel({1}), listed.device), {{1}, {2}}), ElementsAre(3));
  }
}

TEST_F(DriverTest, MissingDriverIsNeverSilentlyReplaced) {
  const Model model = AddModel({1});
  EXPECT_EQ(Compilation(model, "onedn").result(), ANEURALNETWORKS_UNAVAILABLE_DEVICE);
  EXPECT_THAT(api_.nnsl_last_error(), HasSubstr("there is no onedn.so in"));
  EXPECT_EQ(api_.nnsl_set_drivers("/no/such.so"), ANEURALNETWORKS_UNAVAILABLE_DEVICE);
  EXPECT_THAT(CountDevices(), ElementsAre("nnapi-reference"));

  SetVariable("NNSL_DRIVERS", folder() / "absent.so");
  ::testing::internal::CaptureStderr();
  EXPECT_THAT(CountDevices(), ElementsAre("nnapi-reference"));
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              HasSubstr("warning: driver absent cannot be used"));
  EXPECT_TRUE(DeviceList(api_).skipped().at(0).requested);
}

TEST_F(DriverTest, ListsAreReadAgainAtEachCount) {
  OfferOnly({"reference", PluginFile("example"), PluginFile("frozen")});
  const std::pair<const char*, std::vector<std::string>> cases[] = {
      {"", {"example-cpu", "test-frozen", "nnapi-reference"}},
      {" frozen , example,frozen", {"test-frozen", "example-cpu", "nnapi-reference"}},
      {"reference,example", {"nnapi-reference", "example-cpu"}},
      {"example,-reference", {"example-cpu"}},
      {"-example", {"test-frozen", "nnapi-reference"}},
  };
  for (const auto& [list, names] : cases) {
    SetVariable("NNSL_DRIVERS", list);
    EXPECT_EQ(CountDevices(), names) << list;
  }
  ASSERT_OK(api_.nnsl_set_drivers("example"));
  EXPECT_THAT(CountDevices(), ElementsAre("example-cpu", "nnapi-reference"));
}

TEST_F(DriverTest, UnchangedClientsFollowSwapsWhileTheyRun) {
  const std::vector<std::string> drivers = {"reference", "onednn", "vulkan", PluginFile("example")};
  for (const std::string& driver : drivers) {
    if (!HasDriver(driver)) GTEST_SKIP() << driver << " has no device here";
  }
  const Model model = AddModel({4});
  const auto run_client = [&] {
    Compilation compilation(model);
    EXPECT_CODE(kOk, compilation.Finish());
    Request request(compilation, {Floats(4, 1), Floats(4, 2)}, 4);
    EXPECT_CODE(kOk, request.execution.Start().Wait());
    EXPECT_THAT(request.output, Each(3));
    return compilation;
  };
  std::vector<std::jthread> clients(3);
  for (std::jthread& client : clients) {
    client = std::jthread([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) run_client();
    });
  }
  std::vector<Compilation> kept;
  for (size_t swap = 0; swap < 3 * drivers.size(); ++swap) {
    const std::string& driver = drivers[swap % drivers.size()];
    ASSERT_OK(api_.nnsl_set_drivers(driver.c_str()));
    kept.push_back(run_client());
    EXPECT_EQ(kept.back().placements().at(0).device, DeviceOf(driver));
  }
  for (const Compilation& old : kept)
    EXPECT_THAT(Compute(old, {Floats(4, 2), Floats(4, 2)}), Each(4));
}

TEST_F(DriverTest, BehavesAsAnEarlierFeatureLevel) {
  const auto table_level = [] { return loadNnApiSupportLibrary(LIBRARY_FILE)->getFeatureLevel(); };
  EXPECT_EQ(api_.ANeuralNetworks_getRuntimeFeatureLevel(), ANEURALNETWORKS_FEATURE_LEVEL_8);
  EXPECT_EQ(table_level(), ANEURALNETWORKS_FEATURE_LEVEL_7);
  SetVariable("NNSL_FEATURE_LEVEL", "8");
  EXPECT_EQ(table_level(), ANEURALNETWORKS_FEATURE_LEVEL_8);
  SetVariable("NNSL_FEATURE_LEVEL", "2");
  EXPECT_EQ(table_level(), ANEURALNETWORKS_FEATURE_LEVEL_5);
  EXPECT_EQ(api_.ANeuralNetworks_getRuntimeFeatureLevel(), ANEURALNETWORKS_FEATURE_LEVEL_2);
  int64_t level = 0;
  ASSERT_OK(api_.ANeuralNetworksDevice_getFeatureLevel(DeviceOf("reference"), &level));
  EXPECT_EQ(level, ANEURALNETWORKS_FEATURE_LEVEL_2);

  EXPECT_THAT(Compute(Compile(Chain({ANEURALNETWORKS_SUB}, {1})), {{3}, {1}}), ElementsAre(2));
  Model model(api_);
  model.AddOperation(ANEURALNETWORKS_ABS, {model.AddOperand(kFloat, {1})},
                     {model.AddOperand(kFloat, {1})});
  EXPECT_EQ(model.Finish({0}, {1}), kBadData);
  EXPECT_THAT(api_.nnsl_last_error(), HasSubstr("needs feature level 3"));
}

TEST_F(DriverTest, DescribesAVendorsDevice) {
  const ANeuralNetworksDevice* device = DeviceOf(PluginFile("example-dsp"));
  bool supported = false;
  ASSERT_OK(api_.ANeuralNetworksDevice_getExtensionSupport(device, DSP_EXTENSION_NAME, &supported));
  EXPECT_TRUE(supported);
  const char* name = nullptr;
  ASSERT_OK(api_.SL_ANeuralNetworksDevice_getVendorExtensionName(device, 0, &name));
  EXPECT_STREQ(name, DSP_EXTENSION_NAME);
  EXPECT_CODE(kBadData, api_.SL_ANeuralNetworksDevice_getVendorExtensionName(device, 1, &name));
  uint32_t bytes = 0;
  ASSERT_OK(api_.SL_ANeuralNetworksDevice_forEachVendorExtensionOperandTypeInformation(
      device, 0, &bytes,
      [](auto type, void* out) { *static_cast<uint32_t*>(out) = type.byteSize; }));
  EXPECT_EQ(bytes, sizeof(std::complex<float>));

  SL_ANeuralNetworksPerformanceInfo relaxed = {};
  EXPECT_CODE(kBadData, api_.SL_ANeuralNetworksDevice_getPerformanceInfo(device, 4, &relaxed));
  ASSERT_OK(api_.SL_ANeuralNetworksDevice_getPerformanceInfo(device, 1, &relaxed));
  Floats times;
  ASSERT_OK(api_.SL_ANeuralNetworksDevice_forEachOperandPerformanceInfo(
      device, &times, [](auto entry, void* out) {
        static_cast<Floats*>(out)->push_back(entry.performanceInfo.execTime);
      }));
  EXPECT_EQ(times, Floats(15, relaxed.execTime));

  EXPECT_CODE(kOk, api_.ANeuralNetworksDevice_wait(device));
  SetVariable("NNSL_FAULT", "revive:error=14");
  EXPECT_CODE(ANEURALNETWORKS_DEAD_OBJECT,
              api_.ANeuralNetworksDevice_wait(DeviceOf(PluginFile("faulty"))));
}

TEST_F(DriverTest, RunsAVendorsOperationWithItsTypeAndAttribute) {
  SetVariable("NNSL_DRIVERS", PluginFile("example-dsp"));
  Model model(api_);
  const uint32_t signal = model.AddOperand(kFloat, {0});
  const uint32_t spectrum =
      model.AddOperand(model.ExtensionOperandType(DSP_EXTENSION_NAME, DSP_TENSOR_COMPLEX64));
  model.AddOperation(model.ExtensionOperationType(DSP_EXTENSION_NAME, DSP_SPECTRUM), {signal},
                     {spectrum});
  ASSERT_OK(model.Finish({signal}, {spectrum}));
  Compilation without(model, "reference");
  EXPECT_EQ(without.Finish(), kBadData);
  EXPECT_THAT(api_.nnsl_last_error(), HasSubstr("lacks " DSP_EXTENSION_NAME));

  const Compilation compilation = CompileFor(model, DeviceOf(PluginFile("example-dsp")));
  // The driver refuses 0 threads, which shows that the attribute reaches it.
  for (const auto& [threads, code] : {std::pair(0U, kBadData), std::pair(1U, kOk)}) {
    Request request(compilation, {{1, 1, 1, 1}}, 6, Indices{4});
    ASSERT_OK(api_.getFL8()->ANeuralNetworksExecution_addExtensionAttribute(
        request.execution.get(), DSP_EXTENSION_NAME, DSP_ATTRIBUTE_MAX_THREADS, &threads,
        sizeof threads));
    EXPECT_CODE(code, request.execution.Compute());
    EXPECT_EQ(request.output[0], code == kOk ? 4 : -1);
  }
  EXPECT_CODE(kInsufficient,
              Request(compilation, {{1, 1, 1, 1}}, 4, Indices{4}).execution.Compute());
}

TEST_F(DriverTest, CallsTheDiagnosticCallbacks) {
  struct Seen {
    std::set<std::string> hashes;
    std::vector<int> modes;
    std::vector<int> results;
  } seen;
  const auto on_compilation = [](const void* context,
                                 const ANeuralNetworksDiagnosticCompilationInfo* info) {
    const uint8_t* hash = Api().SL_ANeuralNetworksDiagnosticCompilationInfo_getModelArchHash(info);
    static_cast<Seen*>(const_cast<void*>(context))->hashes.emplace(hash, hash + 32);
    EXPECT_THAT(Api().SL_ANeuralNetworksDiagnosticCompilationInfo_getDeviceIds(info),
                ::testing::StartsWith("nnapi-reference="));
    EXPECT_EQ(Api().SL_ANeuralNetworksDiagnosticCompilationInfo_getInputDataClass(info),
              ANNDIAG_DATA_CLASS_FLOAT32);
    EXPECT_LT(Api().SL_ANeuralNetworksDiagnosticCompilationInfo_getCompilationTimeNanos(info),
              UINT64_MAX);
    EXPECT_FALSE(Api().SL_ANeuralNetworksDiagnosticCompilationInfo_isCachingEnabled(info));
  };
  const auto on_execution = [](const void* context,
                               const ANeuralNetworksDiagnosticExecutionInfo* info) {
    auto& record = *static_cast<Seen*>(const_cast<void*>(context));
    record.modes.push_back(Api().SL_ANeuralNetworksDiagnosticExecutionInfo_getExecutionMode(info));
    record.results.push_back(
        static_cast<int>(Api().SL_ANeuralNetworksDiagnosticExecutionInfo_getErrorCode(info)));
    EXPECT_LT(Api().SL_ANeuralNetworksDiagnosticExecutionInfo_getRuntimeExecutionTimeNanos(info),
              UINT64_MAX);
    EXPECT_FALSE(Api().SL_ANeuralNetworksDiagnosticExecutionInfo_areDynamicTensorsUsed(info));
  };
  api_.SL_ANeuralNetworksDiagnostic_registerCallbacks(on_compilation, on_execution, &seen);
  Compile(AddModel({1}));
  Compile(AddModel({2}));
  const Compilation compilation = Compile(AddModel({1}));
  EXPECT_EQ(seen.hashes.size(), 2);

  Request request(compilation, {{1}, {2}}, 1);
  request.execution.SetReusable(true);
  request.execution.Start().Wait();
  request.execution.Compute(Burst(compilation));
  request.execution.StartAfter({}).Wait();
  Execution(compilation).Compute();
  EXPECT_THAT(seen.modes,
              ElementsAre(ANNDIAG_EXECUTION_MODE_ASYNC, ANNDIAG_EXECUTION_MODE_BURST,
                          ANNDIAG_EXECUTION_MODE_ASYNC_WITH_DEPS, ANNDIAG_EXECUTION_MODE_SYNC));
  EXPECT_THAT(seen.results, ElementsAre(kOk, kOk, kOk, kBadData));
}

// NNSL_TRACE is read once, so this runs another test of this program in a new process.
TEST_F(DriverTest, TraceIsJsonWithCompilationsStepsOperationsAndFences) {
  const std::string file = folder() / "trace.json";
  SetVariable("NNSL_TRACE", file);
  const auto run_other_test = [] {
    execl("/proc/self/exe", "traced", "--gtest_filter=FenceTest.ReadsNoInput*/LibraryWaits",
          nullptr);
  };
  SetVariable("GTEST_OUTPUT", nullptr);
  GTEST_FLAG_SET(death_test_style, "fast");
  ASSERT_EXIT(run_other_test(), ::testing::ExitedWithCode(0), "");
  const nlohmann::json trace = nlohmann::json::parse(std::ifstream(file));
  std::set<std::string> names;
  for (const nlohmann::json& event : trace.at("traceEvents")) names.insert(event.at("name"));
  EXPECT_THAT(names, ::testing::IsSupersetOf({"compile", "partition", "prepare on nnapi-reference",
                                              "execute", "step 0 on nnapi-reference", "ADD",
                                              "wait for fences", "signal fence"}));
}

}  // namespace
}  // namespace nnsl::testing
