#include "hal/ops/reshape.h"

#include <algorithm>
#include <array>
#include <bitset>

#include "absl/strings/str_join.h"
#include "hal/ops/arguments.h"
#include "hal/ops/axis.h"
#include "hal/ops/families.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

using enum Type;

// The extent in RESHAPE's list that takes whatever is left.
constexpr int32_t kStretch = -1;

absl::StatusOr<Shape> DecodeShape(Operation operation, int32_t lowest) {
  const std::span extents = Arguments(operation).Ints("shape");
  NNSL_RETURN_IF_ERROR(CheckOutputRank(std::ssize(extents)));
  for (const int32_t extent : extents) {
    if (extent < lowest) return BadData("the shape has an extent of ", extent);
  }
  return AtLeastRankOne(Shape(extents));
}

absl::Status InferReshape(Operation operation, std::span<Shape> outputs) {
  const Shape input = operation.input(0).shape();
  NNSL_ASSIGN_OR_RETURN(const Shape wanted, DecodeShape(operation, kStretch));
  if (std::ranges::count(wanted, kStretch) > 1) return BadData("the shape has more than one -1");
  Shape output = wanted;
  if (int32_t* stretched = std::ranges::find(output, kStretch); stretched != output.end()) {
    *stretched = 1;
    *stretched = ToExtent(input.count() / std::max<int64_t>(output.count(), 1));
  }
  if (output.count() != input.count()) {
    return BadData("shape ", input, " cannot become [", absl::StrJoin(wanted, ", "), "]");
  }
  outputs[0] = output;
  return absl::OkStatus();
}

absl::Status InferSqueeze(Operation operation, std::span<Shape> outputs) {
  const Shape input = operation.input(0).shape();
  const std::span listed = Arguments(operation).Ints("axes");
  std::bitset<kMaxRank> squeezed;
  for (const int32_t entry : listed) {
    NNSL_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(entry, input.rank));
    if (input[axis] != 1) return BadData("axis ", axis, " of shape ", input, " is not 1");
    squeezed.set(axis);
  }
  Shape output;
  for (int axis = 0; axis < input.rank; ++axis) {
    if (listed.empty() ? input[axis] != 1 : !squeezed[axis]) output.push_back(input[axis]);
  }
  outputs[0] = AtLeastRankOne(output);
  return absl::OkStatus();
}

absl::Status InferExpandDims(Operation operation, std::span<Shape> outputs) {
  const Shape input = operation.input(0).shape();
  NNSL_RETURN_IF_ERROR(CheckOutputRank(input.rank + 1));
  NNSL_ASSIGN_OR_RETURN(const int axis, Arguments(operation).Axis(input.rank + 1));
  outputs[0] = InsertAxis(input, axis, 1);
  return absl::OkStatus();
}

absl::Status InferRank(Operation, std::span<Shape> outputs) {
  outputs[0] = Shape();
  return absl::OkStatus();
}

absl::Status InferFill(Operation operation, std::span<Shape> outputs) {
  NNSL_ASSIGN_OR_RETURN(outputs[0], DecodeShape(operation, 0));
  return absl::OkStatus();
}

constexpr MainType kReshapeTypes[] = {{kFloat32}, {kFloat16}, {kInt32, kLevel6}, {kUint8}, {kInt8}};
constexpr MainType kFillTypes[] = {{kFloat32}, {kFloat16}, {kInt32}};
constexpr MainType kRankTypes[] = {{kFloat32},       {kFloat16},       {kInt32}, {kUint8},
                                   {kInt8},          {kBool},          {kInt16}, {kUint16},
                                   {kInt8Symmetric}, {kInt8PerChannel}};

constexpr std::array kReshape = {kInputUpTo4, IntList("shape")};
constexpr std::array kSqueeze = {kInputUpTo4, IntList("axes").Omittable()};
constexpr std::array kExpandDims = {kInput, Int("axis")};
constexpr std::array kRank = {kInput};
constexpr std::array kRankOutput = {Int("rank")};
constexpr std::array kFill = {IntList("shape"), Scalar("value", ElementScalar)};
constexpr std::array kFillOutput = {Tensor("output").Main()};

constexpr Definition kReshapeDefinitions[] = {
    {NNSL_NNAPI_ID(RESHAPE), kLevel1, kReshapeTypes, {kReshape, kOutputLikeMain}, {}, InferReshape},
    {NNSL_NNAPI_ID(SQUEEZE), kLevel2, kReals, {kSqueeze, kOutputLikeMain}, {}, InferSqueeze},
    {NNSL_NNAPI_ID(EXPAND_DIMS),
     kLevel3,
     kNumbers,
     {kExpandDims, kOutputLikeMain},
     {},
     InferExpandDims},
    {NNSL_NNAPI_ID(RANK), kLevel4, kRankTypes, {kRank, kRankOutput}, {}, InferRank},
    {NNSL_NNAPI_ID(FILL), kLevel4, kFillTypes, {kFill, kFillOutput}, {}, InferFill},
};

}  // namespace

std::span<const std::byte> DecodeFillValue(Operation operation) {
  const Operand value = Arguments(operation)["value"];
  return value.values<std::byte>().first(value.bytes());
}

std::span<const Definition> ReshapeDefinitions() { return kReshapeDefinitions; }

}  // namespace nnsl
