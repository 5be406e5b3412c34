#include "hal/ops/concatenation.h"

#include <array>

#include "hal/ops/arguments.h"
#include "hal/ops/axis.h"
#include "hal/ops/families.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

// Before level 3, the parts had to be quantized as the whole.
FeatureLevelCode LevelOfRequantizing(Operation operation) {
  const Quantization whole = QuantizationOf(operation.output(0));
  for (int part = 0; part < operation.input_count() - 1; ++part) {
    if (QuantizationOf(operation.input(part)) != whole) return kLevel3;
  }
  return kLevel1;
}

absl::Status CheckPackRanks(Operation operation) {
  Operand known = operation.input(1);
  for (int position = 1; position < operation.input_count(); ++position) {
    const Operand part = operation.input(position);
    NNSL_RETURN_IF_ERROR(CheckRanksAgree(known, part));
    if (part.rank() != kUnknown) known = part;
  }
  return CheckRanksAgree(known, operation.output(0), 1);
}

constexpr std::array kConcatenation = {kInputUpTo4.Repeated(), Int("axis")};
constexpr std::array kPack = {Int("axis"), kInput.Quantized(kLikeMain).Repeated()};
constexpr std::array kSplit = {kInput, Int("axis"), Int("parts")};
constexpr std::array kSplitOutputs = {kOutputLikeMain[0].Repeated()};

constexpr Definition kConcatenationDefinitions[] = {
    {.id = NNSL_NNAPI_ID(CONCATENATION),
     .since = kLevel1,
     .types = kReals,
     .signature = {kConcatenation, kOutput},
     .infer = InferFrom<DecodeConcatenation>,
     .level = LevelOfRequantizing},
    {.id = NNSL_NNAPI_ID(PACK),
     .since = kLevel6,
     .types = kNumbers,
     .signature = {kPack, kEarlyOutputLikeMain},
     .infer = InferFrom<DecodePack>,
     .rule = CheckPackRanks},
    {.id = NNSL_NNAPI_ID(SPLIT),
     .since = kLevel3,
     .types = kNumbers,
     .signature = {kSplit, kSplitOutputs},
     .infer = InferFrom<DecodeSplit>},
};

}  // namespace

absl::StatusOr<ConcatenationParams> DecodeConcatenation(Operation operation) {
  const Shape first = operation.input(0).shape();
  const int count = operation.input_count() - 1;
  NNSL_ASSIGN_OR_RETURN(const int axis, Arguments(operation).Axis(first.rank));
  int64_t total = 0;
  for (int position = 0; position < count; ++position) {
    const Shape part = operation.input(position).shape();
    if (part.rank != first.rank || ReplaceAxis(part, axis, {first[axis]}) != first) {
      return BadData("shapes ", first, " and ", part, " cannot be joined along axis ", axis);
    }
    total += part[axis];
  }
  return ConcatenationParams{0, count, axis, ReplaceAxis(first, axis, {ToExtent(total)})};
}

absl::StatusOr<ConcatenationParams> DecodePack(Operation operation) {
  const Shape first = operation.input(1).shape();
  const int count = operation.input_count() - 1;
  NNSL_RETURN_IF_ERROR(CheckOutputRank(first.rank + 1));
  NNSL_ASSIGN_OR_RETURN(const int axis, Arguments(operation).IntBetween("axis", 0, first.rank));
  for (int position = 2; position <= count; ++position) {
    NNSL_RETURN_IF_ERROR(CheckShape("a later input", operation.input(position).shape(), first));
  }
  return ConcatenationParams{1, count, axis, InsertAxis(first, axis, count)};
}

absl::StatusOr<SplitParams> DecodeSplit(Operation operation) {
  const Arguments arguments(operation);
  const Shape input = operation.input(0).shape();
  NNSL_ASSIGN_OR_RETURN(const int axis, arguments.Axis(input.rank));
  const int32_t parts = arguments.Int("parts");
  if (parts != operation.output_count()) {
    return BadData(parts, " parts do not match ", operation.output_count(), " outputs");
  }
  if (input[axis] % parts != 0) {
    return BadData("axis ", axis, " of shape ", input, " does not divide into ", parts, " parts");
  }
  return SplitParams{axis, ReplaceAxis(input, axis, {input[axis] / parts})};
}

std::span<const Definition> ConcatenationDefinitions() { return kConcatenationDefinitions; }

}  // namespace nnsl
