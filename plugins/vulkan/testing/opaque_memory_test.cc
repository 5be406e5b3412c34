// Memory that an application's own Vulkan device has exported as an opaque descriptor.
#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

#include "plugins/vulkan/example/producer.h"
#include "plugins/vulkan/testing/fixture.h"
#include "testing/conformance/memory_file.h"

namespace nnsl::vulkan {
namespace {

using testing::HasSubstr;

// The parameter says whether the allocation is dedicated. It starts out full of sevens.
class OpaqueMemoryTest : public VulkanTest, public testing::WithParamInterface<bool> {
 protected:
  static constexpr size_t kHalf = 4096;

  void SetUp() override {
    VulkanTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    producer_ = example::Producer::CreateExporting(Library(), 2 * kHalf, GetParam());
    ASSERT_NE(producer_, nullptr);
    Refill();
  }

  void Refill() {
    const int fence = producer_->Fill(0x07070707);
    EXPECT_EQ(client::Event(Library(), fence).Wait(), kOk);
    close(fence);
    producer_->Join();  // Or it could still hold a descriptor when a test counts them.
  }

  client::Memory Import(const char* device, size_t offset, size_t length) const {
    NnslOpaqueMemory opaque = producer_->exported();
    opaque.offset = offset;
    opaque.length = length;
    client::Memory memory(Library(), DeviceNamed(device), opaque);
    EXPECT_TRUE(memory.ok()) << nnsl_last_error();
    return memory;
  }

  // Through an import of its own, so that it shows what the allocation holds.
  std::vector<std::byte> ReadAll() const {
    std::vector<std::byte> bytes(2 * kHalf);
    const auto file = conformance::MemoryFile::Create(bytes);
    EXPECT_EQ(Import(kRealDevice, 0, bytes.size()).CopyTo(file->Map(Library())), kOk);
    EXPECT_TRUE(file->Read(bytes).ok());
    return bytes;
  }

