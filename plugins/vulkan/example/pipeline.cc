// A shader writes ones, a model adds one, and a reader finds twos. The three stages share buffers
// and are ordered by fences, so the program waits only once, when it reads.
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <span>

#include "nnsl/client.h"
#include "plugins/vulkan/example/producer.h"

namespace {

constexpr uint32_t kSide = 256;
constexpr uint32_t kCount = kSide * kSide;
constexpr uint32_t kBytes = kCount * sizeof(float);
constexpr int kSkipped = 77;
constexpr char kDrivers[] = "vulkan,-reference";

// Returns whether `twos` ends up full of them.
bool AddOne(const NnApiSupportLibrary& nn, example::Producer& producer,
            const nnsl::client::Memory& input, AHardwareBuffer* twos) {
  nnsl::client::Model model(nn);
  const uint32_t x = model.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32, {kSide, kSide});
  const uint32_t y = model.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32, {kSide, kSide});
  const uint32_t one = model.AddOperand(ANEURALNETWORKS_TENSOR_FLOAT32, {1});
  const float value = 1;
  model.SetValue(one, &value, sizeof value);
  const uint32_t linear = model.AddScalar(ANEURALNETWORKS_INT32, ANEURALNETWORKS_FUSED_NONE);
  model.AddOperation(ANEURALNETWORKS_ADD, {x, one, linear}, {y});
  model.Finish({x}, {y});
  nnsl::client::Compilation compilation(model, kDrivers);
  compilation.Finish();

  const nnsl::client::Memory output(nn, twos);
  nnsl::client::Execution execution(compilation);
  execution.SetInput(0, input, 0, kBytes);
  execution.SetOutput(0, output, 0, kBytes);

  const int fence = producer.Fill(std::bit_cast<uint32_t>(1.0F));
  const nnsl::client::Event filled(nn, fence);
  close(fence);
  const nnsl::client::Event added = execution.StartAfter({filled.get()});

  void* data = nullptr;
  if (!added.ok() ||
      nn.AHardwareBuffer_lock(
          twos, AHARDWAREBUFFER_USAGE_CPU_READ_OFTEN | AHARDWAREBUFFER_USAGE_CPU_WRITE_OFTEN,
          added.DuplicateFence(), nullptr, &data) != 0) {
    added.Wait();
    std::puts(nn.nnsl_last_error());
    return false;
  }
  const auto found = std::ranges::count(std::span(static_cast<float*>(data), kCount), 2.0F);
  std::fill_n(static_cast<float*>(data), kCount, 0.0F);  // For the next run.
  nn.AHardwareBuffer_unlock(twos, nullptr);
  std::printf("%td twos\n", found);
  return found == kCount;
}

int RunBothWays(const NnApiSupportLibrary& nn, AHardwareBuffer* ones, AHardwareBuffer* twos) {
  const auto producer = example::Producer::Create(nn, ones);
  if (producer == nullptr) {
    std::puts("there is no Vulkan device");
    return kSkipped;
  }
  std::printf("From a hardware buffer, filled %s: ", producer->copies() ? "by a copy" : "in place");
  if (!AddOne(nn, *producer, nnsl::client::Memory(nn, ones), twos)) return 1;

  const auto exporter = example::Producer::CreateExporting(nn, kBytes);
  if (exporter == nullptr) {
    std::puts("The device exports no memory");
    return 0;
  }
  std::printf("From the application's own device memory: ");
  // Only the device that is the same GPU accepts it.
  const nnsl::client::DeviceList list(nn, kDrivers);
  for (const NnslListedDevice& listed : list.devices()) {
    const nnsl::client::Memory input(nn, listed.device, exporter->exported());
    if (input.ok()) return AddOne(nn, *exporter, input, twos) ? 0 : 1;
  }
  std::puts(nn.nnsl_last_error());
  return 1;
}

}  // namespace

int main() {
  const AHardwareBuffer_Desc description = {
      .width = kBytes,
      .height = 1,
      .layers = 1,
      .format = AHARDWAREBUFFER_FORMAT_BLOB,
      .usage = AHARDWAREBUFFER_USAGE_GPU_DATA_BUFFER | AHARDWAREBUFFER_USAGE_CPU_READ_OFTEN |
               AHARDWAREBUFFER_USAGE_CPU_WRITE_OFTEN,
  };
  AHardwareBuffer* ones = nullptr;
  AHardwareBuffer* twos = nullptr;
  if (AHardwareBuffer_allocate(&description, &ones) != 0) return 1;
  if (AHardwareBuffer_allocate(&description, &twos) != 0) return 1;
  const int result = RunBothWays(linkedNnApiSupportLibrary(), ones, twos);
  AHardwareBuffer_release(ones);
  AHardwareBuffer_release(twos);
  return result;
}
