// Null pointers for every function, and the rules for building a model.
#include <android/NeuralNetworksOEM.h>
#include <nnsl/extension.h>

#include <tuple>

#include "testing/end_to_end/fixture.h"

namespace nnsl::testing {
namespace {

using ModelTest = ApiTest;

// Calls a function with each pointer argument null in turn, and all others as given.
template <typename... Parameters>
void ExpectNullsRefused(const char* name, int (*function)(Parameters...),
                        std::type_identity_t<Parameters>... arguments) {
  std::tuple<Parameters...> changed(arguments...);
  const auto try_null = [&]<typename Parameter>(Parameter& parameter) {
    if constexpr (std::is_pointer_v<Parameter>) {
      if (parameter == nullptr) return;  // An optional one.
      const Parameter original = std::exchange(parameter, nullptr);
      EXPECT_EQ(std::apply(function, changed), kNull) << name;
      parameter = original;
    }
  };
  std::apply([&](auto&... each) { (try_null(each), ...); }, changed);
}

// Expects the table to have no function with a result code that is left out.
// No call gets far enough to write more than a zero, so all can share one place for results.
struct AnyResult {
  alignas(8) char bytes[64];
  template <typename Type>
  operator Type*() {  // NOLINT(*-explicit-*): it stands for any pointer.
    return reinterpret_cast<Type*>(bytes);
  }
};

TEST_F(ModelTest, EveryFunctionRefusesNullPointers) {
  const Model owned_model = AddModel({1});
  const ANeuralNetworksDevice* device = DeviceOf("reference");
  const Compilation owned_compilation = CompileFor(owned_model, device);
  const Execution owned_execution(owned_compilation);
  const Burst burst(owned_compilation);
  const SharedFloats shared({1});
  Gate gate;
  ANeuralNetworksModel* model = owned_model.get();
  ANeuralNetworksCompilation* compilation = owned_compilation.get();
  ANeuralNetworksExecution* execution = owned_execution.get();
  ANeuralNetworksMemory* memory = shared.memory().get();
  auto* event = const_cast<ANeuralNetworksEvent*>(gate.event());
  ANeuralNetworksMemoryDesc* desc = nullptr;
  ASSERT_OK(api_.ANeuralNetworksMemoryDesc_create(&desc));
  const ANeuralNetworksOperandType type = FloatType({});
  const ANeuralNetworksSymmPerChannelQuantParams scales = {};
  AnyResult out = {};

  std::vector<std::string> tested;
#define CHECK_IN(table, function, ...) \
  ExpectNullsRefused(tested.emplace_back(#function).c_str(), (table).function, __VA_ARGS__)
#define CHECK(function, ...) CHECK_IN(api_, ANeuralNetworks##function, __VA_ARGS__)
#define CHECK_SL(function, ...) CHECK_IN(api_, SL_ANeuralNetworks##function, __VA_ARGS__)
  CHECK(_getDeviceCount, out);
  CHECK(_getDevice, 0, out);
  CHECK(Device_getName, device, out);
  CHECK(Device_getType, device, out);
  CHECK(Device_getVersion, device, out);
  CHECK(Device_getFeatureLevel, device, out);
  CHECK(Device_getExtensionSupport, device, "a.b", out);
  CHECK(Device_wait, device);
  CHECK_SL(Device_getNumberOfCacheFilesNeeded, device, out, out);
  CHECK_SL(Device_getPerformanceInfo, device, 0, out);
  CHECK_SL(Device_forEachOperandPerformanceInfo, device, &out, [](auto, void*) {});
  CHECK_SL(Device_getVendorExtensionCount, device, out);
  CHECK_SL(Device_getVendorExtensionName, device, 0, out);
  CHECK_SL(Device_forEachVendorExtensionOperandTypeInformation, device, 0, &out,
           [](auto, void*) {});
  CHECK(Memory_createFromFd, 4, 0, 0, 0, out);
  CHECK(Memory_createFromAHardwareBuffer, shared.buffer(), out);
  CHECK(Memory_createFromDesc, desc, out);
  CHECK(Memory_copy, memory, memory);
  CHECK(MemoryDesc_create, out);
  CHECK(MemoryDesc_addInputRole, desc, compilation, 0, 1);
  CHECK(MemoryDesc_addOutputRole, desc, compilation, 0, 1);
  CHECK(MemoryDesc_setDimensions, desc, 1, out);
  CHECK(MemoryDesc_finish, desc);
  CHECK(Model_create, out);
  CHECK(Model_addOperand, model, &type);
  CHECK(Model_setOperandValue, model, 0, &out, 4);
  CHECK(Model_setOperandValueFromMemory, model, 0, memory, 0, 4);
  CHECK(Model_setOperandValueFromModel, model, 0, model);
  CHECK(Model_setOperandSymmPerChannelQuantParams, model, 0, &scales);
  CHECK(Model_setOperandExtensionData, model, 0, &out, 4);
  CHECK(Model_getExtensionOperandType, model, "a.b", 0, out);
  CHECK(Model_getExtensionOperationType, model, "a.b", 0, out);
  CHECK(Model_addOperation, model, 0, 1, out, 1, out);
  CHECK(Model_identifyInputsAndOutputs, model, 1, out, 1, out);
  CHECK(Model_relaxComputationFloat32toFloat16, model, true);
  CHECK(Model_finish, model);
  CHECK(Model_getSupportedOperationsForDevices, model, &device, 1, out);
  CHECK(Compilation_createForDevices, model, &device, 1, out);
  CHECK(Compilation_setPreference, compilation, 0);
  CHECK(Compilation_setPriority, compilation, 0);
  CHECK(Compilation_setTimeout, compilation, 0);
  CHECK(Compilation_setCaching, compilation, "folder", kToken);
  CHECK_SL(Compilation_setCachingFromFds, compilation, out, 1, out, 1, kToken);
  CHECK_IN(*api_.getFL8(), ANeuralNetworksCompilation_addExtensionAttribute, compilation, "a.b", 0,
           &out, 1);
  CHECK(Compilation_finish, compilation);
  CHECK(Compilation_getPreferredMemoryAlignmentForInput, compilation, 0, out);
  CHECK(Compilation_getPreferredMemoryAlignmentForOutput, compilation, 0, out);
  CHECK(Compilation_getPreferredMemoryPaddingForInput, compilation, 0, out);
  CHECK(Compilation_getPreferredMemoryPaddingForOutput, compilation, 0, out);
  CHECK(Execution_create, compilation, out);
  CHECK(Execution_setReusable, execution, true);
  CHECK(Execution_enableInputAndOutputPadding, execution, true);
  CHECK(Execution_setInput, execution, 0, nullptr, &out, 4);
  CHECK(Execution_setOutput, execution, 0, nullptr, &out, 4);
  CHECK(Execution_setInputFromMemory, execution, 0, nullptr, memory, 0, 4);
  CHECK(Execution_setOutputFromMemory, execution, 0, nullptr, memory, 0, 4);
  CHECK(Execution_setMeasureTiming, execution, true);
  CHECK(Execution_setTimeout, execution, 0);
  CHECK(Execution_setLoopTimeout, execution, 0);
  CHECK_IN(*api_.getFL8(), ANeuralNetworksExecution_addExtensionAttribute, execution, "a.b", 0,
           &out, 1);
  CHECK(Execution_compute, execution);
  CHECK(Execution_burstCompute, execution, burst.get());
  CHECK(Execution_startCompute, execution, out);
  CHECK(Execution_startComputeWithDependencies, execution, &event, 1, 0, out);
  CHECK(Execution_getOutputOperandRank, execution, 0, out);
  CHECK(Execution_getOutputOperandDimensions, execution, 0, out);
  CHECK(Execution_getDuration, execution, 0, out);
  CHECK(Burst_create, compilation, out);
  CHECK(Event_createFromSyncFenceFd, 1, out);
  CHECK(Event_getSyncFenceFd, event, out);
  CHECK(Event_wait, event);
  EXPECT_THAT(api_.nnsl_last_error(), HasSubstr("ANeuralNetworksEvent_wait"));
  api_.ANeuralNetworksMemoryDesc_free(desc);

  const auto expect_tested = [&]<typename Returned, typename... Parameters>(
                                 const std::string& name, Returned (*)(Parameters...)) {
    if (!std::is_same_v<Returned, int> || name.find("Diagnostic") != std::string::npos) return;
    EXPECT_THAT(tested, ::testing::Contains(name));
  };
#define EXPECT_TESTED(function) expect_tested(#function, api_.function);
  NNSL_LEVEL_5_FUNCTIONS(EXPECT_TESTED)
}

TEST_F(ModelTest, RefusesBadOperandTypes) {
  const uint32_t ones[13] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  const uint32_t huge[] = {1 << 15, 0, 1 << 15};
  const ANeuralNetworksOperandType types[] = {
      {-1},
      {16},
      {0x7FFF0000},
      {ANEURALNETWORKS_INT32, 1, ones},
      {ANEURALNETWORKS_INT32, 0, nullptr, 1.0F},
      {kFloat, 0, ones},
      {kFloat, 2, nullptr},
      {kFloat, 13, ones},
      {kFloat, 3, huge},
      {kFloat, 1, ones, 0, 1},
      {ANEURALNETWORKS_TENSOR_QUANT8_ASYMM, 1, ones, 0.0F, 0},
      {ANEURALNETWORKS_TENSOR_QUANT8_ASYMM, 1, ones, NAN, 0},
      {ANEURALNETWORKS_TENSOR_QUANT8_ASYMM, 1, ones, 1.0F, 256},
      {ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED, 1, ones, 1.0F, 128},
      {ANEURALNETWORKS_TENSOR_QUANT8_SYMM, 1, ones, 1.0F, 1},
      {ANEURALNETWORKS_TENSOR_QUANT16_SYMM, 1, ones, 1.0F, 1},
      {ANEURALNETWORKS_TENSOR_QUANT16_ASYMM, 1, ones, 1.0F, -1},
      {ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL, 1, ones, 1.0F, 0},
  };
  const Model model(api_);
  for (const ANeuralNetworksOperandType& type : types) {
    EXPECT_EQ(api_.ANeuralNetworksModel_addOperand(model.get(), &type), kBadData) << &type - types;
  }
}

TEST_F(ModelTest, RefusesBadValuesAndStaysUsable) {
  Model owner(api_);
  ANeuralNetworksModel* model = owner.get();
  const uint32_t pair = owner.AddOperand(kFloat, {2});
  const uint32_t unknown = owner.AddOperand(kFloat, {0});
  const uint32_t result = owner.AddOperand(kFloat, {2});
  const SharedFloats shared({1, 2});
  const float* data = shared.values().data();
  const ANeuralNetworksMemory* memory = shared.memory().get();
  const Model unfinished(api_);

  EXPECT_CODE(kBadData, api_.ANeuralNetworksModel_setOperandValue(model, 3, data, 8));
  EXPECT_CODE(kBadData, api_.ANeuralNetworksModel_setOperandValue(model, -1, data, 8));
  EXPECT_CODE(kBadData, api_.ANeuralNetworksModel_setOperandValue(model, pair, data, 4));
  EXPECT_CODE(kBadData, api_.ANeuralNetworksModel_setOperandValue(model, pair, data, 0));
  EXPECT_CODE(kBadData, api_.ANeuralNetworksModel_setOperandValue(model, unknown, data, 8));
  EXPECT_CODE(kBadData,
              api_.ANeuralNetworksModel_setOperandValueFromMemory(model, pair, memory, 4, 8));
  EXPECT_CODE(kBadData, api_.ANeuralNetworksModel_setOperandValueFromMemory(model, pair, memory,
                                                                            SIZE_MAX, 8));
  EXPECT_CODE(kBadState,
              api_.ANeuralNetworksModel_setOperandValueFromModel(model, pair, unfinished.get()));
  EXPECT_CODE(kBadData, api_.ANeuralNetworksModel_setOperandExtensionData(model, pair, data, 4));
  const uint32_t indices[] = {pair, pair, 7};
  EXPECT_CODE(kBadData, api_.ANeuralNetworksModel_addOperation(model, 500, 1, &pair, 1, &result));
  EXPECT_CODE(kBadData,
              api_.ANeuralNetworksModel_addOperation(model, 0x70000, 1, &pair, 1, &result));
  EXPECT_CODE(kBadData, api_.ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_ADD, 3,
                                                               indices, 1, &result));
  EXPECT_CODE(kBadData, api_.ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_ADD, 2,
                                                               indices, 1, &result));
  EXPECT_THAT(api_.nnsl_last_error(), HasSubstr("ADD (operation 0)"));
  EXPECT_CODE(kBadData,
              api_.ANeuralNetworksModel_identifyInputsAndOutputs(model, 2, indices, 1, &result));
  EXPECT_CODE(kBadData,
              api_.ANeuralNetworksModel_identifyInputsAndOutputs(model, 1, &pair, 1, &pair));
  EXPECT_CODE(kBadData,
              api_.ANeuralNetworksModel_identifyInputsAndOutputs(model, 1, &pair, 1, &indices[2]));
  EXPECT_CODE(kBadData,
              api_.ANeuralNetworksModel_identifyInputsAndOutputs(model, 0, &pair, 1, &result));

  owner.AddOperation(ANEURALNETWORKS_RELU, {pair}, {result});
  ASSERT_OK(owner.Finish({pair, unknown}, {result}));
  const ANeuralNetworksOperandType type = FloatType({});
  EXPECT_CODE(kBadState, api_.ANeuralNetworksModel_addOperand(model, &type));
  EXPECT_CODE(kBadState, api_.ANeuralNetworksModel_setOperandValue(model, pair, data, 8));
  EXPECT_CODE(kBadState,
              api_.ANeuralNetworksModel_setOperandValueFromMemory(model, pair, memory, 0, 8));
  EXPECT_CODE(kBadState, api_.ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_RELU, 1,
                                                                &pair, 1, &result));
  EXPECT_CODE(kBadState,
              api_.ANeuralNetworksModel_identifyInputsAndOutputs(model, 1, &pair, 1, &result));
  EXPECT_CODE(kBadState, api_.ANeuralNetworksModel_relaxComputationFloat32toFloat16(model, true));
  EXPECT_CODE(kBadState, api_.ANeuralNetworksModel_finish(model));
}

TEST_F(ModelTest, ChecksPerChannelScales) {
  const auto set = [&](int32_t type, uint32_t axis, const Floats& scales) {
    Model model(api_);
    return model.SetChannelScales(model.AddOperand(type, {2, 0}), axis, scales);
  };
  constexpr int32_t kPerChannel = ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL;
  EXPECT_CODE(kOk, set(kPerChannel, 0, {1, 2}));
  EXPECT_CODE(kBadData, set(kFloat, 0, {1, 2}));
  EXPECT_CODE(kBadData, set(kPerChannel, 0, {1}));
  EXPECT_CODE(kBadData, set(kPerChannel, 0, {1, 0}));
  EXPECT_CODE(kBadData, set(kPerChannel, 1, {}));
  EXPECT_CODE(kBadData, set(kPerChannel, 2, {1, 2}));
}

TEST_F(ModelTest, FinishRefusesBrokenGraphs) {
  struct Case {
    std::vector<std::pair<uint32_t, uint32_t>> edges;  // Of RELU, among input 0, output 1 and 2.
    const char* message;
  };
  const Case cases[] = {
      {{}, "no operation"},
      {{{0, 1}}, "no operation writes it"},
      {{{0, 1}, {0, 2}, {0, 2}}, "already has a value"},
      {{{0, 1}, {0, 2}, {2, 0}}, "already has a value"},
      {{{2, 1}, {1, 2}}, "cycle"},
  };
  for (const auto& [edges, message] : cases) {
    Model model(api_);
    for (int count = 0; count < 3; ++count) model.AddOperand(kFloat, {1});
    for (const auto& [from, to] : edges) model.AddOperation(ANEURALNETWORKS_RELU, {from}, {to});
    EXPECT_EQ(model.Finish({0}, {1}), kBadData);
    EXPECT_THAT(api_.nnsl_last_error(), HasSubstr(message));
    EXPECT_CODE(kBadState, api_.ANeuralNetworksModel_finish(model.get()));
    EXPECT_CODE(kBadState, Compilation(model).result());
  }
}

TEST_F(ModelTest, RunsOperationsThatWereAddedOutOfOrder) {
  Model model(api_);
  for (int count = 0; count < 3; ++count) model.AddOperand(kFloat, {2});
  model.AddOperation(ANEURALNETWORKS_NEG, {1}, {2});
  model.AddOperation(ANEURALNETWORKS_RELU, {0}, {1});
  ASSERT_OK(model.Finish({0}, {2}));
  NnslModelInfo info;
  ASSERT_OK(api_.nnsl_get_model_info(model.get(), &info));
  EXPECT_THAT(Indices(info.run_order, info.run_order + info.operation_count), ElementsAre(1, 0));
  EXPECT_THAT(Compute(Compile(model), {{-1, 2}}), ElementsAre(0, -2));
}

TEST_F(ModelTest, CopiesOnlySmallAndMisalignedConstants) {
  struct Case {
    uint32_t count;
    size_t misalignment;
    float expected;
  };
  for (const auto& [count, misalignment, expected] :
       {Case{32, 0, 1}, Case{33, 0, 0}, Case{33, 1, 1}}) {
    const Floats ones(count, 1);
    std::vector<char> bytes(misalignment + count * sizeof(float));
    std::memcpy(&bytes[misalignment], ones.data(), count * sizeof(float));
    Model model(api_);
    const uint32_t input = model.AddOperand(kFloat, {count});
    const uint32_t constant = model.AddOperand(kFloat, {count});
    model.SetValue(constant, &bytes[misalignment], count * sizeof(float));
    std::ranges::fill(bytes, 0);
    ASSERT_OK(
        model.Finish({input}, {AddBinary(model, ANEURALNETWORKS_ADD, input, constant, {count})}));
    EXPECT_THAT(Compute(Compile(model), {Floats(count)}), Each(expected));
  }
}

TEST_F(ModelTest, ExposesAndCutsIntermediateOperands) {
  const Model model = Chain({ANEURALNETWORKS_ADD, ANEURALNETWORKS_MUL}, {1});
  NnslOperationInfo first;
  ASSERT_OK(api_.nnsl_get_operation_info(model.get(), 0, &first));
  ANeuralNetworksOperandType type;
  ASSERT_OK(api_.nnsl_get_operand_type(model.get(), first.outputs[0], &type));
  EXPECT_EQ(type.dimensions[0], 1);
  ANeuralNetworksModel* made = nullptr;
  EXPECT_CODE(kBadData, api_.nnsl_expose_operands(model.get(), first.inputs, 1, &made));

  const auto run = [&](auto derive, std::vector<Floats> inputs) {
    EXPECT_CODE(kOk, derive(model.get(), first.outputs, 1, &made));
    Request request(Compile(Model(api_, made)), std::move(inputs), 1);
    float sum = 0;
    request.execution.SetOutput(1, &sum, sizeof sum);
    EXPECT_CODE(kOk, request.execution.Compute());
    return Floats{sum, request.output[0]};
  };
  EXPECT_THAT(run(api_.nnsl_expose_operands, {{2}, {3}}), ElementsAre(5, 15));
  EXPECT_THAT(run(api_.nnsl_cut_operands, {{2}, {3}, {10}}), ElementsAre(5, 30));
}

TEST_F(ModelTest, CutsAnOutputThatAnOperationReads) {
  Model model(api_);
  const uint32_t input = model.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32, {1});
  const uint32_t sum = AddBinary(model, ANEURALNETWORKS_ADD, input, input, {1});
  ASSERT_OK(model.Finish({input}, {AddBinary(model, ANEURALNETWORKS_MUL, sum, input, {1}), sum}));
  ANeuralNetworksModel* made = nullptr;
  ASSERT_OK(api_.nnsl_cut_operands(model.get(), &sum, 1, &made));
  Request request(Compile(Model(api_, made)), {{2}, {10}}, 1);
  float computed = 0;
  request.execution.SetOutput(1, &computed, sizeof computed);
  ASSERT_OK(request.execution.Compute());
  EXPECT_EQ(computed, 4);
  EXPECT_THAT(request.output, ElementsAre(20));
}

