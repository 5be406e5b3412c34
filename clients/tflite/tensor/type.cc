#include "clients/tflite/tensor/type.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_join.h"
#include "clients/tflite/error.h"

namespace nnsl::tflite {
namespace {

// The Support Library's limits.
constexpr size_t kMaxRank = 12;
constexpr int64_t kByteLimit = int64_t{1} << 32;

struct ElementInfo {
  std::string_view name;
  int64_t size;
};

// In the order of Element.
constexpr ElementInfo kElements[] = {{"float32", 4}, {"float16", 2}, {"int8", 1},
                                     {"uint8", 1},   {"int16", 2},   {"int32", 4},
                                     {"int64", 8},   {"bool", 1},    {"complex64", 8}};

}  // namespace

int32_t ToInt32(int64_t value) {
  Require(std::in_range<int32_t>(value), value, " does not fit in 32 bits");
  return static_cast<int32_t>(value);
}

void CheckRank(size_t rank) {
  Require(rank <= kMaxRank, "rank ", rank, " is above the limit of ", kMaxRank);
}

Integers Sequence(int64_t count) {
  Integers sequence(count);
  std::iota(sequence.begin(), sequence.end(), 0);
  return sequence;
}

int64_t Shape::Product(int64_t first, int64_t last) const {
  int64_t product = 1;
  for (int64_t axis = first; axis < last; ++axis) {
    product = std::min(product * std::clamp<int64_t>((*this)[axis], 0, INT32_MAX), kByteLimit);
  }
  return product;
}

int64_t Shape::Axis(int64_t axis) const {
  Require(axis >= -rank() && axis < rank(), "the shape ", *this, " has no axis ", axis);
  return axis < 0 ? axis + rank() : axis;
}

Shape Shape::With(int64_t axis, int64_t extent) const {
  Shape result = *this;
  result[Axis(axis)] = extent;
  return result;
}

Shape Shape::Inserting(int64_t axis, int64_t extent) const {
  Require(axis >= -rank() - 1 && axis <= rank(), "cannot add axis ", axis, " to the shape ", *this);
  Shape result = *this;
  result.insert(result.begin() + (axis < 0 ? axis + rank() + 1 : axis), extent);
  return result;
}

Shape Shape::Without(int64_t axis) const {
  Shape result = *this;
  result.erase(result.begin() + Axis(axis));
  return result;
}

Shape Shape::Permuted(const Integers& permutation) const {
  Shape result;
  for (const int64_t axis : permutation) result.push_back((*this)[axis]);
  return result;
}

Shape Shape::RaisedTo(int64_t target) const {
  return Join(Integers(std::max<int64_t>(target - rank(), 0), 1), *this);
}

std::string Shape::ToString() const { return absl::StrCat("[", absl::StrJoin(*this, ", "), "]"); }

Shape Join(Shape a, const Shape& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Shape Broadcast(const Shape& a, const Shape& b) {
  Shape result = a.RaisedTo(b.rank());
  const Shape other = b.RaisedTo(a.rank());
  for (int64_t axis = 0; axis < result.rank(); ++axis) {
    if (result[axis] == 1) result[axis] = other[axis];
    Require(other[axis] == 1 || other[axis] == result[axis], "the shapes ", a, " and ", b,
            " do not broadcast");
  }
  return result;
}

std::string_view NameOf(Element element) { return kElements[static_cast<int>(element)].name; }

int64_t Format::element_size() const { return kElements[static_cast<int>(element)].size; }

bool operator==(const Format& a, const Format& b) {
  return a.element == b.element && a.scale == b.scale && a.zero_point == b.zero_point &&
         a.channel_axis == b.channel_axis && a.symmetric == b.symmetric &&
         std::ranges::equal(a.channel_scales, b.channel_scales) &&
         std::ranges::equal(a.channel_zero_points, b.channel_zero_points);
}

void TensorType::Check() const {
  CheckRank(shape.size());
  for (const int64_t extent : shape) {
    Require(extent >= 0 && extent <= INT32_MAX, "the shape ", shape, " is impossible");
  }
  Require(byte_count() < kByteLimit, *this, " is not below the limit of 4 GiB");
  if (format.is_per_channel()) {
    const int64_t axis = format.channel_axis;
    Require(axis >= 0 && axis < shape.rank() && shape[axis] == std::ssize(format.channel_scales),
            format.channel_scales.size(), " scales do not match axis ", axis, " of ", *this);
  }
}

std::string TensorType::ToString() const { return absl::StrCat(NameOf(format.element), shape); }

}  // namespace nnsl::tflite
