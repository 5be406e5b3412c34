#include "sl/model/operand_type.h"

#include <cmath>

#include "android/NeuralNetworksOEM.h"
#include "hal/graph/status.h"
#include "sl/device/extensions.h"
#include "sl/device/selection.h"

namespace nnsl::sl {
namespace {

constexpr Type kOemScalar{ANEURALNETWORKS_OEM_SCALAR};
constexpr Type kOemTensor{ANEURALNETWORKS_TENSOR_OEM_BYTE};

std::optional<Layout> FindLayout(Type type) {
  if (const TypeInfo* info = FindType(type)) {
    return Layout{static_cast<size_t>(info->element_bytes), info->is_tensor};
  }
  if (type == kOemScalar || type == kOemTensor) return Layout{1, type == kOemTensor};
  const auto code = static_cast<int32_t>(type);
  if (NameOfExtension(ExtensionPrefix(code)) == nullptr) return std::nullopt;
  // Only drivers know a vendor's types, and a client may build its model before it counts devices.
  if (!FindExtensionType(code)) SelectDrivers();
  const std::optional<NnslExtensionType> vendors = FindExtensionType(code);
  if (!vendors) return std::nullopt;
  return Layout{vendors->element_bytes, vendors->is_tensor};
}

absl::Status CheckQuantization(Type type, float scale, int32_t zero_point) {
  // A bias is a TENSOR_INT32 with a scale. Android looks at it only when the model is finished.
  if (type == Type::kInt32 || type == kOemScalar || type == kOemTensor) return absl::OkStatus();
  if (!IsQuantized(type) || type == Type::kInt8PerChannel) {
    if (scale == 0 && zero_point == 0) return absl::OkStatus();
    return BadData(type, " takes no scale and no zero point");
  }
  if (!std::isfinite(scale) || scale <= 0) {
    return BadData(type, " needs a positive scale, not ", scale);
  }
  const bool symmetric = type == Type::kInt8Symmetric || type == Type::kInt16;
  const int32_t lowest = symmetric ? 0 : InfoOf(type).lowest;
  const int32_t highest = symmetric ? 0 : InfoOf(type).highest;
  if (zero_point >= lowest && zero_point <= highest) return absl::OkStatus();
  return BadData(type, " needs a zero point from ", lowest, " to ", highest, ", not ", zero_point);
}

}  // namespace

uint64_t Layout::LeastBytes(Shape shape) const {
  std::ranges::replace(shape, kUnknown, 1);
  return static_cast<uint64_t>(shape.count()) * element_bytes;
}

bool Layout::Admits(const Shape& shape) const {
  if (shape.rank < kUnknown || shape.rank > kMaxRank) return false;
  return std::ranges::all_of(shape, [](int32_t extent) { return extent >= kUnknown; }) &&
         LeastBytes(shape) < kTensorByteLimit;
}

Layout LayoutOf(Type type) { return FindLayout(type).value_or(Layout{}); }

absl::StatusOr<Shape> ReadDimensions(std::span<const uint32_t> dimensions) {
  if (dimensions.empty()) return Shape::UnknownRank();
  if (dimensions.size() > kMaxRank) {
    return BadData("rank ", dimensions.size(), " is above the limit of ", kMaxRank);
  }
  Shape shape;
  for (const uint32_t extent : dimensions) {
    if (extent > INT32_MAX) return BadData("extent ", extent, " is above the limit of ", INT32_MAX);
    shape.push_back(extent == 0 ? kUnknown : static_cast<int32_t>(extent));
  }
  return shape;
}

absl::StatusOr<Shape> ReadOperandType(const ANeuralNetworksOperandType& type) {
  const Type code{type.type};
  const std::optional<Layout> layout = FindLayout(code);
  if (!layout) return BadData(type.type, " is no operand type of NNAPI or of a loaded driver");
  if ((type.dimensionCount == 0) != (type.dimensions == nullptr)) {
    return BadData("dimensions must be null exactly when dimensionCount is 0");
  }
  NNSL_RETURN_IF_ERROR(CheckQuantization(code, type.scale, type.zeroPoint));
  if (!layout->is_tensor) {
    if (type.dimensionCount != 0) return BadData(code, " is a scalar, and takes no dimensions");
    return Shape();
  }
  NNSL_ASSIGN_OR_RETURN(const Shape shape, ReadDimensions({type.dimensions, type.dimensionCount}));
  if (!layout->Admits(shape)) return BadData(code, " of shape ", shape, " holds 4 GiB or more");
  return shape;
}

}  // namespace nnsl::sl
