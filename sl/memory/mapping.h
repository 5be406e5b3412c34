// Part of a file, mapped and shared with whoever else has the file.
#ifndef NNSL_SL_MEMORY_MAPPING_H_
#define NNSL_SL_MEMORY_MAPPING_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "hal/host/descriptor.h"
#include "nnsl/hal.h"

namespace nnsl::sl {

class Mapping {
 public:
  // `protect` is as for mmap. The descriptor is duplicated.
  static absl::StatusOr<std::shared_ptr<const Mapping>> OfFile(int fd, size_t offset, size_t size,
                                                               int protect);
  // Zeros in a file of their own, so that they can be passed to another process without a copy.
  static absl::StatusOr<std::shared_ptr<const Mapping>> Allocate(size_t size);

  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  size_t size() const { return whole_.length; }
  bool readable() const;
  bool writable() const;

  const NnslMemory& whole() const { return whole_; }
  // The caller keeps the part within the whole.
  NnslMemory Part(size_t offset, size_t length) const {
    return {static_cast<std::byte*>(whole_.data) + offset, length, whole_.fd,
            whole_.fd_offset + offset};
  }

  // A dma-buf must be told when the CPU uses it, so that the caches stay coherent with devices.
  // For any other file these do nothing.
  bool is_dma_buf() const { return is_dma_buf_; }
  void BeginCpuAccess() const;
  void EndCpuAccess() const;

 private:
  Mapping() = default;

  void Synchronize(uint64_t edge) const;

  Descriptor file_;
  int protect_ = 0;
  bool is_dma_buf_ = false;
  NnslMemory whole_ = {};
  size_t lead_ = 0;  // The mapped bytes before the first, back to the start of its page.
};

// The time for which the CPU uses a mapping, which may be null.
class CpuAccess {
 public:
  explicit CpuAccess(const Mapping* mapping) : mapping_(mapping) {
    if (mapping_ != nullptr) mapping_->BeginCpuAccess();
  }
  CpuAccess(const CpuAccess&) = delete;
  CpuAccess& operator=(const CpuAccess&) = delete;
  ~CpuAccess() {
    if (mapping_ != nullptr) mapping_->EndCpuAccess();
  }

 private:
  const Mapping* mapping_;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_MEMORY_MAPPING_H_
