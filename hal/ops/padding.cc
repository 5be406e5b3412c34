#include "hal/ops/padding.h"

#include <algorithm>

#include "hal/ops/arguments.h"
#include "hal/ops/families.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

// Zero padding of `count` axes from `first` on.
absl::StatusOr<PadParams> DecodeAmounts(Operation operation, int first, int count) {
  const Operand input = operation.input(0);
  NNSL_ASSIGN_OR_RETURN(const auto amounts,
                        Arguments(operation).IntsOfShape("paddings", {count, 2}));
  PadParams params = {
      .value = IsQuantized(input.type()) ? static_cast<float>(input.zero_point()) : 0,
      .output = input.shape()};
  const int32_t* amount = amounts.data();
  for (int axis = first; axis < first + count; ++axis) {
    const int32_t before = params.before[axis] = *amount++;
    const int32_t after = params.after[axis] = *amount++;
    if (before < 0 || after < 0) return BadData("the padding of axis ", axis, " is negative");
    params.output[axis] = ToExtent(int64_t{before} + input.extent(axis) + after);
  }
  return params;
}

absl::Status CheckMirrorFits(const Shape& input, const PadParams& params) {
  for (int axis = 0; axis < input.rank; ++axis) {
    const int32_t amount = std::max(params.before[axis], params.after[axis]);
    if (amount > std::max(input[axis] - (params.mode == PadMode::kReflect ? 1 : 0), 0)) {
      return BadData("axis ", axis, " of shape ", input, " is too short to mirror ", amount);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckMirrorDeclarations(Operation operation) {
  const Shape paddings = operation.input(1).shape();
  const Shape expected = {operation.input(0).rank(), 2};
  if (!Merge(paddings, expected)) return CheckShape("paddings", paddings, expected);
  return CheckRanksAgree(operation.input(0), operation.output(0));
}

absl::Status InferSpaceToBatch(Operation operation, std::span<Shape> outputs) {
  NNSL_ASSIGN_OR_RETURN(const SpaceToBatchParams params, DecodeSpaceToBatch(operation));
  outputs[0] = params.transpose.output;
  return absl::OkStatus();
}

// Before level 3 the padding of a quantized tensor was only defined for a zero point of 0.
FeatureLevelCode LevelOfZeroPoint(Operation operation) {
  return operation.input(0).zero_point() != 0 ? kLevel3 : kLevel1;
}

constexpr Slot kPaddings = IntTensor("paddings").Rank(2).Parameter();
constexpr std::array kPad = {kInputUpTo4, kPaddings};
constexpr std::array kPadV2 = {kInputUpTo4, kPaddings, Scalar("value", ElementScalar)};
constexpr std::array kMirrorPad = {kInput, kPaddings, Int("mode")};
constexpr std::array kSpaceToBatch = {kImageInput, IntList("block_shape"), kPaddings,
                                      Defaulted(kLayout)};

constexpr Definition kPaddingDefinitions[] = {
    {.id = NNSL_NNAPI_ID(PAD),
     .since = kLevel2,
     .types = kReals,
     .signature = {kPad, kOutputLikeMain},
     .infer = InferFrom<DecodePad>,
     .level = LevelOfZeroPoint},
    {.id = NNSL_NNAPI_ID(PAD_V2),
     .since = kLevel3,
     .types = kReals,
     .signature = {kPadV2, kOutputLikeMain},
     .infer = InferFrom<DecodePad>},
    {.id = NNSL_NNAPI_ID(MIRROR_PAD),
     .since = kLevel7,
     .types = kNumbers,
     .signature = {kMirrorPad, kEarlyOutputLikeMain},
     .infer = InferFrom<DecodePad>,
     .rule = CheckMirrorDeclarations},
    {.id = NNSL_NNAPI_ID(SPACE_TO_BATCH_ND),
     .since = kLevel2,
     .types = kReals,
     .signature = {kSpaceToBatch, kOutputLikeMain},
     .infer = InferSpaceToBatch,
     .level = LevelOfZeroPoint},
};

}  // namespace

absl::StatusOr<PadParams> DecodePad(Operation operation) {
  const Arguments arguments(operation);
  const Operand input = operation.input(0);
  NNSL_ASSIGN_OR_RETURN(PadParams params, DecodeAmounts(operation, 0, input.rank()));
  if (arguments.Has("value")) {
    if (const TypeInfo& info = InfoOf(input.type()); info.encoding == Encoding::kQuantized) {
      NNSL_RETURN_IF_ERROR(arguments.IntBetween("value", info.lowest, info.highest).status());
    }
    params.value = arguments.Real("value");
  }
  if (arguments.Has("mode")) {
    NNSL_ASSIGN_OR_RETURN(const int32_t mode, arguments.IntBetween("mode", 0, 1));
    params.mode = mode == 0 ? PadMode::kReflect : PadMode::kSymmetric;
    NNSL_RETURN_IF_ERROR(CheckMirrorFits(input.shape(), params));
  }
  return params;
}

absl::StatusOr<SpaceToBatchParams> DecodeSpaceToBatch(Operation operation) {
  const Layout layout = DecodeImage(operation).layout;
  SpaceToBatchParams params;
  NNSL_ASSIGN_OR_RETURN(params.pad, DecodeAmounts(operation, layout == Layout::kNhwc ? 1 : 2, 2));
  if (std::ranges::count(params.pad.output, kExtentOverflow) > 0) {
    return BadData("the padded input would be too large");
  }
  NNSL_ASSIGN_OR_RETURN(params.transpose,
                        DecodeSpaceToBatchBlocks(operation, Image::Of(params.pad.output, layout)));
  return params;
}

std::span<const Definition> PaddingDefinitions() { return kPaddingDefinitions; }

}  // namespace nnsl