  std::unique_ptr<example::Producer> producer_;
};

TEST_P(OpaqueMemoryTest, TakesTheShortestRouteAndTouchesOnlyTheTensor) {
  struct Route {
    const char* importer;
    const char* runner;
    uint32_t count;
    size_t offset;
    size_t copies;  // By the runner's driver.
  };
  for (const Route& route : {Route{kRealDevice, kRealDevice, 64, 256, 0},
                             Route{kDiscreteDevice, kDiscreteDevice, 64, 256, 0},
                             Route{kDiscreteDevice, kDiscreteDevice, 64, 3, 1},
                             Route{kDiscreteDevice, kDiscreteDevice, 63, 256, 1},
                             Route{kRealDevice, kMinimalDevice, 63, 3, 2},
                             Route{kRealDevice, "nnapi-reference", 63, 3, 0}}) {
    SCOPED_TRACE(testing::Message()
                 << route.runner << ", " << route.count << " at " << route.offset);
    Refill();
    const client::Memory input = Import(route.importer, route.offset, 100);
    const client::Memory output = Import(route.importer, kHalf + route.offset, 100);
    const client::Model model = AddOneModel({route.count}, Type::kUint8);
    const client::Compilation compilation = Compile(model, DeviceNamed(route.runner));
    client::Execution execution(compilation);
    execution.SetInput(0, input, 0, route.count);
    execution.SetOutput(0, output, 0, route.count);
    EXPECT_EQ(Profile(execution)["bytes_copied"], 2 * route.count * route.copies);

    std::vector<std::byte> expected(2 * kHalf, std::byte{7});
    std::fill_n(&expected[kHalf + route.offset], route.count, std::byte{8});
    EXPECT_EQ(ReadAll(), expected);
  }
}

TEST_P(OpaqueMemoryTest, OutlivesItsExporter) {
  const client::Memory memory = Import(kRealDevice, 0, kHalf);
  producer_.reset();
  std::vector<std::byte> bytes(kHalf);
  const auto file = conformance::MemoryFile::Create(bytes);
  ASSERT_EQ(memory.CopyTo(file->Map(Library())), kOk);
  ASSERT_TRUE(file->Read(bytes).ok());
  EXPECT_THAT(bytes, testing::Each(std::byte{7}));
}

TEST_P(OpaqueMemoryTest, RefusesAWrongDescriptionAndLeaksNoDescriptor) {
  ReadAll();  // Drivers open what they keep on first use.
  const int descriptors = CountDescriptors();
  const auto expect_refusal = [&](const char* cause, auto change, const char* name = kRealDevice) {
    NnslOpaqueMemory opaque = producer_->exported();
    change(opaque);
    EXPECT_EQ(client::Memory(Library(), DeviceNamed(name), opaque).result(),
              ANEURALNETWORKS_BAD_DATA)
        << cause;
    EXPECT_THAT(nnsl_last_error(), HasSubstr(cause));
  };
  for (int round = 0; round < 5; ++round) {
    expect_refusal("device UUID", [](auto& opaque) { opaque.device_uuid[15] ^= 1; });
    expect_refusal("driver UUID", [](auto& opaque) { opaque.driver_uuid[15] ^= 1; });
    expect_refusal("memory type 32", [](auto& opaque) { opaque.memory_type_index = 32; });
    expect_refusal("has at most", [](auto& opaque) { opaque.allocation_size = 1ULL << 50; });
    expect_refusal("do not fit", [](auto& opaque) { opaque.allocation_size = kHalf; });
    expect_refusal("do not fit", [](auto& opaque) { opaque.offset = UINT64_MAX; });
    expect_refusal("empty", [](auto& opaque) { opaque.size = 0; });
    expect_refusal("descriptor -1", [](auto& opaque) { opaque.fd = -1; });
    expect_refusal("must hold", [](auto& opaque) { opaque.dedicated_buffer_size = kHalf; });
    expect_refusal("usage", [](auto& opaque) {
      opaque.dedicated_buffer_size = opaque.length;
      opaque.dedicated_buffer_usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    });
    for (const char* device : {kMinimalDevice, "nnapi-reference"}) {
      expect_refusal("imports no opaque memory", [](auto&) {}, device);
    }
    ReadAll();
  }
  EXPECT_EQ(CountDescriptors(), descriptors);
}

TEST_P(OpaqueMemoryTest, AFailedImportLeaksNoDescriptor) {
  Import(kDiscreteDevice, 0, kHalf);
  const int descriptors = CountDescriptors();
  for (const char* function : {"vkCreateBuffer", "vkAllocateMemory", "vkBindBufferMemory"}) {
    TheSaboteur().fail(function, 0, VK_ERROR_OUT_OF_DEVICE_MEMORY);
    EXPECT_EQ(
        client::Memory(Library(), DeviceNamed(kDiscreteDevice), producer_->exported()).result(),
        ANEURALNETWORKS_OUT_OF_MEMORY);
    EXPECT_TRUE(TheSaboteur().relent()) << function;
    EXPECT_EQ(CountDescriptors(), descriptors) << function;
  }
}

TEST_P(OpaqueMemoryTest, HoldsOneArgumentAtItsStart) {
  const client::Memory memory = Import(kRealDevice, 0, kHalf);
  client::Model constant(Library());
  constant.SetValue(constant.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32, {1}), memory, 0, 4);
  EXPECT_EQ(constant.result(), ANEURALNETWORKS_BAD_DATA);
  EXPECT_THAT(nnsl_last_error(), HasSubstr("constant"));

  const client::Model model = AddOneModel({1});
  const client::Compilation compilation = Compile(model, DeviceNamed("nnapi-reference"));
  EXPECT_EQ(client::Execution(compilation).SetInput(0, memory, 4, 4), ANEURALNETWORKS_BAD_DATA);
  EXPECT_THAT(nnsl_last_error(), HasSubstr("offset of 0"));
}

INSTANTIATE_TEST_SUITE_P(, OpaqueMemoryTest, testing::Bool(),
                         [](const auto& info) { return info.param ? "Dedicated" : "Plain"; });

}  // namespace
}  // namespace nnsl::vulkan
