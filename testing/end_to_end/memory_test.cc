// Memories of every origin, and hardware buffers.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>

#include "testing/end_to_end/fixture.h"

namespace nnsl::testing {
namespace {

constexpr int kReadWrite = PROT_READ | PROT_WRITE;

class Desc : public client::Owner<ANeuralNetworksMemoryDesc,
                                  &client::Library::ANeuralNetworksMemoryDesc_free> {
 public:
  Desc() : Owner(Api(), nullptr) { Create(Api().ANeuralNetworksMemoryDesc_create); }

  int AddInput(const Compilation& compilation, uint32_t index, float frequency = 1) {
    return Api().ANeuralNetworksMemoryDesc_addInputRole(get(), compilation.get(), index, frequency);
  }
  int AddOutput(const Compilation& compilation, uint32_t index) {
    return Api().ANeuralNetworksMemoryDesc_addOutputRole(get(), compilation.get(), index, 1);
  }
  int SetDimensions(const Indices& extents) {
    return Api().ANeuralNetworksMemoryDesc_setDimensions(get(), extents.size(), extents.data());
  }
  int Finish() { return Api().ANeuralNetworksMemoryDesc_finish(get()); }
  Memory Allocate() const { return {Api(), get()}; }
};

class MemoryTest : public ApiTest {
 protected:
  ~MemoryTest() override { close(file_); }

  // A file of the floats 0, 1, 2, ...
  int CreateFile(size_t count) {
    Floats values(count);
    std::iota(values.begin(), values.end(), 0);
    file_ = open((folder() / "values").c_str(), O_RDWR | O_CREAT, 0600);
    EXPECT_EQ(write(file_, values.data(), count * sizeof(float)), count * sizeof(float));
    return file_;
  }

  // Memory for both inputs of one compilation, and for the output of another.
  static Memory Between(const Compilation& producer, const Compilation& consumer) {
    Desc desc;
    desc.AddOutput(producer, 0);
    desc.AddInput(consumer, 0);
    desc.AddInput(consumer, 1);
    EXPECT_CODE(kOk, desc.Finish());
    return desc.Allocate();
  }

  // Adds two pairs in one compilation, passes the sum through `between`, and doubles it in another.
  static void ExpectPassesThrough(const Compilation& producer, const Memory& between,
                                  const Compilation& consumer) {
    const SharedFloats shared({1, 2});
    Execution first(producer);
    first.SetInput(0, shared.memory(), 0, 8);
    first.SetInput(1, shared.memory(), 0, 8);
    first.SetOutput(0, between, 0, 0);
    ASSERT_OK(first.Compute());
    Request second(consumer, {}, 2);
    second.execution.SetInput(0, between, 0, 0);
    second.execution.SetInput(1, between, 0, 0);
    ASSERT_OK(second.execution.Compute());
    EXPECT_THAT(second.output, ElementsAre(4, 8));
  }

