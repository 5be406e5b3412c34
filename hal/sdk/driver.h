// The C++ face of hal.h. A plugin derives from Device and Program, and exports them with
//
//   const NnslDriver* nnsl_driver_entry(const NnslHost* host) {
//     return nnsl::sdk::MakeDriver(host, &ListDevices, {.caching = true});
//   }
//
// Each method has the contract of the HAL function that it is named after. Exceptions stop in the
// adapter, and become result codes.
#ifndef NNSL_HAL_SDK_DRIVER_H_
#define NNSL_HAL_SDK_DRIVER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "hal/graph/graph.h"
#include "hal/graph/status.h"
#include "nnsl/hal.h"

namespace nnsl::sdk {

// An allocation or an import. The import of a mapping need not override anything.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;
  virtual absl::Status Upload(std::span<const std::byte> from);
  virtual absl::Status Download(std::span<std::byte> to);

  // The object behind a buffer's device_memory, or null.
  static DeviceMemory* Of(const NnslBuffer& buffer) {
    return reinterpret_cast<DeviceMemory*>(buffer.device_memory);
  }
};

class Binding {
 public:
  virtual ~Binding() = default;
  virtual absl::Status Run(NnslDeadline deadline, NnslReport& report) = 0;
};

class Job {
 public:
  virtual ~Job() = default;
  virtual absl::Status Finish(NnslReport& report) = 0;
};

struct StartedJob {
  std::unique_ptr<Job> job;
  int fence = -1;
};

class Program {
 public:
  virtual ~Program() = default;
  virtual absl::Status Execute(const NnslRequest& request, NnslReport& report) = 0;

  // Override those of the Features that the driver declares. The defaults fail.
  virtual absl::Status Save(const NnslCacheWriter& writer);
  virtual absl::StatusOr<StartedJob> Start(const NnslRequest& request,
                                           std::span<const int32_t> dependencies, uint64_t timeout);
  virtual absl::StatusOr<std::unique_ptr<Binding>> Bind(const NnslRequest& request);
  virtual absl::Status Profile(const NnslRequest& request, NnslReport& report,
                               const NnslProfileWriter& writer);
};

class Device {
 public:
  virtual ~Device() = default;
  virtual const NnslDeviceInfo& info() const = 0;

  // OK if the device takes the operation; otherwise the message is the reason.
  virtual absl::Status Check(Operation operation) = 0;
  // Calls Check for each operation. Override it to answer for all at once.
  virtual absl::Status CheckGraph(Graph graph, std::span<NnslVerdict> verdicts);
  virtual absl::StatusOr<std::unique_ptr<Program>> Prepare(Graph graph,
                                                           const NnslPrepareOptions& options) = 0;

  // Override those of the Features that the driver declares. The defaults fail.
  virtual absl::StatusOr<std::unique_ptr<Program>> Restore(Graph graph,
                                                           const NnslPrepareOptions& options,
                                                           std::span<const NnslBlob> blobs);
  virtual absl::StatusOr<std::unique_ptr<DeviceMemory>> Allocate(size_t length);
  virtual absl::StatusOr<std::unique_ptr<DeviceMemory>> Import(const NnslMemory& mapping,
                                                               bool writable);
  virtual absl::StatusOr<std::unique_ptr<DeviceMemory>> ImportOpaque(
      const NnslOpaqueMemory& opaque);
  virtual absl::Status InferShapes(Operation operation, std::span<Shape> outputs);
  virtual absl::Status Revive();
};

// The optional tables that a driver provides.
struct Features {
  bool caching = false;               // Program::Save and Device::Restore.
  bool memory = false;                // Device::Allocate, and the imports that it can.
  bool fenced = false;                // Program::Start.
  bool binding = false;               // Program::Bind.
  bool profiling = false;             // Program::Profile.
  bool shapes = false;                // Device::InferShapes.
  bool revival = false;               // Device::Revive.
  absl::Status (*probe)() = nullptr;  // As NnslDriver::probe.
};

using Devices = std::vector<std::unique_ptr<Device>>;

// A driver's table. It and its devices are never destroyed, since a client's threads may still be
// using them while the process exits.
NnslDriver* MakeDriver(const NnslHost* host, std::function<absl::StatusOr<Devices>()> list_devices,
                       Features features = {});

// What MakeDriver was given.
const NnslHost& Host();

// Calls task(index, thread) for each index below `count`, on the host's pool. It must not throw.
template <typename Task>
void ParallelFor(size_t count, const Task& task) {
  if (count == 1) return task(size_t{0}, uint32_t{0});
  Host().parallel_for(
      count,
      [](void* context, size_t index, uint32_t thread) {
        (*static_cast<const Task*>(context))(index, thread);
      },
      const_cast<Task*>(&task));
}

}  // namespace nnsl::sdk

#endif  // NNSL_HAL_SDK_DRIVER_H_
