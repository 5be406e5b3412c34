// The kit's own cases: an endless seeded sequence of single operations and small networks.
#ifndef NNSL_TESTING_CONFORMANCE_RANDOM_RANDOM_CASE_H_
#define NNSL_TESTING_CONFORMANCE_RANDOM_RANDOM_CASE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "testing/conformance/case.h"

namespace nnsl::conformance {

// The sequence goes through all recipes in rounds of this many cases.
size_t CasesPerRound();

// Case `index` of the sequence, named as in "conv_2d_int8_1234". Its operations are in running
// order, and its outputs have no data until an Oracle answers it. An error is a fault of the kit.
absl::StatusOr<Case> GenerateCase(uint64_t seed, size_t index);

// The index that ends a name of that form.
std::optional<size_t> IndexInName(std::string_view name);

// The index of the next case that is sure to have the same recipe and type.
size_t NextOfItsKind(size_t index);

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_RANDOM_RANDOM_CASE_H_
