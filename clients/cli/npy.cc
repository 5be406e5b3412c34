#include "clients/cli/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kMostAxes = 64;  // NumPy's own limit.
constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

// Holds a value of any element type exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);
using Loader = Number (*)(const char* bytes);

template <typename T>
Number Load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<Number>(value);
}

struct NumpyType {
  char kind;
  size_t size;
  Loader load;
  int32_t element_type;
};

constexpr NumpyType kTypes[] = {
    {'b', 1, Load<uint8_t>, NNSL_ELEMENT_BOOL},   {'i', 1, Load<int8_t>, NNSL_ELEMENT_INT8},
    {'i', 2, Load<int16_t>, NNSL_ELEMENT_INT16},  {'i', 4, Load<int32_t>, NNSL_ELEMENT_INT32},
    {'i', 8, Load<int64_t>, NNSL_ELEMENT_INT64},  {'u', 1, Load<uint8_t>, NNSL_ELEMENT_UINT8},
    {'u', 2, Load<uint16_t>, NNSL_ELEMENT_OTHER}, {'u', 4, Load<uint32_t>, NNSL_ELEMENT_OTHER},
    {'u', 8, Load<uint64_t>, NNSL_ELEMENT_OTHER}, {'f', 2, Load<Float16>, NNSL_ELEMENT_FLOAT16},
    {'f', 4, Load<float>, NNSL_ELEMENT_FLOAT32},  {'f', 8, Load<double>, NNSL_ELEMENT_OTHER},
};

const NumpyType* FindType(const NpyArray& array) {
  const NumpyType* type = std::ranges::find_if(kTypes, [&](const NumpyType& candidate) {
    return candidate.kind == array.kind && candidate.size == array.element_size;
  });
  return type == std::end(kTypes) ? nullptr : type;
}

// Removes the magic, the version and the header from the front of `file`, and returns the header.
absl::StatusOr<std::string_view> ConsumeHeader(std::string_view& file) {
  absl::Status cut_short = absl::DataLossError("the .npy header is cut short");
  if (!absl::ConsumePrefix(&file, kMagic)) return absl::InvalidArgumentError("not a .npy file");
  if (file.size() < 2) return cut_short;
  const int version = static_cast<uint8_t>(file[0]);
  if (version < 1 || version > 3) {
    return absl::UnimplementedError(absl::StrCat("version ", version, " of .npy is unknown"));
  }
  const size_t start = version == 1 ? 4 : 6;
  if (file.size() < start) return cut_short;
  size_t length = 0;
  for (size_t at = start; at-- > 2;) length = length << 8 | static_cast<uint8_t>(file[at]);
  if (file.size() - start < length) return cut_short;
  const std::string_view header = file.substr(start, length);
  file.remove_prefix(start + length);
  return header;
}

// The header is a Python dictionary. This returns the rest of it from the value of a key on.
absl::StatusOr<std::string_view> FindValue(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) {
    return absl::InvalidArgumentError(absl::StrCat("the .npy header has no ", key));
  }
  return absl::StripLeadingAsciiWhitespace(header.substr(colon + 1));
}

// Such as '<f4'.
absl::Status ParseDescription(std::string_view text, NpyArray& array) {
  if (!absl::ConsumePrefix(&text, "'") && !absl::ConsumePrefix(&text, "\"")) {
    return absl::InvalidArgumentError("the array holds records, not plain numbers");
  }
  text = text.substr(0, std::min<size_t>(text.find_first_of("'\""), 16));
  if (text.size() >= 3 && absl::SimpleAtoi(text.substr(2), &array.element_size)) {
    array.swapped = (text[0] == '<' || text[0] == '>') && text[0] != kNativeOrder;
    array.kind = text[1];
  }
  if (FindType(array) != nullptr) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the array's type '", text, "' is not a boolean, an integer or a float of up to 64 bits"));
}

// Such as (1, 3) or (5,) or (). Python 2 wrote (1L, 3L).
absl::Status ParseShape(std::string_view text, Shape& shape) {
  absl::Status malformed = absl::InvalidArgumentError("the .npy header has a bad shape");
  if (!absl::ConsumePrefix(&text, "(") || text.find(')') == std::string_view::npos) {
    return malformed;
  }
  for (const std::string_view item :
       absl::StrSplit(text.substr(0, text.find(')')), ',', absl::SkipWhitespace())) {
    int32_t extent = 0;
    if (!absl::SimpleAtoi(absl::StripSuffix(item, "L"), &extent) || extent < 0 ||
        shape.size() == kMostAxes) {
      return malformed;
    }
    shape.push_back(extent);
  }
  return absl::OkStatus();
}

