#include "hal/ops/slice.h"

#include <algorithm>
#include <cstdlib>

#include "hal/ops/arguments.h"
#include "hal/ops/families.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

// As Python slices: a negative index counts from the end, and one beyond either end is clamped.
SliceAxis ResolveRange(int32_t extent, int32_t begin, int32_t end, int32_t stride,
                       bool from_the_start, bool to_the_end) {
  const int32_t lowest = stride > 0 ? 0 : -1;
  const int32_t highest = lowest + extent;
  const auto resolve = [&](int32_t index) {
    return std::clamp(index < 0 ? index + extent : index, lowest, highest);
  };
  const int32_t first = from_the_start ? (stride > 0 ? lowest : highest) : resolve(begin);
  const int32_t last = to_the_end ? (stride > 0 ? highest : lowest) : resolve(end);
  const int64_t distance = stride > 0 ? last - first : first - last;
  if (distance <= 0) return {};
  const int64_t step = std::abs(int64_t{stride});
  const int32_t count = ToExtent((distance + step - 1) / step);
  return {first, count > 1 ? stride : 1, count};
}

absl::Status CheckReverseDeclarations(Operation operation) {
  const Shape axis = operation.input(1).shape();
  if (!Merge(axis, {1})) return CheckShape("axis", axis, {1});
  return CheckRanksAgree(operation.input(0), operation.output(0));
}

constexpr std::array kSlice = {kInput, IntList("begin"), IntList("size")};
constexpr std::array kStridedSlice = {
    kInputUpTo4,       IntList("begin"), IntList("end"),         IntList("strides"),
    Int("begin_mask"), Int("end_mask"),  Int("shrink_axis_mask")};
constexpr std::array kReverse = {kInput.Rank(1, 8), IntList("axis")};
constexpr std::array kTile = {kInput, IntList("multiples")};

constexpr Definition kSliceDefinitions[] = {
    {.id = NNSL_NNAPI_ID(SLICE),
     .since = kLevel3,
     .types = kNumbers,
     .signature = {kSlice, kOutputLikeMain},
     .infer = InferFrom<DecodeSlice>},
    {.id = NNSL_NNAPI_ID(STRIDED_SLICE),
     .since = kLevel2,
     .types = kReals,
     .signature = {kStridedSlice, kOutputLikeMain},
     .infer = InferFrom<DecodeStridedSlice>},
    {.id = NNSL_NNAPI_ID(REVERSE),
     .since = kLevel7,
     .types = kNumbers,
     .signature = {kReverse, kEarlyOutputLikeMain},
     .infer = InferFrom<DecodeReverse>,
     .rule = CheckReverseDeclarations},
    {.id = NNSL_NNAPI_ID(TILE),
     .since = kLevel3,
     .types = kNumbers,
     .signature = {kTile, kOutputLikeMain},
     .infer = InferFrom<DecodeTile>},
};

}  // namespace

absl::StatusOr<SliceParams> DecodeSlice(Operation operation) {
  const Arguments arguments(operation);
  const Shape input = operation.input(0).shape();
  NNSL_ASSIGN_OR_RETURN(const auto begins, arguments.IntsOfShape("begin", {input.rank}));
  NNSL_ASSIGN_OR_RETURN(const auto sizes, arguments.IntsOfShape("size", {input.rank}));
  SliceParams params;
  for (int axis = 0; axis < input.rank; ++axis) {
    const int64_t rest = int64_t{input[axis]} - begins[axis];
    const int64_t count = sizes[axis] == -1 ? rest : sizes[axis];
    if (begins[axis] < 0 || count < 0 || count > rest) {
      return BadData("begin ", begins[axis], " and size ", sizes[axis], " do not fit axis ", axis,
                     " of shape ", input);
    }
    params.axes[axis] = {.begin = begins[axis], .count = ToExtent(count)};
    params.output.push_back(ToExtent(count));
  }
  return params;
}

absl::StatusOr<SliceParams> DecodeStridedSlice(Operation operation) {
  const Arguments arguments(operation);
  const Shape input = operation.input(0).shape();
  NNSL_ASSIGN_OR_RETURN(const auto begins, arguments.IntsOfShape("begin", {input.rank}));
  NNSL_ASSIGN_OR_RETURN(const auto ends, arguments.IntsOfShape("end", {input.rank}));
  NNSL_ASSIGN_OR_RETURN(const auto strides, arguments.IntsOfShape("strides", {input.rank}));
  SliceParams params;
  for (int axis = 0; axis < input.rank; ++axis) {
    const auto in_mask = [&](std::string_view mask) {
      return (arguments.Int(mask) >> axis & 1) != 0;
    };
    if (strides[axis] == 0) return BadData("the stride of axis ", axis, " is 0");
    params.axes[axis] = ResolveRange(input[axis], begins[axis], ends[axis], strides[axis],
                                     in_mask("begin_mask"), in_mask("end_mask"));
    const int32_t count = params.axes[axis].count;
    if (!in_mask("shrink_axis_mask")) {
      params.output.push_back(count);
    } else if (count != 1 || strides[axis] < 0) {
      return BadData("axis ", axis, " is shrunk, so it must take one element with a positive ",
                     "stride, not ", count, " with stride ", strides[axis]);
    }
  }
  params.output = AtLeastRankOne(params.output);
  return params;
}

absl::StatusOr<SliceParams> DecodeReverse(Operation operation) {
  const Arguments arguments(operation);
  SliceParams params = {.output = operation.input(0).shape()};
  NNSL_RETURN_IF_ERROR(arguments.IntsOfShape("axis", {1}).status());
  NNSL_ASSIGN_OR_RETURN(const int reversed,
                        arguments.IntBetween("axis", 0, params.output.rank - 1));
  for (int axis = 0; axis < params.output.rank; ++axis) {
    params.axes[axis] = ResolveRange(params.output[axis], 0, 0, axis == reversed ? -1 : 1,
                                     /*from_the_start=*/true, /*to_the_end=*/true);
  }
  return params;
}

absl::StatusOr<TileParams> DecodeTile(Operation operation) {
  const Shape input = operation.input(0).shape();
  NNSL_ASSIGN_OR_RETURN(const auto multiples,
                        Arguments(operation).IntsOfShape("multiples", {input.rank}));
  TileParams params = {.multiples = Shape(multiples)};
  for (int axis = 0; axis < input.rank; ++axis) {
    if (multiples[axis] < 0) return BadData("the multiple of axis ", axis, " is ", multiples[axis]);
    params.output.push_back(ToExtent(int64_t{input[axis]} * multiples[axis]));
  }
  return params;
}

std::span<const Definition> SliceDefinitions() { return kSliceDefinitions; }

}  // namespace nnsl
