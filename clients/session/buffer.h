// Zeroed bytes that are aligned as drivers like them.
#ifndef NNSL_CLIENTS_SESSION_BUFFER_H_
#define NNSL_CLIENTS_SESSION_BUFFER_H_

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>

namespace nnsl::session {

// A long one takes no memory until it is written, so a buffer that a binding replaces costs
// nothing.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t length) : block_(std::calloc(length + kAlignment, 1)), length_(length) {
    if (block_ == nullptr) throw std::bad_alloc();
  }

  void* data() {
    void* start = block_.get();
    size_t room = length_ + kAlignment;
    return std::align(kAlignment, length_, start, room);
  }
  size_t length() const { return length_; }

 private:
  static constexpr size_t kAlignment = 64;

  struct Free {
    void operator()(void* block) const { std::free(block); }
  };

  std::unique_ptr<void, Free> block_;
  size_t length_ = 0;
};

}  // namespace nnsl::session

#endif  // NNSL_CLIENTS_SESSION_BUFFER_H_
