// An operation's inputs by the names of their slots, so that a decoder need not know which
// signature it has, and positions are written only in the definition.
#ifndef NNSL_HAL_OPS_ARGUMENTS_H_
#define NNSL_HAL_OPS_ARGUMENTS_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"
#include "hal/ops/definition.h"

namespace nnsl {

// The position of an input that is omitted, left off the end, or not in the signature.
inline constexpr int kAbsent = -1;

// For a valid operation whose parameters are constant.
class Arguments {
 public:
  explicit Arguments(Operation operation);

  // Where the input is in the operation's list, or kAbsent.
  int Position(std::string_view name, std::string_view group = {}) const;
  bool Has(std::string_view name) const { return Position(name) != kAbsent; }
  // For an input that is present.
  Operand operator[](std::string_view name) const { return operation_.input(Position(name)); }

  // A parameter's value. An absent one is `fallback`, zero, false or empty.
  int32_t Int(std::string_view name, int32_t fallback = 0) const;
  float Real(std::string_view name) const;  // From a scalar of any numeric type.
  bool Flag(std::string_view name) const;
  std::span<const int32_t> Ints(std::string_view name) const;

  // As those, and fail with a message that names the parameter. An absent integer is `lowest`.
  absl::StatusOr<int32_t> IntAtLeast(std::string_view name, int32_t lowest) const;
  absl::StatusOr<int32_t> IntBetween(std::string_view name, int32_t lowest, int32_t highest) const;
  absl::StatusOr<float> PositiveReal(std::string_view name) const;
  absl::StatusOr<std::span<const int32_t>> IntsOfShape(std::string_view name,
                                                       const Shape& shape) const;

  // The parameter "axis" as an index below `rank`. If it is absent, the last axis.
  absl::StatusOr<int> Axis(int rank) const;

 private:
  Operation operation_;
  std::span<const Slot> slots_;
};

// An axis in [-rank, rank) as an index below `rank`.
absl::StatusOr<int> NormalizeAxis(int32_t axis, int rank);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_ARGUMENTS_H_