  Model model_ = AddModel({2});
  int file_ = -1;
};

TEST_F(MemoryTest, RefusesFilesThatCannotBeMapped) {
  const int file = CreateFile(4);
  EXPECT_CODE(kBadData, Memory(api_, 0, kReadWrite, file, 0).result());
  EXPECT_CODE(kBadData, Memory(api_, 16, kReadWrite, -1, 0).result());
  EXPECT_CODE(kBadData, Memory(api_, 17, kReadWrite, file, 0).result());
  EXPECT_CODE(kBadData, Memory(api_, 16, kReadWrite, file, SIZE_MAX).result());
  EXPECT_CODE(kBadData, Memory(api_, 16, PROT_EXEC, file, 0).result());
  const int read_only = open((folder() / "values").c_str(), O_RDONLY);
  EXPECT_CODE(ANEURALNETWORKS_UNMAPPABLE, Memory(api_, 16, kReadWrite, read_only, 0).result());
  close(read_only);
}

TEST_F(MemoryTest, HoldsConstantsAndArgumentsAtAnyOffset) {
  const int file = CreateFile(2000);
  Model model(api_);
  const uint32_t input = model.AddOperand(kFloat, {2});
  const uint32_t constant = model.AddOperand(kFloat, {2});
  model.SetValue(constant, Memory(api_, 64, PROT_READ, file, 4000), 8, 8);  // Freed at once.
  ASSERT_OK(model.Finish({input}, {AddBinary(model, ANEURALNETWORKS_ADD, input, constant, {2})}));
  const Compilation compilation = Compile(model);
  for (const auto& [protect, code] :
       {std::pair(kReadWrite, kOk), std::pair<int, int>(PROT_READ, ANEURALNETWORKS_UNMAPPABLE)}) {
    const Memory memory(api_, 64, protect, file, 0);
    Execution execution(compilation);
    execution.SetInput(0, memory, 16, 8);
    execution.SetOutput(0, memory, 0, 8);
    EXPECT_CODE(code, execution.Compute());
  }
  Floats sum(2);
  ASSERT_EQ(pread(file, sum.data(), 8, 0), 8);
  EXPECT_THAT(sum, ElementsAre(1002 + 4, 1003 + 5));
}

// Of the process's mappings of that file.
size_t ResidentKilobytes(const std::filesystem::path& file) {
  std::ifstream mappings("/proc/self/smaps");
  size_t total = 0;
  bool is_file = false;
  for (std::string line; std::getline(mappings, line);) {
    is_file = is_file || line.ends_with(file.string());
    if (line.starts_with("Rss:") && std::exchange(is_file, false))
      total += std::stoul(line.substr(4));
  }
  return total;
}

TEST_F(MemoryTest, PackedWeightsLeaveTheProcessOnlyIfAFileHasThem) {
  if (!HasDriver("onednn")) GTEST_SKIP() << "the oneDNN plugin is not built";
  constexpr uint32_t kSide = 1024;
  Floats weights(size_t{kSide} * kSide);
  std::iota(weights.begin(), weights.end(), 0);
  const size_t bytes = weights.size() * sizeof(float);
  const Memory file(api_, bytes, PROT_READ, CreateFile(weights.size()), 0);
  const Floats zeros(kSide);
  Floats first_only(size_t{2} * kSide);  // A single row would read the weights where they lie.
  first_only[0] = 1;
  for (const bool is_in_file : {false, true}) {
    Model model(api_);
    const Indices inputs = {model.AddOperand(kFloat, {2, kSide}),
                            model.AddOperand(kFloat, {kSide, kSide}),
                            model.AddOperand(kFloat, {kSide}),
                            model.AddScalar(ANEURALNETWORKS_INT32, ANEURALNETWORKS_FUSED_NONE)};
    is_in_file ? model.SetValue(inputs[1], file, 0, bytes)
               : model.SetValue(inputs[1], weights.data(), bytes);
    model.SetValue(inputs[2], zeros.data(), kSide * sizeof(float));
    const uint32_t output = model.AddOperand(kFloat, {2, kSide});
    model.AddOperation(ANEURALNETWORKS_FULLY_CONNECTED, inputs, {output});
    ASSERT_OK(model.Finish({inputs[0]}, {output}));
    for (int compilation = 0; compilation < 2; ++compilation) {
      EXPECT_EQ(Compute(CompileFor(model, DeviceOf("onednn")), {first_only})[kSide / 2],
                weights.size() / 2);
    }
  }
  EXPECT_LT(ResidentKilobytes(folder() / "values"), bytes / 1024 / 8);
}

TEST_F(MemoryTest, ChecksDescriptors) {
  const Compilation pairs = Compile(model_);
  const Compilation any = Compile(AddModel({0}));
  Desc desc;
  EXPECT_CODE(kBadData, desc.Finish());
  EXPECT_CODE(kBadData, desc.AddInput(Compilation(model_), 0));
  EXPECT_CODE(kBadData, desc.AddInput(pairs, 2));
  EXPECT_CODE(kBadData, desc.AddOutput(pairs, 1));
  for (const float frequency : {0.0F, 1.5F, NAN})
    EXPECT_CODE(kBadData, desc.AddInput(pairs, 0, frequency));
  EXPECT_CODE(kOk, desc.AddInput(any, 0));
  EXPECT_CODE(kBadData, desc.AddInput(any, 0));
  EXPECT_CODE(kBadData, desc.SetDimensions({1, 3}));
  EXPECT_CODE(kOk, desc.SetDimensions({3}));
  EXPECT_CODE(kBadData, desc.AddInput(pairs, 0));
  EXPECT_CODE(kBadState, desc.Allocate().result());
  ASSERT_OK(desc.Finish());
  EXPECT_CODE(kBadState, desc.Finish());
  EXPECT_CODE(kBadState, desc.AddOutput(any, 0));
  EXPECT_CODE(kBadState, desc.SetDimensions({3}));
  EXPECT_CODE(kOk, desc.Allocate().result());

  Desc open_ended;
  open_ended.AddOutput(any, 0);
  ASSERT_OK(open_ended.Finish());
  EXPECT_CODE(kOpFailed, open_ended.Allocate().result());
}

TEST_F(MemoryTest, DescribedMemoryKeepsToItsRolesAndKnowsWhenItHasAValue) {
  for (const std::string& driver : {std::string("reference"), PluginFile("faulty")}) {
    const Compilation producer = CompileFor(model_, DeviceOf(driver));
    const Compilation consumer = CompileFor(model_, DeviceOf(driver));
    const Memory memory = Between(producer, consumer);
    const Memory other = Between(producer, consumer);
    const SharedFloats shared({7, 8});
    EXPECT_CODE(kBadData, Execution(producer).SetInput(0, memory, 0, 0));
    EXPECT_CODE(kBadData, Execution(consumer).SetInput(0, memory, 0, 8));
    Model model(api_);
    EXPECT_CODE(kBadData, model.SetValue(model.AddOperand(kFloat, {2}), memory, 0, 8));

    EXPECT_CODE(kBadData, memory.CopyTo(shared.memory()));
    for (const Mode mode : kModes) {
      Request early(consumer, {{1, 1}}, 2);
      early.execution.SetInput(1, memory, 0, 0);
      EXPECT_CODE(kOpFailed, ComputeIn(mode, early.execution, consumer));
    }

    ExpectPassesThrough(producer, memory, consumer);
    ASSERT_OK(memory.CopyTo(other));
    ASSERT_OK(other.CopyTo(shared.memory()));
    EXPECT_THAT(shared.Read(), ElementsAre(2, 4));
    EXPECT_CODE(kBadData, SharedFloats({1}).memory().CopyTo(other));
    EXPECT_CODE(kBadData, other.CopyTo(shared.memory()));  // The failed copy took its value.
  }
}

TEST_F(MemoryTest, DescribedMemoryHasAValueOnceTheFenceOfItsWriterSignals) {
  for (const std::string& driver : {std::string("reference"), PluginFile("faulty")}) {
    const Compilation producer = CompileFor(model_, DeviceOf(driver));
    const Compilation consumer = CompileFor(model_, DeviceOf("reference"));
    const Memory memory = Between(producer, consumer);
    const Floats ones = {1, 1};
    Execution writer(producer);
    for (const int input : {0, 1}) writer.SetInput(input, ones.data(), 8);
    writer.SetOutput(0, memory, 0, 0);
    Request reader(consumer, {ones}, 2);
    reader.execution.SetInput(1, memory, 0, 0);
    Gate gate;
    const Event written = writer.StartAfter({gate.event()});
    const Event read = reader.execution.StartAfter({written.get()});
    gate.Signal(true);
    EXPECT_CODE(kOk, read.Wait());
    EXPECT_THAT(reader.output, ElementsAre(3, 3));
  }
}

TEST_F(MemoryTest, DeviceMemoryStaysOnItsDevice) {
  const Compilation compilation = CompileFor(model_, DeviceOf(PluginFile("faulty")));
  const Compilation other = CompileFor(model_, DeviceOf(PluginFile("faulty")));
  const Memory memory = Between(compilation, other);
  SetVariable("NNSL_FAULT", "upload:error,download:error");
  ExpectPassesThrough(compilation, memory, other);
  EXPECT_CODE(kOpFailed, memory.CopyTo(SharedFloats({0, 0}).memory()));
}

TEST_F(MemoryTest, SharedMemoryStandsInForDeviceMemory) {
  const Compilation faulty = CompileFor(model_, DeviceOf(PluginFile("faulty")));
  const Compilation reference = Compile(model_);
  ExpectPassesThrough(faulty, Between(faulty, reference), reference);
  SetVariable("NNSL_FAULT", "allocate:error,import:error");
  ExpectPassesThrough(faulty, Between(faulty, faulty), faulty);
}

TEST_F(MemoryTest, FallbackReachesTheMemoryOfTheDeviceThatFailed) {
  const Compilation compilation = Compile(model_, PluginFile("faulty"));
  const Memory memory = Between(compilation, compilation);
  SetVariable("NNSL_FAULT", "execute:error");
  ExpectPassesThrough(compilation, memory, compilation);
  EXPECT_THAT(PlacedOn(compilation), ElementsAre("nnapi-reference"));
}

TEST_F(MemoryTest, RepeatedRequestsAreBound) {
  const Compilation compilation = CompileFor(model_, DeviceOf(PluginFile("faulty")));
  const SharedFloats input({1, 2});
  const SharedFloats output({0, 0});
  const SharedFloats elsewhere({0, 0});
  const Burst burst(compilation);
  const auto run = [&](const SharedFloats& target, bool reusable) {
    Execution execution(compilation);
    execution.SetReusable(reusable);
    execution.SetInput(0, input.memory(), 0, 8);
    execution.SetInput(1, input.memory(), 0, 8);
    execution.SetOutput(0, target.memory(), 0, 8);
    return execution.Compute(burst);
  };
  ASSERT_OK(run(output, false));
  SetVariable("NNSL_FAULT", "execute:error");  // Which leaves only bound runs working.
  input.values()[0] = 5;
  EXPECT_CODE(kOk, run(output, false));
  EXPECT_THAT(output.Read(), ElementsAre(10, 4));
  EXPECT_CODE(kOpFailed, run(elsewhere, false));
  EXPECT_CODE(kOk, run(elsewhere, true));
  EXPECT_THAT(elsewhere.Read(), ElementsAre(10, 4));
  SetVariable("NNSL_FAULT", "bind:error");
  EXPECT_CODE(kOk, run(output, true));
}

TEST_F(MemoryTest, HardwareBuffersAreBlobsBehindDescriptors) {
  const size_t descriptors = OpenDescriptorCount();
  {
    const SharedFloats shared({1, 2, 3});
    AHardwareBuffer_Desc desc = {};
    api_.AHardwareBuffer_describe(shared.buffer(), &desc);
    EXPECT_EQ(desc.width, 12);
    AHardwareBuffer* twin = nullptr;
    desc.height = 2;
    EXPECT_EQ(api_.AHardwareBuffer_allocate(&desc, &twin), -EINVAL);

    int fd = -1;
    ASSERT_OK(api_.nnsl_get_hardware_buffer_fd(shared.buffer(), &fd));
    ASSERT_OK(api_.nnsl_wrap_hardware_buffer(fd, 12, desc.usage, &twin));
    close(fd);
    api_.AHardwareBuffer_acquire(twin);
    api_.AHardwareBuffer_release(twin);
    for (const bool success : {false, true}) {
      int fence = -1;
      NnslFenceSignal* signal = nullptr;
      ASSERT_OK(api_.nnsl_create_fence(&fence, &signal));
      api_.nnsl_signal_fence(signal, success);
      void* data = nullptr;
      ASSERT_EQ(api_.AHardwareBuffer_lock(twin, AHARDWAREBUFFER_USAGE_CPU_READ_OFTEN, fence,
                                          nullptr, &data),
                success ? 0 : -EIO);
      EXPECT_TRUE(!success || static_cast<float*>(data)[2] == 3);
    }
    int fence = 0;
    EXPECT_EQ(api_.AHardwareBuffer_unlock(twin, &fence), 0);
    EXPECT_EQ(fence, -1);
    api_.AHardwareBuffer_release(twin);
  }
  EXPECT_EQ(OpenDescriptorCount(), descriptors);
}

}  // namespace
}  // namespace nnsl::testing
