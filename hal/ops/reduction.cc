#include "hal/ops/reduction.h"

#include <array>

#include "hal/ops/arguments.h"
#include "hal/ops/families.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

constexpr std::array kReduce = {kInputUpTo4, IntList("axes"), Flag("keep_dims")};
constexpr std::array kMean = {kInputUpTo4, IntList("axes"), Int("keep_dims")};
constexpr std::array kReduceIntegers = {kInput, IntList("axes"), Flag("keep_dims"),
                                        Int("function")};
constexpr MainType kWideIntegers[] = {{Type::kInt32}, {Type::kInt64}};
constexpr std::array kArgExtreme = {kInput, Int("axis")};
constexpr std::array kIndices = {IntTensor("indices")};
constexpr std::array kTopK = {kInput, Int("k")};
constexpr std::array kTopKOutputs = {Tensor("values").Quantized(kLikeMain), IntTensor("indices")};

constexpr Definition Reduction(Definition::Id id, std::span<const MainType> types) {
  return {id, kLevel3, types, {kReduce, kOutputLikeMain}, {}, InferFrom<DecodeReduction>};
}

constexpr Definition ArgExtreme(Definition::Id id) {
  return {id, kLevel3, kNumbers, {kArgExtreme, kIndices}, {}, InferFrom<DecodeArgExtreme>};
}

constexpr Definition kReductionDefinitions[] = {
    {.id = NNSL_NNAPI_ID(MEAN),
     .since = kLevel2,
     .types = kReals,
     .signature = {kMean, kOutputLikeMain},
     .infer = InferFrom<DecodeReduction>},
    Reduction(NNSL_NNAPI_ID(REDUCE_ALL), kBools),
    Reduction(NNSL_NNAPI_ID(REDUCE_ANY), kBools),
    Reduction(NNSL_NNAPI_ID(REDUCE_MAX), kReals),
    Reduction(NNSL_NNAPI_ID(REDUCE_MIN), kReals),
    Reduction(NNSL_NNAPI_ID(REDUCE_PROD), kFloats),
    Reduction(NNSL_NNAPI_ID(REDUCE_SUM), kFloats),
    {.id = NNSL_EXTENSION_ID(REDUCE),
     .since = kLevel3,
     .types = kWideIntegers,
     .signature = {kReduceIntegers, kOutput},
     .infer = InferFrom<DecodeIntegerReduction>},
    ArgExtreme(NNSL_NNAPI_ID(ARGMAX)),
    ArgExtreme(NNSL_NNAPI_ID(ARGMIN)),
    {.id = NNSL_NNAPI_ID(TOPK_V2),
     .since = kLevel3,
     .types = kNumbers,
     .signature = {kTopK, kTopKOutputs},
     .infer = InferFrom<DecodeTopK>},
};

}  // namespace

absl::StatusOr<ReductionParams> DecodeReduction(Operation operation) {
  const Arguments arguments(operation);
  const Shape input = operation.input(0).shape();
  ReductionParams params = {.kept = input};
  for (const int32_t listed : arguments.Ints("axes")) {
    NNSL_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(listed, input.rank));
    params.axes.set(axis);
    params.kept[axis] = 1;
  }
  const bool keep_dims = arguments["keep_dims"].type() == Type::kBoolScalar
                             ? arguments.Flag("keep_dims")
                             : arguments.Int("keep_dims") > 0;
  for (int axis = 0; axis < input.rank; ++axis) {
    if (keep_dims || !params.axes[axis]) params.output.push_back(params.kept[axis]);
  }
  params.output = AtLeastRankOne(params.output);
  return params;
}

absl::StatusOr<IntegerReductionParams> DecodeIntegerReduction(Operation operation) {
  NNSL_ASSIGN_OR_RETURN(const ReductionParams reduction, DecodeReduction(operation));
  if (operation.input(0).shape().count() == 0) return BadData("the input is empty");
  const int32_t function = Arguments(operation).Int("function");
  if (function != NNSL_FUNCTION_ADD && function != NNSL_FUNCTION_MULTIPLY &&
      function != NNSL_FUNCTION_MINIMUM && function != NNSL_FUNCTION_MAXIMUM) {
    return BadData("function ", function, " does not reduce");
  }
  return IntegerReductionParams{reduction, static_cast<NnslFunction>(function)};
}

absl::StatusOr<ArgExtremeParams> DecodeArgExtreme(Operation operation) {
  const Shape input = operation.input(0).shape();
  NNSL_ASSIGN_OR_RETURN(const int axis, Arguments(operation).Axis(input.rank));
  if (input[axis] == 0) return BadData("axis ", axis, " of the input is empty");
  return ArgExtremeParams{AxisView::Of(input, axis), AtLeastRankOne(ReplaceAxis(input, axis, {}))};
}

absl::StatusOr<TopKParams> DecodeTopK(Operation operation) {
  const Shape input = operation.input(0).shape();
  const int last = input.rank - 1;
  NNSL_ASSIGN_OR_RETURN(const int32_t k, Arguments(operation).IntBetween("k", 1, input[last]));
  return TopKParams{AxisView::Of(input, last), k, ReplaceAxis(input, last, {k})};
}

std::span<const Definition> ReductionDefinitions() { return kReductionDefinitions; }

}  // namespace nnsl
