// Linking this replaces operator new for the whole process, loaded libraries included.
#ifndef NNSL_TESTING_END_TO_END_ALLOCATIONS_H_
#define NNSL_TESTING_END_TO_END_ALLOCATIONS_H_

#include <cstdint>

namespace nnsl::testing {

// How often any thread has called operator new.
uint64_t AllocationCount();

}  // namespace nnsl::testing

#endif  // NNSL_TESTING_END_TO_END_ALLOCATIONS_H_
