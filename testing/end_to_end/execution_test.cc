// The states and arguments of compilations and executions, and shapes that arrive at run time.
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "testing/end_to_end/allocations.h"
#include "testing/end_to_end/fixture.h"

namespace nnsl::testing {
namespace {

class ExecutionTest : public ApiTest {
 protected:
  const ANeuralNetworksDevice* device_ = DeviceOf("reference");
  Model model_ = AddModel({2});
  Compilation named_ = CompileFor(model_, device_);
  Compilation automatic_ = Compile(model_);
  std::vector<Floats> inputs_ = {{1, 2}, {10, 20}};
};

TEST_F(ExecutionTest, ChecksListsOfDevices) {
  const auto* no_device = reinterpret_cast<const ANeuralNetworksDevice*>(this);
  const std::pair<std::vector<const ANeuralNetworksDevice*>, int> cases[] = {
      {{device_, device_}, kBadData}, {{device_, nullptr}, kNull}, {{no_device}, kBadData}};
  bool supported = false;
  for (const auto& [devices, code] : cases) {
    EXPECT_CODE(code, Compilation(model_, devices).result());
    EXPECT_CODE(code, api_.ANeuralNetworksModel_getSupportedOperationsForDevices(
                          model_.get(), devices.data(), devices.size(), &supported));
  }
  const Model unfinished(api_);
  EXPECT_CODE(kBadState, Compilation(unfinished, std::vector{device_}).result());
  EXPECT_CODE(kBadState, api_.ANeuralNetworksModel_getSupportedOperationsForDevices(
                             unfinished.get(), &device_, 1, &supported));
  EXPECT_CODE(kBadData, api_.ANeuralNetworksModel_getSupportedOperationsForDevices(
                            model_.get(), &device_, 0, &supported));
  ANeuralNetworksDevice* listed = nullptr;
  EXPECT_CODE(kBadData, api_.ANeuralNetworks_getDevice(1000, &listed));
}

TEST_F(ExecutionTest, ChecksCompilationSettings) {
  const auto add_attribute = api_.getFL8()->ANeuralNetworksCompilation_addExtensionAttribute;
  EXPECT_CODE(kBadData, Compilation(model_).SetPreference(3));
  EXPECT_CODE(kBadData, Compilation(model_).SetPreference(-1));
  EXPECT_CODE(kBadData, Compilation(model_).SetPriority(0));
  EXPECT_CODE(kBadData, Compilation(model_).SetTimeout(1));
  EXPECT_CODE(kBadData, Compilation(model_).SetCaching({-1}, {}, kToken));
  EXPECT_CODE(kBadData, Compilation(model_).SetCaching({}, std::vector(33, 1), kToken));
  EXPECT_CODE(kBadData, add_attribute(Compilation(model_).get(), "a.b", 0, nullptr, 0));

  Compilation owner(model_, std::vector{device_});
  ANeuralNetworksCompilation* compilation = owner.get();
  EXPECT_CODE(kOk, add_attribute(compilation, "a.b", 0, nullptr, 0));
  EXPECT_CODE(kBadData, add_attribute(compilation, "a.b", 0, nullptr, 0));
  EXPECT_CODE(kOk, owner.SetTimeout(UINT64_MAX));
  EXPECT_CODE(kBadState, Execution(owner).result());
  EXPECT_CODE(kBadState, Burst(owner).result());
  const auto queries = {api_.ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput,
                        api_.ANeuralNetworksCompilation_getPreferredMemoryAlignmentForOutput,
                        api_.ANeuralNetworksCompilation_getPreferredMemoryPaddingForInput,
                        api_.ANeuralNetworksCompilation_getPreferredMemoryPaddingForOutput};
  uint32_t bytes = 0;
  for (const auto query : queries) EXPECT_CODE(kBadState, query(compilation, 0, &bytes));

  ASSERT_OK(owner.Finish());
  for (const auto query : queries) {
    EXPECT_CODE(kBadData, query(compilation, 2, &bytes));
    EXPECT_CODE(kOk, query(compilation, 0, &bytes));
    EXPECT_TRUE(std::has_single_bit(bytes));
  }
  EXPECT_CODE(kBadState, api_.ANeuralNetworksCompilation_setPreference(compilation, 0));
  EXPECT_CODE(kBadState, api_.ANeuralNetworksCompilation_setPriority(compilation, 100));
  EXPECT_CODE(kBadState, api_.ANeuralNetworksCompilation_setTimeout(compilation, 0));
  EXPECT_CODE(kBadState, api_.ANeuralNetworksCompilation_setCaching(compilation, "a", kToken));
  EXPECT_CODE(kBadState, api_.SL_ANeuralNetworksCompilation_setCachingFromFds(
                             compilation, nullptr, 0, nullptr, 0, kToken));
  EXPECT_CODE(kBadState, add_attribute(compilation, "a.b", 1, nullptr, 0));
  EXPECT_CODE(kBadState, api_.ANeuralNetworksCompilation_finish(compilation));
}

TEST_F(ExecutionTest, ChecksArguments) {
  const SharedFloats shared({1, 2, 3});
  float* data = shared.values().data();
  const Indices three = {3};
  const ANeuralNetworksOperandType longer = FloatType(three);
  const ANeuralNetworksOperandType rankless = FloatType({});
  EXPECT_CODE(kBadData, Execution(named_).SetInput(2, data, 8));
  EXPECT_CODE(kBadData, Execution(named_).SetOutput(-1, data, 8));
  EXPECT_CODE(kBadData, Execution(named_).SetInput(0, data, 4));
  EXPECT_CODE(kBadData, Execution(named_).SetInput(0, data, 0));
  EXPECT_CODE(kBadData, Execution(named_).SetInput(0, data, 12));
  EXPECT_CODE(kBadData, Execution(named_).SetOutput(0, data, 12));
  EXPECT_CODE(kBadData, Execution(named_).SetInput(0, data, 12, &longer));
  EXPECT_CODE(kBadData, Execution(named_).SetOutput(0, data, 8, &rankless));
  EXPECT_CODE(kBadData, Execution(named_).SetInput(0, shared.memory(), 8, 8));
  EXPECT_CODE(kBadData, Execution(named_).SetOutput(0, shared.memory(), 0, 0));
  EXPECT_CODE(kBadData, Execution(Compile(AddModel({0}))).SetInput(0, data, 8));

  Execution execution(named_);
  execution.EnablePadding(true);
  EXPECT_CODE(kOk, execution.SetInput(0, data, 12));
  EXPECT_CODE(kBadState,
              api_.ANeuralNetworksExecution_setInput(execution.get(), 0, nullptr, data, 8));
  EXPECT_CODE(kBadState,
              api_.ANeuralNetworksExecution_enableInputAndOutputPadding(execution.get(), false));
  EXPECT_CODE(kBadData, execution.Compute());
  EXPECT_THAT(api_.nnsl_last_error(), HasSubstr("input 1"));
}

TEST_F(ExecutionTest, SomeSettingsNeedOneNamedDevice) {
  const auto add_attribute = api_.getFL8()->ANeuralNetworksExecution_addExtensionAttribute;
  EXPECT_CODE(kBadData, Execution(automatic_).SetMeasureTiming(true));
  EXPECT_CODE(kBadData, Execution(automatic_).SetTimeout(1));
  EXPECT_CODE(kBadData, add_attribute(Execution(automatic_).get(), "a.b", 0, nullptr, 0));
  EXPECT_CODE(kBadData, Request(automatic_, inputs_, 2).execution.StartAfter({}, 1).result());
}

TEST_F(ExecutionTest, GoesThroughItsStatesInEveryMode) {
  const Burst burst(named_);
  const std::function<int(Execution&)> modes[] = {
      [](Execution& execution) { return execution.Compute(); },
      [&](Execution& execution) { return execution.Compute(burst); },
      [](Execution& execution) { return execution.Start().Wait(); },
      [](Execution& execution) { return execution.StartAfter({}).Wait(); },
  };
  for (const auto& compute : modes) {
    for (const bool reusable : {false, true}) {
      Request request(named_, inputs_, 2);
      Execution& execution = request.execution;
      execution.SetReusable(reusable);
      execution.SetMeasureTiming(true);
      Indices dimensions;
      uint64_t nanoseconds = 0;
      EXPECT_CODE(kBadState, execution.GetOutputDimensions(0, &dimensions));
      EXPECT_CODE(kBadState,
                  execution.GetDuration(ANEURALNETWORKS_DURATION_IN_DRIVER, &nanoseconds));
      EXPECT_EQ(nanoseconds, UINT64_MAX);

      ASSERT_OK(compute(execution));
      EXPECT_THAT(request.output, ElementsAre(11, 22));
      EXPECT_CODE(kBadData, execution.GetOutputDimensions(1, &dimensions));
      EXPECT_CODE(kBadData,
                  api_.ANeuralNetworksExecution_getDuration(execution.get(), 4, &nanoseconds));
      EXPECT_CODE(kOk, execution.GetDuration(ANEURALNETWORKS_DURATION_IN_DRIVER, &nanoseconds));
      EXPECT_LT(nanoseconds, UINT64_MAX);
      ANeuralNetworksExecution* raw = execution.get();
      EXPECT_CODE(kBadState, api_.ANeuralNetworksExecution_setReusable(raw, true));
      EXPECT_CODE(kBadState, api_.ANeuralNetworksExecution_setMeasureTiming(raw, true));
      EXPECT_CODE(kBadState, api_.ANeuralNetworksExecution_setTimeout(raw, 1));
      EXPECT_CODE(kBadState, api_.ANeuralNetworksExecution_setLoopTimeout(raw, 1));
      EXPECT_CODE(kBadState, api_.ANeuralNetworksExecution_setOutput(raw, 0, nullptr, nullptr, 0));

      request.inputs[0][0] = 5;
      EXPECT_CODE(reusable ? kOk : kBadState, compute(execution));
      EXPECT_EQ(request.output[0], reusable ? 15 : 11);
    }
  }
  EXPECT_CODE(kBadData, Request(automatic_, inputs_, 2).execution.Compute(burst));
}

TEST_F(ExecutionTest, MissesDeadlinesThatHavePassed) {
  Compilation compilation(model_, std::vector{device_});
  compilation.SetTimeout(1);
  EXPECT_CODE(ANEURALNETWORKS_MISSED_DEADLINE_PERSISTENT, compilation.Finish());
  Request request(named_, inputs_, 2);
  request.execution.SetTimeout(1);
  EXPECT_CODE(ANEURALNETWORKS_MISSED_DEADLINE_PERSISTENT, request.execution.Compute());
}

TEST_F(ExecutionTest, PreparesOnceForEachShape) {
  EXPECT_EQ(named_.counter(NNSL_COUNTER_PREPARES), 1);
  const Compilation compilation = Compile(Chain({ANEURALNETWORKS_ADD, ANEURALNETWORKS_MUL}, {}));
  EXPECT_EQ(compilation.counter(NNSL_COUNTER_PREPARES), 0);
  EXPECT_THAT(Compute(compilation, inputs_, Indices{2}), ElementsAre(110, 440));
  EXPECT_THAT(Compute(compilation, {{1}, {2}}, Indices{1, 1}), ElementsAre(6));
  EXPECT_THAT(Compute(compilation, inputs_, Indices{2}), ElementsAre(110, 440));
  EXPECT_EQ(compilation.counter(NNSL_COUNTER_PREPARES), 2);
  // Far more shapes than are kept.
  for (uint32_t size = 1; size < 40; ++size) {
    EXPECT_THAT(Compute(compilation, {Floats(size, 1), Floats(size, 2)}, Indices{size}), Each(6));
  }
}

TEST_F(ExecutionTest, SpecialisesOnParametersThatArriveAtRunTime) {
  Model model(api_);
  const uint32_t input = model.AddOperand(kFloat, {2});
  const uint32_t activation = model.AddOperand(ANEURALNETWORKS_INT32);
  const uint32_t sum = model.AddOperand(kFloat, {2});
  model.AddOperation(ANEURALNETWORKS_ADD, {input, input, activation}, {sum});
  ASSERT_OK(
      model.Finish({input, activation}, {AddBinary(model, ANEURALNETWORKS_MUL, sum, input, {2})}));
  const Compilation compilation = Compile(model);
  Request request(compilation, {{-1, 4}}, 2);
  int32_t code = 0;
  request.execution.SetInput(1, &code, sizeof code);
  request.execution.SetReusable(true);
  for (const auto& [fused, expected] :
       {std::pair(0, Floats{2, 32}), std::pair(3, Floats{0, 24}), std::pair(0, Floats{2, 32})}) {
    code = fused;
    ASSERT_OK(request.execution.Compute());
    EXPECT_EQ(request.output, expected);
  }
  EXPECT_EQ(compilation.counter(NNSL_COUNTER_PREPARES), 3);  // Two of ADD, and one of MUL.
  code = 99;
  EXPECT_CODE(kOpFailed, request.execution.Compute());
  EXPECT_THAT(api_.nnsl_last_error(), HasSubstr("ADD (operation 0)"));
  EXPECT_EQ(compilation.counter(NNSL_COUNTER_FALLBACKS), 0);
}

TEST_F(ExecutionTest, TellsTheTrueShapeOfEveryOutputWhenOneIsTooShort) {
  Model model(api_);
  const uint32_t input = model.AddOperand(kFloat, {2, 2});
  const uint32_t sum = AddBinary(model, ANEURALNETWORKS_ADD, input, input, {});
  ASSERT_OK(
      model.Finish({input}, {sum, AddBinary(model, ANEURALNETWORKS_MUL, sum, input, {0, 0})}));
  Request request(Compile(model), {{1, 2, 3, 4}}, 3);
  Floats product(9);
  request.execution.SetOutput(1, product.data(), product.size() * sizeof(float));
  EXPECT_CODE(kInsufficient, request.execution.Compute());
  EXPECT_THAT(request.output, Each(-1));
  for (const auto& [index, code] : {std::pair(0, kInsufficient), std::pair(1, kOk)}) {
    Indices dimensions;
    EXPECT_CODE(code, request.execution.GetOutputDimensions(index, &dimensions));
    EXPECT_THAT(dimensions, ElementsAre(2, 2));
  }
}

TEST_F(ExecutionTest, FailsWhenShapesOrOmissionsDoNotFitTheOperation) {
  const Compilation compilation = Compile(AddModel({0}));
  const Indices three = {3};
  const ANeuralNetworksOperandType type = FloatType(three);
  const Floats longer(3);
  for (const bool omit : {false, true}) {
    Request request(compilation, {{1, 2}}, 3, Indices{2});
    request.execution.SetInput(1, omit ? nullptr : longer.data(), omit ? 0 : 12, &type);
    EXPECT_CODE(kOpFailed, request.execution.Compute());
    Indices dimensions;
    EXPECT_CODE(kBadState, request.execution.GetOutputDimensions(0, &dimensions));
  }
}

TEST_F(ExecutionTest, StagesMisalignedBuffersAndDiscardsOmittedOutputs) {
  alignas(4) char bytes[20] = {};
  std::memcpy(bytes + 1, inputs_[0].data(), 8);
  for (char* output : {bytes + 11, static_cast<char*>(nullptr)}) {
    Execution execution(named_);
    execution.SetInput(0, bytes + 1, 8);
    execution.SetInput(1, bytes + 1, 8);
    execution.SetOutput(0, output, output == nullptr ? 0 : 8);
    ASSERT_OK(execution.Compute());
  }
  Floats sum(2);
  std::memcpy(sum.data(), bytes + 11, 8);
  EXPECT_THAT(sum, ElementsAre(2, 4));
}

TEST_F(ExecutionTest, ReusableExecutionAllocatesNothing) {
  Request request(CompileFor(model_, DeviceOf(PluginFile("example"))), inputs_, 2);
  request.execution.SetReusable(true);
  ASSERT_OK(request.execution.Compute());
  const uint64_t before = AllocationCount();
  const int result = request.execution.Compute();
  EXPECT_EQ(AllocationCount(), before);
  EXPECT_CODE(kOk, result);
}

TEST_F(ExecutionTest, ProfileNamesEachOperationOnce) {
  const Model model = Chain({ANEURALNETWORKS_ADD, ANEURALNETWORKS_MUL, ANEURALNETWORKS_ADD}, {2});
  // The example has no profiling table.
  Request request(Compile(model, PluginFile("example")), inputs_, 2);
  Indices operations;
  const auto record = [](void* context, const NnslProfileStep* step) {
    auto& list = *static_cast<Indices*>(context);
    list.insert(list.end(), step->operations, step->operations + step->operation_count);
  };
  ASSERT_OK(request.execution.Profile({.context = &operations, .step = record}));
  EXPECT_THAT(operations, ElementsAre(0, 1, 2));
  EXPECT_THAT(request.output, ElementsAre(120, 460));
}

TEST_F(ExecutionTest, ThreadsShareACompilationWithManyShapes) {
  const Compilation compilation = Compile(AddModel({0}));
  std::vector<std::jthread> threads(4);
  for (uint32_t thread = 0; thread < threads.size(); ++thread) {
    threads[thread] = std::jthread([&, thread] {
      for (uint32_t run = 0; run < 50; ++run) {
        const uint32_t size = 1 + (thread + run) % 5;
        const auto value = static_cast<float>(thread);
        Request request(compilation, {Floats(size, value), Floats(size, 1)}, size, Indices{size});
        EXPECT_CODE(kOk,
                    run % 2 == 0 ? request.execution.Compute() : request.execution.Start().Wait());
        EXPECT_THAT(request.output, Each(value + 1));
      }
    });
  }
  threads.clear();
  EXPECT_EQ(compilation.counter(NNSL_COUNTER_PREPARES), 5);
}

TEST_F(ExecutionTest, ForkedChildComputesAndDoesNotWaitForItsParentsWork) {
  Gate gate;
  Request pending(named_, inputs_, 2);
  const Event event = pending.execution.StartAfter({gate.event()});
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    Request request(automatic_, inputs_, 2);
    const bool works = request.execution.Compute() == kOk && request.output == Floats{11, 22};
    _exit(works && event.Wait() == kOpFailed ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  gate.Signal(true);
  EXPECT_CODE(kOk, event.Wait());
}

}  // namespace
}  // namespace nnsl::testing
