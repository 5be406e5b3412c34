#include "clients/cli/tensor.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <type_traits>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace nnsl::cli {

std::string_view ElementTypeName(int32_t type) {
  static constexpr std::array<std::string_view, 9> kNames = {
      "other", "float32", "float16", "int8", "uint8", "int16", "int32", "int64", "bool"};
  return kNames[type > 0 && type < std::ssize(kNames) ? type : NNSL_ELEMENT_OTHER];
}

size_t ElementSize(int32_t type) {
  return VisitElementType(type, [](auto zero) { return sizeof zero; });
}

bool IsFloat(int32_t type) { return type == NNSL_ELEMENT_FLOAT32 || type == NNSL_ELEMENT_FLOAT16; }

double GetValue(const Tensor& tensor, size_t index) {
  const double stored = VisitElementType(tensor.type, [&]<typename T>(T) {
    // A faulty driver may leave any byte in a boolean.
    using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
    return static_cast<double>(static_cast<const Stored*>(tensor.data)[index]);
  });
  return tensor.scale == 0 ? stored : (stored - tensor.zero_point) * tensor.scale;
}

void SetValue(const Tensor& tensor, size_t index, double value) {
  long double stored = tensor.scale == 0 ? value : value / tensor.scale + tensor.zero_point;
  VisitElementType(tensor.type, [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      stored = std::fmin(std::fmax(std::round(stored), Limits::min()), Limits::max());
    }
    static_cast<T*>(tensor.data)[index] = static_cast<T>(stored);
  });
}

std::string FormatShape(std::span<const int32_t> shape) {
  const auto append_extent = [](std::string* text, int32_t extent) {
    absl::StrAppend(text, extent < 0 ? "?" : absl::StrCat(extent));
  };
  return absl::StrCat("[", absl::StrJoin(shape, ", ", append_extent), "]");
}

std::string FormatType(const Tensor& tensor) {
  return absl::StrCat(ElementTypeName(tensor.type), " ", FormatShape(ShapeOf(tensor)));
}

std::string FormatName(const Tensor& tensor) { return absl::Utf8SafeCHexEscape(tensor.name); }

Json::Object ToJson(const Tensor& tensor) {
  return {
      {"name", tensor.name},
      {"type", ElementTypeName(tensor.type)},
      {"shape", Json::Array(tensor.shape, tensor.shape + tensor.rank)},
      {"scale", tensor.scale},
      {"zero_point", tensor.zero_point},
  };
}

}  // namespace nnsl::cli
