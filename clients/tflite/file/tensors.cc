#include "clients/tflite/file/tensors.h"

#include <algorithm>

#include "clients/tflite/error.h"
#include "clients/tflite/file/sparsity.h"

namespace nnsl::tflite {
namespace {

// As bytes, because some writers align these int64 to only four.
Bytes ZeroPoints(const schema::Quantization& quantization) {
  const auto& zero_points = ListOf(quantization.zero_points());
  return std::as_bytes(std::span(zero_points.Data(), zero_points.size() * sizeof(int64_t)));
}

bool AreAllZero(Bytes bytes) {
  return bytes.empty() || (bytes[0] == std::byte{0} &&
                           std::memcmp(bytes.data(), &bytes[0] + 1, bytes.size() - 1) == 0);
}

// Two values share a byte, the first in its low half.
Bytes UnpackInt4(Graph& graph, Bytes packed, int64_t count) {
  Require(std::cmp_equal(packed.size(), (count + 1) / 2), packed.size(), " bytes cannot hold ",
          count, " 4-bit values");
  const std::span<std::byte> unpacked = graph.Allocate(count);
  for (int64_t i = 0; i < count; ++i) {
    const std::byte high_half = i % 2 == 0 ? packed[i / 2] << 4 : packed[i / 2];
    unpacked[i] = static_cast<std::byte>(static_cast<int8_t>(high_half) >> 4);
  }
  return unpacked;
}

}  // namespace

std::optional<Element> ElementOf(const schema::Tensor& tensor) {
  using enum schema::TensorType;
  switch (tensor.type()) {
    case FLOAT32:
      return Element::kFloat32;
    case FLOAT16:
      return Element::kFloat16;
    case INT4:
    case INT8:
      return Element::kInt8;
    case UINT8:
      return Element::kUint8;
    case INT16:
      return Element::kInt16;
    case RESOURCE:
    case INT32:
      return Element::kInt32;
    case INT64:
      return Element::kInt64;
    case BOOL:
      return Element::kBool;
    case COMPLEX64:
      return Element::kComplex64;
    default:
      return std::nullopt;
  }
}

std::span<const float> DeclaredScales(const schema::Tensor& tensor) {
  if (tensor.quantization() == nullptr) return {};
  const auto& scales = ListOf(tensor.quantization()->scales());
  return {scales.data(), scales.size()};
}

Format DeclaredFormat(const schema::Tensor& tensor) {
  const std::optional<Element> element = ElementOf(tensor);
  Require(element.has_value(), "the type ", schema::EnumNameTensorType(tensor.type()), " (",
          static_cast<int>(tensor.type()), ") is not supported");
  Format format{*element};
  if (!format.is_small_integer() || tensor.quantization() == nullptr) return format;

  const schema::Quantization& quantization = *tensor.quantization();
  Require(quantization.scheme() == 0, "blockwise and custom quantization are not supported");
  const std::span<const float> scales = DeclaredScales(tensor);
  const Bytes zero_points = ZeroPoints(quantization);
  if (scales.size() > 1) {
    Require(format.is_byte(), "only 8-bit types can be quantized per channel");
    if (*element != Element::kInt8 || !AreAllZero(zero_points)) {
      const size_t count = zero_points.size() / sizeof(int64_t);
      Require(count == scales.size(), count, " zero points do not match ", scales.size(),
              " scales");
      format.channel_zero_points = zero_points;
    }
    format.channel_scales = scales;
    format.channel_axis = quantization.axis();
  } else if (scales.size() == 1 && scales[0] != 0) {
    Require(scales[0] > 0, "the scale ", scales[0], " is not positive");
    format.scale = scales[0];
    int64_t zero_point = 0;
    if (!zero_points.empty()) std::memcpy(&zero_point, zero_points.data(), sizeof zero_point);
    format.zero_point = ToInt32(zero_point);
  }
  return format;
}

Shape DeclaredShape(const schema::Tensor& tensor) {
  const auto& extents = ListOf(tensor.shape());
  CheckRank(extents.size());
  return Shape(extents.begin(), extents.end());
}

Tensor ReadConstant(Graph& graph, const schema::Tensor& tensor, Bytes bytes) {
  const TensorType type{DeclaredFormat(tensor), DeclaredShape(tensor)};
  type.Check();
  if (tensor.type() == schema::TensorType::INT4) {
    bytes = UnpackInt4(graph, bytes, type.shape.count());
  }
  if (tensor.sparsity() != nullptr) {
    const std::span<std::byte> dense = graph.Allocate(type.byte_count());
    Densify(*tensor.sparsity(), type, bytes, dense);
    bytes = dense;
  }
  return graph.Constant(type, bytes);
}

}  // namespace nnsl::tflite
