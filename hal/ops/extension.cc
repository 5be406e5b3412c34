#include "hal/ops/extension.h"

#include <array>

#include "hal/ops/arguments.h"
#include "hal/ops/elementwise.h"
#include "hal/ops/families.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

using enum Type;

absl::StatusOr<NnslFunction> DecodeFunctionCode(Operation operation) {
  NNSL_ASSIGN_OR_RETURN(
      const int32_t code,
      Arguments(operation).IntBetween("function", NNSL_FUNCTION_ADD, NNSL_FUNCTION_SHIFT_RIGHT));
  const Type type = operation.input(0).type();
  const bool is_bitwise = code == NNSL_FUNCTION_XOR || code == NNSL_FUNCTION_SHIFT_RIGHT;
  if (IsQuantized(type) ? code != NNSL_FUNCTION_REPLACE
      : IsFloat(type)   ? is_bitwise
                        : code == NNSL_FUNCTION_ATAN2) {
    return BadData("function ", code, " does not take ", type);
  }
  return static_cast<NnslFunction>(code);
}

absl::Status InferBitcast(Operation operation, std::span<Shape> outputs) {
  const std::span extents = Arguments(operation).Ints("shape");
  NNSL_RETURN_IF_ERROR(CheckOutputRank(std::ssize(extents)));
  const Shape output = AtLeastRankOne(Shape(extents));
  const Operand input = operation.input(0);
  const Type type = operation.output(0).type();
  if (std::ranges::min(output) < 1 ||
      output.count() * ElementBytes(type) != static_cast<int64_t>(input.bytes())) {
    return BadData(input.bytes(), " bytes cannot become ", type, " of shape ", output);
  }
  outputs[0] = output;
  return absl::OkStatus();
}

constexpr MainType kWideNumbers[] = {{kFloat32}, {kInt32}, {kInt64}};
constexpr MainType kWideNumbersAndBytes[] = {{kFloat32}, {kInt32}, {kInt64}, {kUint8}, {kInt8}};
constexpr MainType kAnyTensor[] = {{kFloat32}, {kFloat16}, {kInt32}, {kInt64},  {kBool},
                                   {kUint8},   {kInt8},    {kInt16}, {kUint16}, {kInt8Symmetric}};

constexpr bool AnyTensor(Type, Type type) {
  return std::ranges::count(kAnyTensor, type, &MainType::type) > 0;
}

constexpr std::array kAnyOutput = {Tensor("output", AnyTensor)};
constexpr std::array kUnary = {kInput};
constexpr std::array kBitcast = {kInput, IntList("shape")};
constexpr std::array kGelu = {kInput, Flag("approximate")};
constexpr std::array kGrid = {kInput, Flag("asymmetric")};
constexpr std::array kBinary = {Tensor("a").Main(), Tensor("b"), Int("function")};
constexpr std::array kCumsum = {kInput, Int("axis"), Flag("exclusive"), Flag("reversed")};
constexpr std::array kGatherNd = {kInput, IntTensor("coordinates")};
constexpr std::array kScatterNd = {kInput, IntTensor("coordinates").Rank(2),
                                   Tensor("updates").Quantized(kLikeMain), Int("function")};

constexpr Definition Extension(Definition::Id id, std::span<const MainType> types,
                               Signature signature,
                               decltype(Definition::infer) infer = InferSameShape) {
  return {id, kLevel3, types, signature, {}, infer};
}

constexpr Definition kExtensionDefinitions[] = {
    Extension(NNSL_EXTENSION_ID(BITCAST), kAnyTensor, {kBitcast, kAnyOutput}, InferBitcast),
    Extension(NNSL_EXTENSION_ID(CAST), kAnyTensor, {kUnary, kAnyOutput}),
    Extension(NNSL_EXTENSION_ID(GELU), kFloat32Only, {kGelu, kOutput}),
    Extension(NNSL_EXTENSION_ID(COS), kFloat32Only, {kUnary, kOutput}),
    Extension(NNSL_EXTENSION_ID(ROUND), kFloat32Only, {kUnary, kOutput}),
    Extension(NNSL_EXTENSION_ID(DYNAMIC_QUANTIZATION), kFloat32Only, {kGrid, kOutput}),
    Extension(NNSL_EXTENSION_ID(BINARY), kWideNumbers, {kBinary, kOutput},
              InferFrom<DecodeFunction>),
    Extension(NNSL_EXTENSION_ID(CUMSUM), kWideNumbers, {kCumsum, kOutput}, InferFrom<DecodeCumsum>),
    Extension(NNSL_EXTENSION_ID(GATHER_ND), kAnyTensor, {kGatherNd, kOutputLikeMain},
              InferFrom<DecodeGatherNd>),
    Extension(NNSL_EXTENSION_ID(SCATTER_ND), kWideNumbersAndBytes, {kScatterNd, kOutputLikeMain},
              InferFrom<DecodeScatterNd>),
};

}  // namespace

bool DecodeGeluIsApproximate(Operation operation) {
  return Arguments(operation).Flag("approximate");
}

bool DecodeGridIsAsymmetric(Operation operation) { return Arguments(operation).Flag("asymmetric"); }

absl::StatusOr<FunctionParams> DecodeFunction(Operation operation) {
  NNSL_ASSIGN_OR_RETURN(const BinaryParams binary, DecodeBinary(operation));
  NNSL_ASSIGN_OR_RETURN(const NnslFunction function, DecodeFunctionCode(operation));
  return FunctionParams{function, binary.output};
}

absl::StatusOr<CumsumParams> DecodeCumsum(Operation operation) {
  const Arguments arguments(operation);
  const Shape input = operation.input(0).shape();
  NNSL_ASSIGN_OR_RETURN(const int axis, arguments.Axis(input.rank));
  return CumsumParams{AxisView::Of(input, axis), arguments.Flag("exclusive"),
                      arguments.Flag("reversed"), input};
}

absl::StatusOr<SlicesParams> DecodeGatherNd(Operation operation) {
  const Shape data = operation.input(0).shape();
  const Shape coordinates = operation.input(1).shape();
  const int32_t length = coordinates.back();
  if (length < 1 || length > data.rank) {
    return BadData(length, " coordinates do not name a slice of shape ", data);
  }
  const int last = coordinates.rank - 1;
  NNSL_RETURN_IF_ERROR(CheckOutputRank(last + data.rank - length));
  const Shape slice(std::span(data.begin() + length, data.end()));
  return SlicesParams{.count = coordinates.Product(0, last),
                      .length = length,
                      .slice = slice.count(),
                      .output = AtLeastRankOne(ReplaceAxis(coordinates, last, slice))};
}

absl::StatusOr<SlicesParams> DecodeScatterNd(Operation operation) {
  NNSL_ASSIGN_OR_RETURN(SlicesParams params, DecodeGatherNd(operation));
  NNSL_RETURN_IF_ERROR(CheckShape("updates", operation.input(2).shape(), params.output));
  NNSL_ASSIGN_OR_RETURN(params.function, DecodeFunctionCode(operation));
  params.output = operation.input(0).shape();
  return params;
}

std::span<const Definition> ExtensionDefinitions() { return kExtensionDefinitions; }

}  // namespace nnsl
