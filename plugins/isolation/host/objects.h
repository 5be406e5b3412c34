// What the host program keeps on the proxy's behalf. Each object keeps alive all that the driver's
// own object refers to.
#ifndef NNSL_PLUGINS_ISOLATION_HOST_OBJECTS_H_
#define NNSL_PLUGINS_ISOLATION_HOST_OBJECTS_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "hal/graph/status.h"
#include "plugins/isolation/encoding.h"

namespace nnsl::isolation {

// An object of the driver's, with the function that releases it.
template <typename Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

struct Object {
  virtual ~Object() = default;
};

struct Program : Object {
  DecodedGraph graph;
  Owned<NnslProgram> handle = {nullptr, nullptr};
};

// It has a mapping, a handle, or both if the driver has imported the mapping.
struct Memory : Object {
  Descriptor file;
  uint64_t file_offset = 0;
  Mapping mapping;
  Owned<NnslDeviceMemory> handle = {nullptr, nullptr};
};

struct Request : Object {
  std::shared_ptr<Program> program;
  std::vector<std::shared_ptr<Memory>> memories;
  std::vector<NnslBuffer> buffers;  // The inputs, and then the outputs.
  Repeated<wire::Attribute> encoded_attributes;
  std::vector<NnslAttribute> attributes;
  NnslRequest raw = {};
};

struct Binding : Request {
  Owned<NnslBinding> handle = {nullptr, nullptr};
};

struct Job : Request {
  std::vector<Descriptor> dependencies;
  std::vector<int32_t> dependency_numbers;
  NnslJob* handle = nullptr;
};

// The objects by their numbers, which begin at 1. It serves any thread.
class ObjectTable {
 public:
  uint64_t Add(std::shared_ptr<Object> object) {
    const std::lock_guard lock(mutex_);
    objects_.emplace(++last_id_, std::move(object));
    return last_id_;
  }

  template <typename Kind>
  absl::StatusOr<std::shared_ptr<Kind>> Find(uint64_t id) {
    const std::lock_guard lock(mutex_);
    const auto found = objects_.find(id);
    auto object = found == objects_.end() ? nullptr : dynamic_pointer_cast<Kind>(found->second);
    if (object == nullptr) return OpFailed("the driver's process has no such object as ", id);
    return object;
  }

  void Remove(uint64_t id) {
    std::unique_lock lock(mutex_);
    const auto removed = objects_.extract(id);
    lock.unlock();  // The driver may take its time to release it.
  }

 private:
  std::mutex mutex_;
  uint64_t last_id_ = 0;
  std::unordered_map<uint64_t, std::shared_ptr<Object>> objects_;
};

}  // namespace nnsl::isolation

#endif  // NNSL_PLUGINS_ISOLATION_HOST_OBJECTS_H_
