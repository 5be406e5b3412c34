// Part of a file, mapped and shared with whoever else has the file.
#ifndef NNSL_SL_MEMORY_MAPPING_H_
#define NNSL_SL_MEMORY_MAPPING_H_

#include <cstddef>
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

 private:
  Mapping() = default;

  Descriptor file_;
  int protect_ = 0;
  NnslMemory whole_ = {};
  size_t lead_ = 0;  // The mapped bytes before the first, back to the start of its page.
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_MEMORY_MAPPING_H_
