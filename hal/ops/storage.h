// The C++ type behind each operand type.
#ifndef NNSL_HAL_OPS_STORAGE_H_
#define NNSL_HAL_OPS_STORAGE_H_

#include <cstdint>

#include "hal/graph/type.h"

namespace nnsl {

// Calls `visit` with a value of the C++ type that stores the elements of `type`.
template <typename Visit>
auto VisitStorage(Type type, const Visit& visit) {
  switch (type) {
    case Type::kFloat32:
    case Type::kFloat32Scalar:
      return visit(float{});
    case Type::kFloat16:
    case Type::kFloat16Scalar:
      return visit(Half{});
    case Type::kInt32:
    case Type::kInt32Scalar:
      return visit(int32_t{});
    case Type::kUint32Scalar:
      return visit(uint32_t{});
    case Type::kInt64:
      return visit(int64_t{});
    case Type::kInt16:
      return visit(int16_t{});
    case Type::kUint16:
      return visit(uint16_t{});
    case Type::kUint8:
    case Type::kBool:
    case Type::kBoolScalar:
      return visit(uint8_t{});
    default:
      return visit(int8_t{});
  }
}

}  // namespace nnsl

#endif  // NNSL_HAL_OPS_STORAGE_H_
