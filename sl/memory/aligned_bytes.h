// Private working memory that only grows, so that a steady state allocates nothing.
#ifndef NNSL_SL_MEMORY_ALIGNED_BYTES_H_
#define NNSL_SL_MEMORY_ALIGNED_BYTES_H_

#include <cstddef>
#include <memory>
#include <new>

#include "nnsl/hal.h"

namespace nnsl::sl {

class AlignedBytes {
 public:
  static constexpr size_t kAlignment = 64;

  // Makes room for at least `length` bytes. Growing discards the contents.
  NnslMemory Reserve(size_t length) {
    if (length > capacity_) {
      const size_t padded = (length + kAlignment - 1) / kAlignment * kAlignment;
      data_.reset(operator new(padded, std::align_val_t{kAlignment}));
      capacity_ = padded;
    }
    return {.data = data_.get(), .length = capacity_, .fd = -1};
  }

 private:
  struct Free {
    void operator()(void* data) const { operator delete(data, std::align_val_t{kAlignment}); }
  };

  std::unique_ptr<void, Free> data_;
  size_t capacity_ = 0;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_MEMORY_ALIGNED_BYTES_H_
