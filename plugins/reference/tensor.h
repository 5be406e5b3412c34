// The operands of a running kernel. Elements of every type are read and written as doubles, so a
// kernel is written once, on real numbers, and each result is rounded once, when it is stored.
#ifndef NNSL_PLUGINS_REFERENCE_TENSOR_H_
#define NNSL_PLUGINS_REFERENCE_TENSOR_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>
#include <vector>

#include "hal/graph/graph.h"
#include "hal/ops/storage.h"

namespace nnsl::reference {

// Elements are numbered in row-major order. Nothing here checks an index.
class Input {
 public:
  Input(Operand operand, const void* data);

  Operand operand() const { return operand_; }
  Type type() const { return info_->type; }
  Shape shape() const { return operand_.shape(); }
  int64_t count() const { return operand_.shape().count(); }
  bool is_integer() const { return info_->encoding == Encoding::kInteger; }

  // The real number that an element stands for. A boolean is 0 or 1.
  double operator[](int64_t index) const {
    if (info_->encoding != Encoding::kQuantized) return Stored(index);
    const int64_t steps = Integer(index) - operand_.zero_point();
    return static_cast<float>(steps) * ScaleOf(index);
  }
  // `count` of those, `stride` apart.
  std::vector<double> Read(int64_t first, int64_t count, int64_t stride = 1) const;

  // The element itself, with no regard to a scale or a zero point.
  double Stored(int64_t index) const {
    return info_->encoding == Encoding::kFloat ? As<double>(index)
                                               : static_cast<double>(Integer(index));
  }
  // The same, exactly, for a type that is no float.
  int64_t Integer(int64_t index) const {
    const auto value = As<int64_t>(index);
    return info_->encoding == Encoding::kBool ? std::min<int64_t>(value, 1) : value;
  }
  std::span<const std::byte> Bytes(int64_t first, int64_t count) const {
    const int64_t size = info_->element_bytes;
    return {static_cast<const std::byte*>(data_) + first * size, static_cast<size_t>(count * size)};
  }

  // The stored integer of a quantized type that is nearest to `real`. Ties go away from zero.
  int32_t Quantize(double real) const {
    const double nearest = std::isnan(real) ? 0 : std::round(real / operand_.scale());
    return static_cast<int32_t>(
        std::clamp<double>(nearest + operand_.zero_point(), info_->lowest, info_->highest));
  }

 protected:
  const TypeInfo& info() const { return *info_; }

 private:
  template <typename Result>
  Result As(int64_t index) const {
    return VisitStorage(type(), [&]<typename Element>(Element) {
      return static_cast<Result>(static_cast<const Element*>(data_)[index]);
    });
  }

  float ScaleOf(int64_t index) const {
    if (type() != Type::kInt8PerChannel) return operand_.scale();
    const std::span scales = operand_.channel_scales();
    return scales[index / channel_stride_ % scales.size()];
  }

  Operand operand_;
  const TypeInfo* info_;
  const void* data_;
  int64_t channel_stride_ = 1;
};

class Output : public Input {
 public:
  Output(Operand operand, void* data) : Input(operand, data), data_(data) {}

  // Stores the element that stands for `real`, or comes nearest.
  void Set(int64_t index, double real) const {
    SetStored(index, info().encoding == Encoding::kQuantized ? Quantize(real) : real);
  }
  void Write(int64_t first, std::span<const double> reals, int64_t stride = 1) const;

  // With no regard to a scale or a zero point. To become an integer, the value is rounded towards 0
  // and saturates, and NaN is 0. All but 0 is true.
  void SetStored(int64_t index, double value) const {
    if (info().encoding == Encoding::kBool) value = value != 0 ? 1 : 0;
    VisitStorage(type(), [&]<typename Element>(Element) {
      static_cast<Element*>(data_)[index] = Narrow<Element>(value);
    });
  }
  // For an integer type. A value that does not fit wraps around.
  void SetInteger(int64_t index, int64_t value) const {
    VisitStorage(type(), [&]<typename Element>(Element) {
      static_cast<Element*>(data_)[index] = static_cast<Element>(value);
    });
  }
  void SetBytes(int64_t first, std::span<const std::byte> bytes) const {
    std::ranges::copy(bytes, static_cast<std::byte*>(data_) + first * info().element_bytes);
  }
  void Clear() const {
    std::fill_n(static_cast<std::byte*>(data_), operand().bytes(), std::byte{0});
  }

  // Copies elements of the same type, and requantizes them if their scale or zero point differs.
  void Copy(int64_t to, const Input& source, int64_t from, int64_t count = 1) const;

 private:
  template <typename Element>
  static Element Narrow(double value) {
    if constexpr (std::is_integral_v<Element>) {
      using Limits = std::numeric_limits<Element>;
      if (std::isnan(value)) return 0;
      if (value <= static_cast<double>(Limits::min())) return Limits::min();
      if (value >= static_cast<double>(Limits::max())) return Limits::max();
    }
    return static_cast<Element>(value);
  }

  void* data_;
};

}  // namespace nnsl::reference

#endif  // NNSL_PLUGINS_REFERENCE_TENSOR_H_
