#include "sl/memory/memory.h"

#include <cstring>

#include "hal/host/log.h"
#include "nnsl/opaque_memory.h"
#include "sl/memory/aligned_bytes.h"

namespace nnsl::sl {
namespace {

absl::Status CheckPart(size_t offset, size_t length, size_t whole) {
  if (length == 0) return BadData("a part of memory cannot be empty");
  if (offset <= whole && length <= whole - offset) return absl::OkStatus();
  return BadData(length, " bytes from offset ", offset, " do not fit in memory of ", whole);
}

}  // namespace

ElementFormat ElementFormat::Of(const NnslOperand& operand) {
  const ANeuralNetworksSymmPerChannelQuantParams& channels = operand.per_channel;
  const auto* data = static_cast<const std::byte*>(operand.extension_data);
  return {.type = Type{operand.type},
          .scale = operand.scale,
          .zero_point = operand.zero_point,
          .channel_axis = channels.channelDim,
          .channel_scales = {channels.scales, channels.scales + channels.scaleCount},
          .extension_data = {data, data + operand.extension_data_length}};
}

absl::StatusOr<std::shared_ptr<Memory>> Memory::Allocate(Purpose purpose, size_t size,
                                                         const Device* device) {
  std::shared_ptr<Memory> memory;
  if (device != nullptr && device->driver().memory != nullptr) {
    memory.reset(new Memory(*device, size));
    const absl::Status status = device->Call(device->driver().memory->allocate, device->handle(),
                                             size, &memory->allocation_);
    if (!status.ok()) {
      Log(NNSL_LOG_INFO, "using shared memory instead of a device's: ", status.message());
      memory->allocation_ = nullptr;
      memory.reset();
    }
  }
  if (memory == nullptr) {
    NNSL_ASSIGN_OR_RETURN(std::shared_ptr<const Mapping> mapping, Mapping::Allocate(size));
    memory = std::make_shared<Memory>(std::move(mapping));
  }
  memory->purpose_ = std::move(purpose);
  return memory;
}

absl::StatusOr<std::shared_ptr<Memory>> Memory::ImportOpaque(const Device& device,
                                                             const NnslOpaqueMemory& opaque) {
  NNSL_RETURN_IF_ERROR(CheckPart(opaque.offset, opaque.length, opaque.allocation_size));
  const NnslMemoryTable* table = device.driver().memory;
  if (table == nullptr || table->import_opaque == nullptr) {
    return BadData(device.name(), ": the driver imports no opaque memory");
  }
  std::shared_ptr<Memory> memory(new Memory(device, opaque.length));
  NnslDeviceMemory* import = nullptr;
  NNSL_RETURN_IF_ERROR(device.Call(table->import_opaque, device.handle(), &opaque, &import));
  memory->allocation_ = import;
  return memory;
}

Memory::~Memory() {
  if (allocation_ != nullptr) device_->driver().memory->release(allocation_);
  for (const auto& [device, import] : imports_) {
    if (import != nullptr) device->driver().memory->release(import);
  }
}

absl::Status Memory::Copy(const Memory& from, Memory& to) {
  if (&from == &to) return absl::OkStatus();
  absl::Status status = CatchExceptions([&] { return to.CopyFrom(from); });
  to.set_written(status.ok());
  return status;
}

absl::Status Memory::CopyFrom(const Memory& from) {
  if (!from.has_value()) return BadData("the source of a copy has not been written");
  if (from.size_ != size_) {
    return BadData("cannot copy memory of ", from.size_, " bytes to memory of ", size_);
  }
  if (from.purpose_ && purpose_ &&
      (from.purpose_->format != purpose_->format || from.purpose_->shape != purpose_->shape)) {
    return BadData("cannot copy between memories for different types or shapes");
  }
  NNSL_RETURN_IF_ERROR(from.CheckAccess(Direction::kInput));
  NNSL_RETURN_IF_ERROR(CheckAccess(Direction::kOutput));
  const CpuAccess reading(from.mapping());
  const CpuAccess writing(mapping());
  if (mapping_ != nullptr) return from.Read(mapping_->whole().data, size_);
  if (from.mapping_ != nullptr) return Write(from.mapping_->whole().data, size_);
  AlignedBytes staging;
  void* bytes = staging.Reserve(size_).data;
  NNSL_RETURN_IF_ERROR(from.Read(bytes, size_));
  return Write(bytes, size_);
}

absl::StatusOr<NnslMemory> Memory::Part(size_t offset, size_t length) const {
  if (purpose_) return BadData("memory from a descriptor can only be used whole, in its roles");
  NNSL_RETURN_IF_ERROR(CheckPart(offset, length, size_));
  if (mapping_ != nullptr) return mapping_->Part(offset, length);
  if (offset != 0) return BadData("opaque memory takes an offset of 0, not ", offset);
  return NnslMemory{.length = length, .fd = -1};
}

absl::Status Memory::CheckAccess(Direction direction) const {
  if (mapping_ == nullptr) return absl::OkStatus();
  if (direction == Direction::kInput ? mapping_->readable() : mapping_->writable()) {
    return absl::OkStatus();
  }
  return MakeError(ANEURALNETWORKS_UNMAPPABLE, direction == Direction::kInput
                                                   ? "the memory was mapped without PROT_READ"
                                                   : "the memory was mapped without PROT_WRITE");
}

NnslDeviceMemory* Memory::HandleFor(const Device& device) {
  if (mapping_ == nullptr) return &device == device_ ? allocation_ : nullptr;
  const NnslMemoryTable* table = device.driver().memory;
  if (table == nullptr || table->import == nullptr) return nullptr;

  const std::lock_guard lock(imports_mutex_);
  for (const auto& [importer, import] : imports_) {
    if (importer == &device) return import;
  }
  NnslDeviceMemory*& import = imports_.emplace_back(&device, nullptr).second;
  const absl::Status status = device.Call(table->import, device.handle(), &mapping_->whole(),
                                          mapping_->writable(), &import);
  if (!status.ok()) {
    Log(NNSL_LOG_DEBUG, "memory is not imported: ", status.message());
    import = nullptr;
  }
  return import;
}

absl::Status Memory::Read(void* to, size_t length) const {
  if (mapping_ == nullptr) {
    return device_->Call(device_->driver().memory->download, allocation_, to, length);
  }
  std::memmove(to, mapping_->whole().data, length);  // Two memories may share a hardware buffer.
  return absl::OkStatus();
}

absl::Status Memory::Write(const void* from, size_t length) {
  if (mapping_ == nullptr) {
    return device_->Call(device_->driver().memory->upload, allocation_, from, length);
  }
  std::memmove(mapping_->whole().data, from, length);
  return absl::OkStatus();
}

}  // namespace nnsl::sl
