// A value that passes between the client and a step, or between two steps.
#ifndef NNSL_SL_PLAN_TENSOR_H_
#define NNSL_SL_PLAN_TENSOR_H_

#include <cstddef>

#include "hal/graph/shape.h"
#include "sl/memory/memory.h"

namespace nnsl::sl {

// Where some bytes are. It owns nothing.
struct Buffer {
  NnslMemory bytes = {.fd = -1};  // With no address for an allocation on a device.
  Memory* memory = nullptr;       // The client's memory that holds them, if any,
  size_t offset = 0;              // and their position in it.

  NnslBuffer For(const Device& device) const {
    NnslDeviceMemory* handle = memory == nullptr ? nullptr : memory->HandleFor(device);
    return {bytes, handle, handle == nullptr ? 0 : offset};
  }

  friend bool operator==(const Buffer& a, const Buffer& b) {
    return a.bytes.data == b.bytes.data && a.bytes.length == b.bytes.length && a.memory == b.memory;
  }
};

struct Tensor {
  Shape shape;
  Buffer buffer;
  bool omitted = false;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_PLAN_TENSOR_H_
