#include "clients/tflite/file/mapped_file.h"

#include <android/NeuralNetworks.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "clients/tflite/error.h"

namespace nnsl::tflite {
namespace {

std::string SystemError() { return std::generic_category().message(errno); }

}  // namespace

MappedFile::MappedFile(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) Refuse(SystemError());
  const absl::Cleanup closer = [fd] { close(fd); };

  struct stat status{};
  if (fstat(fd, &status) != 0) Refuse(SystemError());
  Require(S_ISREG(status.st_mode), "not a regular file");
  Require(status.st_size > 0, "the file is empty");
  const auto length = static_cast<size_t>(status.st_size);

  void* data = mmap(nullptr, length, PROT_READ, MAP_PRIVATE, fd, 0);
  if (data == MAP_FAILED) throw Error(ANEURALNETWORKS_UNMAPPABLE, SystemError());
  const int result = ANeuralNetworksMemory_createFromFd(length, PROT_READ, fd, 0, &memory_);
  if (result != ANEURALNETWORKS_NO_ERROR) munmap(data, length);
  CheckResult(result);
  bytes_ = {static_cast<const std::byte*>(data), length};
}

MappedFile::~MappedFile() {
  ANeuralNetworksMemory_free(memory_);
  munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
}

}  // namespace nnsl::tflite
