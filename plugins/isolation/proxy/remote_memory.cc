#include "plugins/isolation/proxy/remote_memory.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "hal/host/fork.h"

namespace nnsl::isolation {
namespace {

class Allocation : public RemoteMemory {
 public:
  explicit Allocation(Remote remote) : remote_(std::move(remote)) {}

  absl::StatusOr<uint64_t> IdIn(const std::shared_ptr<Process>& process) override {
    if (process == remote_.process()) return remote_.id();
    NNSL_RETURN_IF_ERROR(process->CheckAlive());
    return MakeError(ANEURALNETWORKS_DEAD_OBJECT,
                     "the memory was lost when an earlier process of the driver died");
  }

  absl::Status Upload(std::span<const std::byte> from) override {
    NNSL_ASSIGN_OR_RETURN(const auto staging, remote_.process()->Borrow(from.size()));
    std::ranges::copy(from, staging->mapping.bytes().begin());
    return Copy(&wire::Call::mutable_upload, *staging, from.size());
  }

  absl::Status Download(std::span<std::byte> to) override {
    NNSL_ASSIGN_OR_RETURN(const auto staging, remote_.process()->Borrow(to.size()));
    NNSL_RETURN_IF_ERROR(Copy(&wire::Call::mutable_download, *staging, to.size()));
    std::ranges::copy(staging->mapping.bytes().first(to.size()), to.begin());
    return absl::OkStatus();
  }

 private:
  absl::Status Copy(wire::Call::Copy* (wire::Call::*direction)(), const Staging& staging,
                    size_t length) {
    wire::Call call;
    wire::Call::Copy& copy = *(call.*direction)();
    copy.set_memory(remote_.id());
    copy.mutable_staging()->set_memory(staging.id);
    copy.mutable_staging()->set_length(length);
    Answer answer;
    return remote_.process()->Call(call, answer);
  }

  Remote remote_;
};

class ClientMapping : public RemoteMemory {
 public:
  ClientMapping(uint32_t device, const NnslMemory& mapping, bool writable) : fd_(mapping.fd) {
    call_.set_device(device);
    wire::Call::Import& import = *call_.mutable_import();
    import.mutable_span()->set_offset(mapping.fd_offset);
    import.mutable_span()->set_length(mapping.length);
    import.set_writable(writable);
  }

  absl::StatusOr<uint64_t> IdIn(const std::shared_ptr<Process>& process) override {
    const std::lock_guard lock(mutex_);
    if (process != remote_.process()) {
      NNSL_ASSIGN_OR_RETURN(remote_, Remote::Create(process, call_, {&fd_, 1}));
    }
    return remote_.id();
  }

 private:
  const int fd_;
  wire::Call call_;
  Mutex mutex_;
  Remote remote_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RemoteMemory>> RemoteMemory::Allocate(
    std::shared_ptr<Process> process, uint32_t device, size_t length) {
  wire::Call call;
  call.set_device(device);
  call.set_allocate(length);
  NNSL_ASSIGN_OR_RETURN(Remote remote, Remote::Create(std::move(process), call));
  return std::make_unique<Allocation>(std::move(remote));
}

absl::StatusOr<std::unique_ptr<RemoteMemory>> RemoteMemory::Import(
    const std::shared_ptr<Process>& process, uint32_t device, const NnslMemory& mapping,
    bool writable) {
  if (mapping.fd < 0) return OpFailed("memory that has no descriptor cannot be shared");
  auto memory = std::make_unique<ClientMapping>(device, mapping, writable);
  NNSL_RETURN_IF_ERROR(memory->IdIn(process).status());
  return memory;
}

}  // namespace nnsl::isolation
