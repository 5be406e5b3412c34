#include "hal/graph/type.h"

#include <array>

#include "absl/strings/str_cat.h"

namespace nnsl {
namespace {

using enum Type;

constexpr FeatureLevelCode kLevel1 = ANEURALNETWORKS_FEATURE_LEVEL_1;
constexpr FeatureLevelCode kLevel3 = ANEURALNETWORKS_FEATURE_LEVEL_3;
constexpr FeatureLevelCode kLevel4 = ANEURALNETWORKS_FEATURE_LEVEL_4;

constexpr TypeInfo Scalar(Type type, std::string_view name, int bytes, Encoding encoding,
                          FeatureLevelCode since) {
  return {type, name, bytes, false, encoding, 0, 0, since};
}

constexpr TypeInfo Plain(Type type, std::string_view name, int bytes, Encoding encoding,
                         FeatureLevelCode since) {
  return {type, name, bytes, true, encoding, 0, 0, since};
}

constexpr TypeInfo Quantized(Type type, std::string_view name, int32_t lowest, int32_t highest,
                             FeatureLevelCode since) {
  return {type, name, highest > 255 ? 2 : 1, true, Encoding::kQuantized, lowest, highest, since};
}

// NNAPI's types are at the index of their code.
constexpr std::array kTypes = {
    Scalar(kFloat32Scalar, "FLOAT32", 4, Encoding::kFloat, kLevel1),
    Scalar(kInt32Scalar, "INT32", 4, Encoding::kInteger, kLevel1),
    Scalar(kUint32Scalar, "UINT32", 4, Encoding::kInteger, kLevel1),
    Plain(kFloat32, "TENSOR_FLOAT32", 4, Encoding::kFloat, kLevel1),
    Plain(kInt32, "TENSOR_INT32", 4, Encoding::kInteger, kLevel1),
    Quantized(kUint8, "TENSOR_QUANT8_ASYMM", 0, 255, kLevel1),
    Scalar(kBoolScalar, "BOOL", 1, Encoding::kBool, kLevel3),
    Quantized(kInt16, "TENSOR_QUANT16_SYMM", -32768, 32767, kLevel3),
    Plain(kFloat16, "TENSOR_FLOAT16", 2, Encoding::kFloat, kLevel3),
    Plain(kBool, "TENSOR_BOOL8", 1, Encoding::kBool, kLevel3),
    Scalar(kFloat16Scalar, "FLOAT16", 2, Encoding::kFloat, kLevel3),
    Quantized(kInt8PerChannel, "TENSOR_QUANT8_SYMM_PER_CHANNEL", -128, 127, kLevel3),
    Quantized(kUint16, "TENSOR_QUANT16_ASYMM", 0, 65535, kLevel3),
    Quantized(kInt8Symmetric, "TENSOR_QUANT8_SYMM", -128, 127, kLevel3),
    Quantized(kInt8, "TENSOR_QUANT8_ASYMM_SIGNED", -128, 127, kLevel4),
    Scalar(kModel, "MODEL", 0, Encoding::kOpaque, kLevel4),
    Plain(kInt64, "TENSOR_INT64", 8, Encoding::kInteger, kLevel3),
};

constexpr TypeInfo kUnlisted = Plain(Type{-1}, "", 0, Encoding::kOpaque, kLevel3);

}  // namespace

std::span<const TypeInfo> AllTypes() { return kTypes; }

const TypeInfo* FindType(Type type) {
  if (type == kInt64) return &kTypes.back();
  const auto code = static_cast<uint32_t>(type);
  return code <= ANEURALNETWORKS_MODEL ? &kTypes[code] : nullptr;
}

const TypeInfo& InfoOf(Type type) {
  const TypeInfo* info = FindType(type);
  return info != nullptr ? *info : kUnlisted;
}

std::string NameOf(Type type) {
  if (const TypeInfo* info = FindType(type)) return std::string(info->name);
  return absl::StrCat("type 0x", absl::Hex(static_cast<uint32_t>(type)));
}

}  // namespace nnsl
