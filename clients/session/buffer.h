// Zeroed bytes that are aligned as drivers like them.
#ifndef NNSL_CLIENTS_SESSION_BUFFER_H_
#define NNSL_CLIENTS_SESSION_BUFFER_H_

#include <cstddef>
#include <vector>

namespace nnsl::session {

class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t length) : lines_(length / sizeof(Line) + 1), length_(length) {}

  void* data() { return lines_.data(); }
  size_t length() const { return length_; }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };

  std::vector<Line> lines_;
  size_t length_ = 0;
};

}  // namespace nnsl::session

#endif  // NNSL_CLIENTS_SESSION_BUFFER_H_
