// What a client's ANeuralNetworksMemory stands for: a mapping, or an allocation on one device.
#ifndef NNSL_SL_MEMORY_MEMORY_H_
#define NNSL_SL_MEMORY_MEMORY_H_

#include <atomic>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "hal/graph/shape.h"
#include "hal/host/fork.h"
#include "sl/device/device.h"
#include "sl/memory/mapping.h"

namespace nnsl::sl {

enum class Direction { kInput, kOutput };

inline std::string_view NameOf(Direction direction) {
  return direction == Direction::kInput ? "input" : "output";
}

// An input or an output of one compilation.
struct Role {
  uint64_t compilation;  // Its id.
  Direction direction;
  uint32_t index;

  bool operator==(const Role&) const = default;
};

// What the elements of an operand mean: its type and quantization, owned and comparable.
struct ElementFormat {
  Type type = {};
  float scale = 0;
  int32_t zero_point = 0;
  uint32_t channel_axis = 0;
  std::vector<float> channel_scales;
  std::vector<std::byte> extension_data;

  static ElementFormat Of(const NnslOperand& operand);
  bool operator==(const ElementFormat&) const = default;
};

// The one tensor that memory from a descriptor holds, and the roles that it may play.
struct Purpose {
  ElementFormat format;
  Shape shape = Shape::UnknownRank();
  std::vector<Role> roles;
};

// Any number of threads may use it.
class Memory {
 public:
  explicit Memory(std::shared_ptr<const Mapping> mapping)
      : mapping_(std::move(mapping)), size_(mapping_->size()) {}

  // Memory on `device` if that is not null and can allocate, and otherwise shared memory.
  static absl::StatusOr<std::shared_ptr<Memory>> Allocate(Purpose purpose, size_t size,
                                                          const Device* device);
  // As nnsl_import_opaque_memory.
  static absl::StatusOr<std::shared_ptr<Memory>> ImportOpaque(const Device& device,
                                                              const NnslOpaqueMemory& opaque);
  // As ANeuralNetworksMemory_copy.
  static absl::Status Copy(const Memory& from, Memory& to);

  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  size_t size() const { return size_; }
  // Exactly one of these two is null.
  const Mapping* mapping() const { return mapping_.get(); }
  const Device* device() const { return device_; }
  // Present for memory from a descriptor.
  const std::optional<Purpose>& purpose() const { return purpose_; }

  // Memory from a descriptor has no value until something has written it with success.
  bool has_value() const { return !purpose_ || written_; }
  void set_written(bool written) { written_ = written; }

  // A part that a client names, which is not empty. On a device, it has no address.
  absl::StatusOr<NnslMemory> Part(size_t offset, size_t length) const;
  // Whether the protection of a mapping allows this use.
  absl::Status CheckAccess(Direction direction) const;

  // The device's own handle for these bytes, or null. A mapping is offered to each device once.
  NnslDeviceMemory* HandleFor(const Device& device);

  // Copy the first `length` bytes, wherever they are.
  absl::Status Read(void* to, size_t length) const;
  absl::Status Write(const void* from, size_t length);

 private:
  Memory(const Device& device, size_t size) : device_(&device), size_(size) {}

  absl::Status CopyFrom(const Memory& from);

  std::shared_ptr<const Mapping> mapping_;
  const Device* device_ = nullptr;
  NnslDeviceMemory* allocation_ = nullptr;
  size_t size_;
  std::optional<Purpose> purpose_;
  std::atomic<bool> written_ = false;

  Mutex imports_mutex_;
  std::vector<std::pair<const Device*, NnslDeviceMemory*>> imports_;  // Null after a failure.
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_MEMORY_MEMORY_H_
