// What a client's ANeuralNetworksMemoryDesc is. Each method has the contract of its NNAPI function.
#ifndef NNSL_SL_RUN_MEMORY_DESC_H_
#define NNSL_SL_RUN_MEMORY_DESC_H_

#include <memory>
#include <span>

#include "sl/memory/memory.h"
#include "sl/run/compilation.h"

namespace nnsl::sl {

class MemoryDesc {
 public:
  absl::Status AddRole(const Compilation& compilation, Direction direction, uint32_t index,
                       float frequency);
  absl::Status SetDimensions(std::span<const uint32_t> dimensions);
  absl::Status Finish();

  absl::StatusOr<std::shared_ptr<Memory>> Allocate() const;

 private:
  absl::Status CheckNotFinished() const;
  absl::Status Constrain(const Shape& shape);

  Purpose purpose_;
  const Device* sole_device_ = nullptr;  // Of all the roles.
  bool finished_ = false;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_RUN_MEMORY_DESC_H_