TEST_F(ModelTest, AcceptsTheOemOperationWhichNoDeviceTakes) {
  Model model(api_);
  const uint32_t input = model.AddOperand(ANEURALNETWORKS_TENSOR_OEM_BYTE, {3});
  const uint32_t output = model.AddOperand(ANEURALNETWORKS_TENSOR_OEM_BYTE, {3});
  model.AddOperation(ANEURALNETWORKS_OEM_OPERATION,
                     {input, model.AddScalar(ANEURALNETWORKS_OEM_SCALAR, 1.0)}, {output});
  ASSERT_OK(model.Finish({input}, {output}));
  Compilation compilation(model);
  EXPECT_CODE(kBadData, compilation.Finish());
  EXPECT_CODE(kBadState, Execution(compilation).result());
  EXPECT_CODE(kBadState, Burst(compilation).result());
  EXPECT_THAT(PlacedOn(compilation), ElementsAre(""));
}

TEST_F(ModelTest, OwnExtensionHasItsFixedPrefix) {
  Model model(api_);
  model.ExtensionOperandType("com.example.other", 0);
  EXPECT_EQ(model.ExtensionOperandType(NNSL_EXTENSION_NAME, 5), NNSL_EXTENSION_PREFIX << 16 | 5);
}

}  // namespace
}  // namespace nnsl::testing
