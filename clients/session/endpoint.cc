#include "clients/session/endpoint.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "clients/tflite/error.h"
#include "clients/tflite/file/tensors.h"

namespace nnsl::session {
namespace {

using tflite::Element;
using tflite::Require;
using tflite::Shape;

NnslElementType PublicType(const tflite::schema::Tensor& tensor) {
  using enum tflite::schema::TensorType;
  switch (tensor.type()) {
    case FLOAT32:
      return NNSL_ELEMENT_FLOAT32;
    case FLOAT16:
      return NNSL_ELEMENT_FLOAT16;
    case INT8:
      return NNSL_ELEMENT_INT8;
    case UINT8:
      return NNSL_ELEMENT_UINT8;
    case INT16:
      return NNSL_ELEMENT_INT16;
    case INT32:
      return NNSL_ELEMENT_INT32;
    case INT64:
      return NNSL_ELEMENT_INT64;
    case BOOL:
      return NNSL_ELEMENT_BOOL;
    default:
      return NNSL_ELEMENT_OTHER;
  }
}

// A shape of the file's in the order of a layout.
Shape InLayout(const Shape& shape, bool channels_first) {
  return channels_first && shape.rank() >= 3 ? shape.Permuted(tflite::ToChannelsFirst(shape.rank()))
                                             : shape;
}

}  // namespace

Endpoint::Endpoint(std::string label, const tflite::schema::Tensor& tensor, const char* alias)
    : label_(std::move(label)), tensor_(&tensor) {
  info_.name = tflite::TextOf(tensor.name());
  info_.alias = alias;
  info_.type = PublicType(tensor);
  if (const std::optional<Element> element = tflite::ElementOf(tensor)) {
    const tflite::Format format{*element};
    element_size_ = format.element_size();
    if (format.is_small_integer() && tflite::DeclaredScales(tensor).size() == 1) {
      const tflite::Format quantized = tflite::DeclaredFormat(tensor);
      info_.scale = quantized.scale;
      info_.zero_point = quantized.zero_point;
    }
  }
  ForgetShape();
}

void Endpoint::SetShape(const Shape& shape) {
  tflite::CheckRank(shape.size());
  for (const int64_t extent : shape) Require(extent >= 0, label_, " cannot have the shape ", shape);
  Require(!port_.channels_first || shape.rank() >= 3, label_,
          " is channels-first, which needs a rank of at least 3, not ", shape.rank());
  port_.shape = shape;
  UpdateInfo();
}

void Endpoint::SetLayout(int32_t layout) {
  Require(layout == NNSL_CHANNELS_LAST || layout == NNSL_CHANNELS_FIRST, "there is no layout ",
          layout);
  if (layout == info_.layout) return;
  const int64_t rank = port_.shape.rank();
  const bool first = layout == NNSL_CHANNELS_FIRST;
  port_ = {
      port_.shape.Permuted(first ? tflite::ToChannelsFirst(rank) : tflite::ToChannelsLast(rank)),
      first};
  UpdateInfo();
}

void Endpoint::ForgetShape() {
  info_.shape_varies = false;
  Shape shape = tflite::DeclaredShape(*tensor_);
  for (int64_t& extent : shape) extent = extent < 0 ? 1 : extent;
  // An output of unknown rank is declared as a scalar, and can be channels-first all the same.
  port_.shape = InLayout(shape, port_.channels_first);
  UpdateInfo();
}

void Endpoint::Bind(void* data, size_t length) {
  Require(element_size_ == 0 || reinterpret_cast<uintptr_t>(data) % element_size_ == 0,
          "the buffer of ", label_, " is not aligned to its elements of ", element_size_, " bytes");
  bound_ = {data, length};
  UpdateData();
}

void Endpoint::RequireRoom(size_t length) const {
  Require(length >= info_.length, label_, " has the shape ", port_.shape, " and needs ",
          info_.length, " bytes, but its buffer has ", length);
}

void Endpoint::Allocate() {
  if (info_.data != nullptr) return;
  own_ = Buffer(info_.length);
  info_.data = own_.data();
}

NnslSessionBuffer Endpoint::Locate() {
  Allocate();
  if (bound_.data != nullptr) RequireRoom(bound_.length);
  return {info_.data, info_.length};
}

void Endpoint::UpdateInfo() {
  const Shape& shape = port_.shape;
  const auto& signature = tflite::ListOf(tensor_->shape_signature());
  Shape dynamic = signature.empty() ? tflite::DeclaredShape(*tensor_)
                                    : Shape(signature.begin(), signature.end());
  dynamic = dynamic.rank() == shape.rank() ? InLayout(dynamic, port_.channels_first)
                                           : Shape(tflite::Integers(shape.size(), -1));
  shape_.assign(shape.begin(), shape.end());
  dynamic_shape_.assign(dynamic.begin(), dynamic.end());

  info_.layout = port_.channels_first ? NNSL_CHANNELS_FIRST : NNSL_CHANNELS_LAST;
  info_.rank = shape_.size();
  info_.shape = shape_.data();
  info_.dynamic_shape = dynamic_shape_.data();
  info_.length = shape.count() * element_size_;
  UpdateData();
}

void Endpoint::UpdateData() {
  info_.data = bound_.data;
  const bool suits =
      info_.shape_varies ? own_.length() >= info_.length : own_.length() == info_.length;
  if (info_.data == nullptr && suits) info_.data = own_.data();
}

void RequireNoOverlap(const std::vector<Endpoint>& inputs, const std::vector<Endpoint>& outputs) {
  struct Extent {
    uintptr_t begin = 0;
    uintptr_t end = 0;
    const Endpoint* endpoint = nullptr;
    bool is_output = false;
  };
  std::vector<Extent> extents;
  for (const auto* side : {&inputs, &outputs}) {
    for (const Endpoint& endpoint : *side) {
      const auto begin = reinterpret_cast<uintptr_t>(endpoint.info().data);
      const size_t length = endpoint.info().length;
      if (length > 0) extents.push_back({begin, begin + length, &endpoint, side == &outputs});
    }
  }
  std::ranges::sort(extents, {}, &Extent::begin);
  Extent furthest;
  for (const Extent& extent : extents) {
    if (extent.begin < furthest.end && (extent.is_output || furthest.is_output)) {
      tflite::Refuse("the buffers of ", furthest.endpoint->label(), " and ",
                     extent.endpoint->label(), " overlap");
    }
    if (extent.end > furthest.end) furthest = extent;
  }
}

}  // namespace nnsl::session
