// The vocabulary in which the families write their definitions.
#ifndef NNSL_HAL_OPS_SLOTS_H_
#define NNSL_HAL_OPS_SLOTS_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "hal/graph/graph.h"
#include "hal/graph/status.h"
#include "hal/ops/definition.h"

// The code and the name of an operation of NNAPI's, and of one in nnsl's extension.
#define NNSL_NNAPI_ID(name) (::nnsl::Definition::Id{ANEURALNETWORKS_##name, #name})
#define NNSL_EXTENSION_ID(name) \
  (::nnsl::Definition::Id{NNSL_EXTENSION_CODE(NNSL_EXTENSION_PREFIX, NNSL_##name), "NNSL_" #name})

namespace nnsl {

// ---- Main types ---------------------------------------------------------------------------------

inline constexpr MainType kFloats[] = {{Type::kFloat32}, {Type::kFloat16}};
inline constexpr MainType kFloat32Only[] = {{Type::kFloat32}};
inline constexpr MainType kBools[] = {{Type::kBool}};
inline constexpr MainType kReals[] = {
    {Type::kFloat32}, {Type::kFloat16}, {Type::kUint8}, {Type::kInt8}};
inline constexpr MainType kRealsWithLateUint8[] = {
    {Type::kFloat32}, {Type::kFloat16}, {Type::kUint8, kLevel3}, {Type::kInt8}};
inline constexpr MainType kNumbers[] = {
    {Type::kFloat32}, {Type::kFloat16}, {Type::kInt32}, {Type::kUint8}, {Type::kInt8}};

// ---- Type rules ---------------------------------------------------------------------------------

constexpr bool SameAsMain(Type main, Type type) { return type == main; }

template <Type... kTypes>
constexpr bool OneOf(Type, Type type) {
  return ((type == kTypes) || ...);
}

// The main type if that is a float, and otherwise one of these.
template <Type... kTypes>
bool FloatOr(Type main, Type type) {
  return IsFloat(main) ? type == main : OneOf<kTypes...>(main, type);
}

// A scalar with the main type's precision.
constexpr bool RealScalar(Type main, Type type) {
  return type == (main == Type::kFloat16 ? Type::kFloat16Scalar : Type::kFloat32Scalar);
}

// A scalar that holds one element as the main type stores it.
inline bool ElementScalar(Type main, Type type) {
  return IsFloat(main) ? RealScalar(main, type) : type == Type::kInt32Scalar;
}

// ---- Quantization rules -------------------------------------------------------------------------

inline Quantization QuantizationOf(Operand operand) {
  return {operand.scale(), operand.zero_point()};
}

inline constexpr QuantizationRule kLikeMain = {"quantized as the main operand",
                                               [](Quantization main, Type) { return main; }};
inline constexpr QuantizationRule kZeroToOne = {
    "quantized over [0, 1)",
    [](Quantization, Type type) { return Quantization{1.0F / 256, InfoOf(type).lowest}; }};
inline constexpr QuantizationRule kMinusOneToOne = {
    "quantized over [-1, 1)",
    [](Quantization, Type type) { return Quantization{1.0F / 128, InfoOf(type).lowest + 128}; }};

// ---- Slots --------------------------------------------------------------------------------------

constexpr Slot Tensor(std::string_view name, TypeRule type = SameAsMain) {
  return {.name = name, .type = type};
}
constexpr Slot IntTensor(std::string_view name) { return Tensor(name, OneOf<Type::kInt32>); }
constexpr Slot IntList(std::string_view name) { return IntTensor(name).Rank(1).Parameter(); }

constexpr Slot Scalar(std::string_view name, TypeRule type) {
  return {.name = name, .type = type, .parameter = true};
}
constexpr Slot Int(std::string_view name) { return Scalar(name, OneOf<Type::kInt32Scalar>); }
constexpr Slot Flag(std::string_view name) { return Scalar(name, OneOf<Type::kBoolScalar>); }
constexpr Slot Real(std::string_view name) { return Scalar(name, RealScalar); }

// A parameter that has a default, and may be omitted or left off the end.
constexpr Slot Defaulted(const Slot& slot) { return slot.Optional().Omittable().Since(kLevel3); }

inline constexpr Slot kInput = Tensor("input").Main().Early();
inline constexpr Slot kInputUpTo4 = kInput.Rank(1, 4);
inline constexpr Slot kImageInput = kInput.Rank(4);
inline constexpr Slot kActivation = Int("activation");
inline constexpr Slot kLayout = Flag("nchw");

inline constexpr std::array kOutput = {Tensor("output")};
inline constexpr std::array kOutputLikeMain = {Tensor("output").Quantized(kLikeMain)};
inline constexpr std::array kEarlyOutputLikeMain = {kOutputLikeMain[0].Early()};

template <size_t... kSizes>
constexpr auto Join(const std::array<Slot, kSizes>&... lists) {
  std::array<Slot, (kSizes + ...)> joined;
  auto next = joined.begin();
  ((next = std::ranges::copy(lists, next).out), ...);
  return joined;
}

// ---- Shapes -------------------------------------------------------------------------------------

// An output's extent is computed in 64 bits and narrowed by ToExtent. InferShapes refuses a shape
// in which one did not fit.
inline constexpr int32_t kExtentOverflow = std::numeric_limits<int32_t>::max();
constexpr int32_t ToExtent(int64_t extent) {
  return static_cast<int32_t>(std::min<int64_t>(extent, kExtentOverflow));
}

// NNAPI has no tensor of rank 0: a result that loses all its axes has shape [1].
constexpr Shape AtLeastRankOne(const Shape& shape) { return shape.rank == 0 ? Shape{1} : shape; }

// Fails if an output of that rank would be past the limit.
absl::Status CheckOutputRank(int64_t rank);

// Fails with "`what` has shape [2, 3], but must have [2, 4]".
absl::Status CheckShape(std::string_view what, const Shape& actual, const Shape& expected);

// Fails if both ranks are known, and the second is not the first plus `added`.
absl::Status CheckRanksAgree(Operand first, Operand second, int added = 0);

// Inference for an operation whose output has the shape of its first input.
absl::Status InferSameShape(Operation operation, std::span<Shape> outputs);

// Inference for an operation whose decoded parameters have the shape of every output in `output`.
template <auto kDecode>
absl::Status InferFrom(Operation operation, std::span<Shape> outputs) {
  NNSL_ASSIGN_OR_RETURN(const auto params, kDecode(operation));
  if constexpr (requires { params.output.shape(); }) {
    std::ranges::fill(outputs, params.output.shape());
  } else {
    std::ranges::fill(outputs, params.output);
  }
  return absl::OkStatus();
}

// ---- Work ---------------------------------------------------------------------------------------

// An extent or a number of elements in which whatever is unknown counts as 1. A negative axis
// counts from the end.
double RoughExtent(Operand operand, int axis);
double RoughCount(Operand operand);

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_SLOTS_H_
