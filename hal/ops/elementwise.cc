#include "hal/ops/elementwise.h"

#include <array>
#include <optional>

#include "hal/ops/arguments.h"
#include "hal/ops/families.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

using enum Type;
using Types = std::span<const MainType>;
using Slots = std::span<const Slot>;

absl::Status CheckProductScale(Operation operation) {
  const Operand output = operation.output(0);
  const float product = operation.input(0).scale() * operation.input(1).scale();
  if (!IsQuantized(output.type()) || output.scale() > product) return absl::OkStatus();
  return BadData("output scale ", output.scale(),
                 " must exceed the product of the inputs' scales, ", product);
}

absl::Status InferSelect(Operation operation, std::span<Shape> outputs) {
  outputs[0] = operation.input(0).shape();
  NNSL_RETURN_IF_ERROR(CheckShape("if_true", operation.input(1).shape(), outputs[0]));
  return CheckShape("if_false", operation.input(2).shape(), outputs[0]);
}

absl::Status InferDequantize(Operation operation, std::span<Shape> outputs) {
  const Operand input = operation.input(0);
  const int axis = input.channel_axis();
  if (input.type() == kInt8PerChannel &&
      (axis < 0 || axis >= input.rank() ||
       input.extent(axis) != std::ssize(input.channel_scales()))) {
    return BadData("the input does not have one scale for each channel");
  }
  return InferSameShape(operation, outputs);
}

absl::Status CheckCastShapes(Operation operation) {
  const Shape input = operation.input(0).shape();
  const Shape output = operation.output(0).shape();
  if (!output.is_known() || Merge(input, output)) return absl::OkStatus();
  return CheckShape("the output", output, input);
}

// Four types convert to each other, and the rest only to themselves.
bool CastResult(Type main, Type type) {
  constexpr TypeRule kConvertible = OneOf<kFloat32, kFloat16, kInt32, kUint8>;
  return type == main || (kConvertible(main, main) && kConvertible(main, type));
}

constexpr MainType kAddTypes[] = {{kFloat32}, {kFloat16}, {kInt32, kLevel4}, {kUint8}, {kInt8}};
constexpr MainType kSubTypes[] = {
    {kFloat32}, {kFloat16}, {kInt32, kLevel4}, {kUint8, kLevel3}, {kInt8}};
constexpr MainType kFloatsAndLateInt32[] = {{kFloat32}, {kFloat16}, {kInt32, kLevel4}};
constexpr MainType kFloatsAndInt32[] = {{kFloat32}, {kFloat16}, {kInt32}};
constexpr MainType kRsqrtTypes[] = {{kFloat32}, {kFloat16}, {kUint8, kLevel7}, {kInt8, kLevel7}};
constexpr MainType kComparable[] = {{kFloat32}, {kFloat16}, {kInt32}, {kUint8}, {kInt8}, {kBool}};
constexpr MainType kDequantizeTypes[] = {{kUint8}, {kInt8}, {kInt8Symmetric}, {kInt8PerChannel}};
constexpr MainType kCastTypes[] = {{kFloat32},
                                   {kFloat16},
                                   {kInt32},
                                   {kUint8},
                                   {kInt8},
                                   {kBool, kLevel4},
                                   {kInt16, kLevel4},
                                   {kUint16, kLevel4},
                                   {kInt8Symmetric, kLevel4}};

constexpr std::array kOneInput = {kInput};
constexpr std::array kOneInputUpTo4 = {kInputUpTo4};
constexpr std::array kTwoInputs = {Tensor("a").Main(), Tensor("b")};
constexpr std::array kArithmetic = {kTwoInputs[0].Rank(1, 4).Early(),
                                    kTwoInputs[1].Rank(1, 4).Early(), kActivation};
constexpr std::array kPrelu = {kInput, Tensor("alpha")};
constexpr std::array kElu = {kInput, Real("alpha")};
constexpr std::array kSelect = {Tensor("condition", OneOf<kBool>), Tensor("if_true").Main(),
                                Tensor("if_false")};

constexpr std::array kBoolOutput = {Tensor("output", OneOf<kBool>)};
constexpr std::array kLogisticOutput = {Tensor("output").Quantized(kZeroToOne)};
constexpr std::array kTanhOutput = {Tensor("output").Quantized(kMinusOneToOne)};
constexpr std::array kQuantizeOutput = {Tensor("output", OneOf<kUint8, kInt8>)};
constexpr std::array kDequantizeOutput = {Tensor("output", OneOf<kFloat32, kFloat16>)};
constexpr std::array kCastOutput = {Tensor("output", CastResult)};

constexpr Definition Unary(Definition::Id id, FeatureLevelCode since, Types types,
                           Slots inputs = kOneInput, Slots outputs = kOutput) {
  return {id, since, types, {inputs, outputs}, {}, InferSameShape};
}

constexpr Definition Binary(Definition::Id id, FeatureLevelCode since, Types types,
                            Slots inputs = kTwoInputs, Slots outputs = kOutput) {
  return {id, since, types, {inputs, outputs}, {}, InferFrom<DecodeBinary>};
}

constexpr Definition Comparison(Definition::Id id) {
  return Binary(id, kLevel3, kComparable, kTwoInputs, kBoolOutput);
}

