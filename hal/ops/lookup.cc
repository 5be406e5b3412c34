#include "hal/ops/lookup.h"

#include <array>

#include "hal/ops/arguments.h"
#include "hal/ops/families.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

using enum Type;

absl::Status InferHashtableLookup(Operation operation, std::span<Shape> outputs) {
  NNSL_ASSIGN_OR_RETURN(const GatherParams params, DecodeGather(operation));
  outputs[0] = params.output;
  outputs[1] = operation.input(params.indices_input).shape();
  return CheckShape("keys", Arguments(operation)["keys"].shape(), {params.table.extent});
}

// The table may be far larger than what is read from it.
double OutputWork(Operation operation) { return RoughCount(operation.output(0)); }

constexpr MainType kEmbeddingTypes[] = {
    {kFloat32}, {kFloat16, kLevel4}, {kInt32, kLevel3}, {kUint8, kLevel3}, {kInt8}};
constexpr MainType kHashtableTypes[] = {{kFloat32}, {kInt32}, {kUint8}};

constexpr Slot kRows = Tensor("table").Main().Rank(2, kMaxRank);
constexpr std::array kGather = {Tensor("table").Main(), Int("axis"), IntTensor("indices")};
constexpr std::array kEmbedding = {IntTensor("indices").Rank(1), kRows};
constexpr std::array kHashtable = {IntTensor("indices").Rank(1), IntTensor("keys").Rank(1), kRows};
constexpr std::array kHashtableOutputs = {kOutputLikeMain[0], Tensor("hits", OneOf<kUint8>)};

constexpr Definition kLookupDefinitions[] = {
    {.id = NNSL_NNAPI_ID(GATHER),
     .since = kLevel3,
     .types = kNumbers,
     .signature = {kGather, kOutputLikeMain},
     .infer = InferFrom<DecodeGather>,
     .work = OutputWork},
    {.id = NNSL_NNAPI_ID(EMBEDDING_LOOKUP),
     .since = kLevel1,
     .types = kEmbeddingTypes,
     .signature = {kEmbedding, kOutputLikeMain},
     .infer = InferFrom<DecodeGather>,
     .work = OutputWork},
    {.id = NNSL_NNAPI_ID(HASHTABLE_LOOKUP),
     .since = kLevel1,
     .types = kHashtableTypes,
     .signature = {kHashtable, kHashtableOutputs},
     .infer = InferHashtableLookup,
     .work = OutputWork},
};

}  // namespace

absl::StatusOr<GatherParams> DecodeGather(Operation operation) {
  const Arguments arguments(operation);
  const Shape table = arguments["table"].shape();
  const Shape indices = arguments["indices"].shape();
  NNSL_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(arguments.Int("axis"), table.rank));
  NNSL_RETURN_IF_ERROR(CheckOutputRank(table.rank - 1 + indices.rank));
  return GatherParams{arguments.Position("table"), arguments.Position("indices"),
                      AxisView::Of(table, axis), ReplaceAxis(table, axis, indices)};
}

std::span<const Definition> LookupDefinitions() { return kLookupDefinitions; }

}  // namespace nnsl
