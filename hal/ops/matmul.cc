#include "hal/ops/matmul.h"

#include <array>
#include <utility>

#include "hal/ops/arguments.h"
#include "hal/ops/families.h"
#include "hal/ops/slots.h"
#include "hal/ops/weights.h"

namespace nnsl {
namespace {

// The rows and the columns of the matrices in the last two axes.
std::pair<int32_t, int32_t> MatrixSize(const Shape& shape, bool transposed) {
  const int32_t outer = shape[shape.rank - 2];
  return transposed ? std::pair(shape.back(), outer) : std::pair(outer, shape.back());
}

Shape BatchShape(Shape shape) {
  shape.rank -= 2;
  return shape;
}

absl::Status CheckRows(const Shape& input, int32_t depth) {
  if (depth != 0 && input.count() % depth == 0) return absl::OkStatus();
  return BadData("an input of shape ", input, " does not divide into rows of ", depth);
}

absl::Status CheckFullyConnectedDeclarations(Operation operation) {
  const Shape input = operation.input(0).shape();
  const Shape weights = operation.input(1).shape();
  const Shape bias = operation.input(2).shape();
  if (!weights.has_rank()) return absl::OkStatus();
  if (!Merge(bias, {weights[0]})) return CheckShape("bias", bias, {weights[0]});
  if (!input.is_known() || weights[1] == kUnknown) return absl::OkStatus();
  return CheckRows(input, weights[1]);
}

double FullyConnectedWork(Operation operation) {
  return RoughCount(operation.input(0)) * RoughExtent(operation.input(1), 0);
}

double BatchMatmulWork(Operation operation) {
  return RoughCount(operation.input(0)) * RoughExtent(operation.output(0), -1);
}

constexpr std::array kFullyConnected = {kInput.Rank(2, 4), Tensor("weights").Rank(2).Early(),
                                        kBias.Early(), kActivation};
constexpr std::array kBatchMatmul = {
    Tensor("left").Main().Rank(2, 4).Early(), Tensor("right").Rank(2, 4).Early(),
    Defaulted(Flag("transpose_left")), Defaulted(Flag("transpose_right"))};
constexpr MainType kBatchMatmulTypes[] = {
    {Type::kFloat32}, {Type::kFloat16}, {Type::kInt32}, {Type::kInt8}};

constexpr Definition kMatmulDefinitions[] = {
    {.id = NNSL_NNAPI_ID(FULLY_CONNECTED),
     .since = kLevel1,
     .types = kReals,
     .signature = {kFullyConnected, kOutput},
     .infer = InferFrom<DecodeFullyConnected>,
     .rule = CheckFullyConnectedDeclarations,
     .level = LevelOfScales,
     .work = FullyConnectedWork},
    {.id = NNSL_NNAPI_ID(BATCH_MATMUL),
     .since = kLevel6,
     .types = kBatchMatmulTypes,
     .signature = {kBatchMatmul, kOutput},
     .infer = InferFrom<DecodeBatchMatmul>,
     .work = BatchMatmulWork},
};

}  // namespace

absl::StatusOr<MatmulParams> DecodeFullyConnected(Operation operation) {
  const Shape input = operation.input(0).shape();
  const Operand weights = operation.input(1);
  MatmulParams params = {
      .columns = weights.extent(0), .depth = weights.extent(1), .transpose_right = true};
  NNSL_RETURN_IF_ERROR(CheckRows(input, params.depth));
  NNSL_RETURN_IF_ERROR(CheckBias(operation, params.columns));
  NNSL_ASSIGN_OR_RETURN(params.activation, DecodeActivation(operation));
  params.rows = ToExtent(input.count() / params.depth);
  params.output = {params.rows, params.columns};
  return params;
}

absl::StatusOr<MatmulParams> DecodeBatchMatmul(Operation operation) {
  const Arguments arguments(operation);
  const Shape left = operation.input(0).shape();
  const Shape right = operation.input(1).shape();
  if (BatchShape(left) != BatchShape(right)) {
    return BadData("shapes ", left, " and ", right, " have different batches");
  }
  MatmulParams params = {.batches = BatchShape(left).count(),
                         .transpose_left = arguments.Flag("transpose_left"),
                         .transpose_right = arguments.Flag("transpose_right"),
                         .output = BatchShape(left)};
  const auto [rows, depth] = MatrixSize(left, params.transpose_left);
  const auto [right_depth, columns] = MatrixSize(right, params.transpose_right);
  if (depth != right_depth) {
    return BadData("the left side's ", depth, " columns do not match the right side's ",
                   right_depth, " rows");
  }
  params.rows = rows;
  params.columns = columns;
  params.depth = depth;
  params.output.push_back(rows);
  params.output.push_back(columns);
  return params;
}

std::span<const Definition> MatmulDefinitions() { return kMatmulDefinitions; }

}  // namespace nnsl
