#include "plugins/vulkan/device.h"

#include <algorithm>
#include <utility>

#include "hal/host/clock.h"
#include "hal/sdk/build_id.h"
#include "hal/sdk/compiler/lowering.h"
#include "plugins/vulkan/device_memory.h"
#include "plugins/vulkan/executable.h"
#include "plugins/vulkan/program.h"

namespace nnsl::vulkan {
namespace {

// What the partitioner weighs. The figures for GPUs are cautious estimates, not measurements: an
// integrated one is no faster than the CPU unless its matrix units may be used.
void EstimatePerformance(const Capabilities& device, NnslDeviceInfo& info) {
  switch (device.kind) {
    case Capabilities::kDiscrete:
      info.performance = {.time = 0.4F, .energy = 1};
      info.launch_microseconds = 200;
      info.gigabytes_per_second = 4;
      break;
    case Capabilities::kIntegrated:
      info.performance = {.time = 1, .energy = 0.7F};
      info.launch_microseconds = 300;
      info.gigabytes_per_second = 8;
      break;
    case Capabilities::kSoftware:
      info.performance = {.time = 100, .energy = 100};
      info.launch_microseconds = 100;
      info.gigabytes_per_second = 8;
      return;
  }
  if (device.half_matrix) {
    info.relaxed_performance = {info.performance.time / 2, info.performance.energy / 2};
  }
}

}  // namespace

absl::StatusOr<std::vector<Adapter>> FindAdapters() {
  NNSL_ASSIGN_OR_RETURN(const Instance instance, Instance::Create());
  std::vector<Adapter> adapters;
  std::string reason = "Vulkan finds no device";
  NNSL_ASSIGN_OR_RETURN(const auto devices, instance.PhysicalDevices());
  for (VkPhysicalDevice physical : devices) {
    absl::StatusOr<Capabilities> capabilities = QueryCapabilities(instance, physical);
    if (capabilities.ok()) {
      adapters.push_back({instance, physical, *std::move(capabilities)});
    } else {
      reason = capabilities.status().message();
      sdk::Host().log(NNSL_LOG_INFO, reason.c_str());
    }
  }
  if (adapters.empty()) return MakeError(ANEURALNETWORKS_UNAVAILABLE_DEVICE, reason);
  std::ranges::stable_sort(adapters, {},
                           [](const Adapter& adapter) { return adapter.capabilities.kind; });
  return adapters;
}

Device::Device(std::string name, Adapter adapter)
    : adapter_(std::move(adapter)),
      name_(std::move(name)),
      version_(absl::StrCat(NNSL_VERSION, "+", sdk::BuildId(), " on ", adapter_.capabilities.name)),
      info_{
          .size = sizeof(NnslDeviceInfo),
          .name = name_.c_str(),
          .version = version_.c_str(),
          .hardware = adapter_.capabilities.identity.c_str(),
          .type = ANEURALNETWORKS_DEVICE_GPU,
          .only_when_named = adapter_.capabilities.kind == Capabilities::kSoftware,
          .feature_level = ANEURALNETWORKS_FEATURE_LEVEL_8,
          .model_cache_files = 1,
          .data_cache_files = 1,
          .preferred_alignment = static_cast<uint32_t>(adapter_.capabilities.alignment),
          .preferred_padding = sizeof(uint32_t),
      } {
  EstimatePerformance(adapter_.capabilities, info_);
}

absl::Status Device::Check(Operation operation) {
  NNSL_RETURN_IF_ERROR(ir::CheckLowering(operation, {}));
  const auto fits = [&](Operand operand) {
    return CheckTensorBytes(operand.shape().is_known() ? operand.bytes() : 0,
                            adapter_.capabilities);
  };
  for (int i = 0; i < operation.input_count(); ++i) NNSL_RETURN_IF_ERROR(fits(operation.input(i)));
  for (int i = 0; i < operation.output_count(); ++i) {
    NNSL_RETURN_IF_ERROR(fits(operation.output(i)));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<sdk::Program>> Device::Prepare(Graph graph,
                                                              const NnslPrepareOptions& options) {
  return Restore(graph, options, {});
}

absl::StatusOr<std::unique_ptr<sdk::Program>> Device::Restore(Graph graph,
                                                              const NnslPrepareOptions& options,
                                                              std::span<const NnslBlob> blobs) {
  NNSL_RETURN_IF_ERROR(CheckDeadline(options.deadline));
  NNSL_ASSIGN_OR_RETURN(const DriverUse use, DriverUse::Begin());
  const ExitGuard guard;
  NNSL_ASSIGN_OR_RETURN(std::shared_ptr<Gpu> gpu, Open());
  NNSL_ASSIGN_OR_RETURN(Executable executable, Executable::Compile(std::move(gpu), graph, blobs));
  return std::make_unique<Program>(std::move(executable), scheduler_);
}

absl::StatusOr<std::unique_ptr<sdk::DeviceMemory>> Device::Allocate(size_t length) {
  NNSL_ASSIGN_OR_RETURN(const DriverUse use, DriverUse::Begin());
  NNSL_ASSIGN_OR_RETURN(std::shared_ptr<Gpu> gpu, Open());
  return Memory::Allocate(std::move(gpu), length);
}

absl::StatusOr<std::unique_ptr<sdk::DeviceMemory>> Device::Import(const NnslMemory& mapping,
                                                                  bool writable) {
  NNSL_ASSIGN_OR_RETURN(const DriverUse use, DriverUse::Begin());
  NNSL_ASSIGN_OR_RETURN(std::shared_ptr<Gpu> gpu, Open());
  return Memory::Import(std::move(gpu), mapping, writable);
}

absl::StatusOr<std::unique_ptr<sdk::DeviceMemory>> Device::ImportOpaque(
    const NnslOpaqueMemory& opaque) {
  NNSL_ASSIGN_OR_RETURN(const DriverUse use, DriverUse::Begin());
  NNSL_ASSIGN_OR_RETURN(std::shared_ptr<Gpu> gpu, Open());
  return Memory::Import(std::move(gpu), opaque);
}

absl::StatusOr<std::shared_ptr<Gpu>> Device::Open() {
  const std::lock_guard lock(mutex_);
  if (gpu_ != nullptr && !gpu_->context->lost()) return gpu_;
  gpu_ = nullptr;
  auto gpu = std::make_shared<Gpu>();
  NNSL_ASSIGN_OR_RETURN(gpu->context,
                        Context::Open(adapter_.instance, adapter_.physical, adapter_.capabilities));
  NNSL_ASSIGN_OR_RETURN(gpu->pipelines, PipelineStore::Create(*gpu->context));
  gpu_ = gpu;
  return gpu;
}

}  // namespace nnsl::vulkan
