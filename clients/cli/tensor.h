// Reading, writing and describing a session's tensors, whatever their element type.
#ifndef NNSL_CLIENTS_CLI_TENSOR_H_
#define NNSL_CLIENTS_CLI_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "clients/cli/json.h"
#include "nnsl/session_cpp.h"

namespace nnsl::cli {

using Tensor = NnslTensorInfo;
using Shape = std::vector<int32_t>;
using Float16 = _Float16;

// Calls `visitor` with a zero of the C++ type that holds elements of an NnslElementType.
template <typename Visitor>
auto VisitElementType(int32_t type, const Visitor& visitor) {
  switch (type) {
    case NNSL_ELEMENT_FLOAT32:
      return visitor(float{});
    case NNSL_ELEMENT_FLOAT16:
      return visitor(Float16{});
    case NNSL_ELEMENT_INT8:
      return visitor(int8_t{});
    case NNSL_ELEMENT_INT16:
      return visitor(int16_t{});
    case NNSL_ELEMENT_INT32:
      return visitor(int32_t{});
    case NNSL_ELEMENT_INT64:
      return visitor(int64_t{});
    case NNSL_ELEMENT_BOOL:
      return visitor(bool{});
    default:
      return visitor(uint8_t{});
  }
}

// NumPy's name, such as "float32".
std::string_view ElementTypeName(int32_t type);
size_t ElementSize(int32_t type);
bool IsFloat(int32_t type);

inline size_t ElementCount(const Tensor& tensor) {
  return tensor.length / ElementSize(tensor.type);
}

// Whether the tensor holds measurements, as floats or quantized, and not indices or flags.
inline bool IsReal(const Tensor& tensor) { return IsFloat(tensor.type) || tensor.scale != 0; }

// The number that an element stands for, which takes its quantization into account.
double GetValue(const Tensor& tensor, size_t index);
// Stores the nearest value that the tensor can hold.
void SetValue(const Tensor& tensor, size_t index, double value);

// "[1, 224, 224, 3]", with "?" for a negative extent.
std::string FormatShape(std::span<const int32_t> shape);

// "uint8 [1, 1001]"
std::string FormatType(const Tensor& tensor);

// The tensor's name with any control characters escaped.
std::string FormatName(const Tensor& tensor);

// Its name, type, shape and quantization.
Json::Object ToJson(const Tensor& tensor);

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_TENSOR_H_
