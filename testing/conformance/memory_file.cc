#include "testing/conformance/memory_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "nnsl/status_macros.h"

namespace nnsl::conformance {

absl::StatusOr<MemoryFile> MemoryFile::Create(std::span<const std::byte> contents) {
  MemoryFile file(memfd_create("nnsl-conformance", MFD_CLOEXEC), contents.size());
  if (file.fd() < 0) return absl::ErrnoToStatus(errno, "cannot make a file in memory");
  NNSL_RETURN_IF_ERROR(file.Write(contents));
  return file;
}

client::Memory MemoryFile::Map(const client::Library& library) const {
  return {library, size_, PROT_READ | PROT_WRITE, fd(), 0};
}

absl::Status MemoryFile::Read(std::span<std::byte> bytes, size_t offset) const {
  if (pread(fd(), bytes.data(), bytes.size(), static_cast<off_t>(offset)) == std::ssize(bytes))
    return absl::OkStatus();
  return absl::ErrnoToStatus(errno, "cannot read a file in memory");
}

absl::Status MemoryFile::Write(std::span<const std::byte> contents) const {
  if (pwrite(fd(), contents.data(), contents.size(), 0) == std::ssize(contents))
    return absl::OkStatus();
  return absl::ErrnoToStatus(errno, "cannot write a file in memory");
}

}  // namespace nnsl::conformance
