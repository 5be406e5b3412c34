// Whatever goes wrong gives an error code, wakes every waiter, and leaves the device usable.
#include <gmock/gmock.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <list>
#include <thread>
#include <vector>

#include "plugins/vulkan/testing/fixture.h"

namespace nnsl::vulkan {
namespace {

using FaultTest = VulkanTest;
using testing::Each;
using testing::HasSubstr;

constexpr uint32_t kFaultCount = 64;

// Compiles and runs a model, and gives the first result code that is not success.
int AddOne(const client::Model& model, const char* device = kDiscreteDevice) {
  client::Compilation compilation(model, {DeviceNamed(device)});
  if (const int result = compilation.Finish(); result != kOk) return result;
  PlainRun run(compilation, kFaultCount);
  run.execution.SetMeasureTiming(true);
  const int result = run.execution.Compute();
  if (result == kOk) {
    EXPECT_THAT(run.output, Each(2));
  }
  return result;
}

// The next compilation has to open the device, and make everything anew.
void LoseDevice(const client::Model& model) {
  const int waits = TheSaboteur().count_calls("vkQueueWaitIdle");
  TheSaboteur().fail("vkQueueSubmit", 0, VK_ERROR_DEVICE_LOST);
  EXPECT_EQ(AddOne(model), ANEURALNETWORKS_UNAVAILABLE_DEVICE);
  EXPECT_EQ(TheSaboteur().count_calls("vkQueueWaitIdle"), waits + 1);
  EXPECT_TRUE(TheSaboteur().relent());
}

TEST_F(FaultTest, EveryCallMayRunOutOfMemory) {
  const client::Model model = AddOneModel({kFaultCount});
  for (const char* function :
       {"vkAllocateCommandBuffers", "vkAllocateDescriptorSets", "vkBeginCommandBuffer",
        "vkCreateBuffer", "vkCreateCommandPool", "vkCreateDescriptorPool", "vkCreateEvent",
        "vkCreateFence", "vkCreateQueryPool", "vkEndCommandBuffer", "vkQueueSubmit", "vkResetEvent",
        "vkResetFences", "vkWaitForFences"}) {
    for (int skip = 0;; ++skip) {
      SCOPED_TRACE(testing::Message() << "call " << skip << " of " << function);
      TheSaboteur().fail(function, skip, VK_ERROR_OUT_OF_DEVICE_MEMORY);
      const int result = AddOne(model);
      if (!TheSaboteur().relent()) {
        EXPECT_EQ(result, kOk) << nnsl_last_error();
        EXPECT_GT(skip, 0) << "it was never called";
        break;
      }
      EXPECT_EQ(result, ANEURALNETWORKS_OUT_OF_MEMORY);
      EXPECT_THAT(nnsl_last_error(), HasSubstr("out of memory"));
    }
  }
}

TEST_F(FaultTest, OpeningTheDeviceMayRunOutOfMemory) {
  const client::Model model = AddOneModel({kFaultCount});
  LoseDevice(model);
  // In the order in which they are first needed, so that each is still to come.
  for (const char* function :
       {"vkCreateDescriptorSetLayout", "vkCreatePipelineLayout", "vkCreatePipelineCache",
        "vkCreateShaderModule", "vkCreateComputePipelines"}) {
    TheSaboteur().fail(function, 0, VK_ERROR_OUT_OF_HOST_MEMORY);
    EXPECT_EQ(AddOne(model), ANEURALNETWORKS_OUT_OF_MEMORY) << function;
    EXPECT_TRUE(TheSaboteur().relent()) << function;
  }
  EXPECT_EQ(AddOne(model), kOk) << nnsl_last_error();
}

TEST_F(FaultTest, ALostDeviceWakesEveryWaiterAndCanBeOpenedAgain) {
  const client::Model model = AddOneModel({kFaultCount});
  const client::Compilation compilation = Compile(model, DeviceNamed(kDiscreteDevice));
  int fence = -1;
  NnslFenceSignal* signal = nullptr;
  ASSERT_EQ(nnsl_create_fence(&fence, &signal), kOk);
  std::list<PlainRun> runs;
  std::list<client::Event> chain;
  chain.emplace_back(Library(), fence);
  close(fence);
  for (int i = 0; i < 5; ++i) {
    chain.push_back(
        runs.emplace_back(compilation, kFaultCount).execution.StartAfter({chain.back().get()}));
  }
  chain.pop_front();

  TheSaboteur().fail("vkWaitForFences", 0, VK_ERROR_DEVICE_LOST);
  nnsl_signal_fence(signal, true);
  EXPECT_EQ(chain.front().Wait(), ANEURALNETWORKS_UNAVAILABLE_DEVICE);
  for (const client::Event& event : chain) {
    EXPECT_TRUE(PollFence(event, -1) & POLLERR);
    EXPECT_NE(event.Wait(), kOk);
  }
  EXPECT_TRUE(TheSaboteur().relent());
  EXPECT_EQ(PlainRun(compilation, kFaultCount).execution.Compute(),
            ANEURALNETWORKS_UNAVAILABLE_DEVICE);
  EXPECT_THAT(nnsl_last_error(), HasSubstr("lost"));
  EXPECT_EQ(AddOne(model), kOk) << nnsl_last_error();
}

TEST_F(FaultTest, WorkThatNeverReachedItsEndFailsThoughItsFenceIsSignalled) {
  const client::Model model = AddOneModel({kFaultCount});
  const client::Compilation compilation = Compile(model, DeviceNamed(kDiscreteDevice));
  TheSaboteur().fail("vkCmdSetEvent", 0, VK_ERROR_DEVICE_LOST);
  EXPECT_EQ(PlainRun(compilation, kFaultCount).execution.Compute(),
            ANEURALNETWORKS_UNAVAILABLE_DEVICE);
  EXPECT_TRUE(TheSaboteur().relent());
  EXPECT_EQ(AddOne(model), kOk) << nnsl_last_error();
}

TEST_F(FaultTest, ATensorOverTheLimitIsRefused) {
  constexpr uint32_t kTooMany = kMinimalTensorBytes / sizeof(float) + 1;
  const client::Model known = AddOneModel({kTooMany});
  client::Compilation refused(known, {DeviceNamed(kMinimalDevice)});
  EXPECT_NE(refused.Finish(), kOk);
  EXPECT_THAT(nnsl_last_error(), HasSubstr("exceeds the device's limit"));

  const client::Model open = AddOneModel({0});
  const client::Compilation compilation = Compile(open, DeviceNamed(kMinimalDevice));
  std::vector<float> input(kTooMany);
  std::vector<float> output(kTooMany);
  const ANeuralNetworksOperandType type = {ANEURALNETWORKS_TENSOR_FLOAT32, 1, &kTooMany};
  client::Execution execution(compilation);
  execution.SetInput(0, input.data(), kTooMany * sizeof(float), &type);
  execution.SetOutput(0, output.data(), kTooMany * sizeof(float), &type);
  EXPECT_NE(execution.Compute(), kOk);
  EXPECT_THAT(nnsl_last_error(), HasSubstr("exceeds the device's limit"));
}

TEST_F(FaultTest, AnIndexOutOfRangeFailsOnlyItsOwnRun) {
  client::Model model(Library());
  const uint32_t table = model.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32, {2});
  const uint32_t index = model.AddOperand(ANEURALNETWORKS_TENSOR_INT32, {1});
  const uint32_t picked = model.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32, {1});
  const float values[] = {10, 20};
  model.SetValue(table, values, sizeof values);
  model.AddOperation(ANEURALNETWORKS_GATHER,
                     {table, model.AddScalar(ANEURALNETWORKS_INT32, 0), index}, {picked});
  ASSERT_EQ(model.Finish({index}, {picked}), kOk);
  const client::Compilation compilation = Compile(model, DeviceNamed(kRealDevice));
  float output = 0;
  for (const int32_t position : {2, -1, INT32_MAX, 1}) {
    client::Execution execution(compilation);
    execution.SetInput(0, &position, sizeof position);
    execution.SetOutput(0, &output, sizeof output);
    EXPECT_EQ(execution.Compute(), position == 1 ? kOk : ANEURALNETWORKS_BAD_DATA) << position;
  }
  EXPECT_EQ(output, 20);
}

