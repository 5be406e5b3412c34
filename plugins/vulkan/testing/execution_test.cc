// How runs use the device: what they copy, record, submit and report.
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <numeric>
#include <vector>

#include "absl/strings/match.h"
#include "plugins/vulkan/testing/fixture.h"
#include "testing/conformance/memory_file.h"

namespace nnsl::vulkan {
namespace {

using ExecutionTest = VulkanTest;
using testing::Each;

constexpr uint32_t kCount = 1024;
constexpr size_t kBytes = kCount * sizeof(float);

client::Memory AllocateBetween(const client::Compilation& writer,
                               const client::Compilation& reader) {
  const client::Library& library = Library();
  ANeuralNetworksMemoryDesc* desc = nullptr;
  EXPECT_EQ(library.ANeuralNetworksMemoryDesc_create(&desc), kOk);
  EXPECT_EQ(library.ANeuralNetworksMemoryDesc_addOutputRole(desc, writer.get(), 0, 1), kOk);
  EXPECT_EQ(library.ANeuralNetworksMemoryDesc_addInputRole(desc, reader.get(), 0, 1), kOk);
  EXPECT_EQ(library.ANeuralNetworksMemoryDesc_finish(desc), kOk);
  client::Memory memory(library, desc);
  library.ANeuralNetworksMemoryDesc_free(desc);
  return memory;
}

TEST_F(ExecutionTest, ASoftwareDeviceCountsOnlyWhenNamed) {
  const char* version = nullptr;
  ASSERT_EQ(Library().ANeuralNetworksDevice_getVersion(DeviceNamed(kRealDevice), &version), kOk);
  if (!absl::StrContains(version, "llvmpipe")) GTEST_SKIP() << version << " is not lavapipe";
  const client::DeviceList list(Library(), "");
  EXPECT_THAT(list.skipped(), testing::Contains(testing::Field(&NnslSkippedPlugin::driver,
                                                               testing::StrEq("vulkan"))));
}

TEST_F(ExecutionTest, OneModelFeedsTheNextWithoutLeavingTheDevice) {
  const client::Model model = AddOneModel({kCount});
  const client::Compilation first = Compile(model, DeviceNamed(kDiscreteDevice));
  const client::Compilation second = Compile(model, DeviceNamed(kDiscreteDevice));
  const client::Memory between = AllocateBetween(first, second);
  std::vector<float> values(kCount, 1);

  client::Execution produce(first);
  produce.SetInput(0, values.data(), kBytes);
  produce.SetOutput(0, between, 0, 0);
  client::Execution consume(second);
  consume.SetInput(0, between, 0, 0);
  consume.SetOutput(0, values.data(), kBytes);
  // A plain buffer is copied twice: to host memory that the device can reach, and across the bus.
  EXPECT_EQ(Profile(produce)["bytes_copied"], 2 * kBytes);
  EXPECT_EQ(Profile(consume)["bytes_copied"], 2 * kBytes);
  EXPECT_THAT(values, Each(3));
}

TEST_F(ExecutionTest, ReadOnlyPagesAreStaged) {
  const auto file = conformance::MemoryFile::Create(std::vector<std::byte>(kBytes));
  ASSERT_TRUE(file.ok());
  const client::Memory zeros(Library(), kBytes, PROT_READ, file->fd(), 0);
  const client::Model model = AddOneModel({kCount});
  const client::Compilation compilation = Compile(model, DeviceNamed(kDiscreteDevice));
  std::vector<float> values(kCount);
  client::Execution execution(compilation);
  execution.SetInput(0, zeros, 0, kBytes);
  execution.SetOutput(0, values.data(), kBytes);
  EXPECT_EQ(Profile(execution)["bytes_copied"], 4 * kBytes);
  EXPECT_THAT(values, Each(1));
}

TEST_F(ExecutionTest, SharedMemoryTakesTheShortestRoute) {
  struct Route {
    const char* device;
    uint32_t count;
    size_t offset;
    size_t copies;
  };
  constexpr size_t kHalf = 4096;
  const bool shares_memory = [] {
    const client::Model model = AddOneModel({kCount});
    const client::Compilation compilation = Compile(model, DeviceNamed(kRealDevice));
    PlainRun run(compilation, kCount);
    return Profile(run.execution)["bytes_copied"] == 2 * kBytes;
  }();
  for (const Route& route : {Route{kRealDevice, 64, 256, shares_memory ? 0U : 1U},
                             Route{kRealDevice, 64, 3, 1}, Route{kRealDevice, 63, 256, 1},
                             Route{kDiscreteDevice, 64, 256, 1}, Route{kMinimalDevice, 63, 3, 2}}) {
    SCOPED_TRACE(testing::Message()
                 << route.device << ", " << route.count << " at " << route.offset);
    std::vector<std::byte> bytes(2 * kHalf, std::byte{7});
    const auto file = conformance::MemoryFile::Create(bytes);
    ASSERT_TRUE(file.ok());
    const client::Memory memory = file->Map(Library());
    const client::Model model = AddOneModel({route.count}, Type::kUint8);
    const client::Compilation compilation = Compile(model, DeviceNamed(route.device));
    client::Execution execution(compilation);
    execution.SetInput(0, memory, route.offset, route.count);
    execution.SetOutput(0, memory, kHalf + route.offset, route.count);
    EXPECT_EQ(Profile(execution)["bytes_copied"], 2 * route.count * route.copies);

    std::vector<std::byte> expected = bytes;
    std::fill_n(&expected[kHalf + route.offset], route.count, std::byte{8});
    ASSERT_TRUE(file->Read(bytes).ok());
    EXPECT_EQ(bytes, expected);
  }
}

TEST_F(ExecutionTest, MemoriesBeyondTheDevicesCountOfAllocationsAreStaged) {
  const client::Model model = AddOneModel({kCount});
  const client::Compilation compilation = Compile(model, DeviceNamed(kDiscreteDevice));
  const auto file = conformance::MemoryFile::Create(std::vector<std::byte>(2 * kBytes));
  ASSERT_TRUE(file.ok());
  std::vector<client::Memory> memories;
  const auto copies_with_another = [&] {
    client::Execution execution(compilation);
    execution.SetInput(0, memories.emplace_back(file->Map(Library())), 0, kBytes);
    execution.SetOutput(0, memories.back(), kBytes, kBytes);
    return Profile(execution)["bytes_copied"] / (2 * kBytes);
  };
  for (int i = 0; i < kDiscreteImports; ++i) ASSERT_EQ(copies_with_another(), 1);
  EXPECT_EQ(copies_with_another(), 2);
  memories.clear();
  EXPECT_EQ(copies_with_another(), 1);
}

TEST_F(ExecutionTest, LaterRunsOnlySubmit) {
  const client::Model model = AddOneModel({kCount});
  const client::Compilation compilation = Compile(model, DeviceNamed(kDiscreteDevice));
  ASSERT_EQ(PlainRun(compilation, kCount).execution.Compute(), kOk);
  const auto count = TheSaboteur().count_calls;
  const int setup = count("vkBeginCommandBuffer") + count("vkCreateBuffer");
  const int submissions = count("vkQueueSubmit");
  for (int i = 0; i < 5; ++i) {
    PlainRun run(compilation, kCount);
    ASSERT_EQ(run.execution.Compute(), kOk);
    EXPECT_THAT(run.output, Each(2));
  }
  EXPECT_EQ(count("vkBeginCommandBuffer") + count("vkCreateBuffer"), setup);
  EXPECT_EQ(count("vkQueueSubmit"), submissions + 5);
}

TEST_F(ExecutionTest, IndependentBranchesShareABarrier) {
  client::Model model(Library());
  const auto tensor = [&](uint32_t count) {
    return model.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32, {count});
  };
  const uint32_t x = tensor(4);
  client::Indices branches;
  for (const auto operation : {ANEURALNETWORKS_NEG, ANEURALNETWORKS_ABS, ANEURALNETWORKS_FLOOR}) {
    branches.push_back(tensor(4));
    model.AddOperation(operation, {x}, {branches.back()});
  }
  branches.push_back(model.AddScalar(ANEURALNETWORKS_INT32, 0));
  const uint32_t y = tensor(12);
  model.AddOperation(ANEURALNETWORKS_CONCATENATION, branches, {y});
  ASSERT_EQ(model.Finish({x}, {y}), kOk);

