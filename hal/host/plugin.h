// Loading one plugin file, and checking what its driver says about itself.
#ifndef NNSL_HAL_HOST_PLUGIN_H_
#define NNSL_HAL_HOST_PLUGIN_H_

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hal/host/host.h"
#include "nnsl/hal.h"

namespace nnsl {

inline constexpr uint32_t kMaxCacheFiles = 32;  // Of each kind.

// A struct that begins with `size`, in this build's layout: what its writer lacked is zero, and
// what only its writer knows is dropped.
template <typename Struct>
Struct CopySized(const Struct* source) {
  Struct copy = {};
  std::memcpy(&copy, source, std::min(source->size, sizeof copy));
  copy.size = sizeof copy;
  return copy;
}

// Opens a shared object for the life of the process, and finds one of its functions.
absl::StatusOr<void*> LoadFunction(const std::string& file, const char* name);

// A driver that has started and listed its devices. An error here gives the reason to skip the
// plugin, and does not repeat the name of its file.
class Plugin {
 public:
  struct Device {
    NnslDevice* handle;
    NnslDeviceInfo info;  // With the defaults filled in, except for gigabytes_per_second.
  };

  // Enter, and then Start. Load each file only once in a process.
  static absl::StatusOr<std::unique_ptr<Plugin>> Load(const std::string& file);
  // Opens the file and calls its entry point.
  static absl::StatusOr<const NnslDriver*> Enter(const std::string& file,
                                                 const NnslHost& host = Host());
  // Fails if what an entry point returned says that it sees no hardware.
  static absl::Status Probe(const NnslDriver* driver);
  // Checks what an entry point returned, and lists its devices.
  static absl::StatusOr<std::unique_ptr<Plugin>> Start(const NnslDriver* driver);

  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;

  // A copy of the driver's table in this build's layout. Every mandatory function is there, each
  // optional table is null or complete, and hal_version is the one that both sides use.
  const NnslDriver& driver() const { return driver_; }
  std::span<const Device> devices() const { return devices_; }

 private:
  explicit Plugin(const NnslDriver* driver);

  absl::Status CheckTables() const;
  absl::Status ListDevices(const NnslDriver* original);

  NnslDriver driver_;
  NnslCachingTable caching_ = {};
  NnslMemoryTable memory_ = {};
  NnslFencedTable fenced_ = {};
  NnslBindingTable binding_ = {};
  NnslProfilingTable profiling_ = {};
  NnslShapeTable shapes_ = {};
  std::vector<Device> devices_;
};

}  // namespace nnsl

#endif  // NNSL_HAL_HOST_PLUGIN_H_