// Where in the file's order an element lies that has `index` in row-major order.
size_t FileIndex(const NpyArray& array, size_t index) {
  if (!array.fortran_order) return index;
  size_t position = 0;
  for (size_t axis = array.shape.size(); axis-- > 0;) {
    position = position * array.shape[axis] + index % array.shape[axis];
    index /= array.shape[axis];
  }
  return position;
}

template <typename T>
bool StoreExactly(Number value, T& element) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (!(value >= Limits::min() && value <= Limits::max())) return false;
  }
  element = static_cast<T>(value);
  return static_cast<Number>(element) == value || std::isnan(value);
}

}  // namespace

bool IsNpy(std::string_view file) { return file.starts_with(kMagic); }

absl::StatusOr<NpyArray> ParseNpy(std::string_view file) {
  NNSL_ASSIGN_OR_RETURN(const std::string_view header, ConsumeHeader(file));
  NNSL_ASSIGN_OR_RETURN(const std::string_view description, FindValue(header, "descr"));
  NNSL_ASSIGN_OR_RETURN(const std::string_view order, FindValue(header, "fortran_order"));
  NNSL_ASSIGN_OR_RETURN(const std::string_view shape, FindValue(header, "shape"));
  NpyArray array{.fortran_order = order.starts_with("True")};
  NNSL_RETURN_IF_ERROR(ParseDescription(description, array));
  NNSL_RETURN_IF_ERROR(ParseShape(shape, array.shape));
  Number length = array.element_size;  // Exact up to 2^64, and cannot overflow with 64 axes.
  for (const int32_t extent : array.shape) length *= extent;
  if (length > file.size()) {
    return absl::DataLossError(absl::StrFormat("the array %s is cut short: %d of %.0f bytes",
                                               FormatShape(array.shape), file.size(), length));
  }
  array.data = file.substr(0, static_cast<size_t>(length));
  return array;
}

absl::Status CopyToTensor(const NpyArray& array, const Tensor& tensor) {
  const size_t count = array.data.size() / array.element_size;
  if (count != ElementCount(tensor)) {
    return absl::InvalidArgumentError(absl::StrCat("the array ", FormatShape(array.shape),
                                                   " does not fill ", FormatType(tensor)));
  }
  const NumpyType& stored = *FindType(array);
  // A boolean's byte is checked, since NumPy lets it be anything.
  if (stored.element_type == tensor.type && tensor.type != NNSL_ELEMENT_BOOL && !array.swapped &&
      !array.fortran_order) {
    array.data.copy(static_cast<char*>(tensor.data), tensor.length);
    return absl::OkStatus();
  }
  return VisitElementType(tensor.type, [&]<typename T>(T) {
    for (size_t index = 0; index < count; ++index) {
      std::array<char, sizeof(uint64_t)> bytes;
      array.data.copy(bytes.data(), array.element_size,
                      FileIndex(array, index) * array.element_size);
      if (array.swapped) std::reverse(bytes.begin(), bytes.begin() + array.element_size);
      const Number value = stored.load(bytes.data());
      if (!StoreExactly(value, static_cast<T*>(tensor.data)[index])) {
        const std::string_view type = ElementTypeName(tensor.type);
        return absl::InvalidArgumentError(absl::StrFormat(
            "element %d is %.17g, which the input's %s cannot hold exactly; save the array as %s",
            index, value, type, type));
      }
    }
    return absl::OkStatus();
  });
}

std::string EncodeNpy(const Tensor& tensor) {
  constexpr size_t kPreamble = kMagic.size() + 4;
  constexpr size_t kAlignment = 64;
  const NumpyType& type = *std::ranges::find(kTypes, tensor.type, &NumpyType::element_type);
  std::string header = absl::StrFormat("{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                                       type.size == 1 ? '|' : kNativeOrder, type.kind, type.size);
  for (const int32_t extent : ShapeOf(tensor)) absl::StrAppend(&header, extent, ", ");
  header += "), }";
  header.append(kAlignment - 1 - (kPreamble + header.size()) % kAlignment, ' ');
  header += '\n';
  const char version_and_length[] = {1, 0, static_cast<char>(header.size() & 0xff),
                                     static_cast<char>(header.size() >> 8)};
  return absl::StrCat(kMagic, std::string_view(version_and_length, 4), header,
                      std::string_view(static_cast<const char*>(tensor.data), tensor.length));
}

}  // namespace nnsl::cli