  const client::Compilation compilation = Compile(model, DeviceNamed(kRealDevice));
  const std::vector<float> input(4, -0.5);
  std::vector<float> output(12);
  client::Execution execution(compilation);
  execution.SetInput(0, input.data(), 4 * sizeof(float));
  execution.SetOutput(0, output.data(), 12 * sizeof(float));
  auto counters = Profile(execution);
  EXPECT_EQ(counters["dispatches"], 4);
  EXPECT_EQ(counters["barriers"], 1);
  EXPECT_EQ(counters["submissions"], 1);
  EXPECT_EQ(std::reduce(output.begin(), output.end()), 4 * (0.5 + 0.5 - 1));
}

TEST_F(ExecutionTest, RoundsToTheNearestHalf) {
  // Ties both ways, a value that truncation would lower, the edge of overflow, and a subnormal.
  const std::vector<float> input = {2049, -2051, 2049.5, 65519, -65520, 1e30, 0x3p-24, NAN};
  const auto count = static_cast<uint32_t>(input.size());
  client::Model model(Library());
  const uint32_t x = model.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32, {count});
  const uint32_t y = model.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT16, {count});
  model.AddOperation(ANEURALNETWORKS_CAST, {x}, {y});
  ASSERT_EQ(model.Finish({x}, {y}), kOk);
  const client::Compilation compilation = Compile(model, DeviceNamed(kRealDevice));
  std::vector<Half> output(count);
  client::Execution execution(compilation);
  execution.SetInput(0, input.data(), count * sizeof(float));
  execution.SetOutput(0, output.data(), count * sizeof(Half));
  ASSERT_EQ(execution.Compute(), kOk);
  EXPECT_THAT(std::vector<float>(output.begin(), output.end()),
              testing::ElementsAre(2048, -2052, 2050, 65504, -INFINITY, INFINITY,
                                   testing::AnyOf(0x3p-24, 0), testing::IsNan()));
}

