#include "plugins/isolation/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "hal/graph/status.h"

namespace nnsl::isolation {
namespace {

absl::Status SharingFailed() {
  const ResultCode code = errno == ENOMEM || errno == ENOSPC ? ANEURALNETWORKS_OUT_OF_MEMORY
                                                             : ANEURALNETWORKS_OP_FAILED;
  return MakeError(code, absl::StrCat("cannot share memory: ", ErrnoText()));
}

absl::StatusOr<Descriptor> CreateEmptyFile() {
  Descriptor file(memfd_create("nnsl-isolation", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file.valid()) return SharingFailed();
  return file;
}

absl::StatusOr<Descriptor> FixSize(absl::StatusOr<Descriptor> file, size_t size) {
  if (file.ok() && (ftruncate(file->get(), static_cast<off_t>(size)) != 0 ||
                    fcntl(file->get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0)) {
    return SharingFailed();
  }
  return file;
}

}  // namespace

absl::StatusOr<Descriptor> CreateSharedFile(size_t size) {
  return FixSize(CreateEmptyFile(), size);
}

absl::StatusOr<Mapping> Mapping::Create(int fd, uint64_t offset, size_t length, bool writable) {
  Mapping mapping;
  if (length == 0) return mapping;
  const size_t lead = offset % sysconf(_SC_PAGESIZE);
  if (length > SIZE_MAX - lead) return BadData("a mapping of ", length, " bytes is too large");
  void* pages = mmap(nullptr, lead + length, writable ? PROT_READ | PROT_WRITE : PROT_READ,
                     MAP_SHARED, fd, static_cast<off_t>(offset - lead));
  if (pages == MAP_FAILED) return SharingFailed();
  mapping.pages_ = {pages, Unmap{lead + length}};
  mapping.bytes_ = {static_cast<std::byte*>(pages) + lead, length};
  return mapping;
}

absl::StatusOr<Mapping> Mapping::OpenParcel(int fd) {
  const int seals = fcntl(fd, F_GET_SEALS);
  struct stat file = {};
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(fd, &file) != 0) {
    return OpFailed("a parcel is not a sealed memfd");
  }
  return Create(fd, 0, file.st_size, /*writable=*/false);
}

absl::StatusOr<std::span<std::byte>> Mapping::Slice(uint64_t offset, uint64_t length) const {
  if (offset > bytes_.size() || length > bytes_.size() - offset) {
    return OpFailed(length, " bytes at ", offset, " are outside shared memory of ", bytes_.size());
  }
  return length == 0 ? std::span<std::byte>() : bytes_.subspan(offset, length);
}

void Mapping::Unmap::operator()(void* pages) const { munmap(pages, length); }

ParcelWriter::ParcelWriter() : file_(CreateEmptyFile()) {}

uint64_t ParcelWriter::Append(const void* data, size_t length) {
  const size_t offset = Align(size_);
  size_ = offset + length;
  for (size_t written = 0; written < length && file_.ok();) {
    const ssize_t count = pwrite(file_->get(), static_cast<const std::byte*>(data) + written,
                                 length - written, static_cast<off_t>(offset + written));
    if (count >= 0) {
      written += count;
    } else if (errno != EINTR) {
      file_ = SharingFailed();
    }
  }
  return offset;
}

absl::StatusOr<Descriptor> ParcelWriter::Seal() && { return FixSize(std::move(file_), size_); }

}  // namespace nnsl::isolation
