// Memory that two processes see: mappings of descriptors, and parcels that carry bulk data along
// with a message.
#ifndef NNSL_PLUGINS_ISOLATION_SHARED_MEMORY_H_
#define NNSL_PLUGINS_ISOLATION_SHARED_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "hal/host/descriptor.h"

namespace nnsl::isolation {

// What is placed in shared memory begins at a multiple of this.
inline constexpr size_t kAlignment = 64;

constexpr size_t Align(size_t offset) {
  return (offset + kAlignment - 1) / kAlignment * kAlignment;
}

// A memfd of this size. The size is sealed, so that a peer cannot make our accesses fault.
absl::StatusOr<Descriptor> CreateSharedFile(size_t size);

class Mapping {
 public:
  Mapping() = default;

  // The offset need not be a multiple of the page size. The descriptor can be closed afterwards.
  static absl::StatusOr<Mapping> Create(int fd, uint64_t offset, size_t length, bool writable);
  // Maps all of a parcel for reading, or refuses it if its sender could still shrink it.
  static absl::StatusOr<Mapping> OpenParcel(int fd);

  std::span<std::byte> bytes() const { return bytes_; }
  // A part of the bytes, or an error if it does not lie within them.
  absl::StatusOr<std::span<std::byte>> Slice(uint64_t offset, uint64_t length) const;

 private:
  struct Unmap {
    void operator()(void* pages) const;
    size_t length;
  };

  std::unique_ptr<void, Unmap> pages_;
  std::span<std::byte> bytes_;
};

// Collects pieces of data in one memfd. It remembers its first failure, which Seal returns.
class ParcelWriter {
 public:
  ParcelWriter();

  // Copies the bytes to the end, and returns their offset.
  uint64_t Append(const void* data, size_t length);
  absl::StatusOr<Descriptor> Seal() &&;

 private:
  absl::StatusOr<Descriptor> file_;
  size_t size_ = 0;
};

}  // namespace nnsl::isolation

#endif  // NNSL_PLUGINS_ISOLATION_SHARED_MEMORY_H_
