// A file that lives only in memory.
#ifndef NNSL_TESTING_CONFORMANCE_MEMORY_FILE_H_
#define NNSL_TESTING_CONFORMANCE_MEMORY_FILE_H_

#include <span>

#include "absl/status/statusor.h"
#include "hal/host/descriptor.h"
#include "nnsl/client.h"

namespace nnsl::conformance {

class MemoryFile {
 public:
  static absl::StatusOr<MemoryFile> Create(std::span<const std::byte> contents);

  int fd() const { return file_.get(); }

  // The original extent of the file as a memory object, which may outlive this.
  client::Memory Map(const client::Library& library) const;

  absl::Status Read(std::span<std::byte> bytes, size_t offset = 0) const;
  absl::Status Write(std::span<const std::byte> contents) const;

 private:
  MemoryFile(int fd, size_t size) : file_(fd), size_(size) {}

  Descriptor file_;
  size_t size_;
};

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_MEMORY_FILE_H_
