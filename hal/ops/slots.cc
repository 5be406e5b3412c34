#include "hal/ops/slots.h"

namespace nnsl {

absl::Status CheckOutputRank(int64_t rank) {
  if (rank <= kMaxRank) return absl::OkStatus();
  return BadData("the output would have rank ", rank, ", and the limit is ", kMaxRank);
}

absl::Status CheckShape(std::string_view what, const Shape& actual, const Shape& expected) {
  if (actual == expected) return absl::OkStatus();
  return BadData(what, " has shape ", actual, ", but must have ", expected);
}

absl::Status CheckRanksAgree(Operand first, Operand second, int added) {
  if (first.rank() == kUnknown || second.rank() == kUnknown) return absl::OkStatus();
  if (second.rank() == first.rank() + added) return absl::OkStatus();
  return BadData("the ranks of shapes ", first.shape(), " and ", second.shape(), " do not agree");
}

absl::Status InferSameShape(Operation operation, std::span<Shape> outputs) {
  outputs[0] = operation.input(0).shape();
  return absl::OkStatus();
}

double RoughExtent(Operand operand, int axis) {
  if (axis < 0) axis += operand.rank();
  return axis >= 0 && axis < operand.rank() ? std::max(operand.extent(axis), 1) : 1;
}

double RoughCount(Operand operand) {
  double count = 1;
  for (const int32_t extent : operand.shape()) count *= extent == kUnknown ? 1 : extent;
  return count;
}

}  // namespace nnsl
