// The entry points for hardware buffers. Android's own return a negative errno.
#include <sys/mman.h>

#include "sl/api/boundary.h"
#include "sl/api/handles.h"

using nnsl::Descriptor;
using nnsl::sl::Mapping;
using nnsl::sl::Return;

namespace {

constexpr uint64_t kCpuUsage =
    AHARDWAREBUFFER_USAGE_CPU_READ_MASK | AHARDWAREBUFFER_USAGE_CPU_WRITE_MASK;

}  // namespace

int AHardwareBuffer_allocate(const AHardwareBuffer_Desc* desc, AHardwareBuffer** out_buffer) {
  const int result = Return(out_buffer, {desc}, [&]() -> absl::StatusOr<AHardwareBuffer*> {
    if (desc->format != AHARDWAREBUFFER_FORMAT_BLOB || desc->width == 0 || desc->height != 1 ||
        desc->layers != 1 || desc->rfu0 != 0 || desc->rfu1 != 0) {
      return nnsl::BadData("a hardware buffer is a BLOB of some width, one row and one layer");
    }
    NNSL_ASSIGN_OR_RETURN(auto mapping, Mapping::Allocate(desc->width));
    return new AHardwareBuffer{std::move(mapping), desc->usage};
  });
  if (result == ANEURALNETWORKS_NO_ERROR) return 0;
  const bool is_invalid =
      result == ANEURALNETWORKS_BAD_DATA || result == ANEURALNETWORKS_UNEXPECTED_NULL;
  return is_invalid ? -EINVAL : -ENOMEM;
}

void AHardwareBuffer_acquire(AHardwareBuffer* buffer) {
  if (buffer != nullptr) ++buffer->references;
}

void AHardwareBuffer_release(AHardwareBuffer* buffer) {
  if (buffer != nullptr && --buffer->references == 0) delete buffer;
}

void AHardwareBuffer_describe(const AHardwareBuffer* buffer, AHardwareBuffer_Desc* out_desc) {
  if (buffer == nullptr || out_desc == nullptr) return;
  const auto size = static_cast<uint32_t>(buffer->mapping->size());
  *out_desc = {.width = size,
               .height = 1,
               .layers = 1,
               .format = AHARDWAREBUFFER_FORMAT_BLOB,
               .usage = buffer->usage,
               .stride = size};
}

int AHardwareBuffer_lock(AHardwareBuffer* buffer, uint64_t usage, int32_t fence,
                         const ARect* /*rect*/, void** out_virtual_address) {
  const Descriptor owned_fence(fence);
  const int result = Return(out_virtual_address, {buffer}, [&]() -> absl::StatusOr<void*> {
    if (usage == 0 || (usage & ~kCpuUsage) != 0)
      return nnsl::BadData("a lock takes CPU usage only");
    if (owned_fence.valid() && nnsl::WaitForFence(fence) != nnsl::FenceState::kSucceeded) {
      return nnsl::OpFailed("the work behind a fence has failed");
    }
    buffer->mapping->BeginCpuAccess();
    return buffer->mapping->whole().data;
  });
  if (result == ANEURALNETWORKS_NO_ERROR) return 0;
  return result == ANEURALNETWORKS_OP_FAILED ? -EIO : -EINVAL;
}

int AHardwareBuffer_unlock(AHardwareBuffer* buffer, int32_t* fence) {
  if (fence != nullptr) *fence = -1;
  if (buffer == nullptr) return -EINVAL;
  buffer->mapping->EndCpuAccess();
  return 0;
}

int nnsl_wrap_hardware_buffer(int fd, size_t size, uint64_t usage, AHardwareBuffer** buffer) {
  return Return(buffer, {}, [&]() -> absl::StatusOr<AHardwareBuffer*> {
    if (size > UINT32_MAX) return nnsl::BadData("a hardware buffer holds less than 4 GiB");
    NNSL_ASSIGN_OR_RETURN(auto mapping, Mapping::OfFile(fd, 0, size, PROT_READ | PROT_WRITE));
    return new AHardwareBuffer{std::move(mapping), usage};
  });
}

int nnsl_get_hardware_buffer_fd(const AHardwareBuffer* buffer, int* fd) {
  const auto duplicate = [&]() -> absl::StatusOr<int> {
    NNSL_ASSIGN_OR_RETURN(Descriptor copy, nnsl::Duplicate(buffer->mapping->whole().fd));
    return copy.Release();
  };
  return Return(fd, {buffer}, duplicate, -1);
}
