// Linking this replaces operator new for the whole process, loaded libraries included.
#ifndef NNSL_TESTING_END_TO_END_ALLOCATIONS_H_
#define NNSL_TESTING_END_TO_END_ALLOCATIONS_H_

#include <cstdint>

namespace nnsl::testing {

// How often any thread has called operator new.
uint64_t AllocationCount();

// While this lives, `granted` more calls succeed, and the `refused` calls after them throw.
class Shortage {
 public:
  Shortage(uint64_t granted, uint64_t refused);
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage();

  bool has_struck() const { return AllocationCount() > first_refused_; }

 private:
  uint64_t first_refused_;
};

}  // namespace nnsl::testing

#endif  // NNSL_TESTING_END_TO_END_ALLOCATIONS_H_
