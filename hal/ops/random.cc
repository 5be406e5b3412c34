#include "hal/ops/random.h"

#include <array>

#include "hal/ops/arguments.h"
#include "hal/ops/families.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

using enum Type;

constexpr int32_t kMaxBits = 32;

double ProjectionWork(Operation operation) {
  return RoughCount(operation.input(0)) * RoughCount(operation.input(1));
}

constexpr std::array kProjection = {Tensor("seeds").Main().Rank(2),
                                    Tensor("input", OneOf<kFloat32, kFloat16, kInt32, kUint8>),
                                    Tensor("weights").Rank(1).Omittable(), Int("projection")};
constexpr std::array kMultinomial = {Tensor("logits").Main().Rank(2), Int("samples"),
                                     IntTensor("seeds").Rank(1)};
constexpr std::array kIntegers = {IntTensor("output")};

constexpr Definition kRandomDefinitions[] = {
    {.id = NNSL_NNAPI_ID(LSH_PROJECTION),
     .since = kLevel1,
     .types = kFloats,
     .signature = {kProjection, kIntegers},
     .infer = InferFrom<DecodeProjection>,
     .work = ProjectionWork},
    {.id = NNSL_NNAPI_ID(RANDOM_MULTINOMIAL),
     .since = kLevel3,
     .types = kFloats,
     .signature = {kMultinomial, kIntegers},
     .infer = InferFrom<DecodeMultinomial>},
};

}  // namespace

absl::StatusOr<ProjectionParams> DecodeProjection(Operation operation) {
  const Arguments arguments(operation);
  const Shape seeds = arguments["seeds"].shape();
  NNSL_ASSIGN_OR_RETURN(const int32_t code, arguments.IntBetween("projection", 1, 3));
  if (seeds[1] > kMaxBits)
    return BadData("a function has ", seeds[1], " bits, and the limit is ", kMaxBits);
  if (arguments.Has("weights")) {
    NNSL_RETURN_IF_ERROR(
        CheckShape("weights", arguments["weights"].shape(), {arguments["input"].extent(0)}));
  }
  const Projection projection{code};
  return ProjectionParams{projection,
                          seeds[0],
                          seeds[1],
                          {projection == Projection::kDense ? ToExtent(seeds.count()) : seeds[0]}};
}

absl::StatusOr<MultinomialParams> DecodeMultinomial(Operation operation) {
  const Arguments arguments(operation);
  const Shape logits = arguments["logits"].shape();
  if (logits[1] == 0) return BadData("there is no class to draw");
  NNSL_RETURN_IF_ERROR(CheckShape("seeds", arguments["seeds"].shape(), {2}));
  NNSL_ASSIGN_OR_RETURN(const int32_t samples, arguments.IntAtLeast("samples", 0));
  return MultinomialParams{logits[1], {logits[0], samples}};
}

std::span<const Definition> RandomDefinitions() { return kRandomDefinitions; }

}  // namespace nnsl
