// What the importer knows about a tensor: its format and its shape. All shapes are static.
#ifndef NNSL_CLIENTS_TFLITE_TENSOR_TYPE_H_
#define NNSL_CLIENTS_TFLITE_TENSOR_TYPE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nnsl::tflite {

using Bytes = std::span<const std::byte>;

// Axes, offsets and the like. Each fits 32 bits, so that a product of two cannot overflow.
using Integers = std::vector<int64_t>;

// Refuses a value that does not fit.
int32_t ToInt32(int64_t value);

// Refuses a rank above what the Support Library takes.
void CheckRank(size_t rank);

// 0, 1, ..., count - 1.
Integers Sequence(int64_t count);

struct Shape : Integers {
  using Integers::Integers;
  Shape(Integers extents) : Integers(std::move(extents)) {}  // NOLINT(*-explicit-*)

  int64_t rank() const { return std::ssize(*this); }

  // The product of the extents of axes [first, last), saturating just above any valid size.
  int64_t Product(int64_t first, int64_t last) const;
  int64_t count() const { return Product(0, rank()); }

  // An axis in [0, rank), given one that may count back from the end. Refuses any other.
  int64_t Axis(int64_t axis) const;

  // The extents of axes [first, last).
  Shape Part(int64_t first, int64_t last) const { return {begin() + first, begin() + last}; }
  Shape With(int64_t axis, int64_t extent) const;
  Shape Inserting(int64_t axis, int64_t extent) const;
  Shape Without(int64_t axis) const;
  // Axis i of the result is axis permutation[i] of this.
  Shape Permuted(const Integers& permutation) const;
  // With as many leading ones as it takes to reach that rank.
  Shape RaisedTo(int64_t rank) const;

  std::string ToString() const;
  template <typename Sink>
  friend void AbslStringify(Sink& sink, const Shape& shape) {
    sink.Append(shape.ToString());
  }
};

// The extents of `a`, and then those of `b`.
Shape Join(Shape a, const Shape& b);

// The shape that both broadcast to. Refuses shapes that have none.
Shape Broadcast(const Shape& a, const Shape& b);

enum class Element {
  kFloat32,
  kFloat16,
  kInt8,
  kUint8,
  kInt16,
  kInt32,
  kInt64,
  kBool,
  kComplex64,
};

std::string_view NameOf(Element element);

// How to read a tensor's bytes. Only small integers are ever quantized.
struct Format {
  Element element = Element::kFloat32;
  float scale = 0;  // 0 unless one scale serves the whole tensor. A bias may have one too.
  int32_t zero_point = 0;
  std::span<const float> channel_scales;  // In the file.
  int32_t channel_axis = 0;
  bool symmetric = false;  // For int8 weights of operations that demand NNAPI's symmetric type.
  // An int64 for each channel, in the file. Empty for int8 whose zero points are all 0.
  Bytes channel_zero_points;

  int64_t element_size() const;
  bool is_float() const { return element == Element::kFloat32 || element == Element::kFloat16; }
  bool is_byte() const { return element == Element::kInt8 || element == Element::kUint8; }
  bool is_small_integer() const { return is_byte() || element == Element::kInt16; }
  bool is_wide_integer() const { return element == Element::kInt32 || element == Element::kInt64; }
  bool is_per_channel() const { return !channel_scales.empty(); }
  bool is_quantized() const { return is_small_integer() && (scale != 0 || is_per_channel()); }
  // The one kind of quantization that most of NNAPI's operations take.
  bool is_quant8() const { return is_byte() && scale != 0; }

  friend bool operator==(const Format& a, const Format& b);
};

inline constexpr Format kFloat32{Element::kFloat32};
inline constexpr Format kUint8{Element::kUint8};
inline constexpr Format kInt32{Element::kInt32};
inline constexpr Format kInt64{Element::kInt64};
inline constexpr Format kBool{Element::kBool};

struct TensorType {
  Format format;
  Shape shape;

  int64_t byte_count() const { return shape.count() * format.element_size(); }

  // Refuses a type that is past the Support Library's limits, or that contradicts itself.
  void Check() const;

  // "float32[1, 224, 224, 3]".
  std::string ToString() const;
  template <typename Sink>
  friend void AbslStringify(Sink& sink, const TensorType& type) {
    sink.Append(type.ToString());
  }
  friend bool operator==(const TensorType& a, const TensorType& b) = default;
};

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_TENSOR_TYPE_H_
