// An application's shader, a model and a reader, joined by hardware buffers and fences.
#include <poll.h>
#include <unistd.h>

#include <cstring>
#include <future>
#include <memory>

#include "plugins/vulkan/example/producer.h"
#include "plugins/vulkan/testing/fixture.h"
#include "testing/conformance/case.h"

namespace nnsl::vulkan {
namespace {

constexpr uint32_t kSide = 256;
constexpr int kRounds = 100;
constexpr int kHoldMilliseconds = 5;  // Long enough for an execution that does not wait to end.

class PipelineTest : public VulkanTest, public testing::WithParamInterface<Type> {
 protected:
  using HardwareBuffer = std::unique_ptr<AHardwareBuffer, void (*)(AHardwareBuffer*)>;

  void SetUp() override {
    VulkanTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    producer_ = example::Producer::Create(Library(), ones_.get());
    ASSERT_NE(producer_, nullptr);
  }

  HardwareBuffer Allocate() const {
    const AHardwareBuffer_Desc description = {.width = bytes_,
                                              .height = 1,
                                              .layers = 1,
                                              .format = AHARDWAREBUFFER_FORMAT_BLOB,
                                              .usage = AHARDWAREBUFFER_USAGE_GPU_DATA_BUFFER |
                                                       AHARDWAREBUFFER_USAGE_CPU_READ_OFTEN |
                                                       AHARDWAREBUFFER_USAGE_CPU_WRITE_OFTEN};
    AHardwareBuffer* buffer = nullptr;
    EXPECT_EQ(AHardwareBuffer_allocate(&description, &buffer), 0);
    return {buffer, AHardwareBuffer_release};
  }

  void Clear(AHardwareBuffer* buffer) const {
    void* data = nullptr;
    ASSERT_EQ(
        AHardwareBuffer_lock(buffer, AHARDWAREBUFFER_USAGE_CPU_WRITE_OFTEN, -1, nullptr, &data), 0);
    std::memset(data, 0, bytes_);
    AHardwareBuffer_unlock(buffer, nullptr);
  }

  // A word that is full of this number.
  static uint32_t WordOf(double number) {
    uint32_t word = 0;
    std::memcpy(&word, conformance::Encode(GetParam(), std::vector(4, number)).data(), sizeof word);
    return word;
  }

  // Whether the output buffer, once `fence` has signalled, holds nothing but `number`.
  bool Holds(double number, int fence) const {
    void* data = nullptr;
    if (AHardwareBuffer_lock(twos_.get(), AHARDWAREBUFFER_USAGE_CPU_READ_OFTEN, fence, nullptr,
                             &data) != 0) {
      return false;
    }
    const bool holds =
        std::memcmp(data, std::vector(bytes_ / 4, WordOf(number)).data(), bytes_) == 0;
    AHardwareBuffer_unlock(twos_.get(), nullptr);
    return holds;
  }

  // Starts the producer behind `gate`, and the execution behind the producer.
  client::Event Start(client::Execution& execution, std::promise<bool>& gate) {
    Clear(ones_.get());
    EXPECT_EQ(mapped_input_.CopyTo(input_), kOk) << Library().nnsl_last_error();
    Clear(twos_.get());
    execution.SetInput(0, input_, 0, bytes_);
    execution.SetOutput(0, output_, 0, bytes_);
    const int fence =
        producer_->Fill(WordOf(1), [opened = gate.get_future().share()] { return opened.get(); });
    const client::Event filled(Library(), fence);
    close(fence);
    return execution.StartAfter({filled.get()});
  }

  void RunRound(const client::Compilation& compilation, bool hold_back) {
    std::promise<bool> gate;
    if (!hold_back) gate.set_value(true);
    client::Execution execution(compilation);
    const client::Event added = Start(execution, gate);
    if (hold_back) {
      EXPECT_EQ(PollFence(added, kHoldMilliseconds), 0) << "it did not wait for the producer";
      gate.set_value(true);
    }
    EXPECT_TRUE(Holds(2, added.DuplicateFence()));
    EXPECT_EQ(added.Wait(), kOk) << Library().nnsl_last_error();
  }

  void RunRoundsOnEveryDevice(int rounds) {
    for (DeviceHandle device : AllDevices()) {
      SCOPED_TRACE(client::DeviceName(Library(), device));
      const client::Compilation compilation = Compile(model_, device);
      RunRound(compilation, /*hold_back=*/true);  // Drivers open what they keep on first use.
      const auto descriptors = CountDescriptors();
      for (int round = 0; round < rounds && !HasFailure(); ++round) {
        RunRound(compilation, /*hold_back=*/round % 10 == 0);
      }
      // Another thread may still be closing its end of the last two fences.
      EXPECT_LE(CountDescriptors(), descriptors + 2);
    }
  }

  const uint32_t bytes_ = kSide * kSide * ElementBytes(GetParam());
  const HardwareBuffer ones_ = Allocate();
  const HardwareBuffer twos_ = Allocate();
  const client::Memory mapped_input_{Library(), ones_.get()};
  client::Memory input_{Library(), ones_.get()};  // What the producer writes.
  const client::Memory output_{Library(), twos_.get()};
  const client::Model model_ = AddOneModel({kSide, kSide}, GetParam());
  std::unique_ptr<example::Producer> producer_;
};

TEST_P(PipelineTest, AddsOneToWhatAShaderWrote) { RunRoundsOnEveryDevice(kRounds); }

TEST_P(PipelineTest, AddsOneToWhatAShaderWroteAndTheProducerCopied) {
  producer_ = example::Producer::Create(Library(), ones_.get(), /*may_import=*/false);
  ASSERT_TRUE(producer_ != nullptr && producer_->copies());
  RunRoundsOnEveryDevice(2);
}

// The device that imports the memory runs a fenced job on it. The others wait, and then copy it.
TEST_P(PipelineTest, AddsOneToWhatAShaderWroteInOpaqueMemory) {
  producer_ = example::Producer::CreateExporting(Library(), bytes_);
  ASSERT_NE(producer_, nullptr);
  input_ = client::Memory(Library(), DeviceNamed(kRealDevice), producer_->exported());
  ASSERT_TRUE(input_.ok()) << Library().nnsl_last_error();
  RunRoundsOnEveryDevice(kRounds / 5);
}

TEST_P(PipelineTest, FailedDependencyFailsTheExecutionAndItsFence) {
  for (DeviceHandle device : AllDevices()) {
    SCOPED_TRACE(client::DeviceName(Library(), device));
    const client::Compilation compilation = Compile(model_, device);
    std::promise<bool> gate;
    client::Execution execution(compilation);
    const client::Event added = Start(execution, gate);
    gate.set_value(false);
    EXPECT_TRUE(PollFence(added, -1) & POLLERR);
    EXPECT_NE(added.Wait(), kOk);
    EXPECT_TRUE(Holds(0, -1)) << "the model ran";
    RunRound(compilation, /*hold_back=*/false);
  }
}

INSTANTIATE_TEST_SUITE_P(EveryType, PipelineTest,
                         testing::Values(Type::kFloat32, Type::kFloat16, Type::kUint8, Type::kInt8),
                         [](const auto& info) { return NameOf(info.param); });

}  // namespace
}  // namespace nnsl::vulkan