TEST_F(FaultTest, AForkedChildFailsAtOnce) {
  const client::Model model = AddOneModel({kFaultCount});
  const client::Compilation compilation = Compile(model, DeviceNamed(kRealDevice));
  ASSERT_EQ(PlainRun(compilation, kFaultCount).execution.StartAfter({}).Wait(), kOk);
  const pid_t child = fork();
  if (child == 0) {
    const bool failed = PlainRun(compilation, kFaultCount).execution.Compute() != kOk &&
                        PlainRun(compilation, kFaultCount).execution.StartAfter({}).Wait() != kOk &&
                        AddOne(model, kRealDevice) != kOk;
    _exit(failed ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

// Each of these needs a fresh process.
class FaultDeathTest : public VulkanTest {
 protected:
  FaultDeathTest() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST_F(FaultDeathTest, ExitsWithWorkInFlight) {
  const auto exit_early = [] {
    constexpr uint32_t kLarge = 1 << 22;
    const client::Model model = AddOneModel({kLarge});
    const client::Compilation compilation = Compile(model, DeviceNamed(kRealDevice));
    PlainRun run(compilation, kLarge);
    const client::Event event = run.execution.StartAfter({});
    std::exit(event.result());  // NOLINT(concurrency-mt-unsafe): that is what is tested.
  };
  EXPECT_EXIT(exit_early(), testing::ExitedWithCode(kOk), "");
}

TEST_F(FaultDeathTest, AnotherThreadExitsDuringTheFirstCompilation) {
  static std::atomic<bool> compiling = false;
  const auto exit_early = [] {
    TheSaboteur().on_compile([] {
      if (compiling.exchange(true)) return;
      // It stands for the destructor of a static that the compiler has just made.
      std::atexit([] { _exit(compiling ? 1 : 0); });
      constexpr std::chrono::milliseconds kWork(200);
      std::this_thread::sleep_for(kWork);
      std::thread(std::exit, 2).detach();
      std::this_thread::sleep_for(kWork);
      compiling = false;
    });
    AddOne(AddOneModel({kFaultCount}));
    pause();
  };
  EXPECT_EXIT(exit_early(), testing::ExitedWithCode(0), "");
}

// So a test that passes had the layer on, and gave it nothing to say.
TEST_F(FaultDeathTest, TheValidationLayerFailsARunWithoutBarriers) {
  if (std::getenv("NNSL_VULKAN_VALIDATION") == nullptr) GTEST_SKIP() << "validation is off";
  const auto run_without_barriers = [] {
    TheSaboteur().drop_barriers();
    _exit(AddOne(AddOneModel({kFaultCount})));
  };
  EXPECT_EXIT(run_without_barriers(), testing::ExitedWithCode(ANEURALNETWORKS_OP_FAILED), "hazard");
}

}  // namespace
}  // namespace nnsl::vulkan
