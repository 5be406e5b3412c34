// A buffer whose surroundings show whether a driver strays outside it.
#ifndef NNSL_TESTING_CONFORMANCE_RULES_GUARDED_BUFFER_H_
#define NNSL_TESTING_CONFORMANCE_RULES_GUARDED_BUFFER_H_

#include <cstddef>
#include <memory>
#include <span>

namespace nnsl::conformance {

enum class Placement {
  kAligned,     // To a page, with a margin on each side.
  kMisaligned,  // One element further.
  kAtStart,     // The byte before it cannot be accessed.
  kAtEnd,       // The byte after it cannot be accessed.
};

class GuardedBuffer {
 public:
  // Throws std::bad_alloc if there is no memory to map.
  GuardedBuffer(size_t length, size_t element_bytes, Placement placement);

  std::span<std::byte> bytes() const { return bytes_; }

  // Whether the margins still hold the pattern that they were given.
  bool MarginsAreIntact() const;

 private:
  struct Unmap {
    size_t length;
    void operator()(std::byte* mapping) const;
  };

  std::unique_ptr<std::byte, Unmap> mapping_{nullptr, Unmap{0}};
  std::span<std::byte> accessible_;
  std::span<std::byte> bytes_;
};

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_RULES_GUARDED_BUFFER_H_
