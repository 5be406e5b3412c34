// Memory that the driver's process reaches without a copy.
#ifndef NNSL_PLUGINS_ISOLATION_PROXY_REMOTE_MEMORY_H_
#define NNSL_PLUGINS_ISOLATION_PROXY_REMOTE_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "hal/sdk/driver.h"
#include "plugins/isolation/proxy/process.h"

namespace nnsl::isolation {

class RemoteMemory : public sdk::DeviceMemory {
 public:
  // An allocation dies with its process.
  static absl::StatusOr<std::unique_ptr<RemoteMemory>> Allocate(std::shared_ptr<Process> process,
                                                                uint32_t device, size_t length);
  // An import outlives processes: each maps it when a request first needs it there.
  static absl::StatusOr<std::unique_ptr<RemoteMemory>> Import(
      const std::shared_ptr<Process>& process, uint32_t device, const NnslMemory& mapping,
      bool writable);

  // The memory's number in that process.
  virtual absl::StatusOr<uint64_t> IdIn(const std::shared_ptr<Process>& process) = 0;
};

}  // namespace nnsl::isolation

#endif  // NNSL_PLUGINS_ISOLATION_PROXY_REMOTE_MEMORY_H_
