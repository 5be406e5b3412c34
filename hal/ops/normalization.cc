#include "hal/ops/normalization.h"

#include <array>

#include "hal/ops/arguments.h"
#include "hal/ops/families.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

absl::StatusOr<AxisView> DecodeAxisView(Operation operation) {
  const Shape input = operation.input(0).shape();
  NNSL_ASSIGN_OR_RETURN(const int axis, Arguments(operation).Axis(input.rank));
  return AxisView::Of(input, axis);
}

template <auto kDecode>
absl::Status InferNormalized(Operation operation, std::span<Shape> outputs) {
  NNSL_RETURN_IF_ERROR(kDecode(operation).status());
  return InferSameShape(operation, outputs);
}

// Before level 3, only these ranks were allowed.
template <int... kRanks>
FeatureLevelCode LevelOfRank(Operation operation) {
  const int rank = operation.input(0).rank();
  return rank == kUnknown || ((rank == kRanks) || ...) ? kLevel1 : kLevel3;
}

constexpr Slot kLastAxis = Defaulted(Int("axis"));
constexpr std::array kSoftmax = {kInputUpTo4, Real("beta"), kLastAxis};
constexpr std::array kSoftmaxOutput = {Tensor("output").Quantized(kZeroToOne)};
constexpr std::array kLogSoftmax = {kInput, Real("beta"), Int("axis")};
constexpr std::array kL2 = {kInputUpTo4, kLastAxis};
constexpr std::array kL2Output = {Tensor("output").Quantized(kMinusOneToOne)};
constexpr std::array kLocalResponse = {kInputUpTo4,   Int("radius"), Real("bias"),
                                       Real("alpha"), Real("beta"),  kLastAxis};
constexpr std::array kInstance = {kImageInput, Real("gamma"), Real("beta"), Real("epsilon"),
                                  kLayout};

constexpr Definition kNormalizationDefinitions[] = {
    {.id = NNSL_NNAPI_ID(SOFTMAX),
     .since = kLevel1,
     .types = kReals,
     .signature = {kSoftmax, kSoftmaxOutput},
     .infer = InferNormalized<DecodeSoftmax>,
     .level = LevelOfRank<2, 4>},
    {.id = NNSL_NNAPI_ID(LOG_SOFTMAX),
     .since = kLevel3,
     .types = kFloats,
     .signature = {kLogSoftmax, kOutput},
     .infer = InferNormalized<DecodeSoftmax>},
    {.id = NNSL_NNAPI_ID(L2_NORMALIZATION),
     .since = kLevel1,
     .types = kRealsWithLateUint8,
     .signature = {kL2, kL2Output},
     .infer = InferNormalized<DecodeL2Normalization>,
     .level = LevelOfRank<4>},
    {.id = NNSL_NNAPI_ID(LOCAL_RESPONSE_NORMALIZATION),
     .since = kLevel1,
     .types = kFloats,
     .signature = {kLocalResponse, kOutput},
     .infer = InferNormalized<DecodeLocalResponse>,
     .level = LevelOfRank<4>},
    {.id = NNSL_NNAPI_ID(INSTANCE_NORMALIZATION),
     .since = kLevel3,
     .types = kFloats,
     .signature = {kInstance, kOutput},
     .infer = InferNormalized<DecodeInstanceNormalization>},
};

}  // namespace

absl::StatusOr<SoftmaxParams> DecodeSoftmax(Operation operation) {
  SoftmaxParams params;
  NNSL_ASSIGN_OR_RETURN(params.input, DecodeAxisView(operation));
  NNSL_ASSIGN_OR_RETURN(params.beta, Arguments(operation).PositiveReal("beta"));
  return params;
}

absl::StatusOr<AxisView> DecodeL2Normalization(Operation operation) {
  return DecodeAxisView(operation);
}

absl::StatusOr<LocalResponseParams> DecodeLocalResponse(Operation operation) {
  const Arguments arguments(operation);
  LocalResponseParams params = {.bias = arguments.Real("bias"),
                                .alpha = arguments.Real("alpha"),
                                .beta = arguments.Real("beta")};
  NNSL_ASSIGN_OR_RETURN(params.input, DecodeAxisView(operation));
  NNSL_ASSIGN_OR_RETURN(params.radius, arguments.IntAtLeast("radius", 0));
  return params;
}

absl::StatusOr<InstanceNormalizationParams> DecodeInstanceNormalization(Operation operation) {
  const Arguments arguments(operation);
  return InstanceNormalizationParams{DecodeImage(operation), arguments.Real("gamma"),
                                     arguments.Real("beta"), arguments.Real("epsilon")};
}

std::span<const Definition> NormalizationDefinitions() { return kNormalizationDefinitions; }

}  // namespace nnsl
