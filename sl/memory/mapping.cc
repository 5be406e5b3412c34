#include "sl/memory/mapping.h"

#include <linux/dma-buf.h>
#include <linux/memfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "hal/graph/status.h"

namespace nnsl::sl {
namespace {

constexpr int kReadWrite = PROT_READ | PROT_WRITE;

// Touching a mapped page past the end of a file would kill the process.
absl::Status CheckRange(int fd, size_t offset, size_t size) {
  struct stat file;
  if (fstat(fd, &file) != 0) return BadData("descriptor ", fd, ": ", ErrnoText());
  const size_t limit = S_ISREG(file.st_mode) ? file.st_size : PTRDIFF_MAX;
  if (offset <= limit && size <= limit - offset) return absl::OkStatus();
  return BadData(size, " bytes from offset ", offset, " do not fit in a file of ", limit);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Mapping>> Mapping::OfFile(int fd, size_t offset, size_t size,
                                                               int protect) {
  if (size == 0) return BadData("memory cannot be empty");
  if ((protect & ~kReadWrite) != 0) return BadData("memory takes only PROT_READ and PROT_WRITE");
  NNSL_RETURN_IF_ERROR(CheckRange(fd, offset, size));

  std::shared_ptr<Mapping> mapping(new Mapping);
  NNSL_ASSIGN_OR_RETURN(mapping->file_, Duplicate(fd));
  mapping->is_dma_buf_ = IsDmaBuf(fd);
  // One operation may read what another has written to an output.
  mapping->protect_ = (protect & PROT_WRITE) != 0 ? kReadWrite : protect;
  const size_t lead = offset % getpagesize();
  void* start = mmap(nullptr, lead + size, mapping->protect_, MAP_SHARED, fd,
                     static_cast<off_t>(offset - lead));
  if (start == MAP_FAILED) {
    const ResultCode code =
        errno == ENOMEM ? ANEURALNETWORKS_OUT_OF_MEMORY : ANEURALNETWORKS_UNMAPPABLE;
    return MakeError(code, absl::StrCat("cannot map ", size, " bytes: ", ErrnoText()));
  }
  mapping->lead_ = lead;
  mapping->whole_ = {static_cast<std::byte*>(start) + lead, size, mapping->file_.get(), offset};
  return mapping;
}

absl::StatusOr<std::shared_ptr<const Mapping>> Mapping::Allocate(size_t size) {
  const Descriptor file(static_cast<int>(syscall(SYS_memfd_create, "nnsl", MFD_CLOEXEC)));
  // Whole pages, since a device can import nothing smaller.
  const size_t page = getpagesize();
  if (!file.valid() ||
      ftruncate(file.get(), static_cast<off_t>((size + page - 1) / page * page)) != 0) {
    return MakeError(ANEURALNETWORKS_OUT_OF_MEMORY,
                     absl::StrCat("cannot allocate ", size, " shared bytes: ", ErrnoText()));
  }
  return OfFile(file.get(), 0, size, kReadWrite);
}

Mapping::~Mapping() {
  if (whole_.data != nullptr) munmap(static_cast<std::byte*>(whole_.data) - lead_, lead_ + size());
}

bool Mapping::readable() const { return (protect_ & PROT_READ) != 0; }
bool Mapping::writable() const { return (protect_ & PROT_WRITE) != 0; }

void Mapping::BeginCpuAccess() const { Synchronize(DMA_BUF_SYNC_START); }
void Mapping::EndCpuAccess() const { Synchronize(DMA_BUF_SYNC_END); }

void Mapping::Synchronize(uint64_t edge) const {
  if (!is_dma_buf_) return;
  dma_buf_sync request = {.flags = edge | (writable() ? DMA_BUF_SYNC_RW : DMA_BUF_SYNC_READ)};
  while (ioctl(file_.get(), DMA_BUF_IOCTL_SYNC, &request) != 0 &&
         (errno == EINTR || errno == EAGAIN)) {
  }
}

}  // namespace nnsl::sl