TEST_F(ExecutionTest, LongWorkIsSplitIntoSubmissions) {
  constexpr uint32_t kLarge = 100'003;
  const client::Model model = AddOneModel({kLarge});
  const client::Compilation compilation = Compile(model, DeviceNamed(kMinimalDevice));
  PlainRun run(compilation, kLarge);
  auto counters = Profile(run.execution);
  EXPECT_GT(counters["submissions"], 1);
  EXPECT_GT(counters["dispatches"], counters["submissions"]);
  EXPECT_THAT(run.output, Each(2));
}

TEST_F(ExecutionTest, ReportsHardwareTimeWhereThereIsAClock) {
  const client::Model model = AddOneModel({kCount});
  const auto measure = [&](const char* device, DurationCode which) {
    const client::Compilation compilation = Compile(model, DeviceNamed(device));
    PlainRun run(compilation, kCount);
    run.execution.SetMeasureTiming(true);
    EXPECT_EQ(run.execution.Compute(), kOk);
    uint64_t nanoseconds = 0;
    EXPECT_EQ(run.execution.GetDuration(which, &nanoseconds), kOk);
    return nanoseconds;
  };
  EXPECT_THAT(measure(kRealDevice, ANEURALNETWORKS_DURATION_ON_HARDWARE),
              testing::AllOf(testing::Gt(0), testing::Lt(UINT64_MAX)));
  EXPECT_EQ(measure(kMinimalDevice, ANEURALNETWORKS_DURATION_ON_HARDWARE), UINT64_MAX);
}

TEST_F(ExecutionTest, AWaitingExecutionHoldsUpNoOther) {
  const client::Model model = AddOneModel({kCount});
  const client::Compilation compilation = Compile(model, DeviceNamed(kRealDevice));
  int fence = -1;
  NnslFenceSignal* signal = nullptr;
  ASSERT_EQ(nnsl_create_fence(&fence, &signal), kOk);
  const client::Event held(Library(), fence);
  close(fence);

  PlainRun late(compilation, kCount);
  const client::Event late_event = late.execution.StartAfter({held.get()});
  PlainRun impatient(compilation, kCount);
  impatient.execution.SetTimeout(2'000'000);
  EXPECT_THAT(impatient.execution.StartAfter({held.get()}).Wait(),
              testing::AnyOf(ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT,
                             ANEURALNETWORKS_MISSED_DEADLINE_PERSISTENT));
  PlainRun free(compilation, kCount);
  EXPECT_EQ(free.execution.StartAfter({}).Wait(), kOk);
  EXPECT_THAT(free.output, Each(2));

  late.input.assign(kCount, 5);  // Inputs are not read before the dependency signals.
  nnsl_signal_fence(signal, true);
  EXPECT_EQ(late_event.Wait(), kOk);
  EXPECT_THAT(late.output, Each(6));
}

TEST_F(ExecutionTest, RestoresFromTheCache) {
  const std::filesystem::path folder =
      std::filesystem::path(testing::TempDir()) / ("nnsl-vulkan-" + std::to_string(getpid()));
  std::filesystem::create_directories(folder);
  const client::Model model = AddOneModel({kCount});
  const uint8_t token[ANEURALNETWORKS_BYTE_SIZE_OF_CACHE_TOKEN] = {1};
  for (const uint64_t hits : {0, 1}) {
    client::Compilation compilation(model, {DeviceNamed(kRealDevice)});
    compilation.SetCaching(folder.c_str(), token);
    ASSERT_EQ(compilation.Finish(), kOk) << nnsl_last_error();
    PlainRun run(compilation, kCount);
    EXPECT_EQ(run.execution.Compute(), kOk);
    EXPECT_THAT(run.output, Each(2));
    EXPECT_EQ(compilation.counter(NNSL_COUNTER_CACHE_HITS), hits);
  }
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace nnsl::vulkan
