// Operand types, and the facts about each.
#ifndef NNSL_HAL_GRAPH_TYPE_H_
#define NNSL_HAL_GRAPH_TYPE_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "nnsl/extension.h"
#include "nnsl/hal.h"

namespace nnsl {

#ifdef __aarch64__
using Half = __fp16;
#else
using Half = _Float16;
#endif

// NNAPI's OperandCode under short names. A vendor's types are further values, with no name here.
enum class Type : int32_t {
  kFloat32Scalar = ANEURALNETWORKS_FLOAT32,
  kFloat16Scalar = ANEURALNETWORKS_FLOAT16,
  kInt32Scalar = ANEURALNETWORKS_INT32,
  kUint32Scalar = ANEURALNETWORKS_UINT32,
  kBoolScalar = ANEURALNETWORKS_BOOL,
  kModel = ANEURALNETWORKS_MODEL,
  kFloat32 = ANEURALNETWORKS_TENSOR_FLOAT32,
  kFloat16 = ANEURALNETWORKS_TENSOR_FLOAT16,
  kInt32 = ANEURALNETWORKS_TENSOR_INT32,
  kBool = ANEURALNETWORKS_TENSOR_BOOL8,
  kUint8 = ANEURALNETWORKS_TENSOR_QUANT8_ASYMM,
  kInt8 = ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED,
  kInt8Symmetric = ANEURALNETWORKS_TENSOR_QUANT8_SYMM,
  kInt8PerChannel = ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL,
  kUint16 = ANEURALNETWORKS_TENSOR_QUANT16_ASYMM,
  kInt16 = ANEURALNETWORKS_TENSOR_QUANT16_SYMM,
  kInt64 = NNSL_EXTENSION_CODE(NNSL_EXTENSION_PREFIX, NNSL_TENSOR_INT64),
};

// How an element's bits are read.
enum class Encoding { kFloat, kInteger, kQuantized, kBool, kOpaque };

struct TypeInfo {
  Type type;
  std::string_view name;  // NNAPI's, such as "TENSOR_FLOAT32".
  int element_bytes;
  bool is_tensor;
  Encoding encoding;
  int32_t lowest;  // The range of a quantized type's stored integers, and 0 for other types.
  int32_t highest;
  FeatureLevelCode since;
};

// Every type that has a name above.
std::span<const TypeInfo> AllTypes();

// Null for a vendor's type, and for a value that is no type.
const TypeInfo* FindType(Type type);

// As FindType, but the answer for an unlisted type is an opaque tensor of 0 bytes per element.
const TypeInfo& InfoOf(Type type);

// "TENSOR_FLOAT32", or "type 0x20001" for one that has no name.
std::string NameOf(Type type);

inline int ElementBytes(Type type) { return InfoOf(type).element_bytes; }
inline bool IsTensor(Type type) { return InfoOf(type).is_tensor; }
inline bool IsFloat(Type type) { return InfoOf(type).encoding == Encoding::kFloat; }
inline bool IsQuantized(Type type) { return InfoOf(type).encoding == Encoding::kQuantized; }

// The extension that an operand or operation code belongs to: 0 for NNAPI's own.
constexpr uint16_t ExtensionPrefix(int32_t code) { return static_cast<uint32_t>(code) >> 16; }

template <typename Sink>
void AbslStringify(Sink& sink, Type type) {
  sink.Append(NameOf(type));
}

}  // namespace nnsl

#endif  // NNSL_HAL_GRAPH_TYPE_H_
