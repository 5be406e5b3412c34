#include "plugins/vulkan/device_memory.h"

#include <algorithm>
#include <atomic>

#include "hal/host/descriptor.h"

namespace nnsl::vulkan {
namespace {

constinit std::atomic<uint64_t> last_id = 0;

}  // namespace

Memory::Memory(std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)), id_(++last_id) {}

absl::StatusOr<std::unique_ptr<Memory>> Memory::Allocate(std::shared_ptr<Gpu> gpu, size_t bytes) {
  std::unique_ptr<Memory> memory(new Memory(std::move(gpu)));
  NNSL_ASSIGN_OR_RETURN(memory->allocation_,
                        Buffer::Create(*memory->gpu_->context, bytes, Buffer::kDevice));
  return memory;
}

absl::StatusOr<std::unique_ptr<Memory>> Memory::Import(std::shared_ptr<Gpu> gpu,
                                                       const NnslMemory& mapping, bool writable) {
  std::unique_ptr<Memory> memory(new Memory(std::move(gpu)));
  NNSL_ASSIGN_OR_RETURN(memory->import_, ImportMapping(*memory->gpu_->context, mapping, writable));
  memory->mapped_ = true;
  memory->survives_ = !IsDmaBuf(mapping.fd);
  return memory;
}

absl::StatusOr<std::unique_ptr<Memory>> Memory::Import(std::shared_ptr<Gpu> gpu,
                                                       const NnslOpaqueMemory& opaque) {
  std::unique_ptr<Memory> memory(new Memory(std::move(gpu)));
  NNSL_ASSIGN_OR_RETURN(memory->import_, ImportOpaque(*memory->gpu_->context, opaque));
  return memory;
}

absl::Status Memory::Upload(std::span<const std::byte> from) {
  NNSL_ASSIGN_OR_RETURN(const DriverUse use, gpu_->context->Enter());
  return UploadTo(*gpu_->context, {handle(), import_.offset, from.size()}, imported(),
                  [&](std::byte* to) { std::ranges::copy(from, to); });
}

absl::Status Memory::Download(std::span<std::byte> to) {
  NNSL_ASSIGN_OR_RETURN(const DriverUse use, gpu_->context->Enter());
  return DownloadFrom(*gpu_->context, {handle(), import_.offset, to.size()}, imported(),
                      [&](const std::byte* from) { std::copy_n(from, to.size(), to.begin()); });
}

absl::StatusOr<Route> Memory::RouteTo(const NnslBuffer& buffer, size_t bytes, const Gpu& gpu) {
  const auto* memory = static_cast<const Memory*>(Of(buffer));
  if (memory == nullptr || bytes == 0) return Route{};
  const bool imported = memory->imported();
  if (memory->gpu_.get() != &gpu) {
    if (memory->survives_) return Route{};
    return MakeError(ANEURALNETWORKS_UNAVAILABLE_DEVICE, "the memory was lost with its device");
  }

  const Capabilities& device = gpu.context->capabilities();
  const size_t offset = memory->import_.offset + buffer.device_offset;
  // Shaders touch whole words. An allocation ends on one, and holds nothing after the tensor.
  const bool bindable = offset % device.alignment == 0 && (!imported || bytes == WholeWords(bytes));
  // Shaders read an input many times over, so one transfer beats reading across the bus.
  const bool near = !memory->mapped_ || device.kind != Capabilities::kDiscrete;
  return Route{
      .kind = bindable && near ? Route::kInPlace : Route::kCopied,
      .memory = memory->id_,
      .buffer = memory->handle(),
      .offset = offset,
      .imported = imported,
  };
}

}  // namespace nnsl::vulkan
