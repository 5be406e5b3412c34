// Ownership of a file descriptor.
#ifndef NNSL_HAL_HOST_DESCRIPTOR_H_
#define NNSL_HAL_HOST_DESCRIPTOR_H_

#include <fcntl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "hal/graph/status.h"

namespace nnsl {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.Release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (valid()) close(fd_);
  }

  // A copy that is closed on exec. It is not valid if `fd` cannot be duplicated.
  static Descriptor Duplicate(int fd) { return Descriptor(fcntl(fd, F_DUPFD_CLOEXEC, 0)); }

  bool valid() const { return fd_ >= 0; }
  int get() const { return fd_; }
  int Release() { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

inline bool IsDmaBuf(int fd) {
  constexpr int64_t kMagic = 0x444d4142;  // "DMAB". Headers before Linux 5.3 lack it.
  struct statfs system = {};
  return fd >= 0 && fstatfs(fd, &system) == 0 && system.f_type == kMagic;
}

// Why the latest system call failed.
inline std::string ErrnoText() { return std::generic_category().message(errno); }

// As Descriptor::Duplicate, with the reason for a failure.
inline absl::StatusOr<Descriptor> Duplicate(int fd) {
  Descriptor copy = Descriptor::Duplicate(fd);
  if (copy.valid()) return copy;
  const ResultCode code =
      errno == EBADF ? ANEURALNETWORKS_BAD_DATA : ANEURALNETWORKS_RESOURCE_EXHAUSTED_TRANSIENT;
  return MakeError(code, absl::StrCat("cannot duplicate descriptor ", fd, ": ", ErrnoText()));
}

}  // namespace nnsl

#endif  // NNSL_HAL_HOST_DESCRIPTOR_H_