constexpr Definition kElementwiseDefinitions[] = {
    Unary(NNSL_NNAPI_ID(FLOOR), kLevel1, kFloats, kOneInputUpTo4),
    Unary(NNSL_NNAPI_ID(RELU), kLevel1, kReals, kOneInputUpTo4, kOutputLikeMain),
    Unary(NNSL_NNAPI_ID(RELU1), kLevel1, kReals, kOneInputUpTo4, kOutputLikeMain),
    Unary(NNSL_NNAPI_ID(RELU6), kLevel1, kReals, kOneInputUpTo4, kOutputLikeMain),
    Unary(NNSL_NNAPI_ID(LOGISTIC), kLevel1, kReals, kOneInputUpTo4, kLogisticOutput),
    Unary(NNSL_NNAPI_ID(TANH), kLevel1, kRealsWithLateUint8, kOneInputUpTo4, kTanhOutput),
    Unary(NNSL_NNAPI_ID(ABS), kLevel3, kFloatsAndLateInt32),
    Unary(NNSL_NNAPI_ID(NEG), kLevel3, kFloatsAndInt32),
    Unary(NNSL_NNAPI_ID(EXP), kLevel3, kFloats),
    Unary(NNSL_NNAPI_ID(LOG), kLevel3, kFloats),
    Unary(NNSL_NNAPI_ID(SIN), kLevel3, kFloats),
    Unary(NNSL_NNAPI_ID(SQRT), kLevel3, kFloats),
    Unary(NNSL_NNAPI_ID(RSQRT), kLevel3, kRsqrtTypes),
    Unary(NNSL_NNAPI_ID(LOGICAL_NOT), kLevel3, kBools),
    Unary(NNSL_NNAPI_ID(ELU), kLevel4, kFloats, kElu),
    Unary(NNSL_NNAPI_ID(HARD_SWISH), kLevel4, kReals),
    Unary(NNSL_NNAPI_ID(QUANTIZE), kLevel3, kFloats, kOneInput, kQuantizeOutput),
    {.id = NNSL_NNAPI_ID(CAST),
     .since = kLevel3,
     .types = kCastTypes,
     .signature = {kOneInput, kCastOutput},
     .infer = InferSameShape,
     .rule = CheckCastShapes},
    {.id = NNSL_NNAPI_ID(DEQUANTIZE),
     .since = kLevel1,
     .types = kDequantizeTypes,
     .signature = {kOneInputUpTo4, kDequantizeOutput},
     .infer = InferDequantize},

    Binary(NNSL_NNAPI_ID(ADD), kLevel1, kAddTypes, kArithmetic),
    Binary(NNSL_NNAPI_ID(SUB), kLevel2, kSubTypes, kArithmetic),
    Binary(NNSL_NNAPI_ID(DIV), kLevel2, kFloatsAndLateInt32, kArithmetic),
    {.id = NNSL_NNAPI_ID(MUL),
     .since = kLevel1,
     .types = kAddTypes,
     .signature = {kArithmetic, kOutput},
     .infer = InferFrom<DecodeBinary>,
     .rule = CheckProductScale},
    Binary(NNSL_NNAPI_ID(MAXIMUM), kLevel3, kNumbers),
    Binary(NNSL_NNAPI_ID(MINIMUM), kLevel3, kNumbers),
    Binary(NNSL_NNAPI_ID(POW), kLevel3, kFloats),
    Binary(NNSL_NNAPI_ID(PRELU), kLevel3, kReals, kPrelu),
    Binary(NNSL_NNAPI_ID(LOGICAL_AND), kLevel3, kBools),
    Binary(NNSL_NNAPI_ID(LOGICAL_OR), kLevel3, kBools),

    Comparison(NNSL_NNAPI_ID(EQUAL)),
    Comparison(NNSL_NNAPI_ID(NOT_EQUAL)),
    Comparison(NNSL_NNAPI_ID(LESS)),
    Comparison(NNSL_NNAPI_ID(LESS_EQUAL)),
    Comparison(NNSL_NNAPI_ID(GREATER)),
    Comparison(NNSL_NNAPI_ID(GREATER_EQUAL)),

    {.id = NNSL_NNAPI_ID(SELECT),
     .since = kLevel3,
     .types = kNumbers,
     .signature = {kSelect, kOutput},
     .infer = InferSelect},
};

}  // namespace

absl::StatusOr<BinaryParams> DecodeBinary(Operation operation) {
  const Operand a = operation.input(0);
  const Operand b = operation.input(1);
  const std::optional<Shape> output = Broadcast(a.shape(), b.shape());
  if (!output) return BadData("shapes ", a.shape(), " and ", b.shape(), " do not broadcast");
  NNSL_ASSIGN_OR_RETURN(const Activation activation, DecodeActivation(operation));
  if (a.type() == kInt32 && !activation.is_none()) {
    return BadData("an activation cannot be applied to ", a.type());
  }
  return BinaryParams{activation, *output};
}

float DecodeEluAlpha(Operation operation) { return Arguments(operation).Real("alpha"); }

std::span<const Definition> ElementwiseDefinitions() { return kElementwiseDefinitions; }

}  // namespace nnsl
