#include "clients/tflite/tensor/conversion.h"

#include <algorithm>

#include "clients/tflite/error.h"
#include "clients/tflite/tensor/arithmetic.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

// NNAPI's CAST has only four types, and saturates an int32 that does not fit a uint8.
bool NnapiCasts(Element from, Element to) {
  const auto takes = [](Element element) {
    return Format{element}.is_float() || element == Element::kInt32 || element == Element::kUint8;
  };
  return takes(from) && takes(to) && (from != Element::kInt32 || to != Element::kUint8);
}

// The shape in which a number for each index of an axis broadcasts to `x`.
Shape AlongAxis(Tensor x, int64_t axis, int64_t count) {
  return Shape(Integers(x.rank() - x.shape().Axis(axis), 1)).With(0, count);
}

Tensor ChannelZeroPoints(Tensor x, const Format& format) {
  const Shape shape = AlongAxis(x, format.channel_axis, std::ssize(format.channel_scales));
  return ToFloat(x.graph().Constant({kInt64, shape}, format.channel_zero_points));
}

Tensor Dequantize(Tensor x) {
  const Format& format = x.format();
  if (format.is_quant8() ||
      (format.is_per_channel() && !x->has_foreign_scales() && x.rank() <= kNnapiMaxRank)) {
    return Unary(ANEURALNETWORKS_DEQUANTIZE, x, kFloat32);
  }
  Tensor steps = Cast(x, Element::kFloat32);
  if (!format.channel_zero_points.empty()) steps = steps - ChannelZeroPoints(x, format);
  if (format.is_per_channel()) return Scale(steps, format.channel_scales, format.channel_axis);
  return Scale(steps, {&format.scale, 1}, 0);
}

Tensor Quantize(Tensor real, const Format& format) {
  Require(!format.is_per_channel(), "a result cannot be quantized per channel");
  if (format.is_quant8()) return Unary(ANEURALNETWORKS_QUANTIZE, real, format);
  const Tensor steps = Unary(NNSL_ROUND, real / real.graph().Float(format.scale), kFloat32);
  return Reinterpret(Cast(steps, format.element), {format, real.shape()});  // Cast saturates.
}

}  // namespace

Tensor Cast(Tensor x, Element element) {
  Require(x.element() != Element::kComplex64 && element != Element::kComplex64, "cannot convert ",
          x.type(), " to ", NameOf(element));
  if (x.element() == element || x.format().is_per_channel()) {
    x = Reinterpret(x, {{x.element()}, x.shape()});
  }
  if (x.element() == element) return x;
  if (const Tensor narrow = TryNarrow(x)) return Cast(narrow, element);
  if (element == Element::kInt64 && x.format().element_size() < 4 && !x.format().is_float()) {
    x = Cast(x, Element::kInt32);  // So that TryNarrow can find it again.
  }
  const Opcode code = NnapiCasts(x.element(), element) ? Opcode(ANEURALNETWORKS_CAST) : NNSL_CAST;
  return x.graph().Add(code, {x}, {{element}, x.shape()});
}

Tensor ToFloat(Tensor x) {
  return x.format().is_quantized() ? Dequantize(x) : Cast(x, Element::kFloat32);
}

Tensor ToNumber(Tensor x) {
  if (x.format().is_wide_integer()) return x;
  return x.format().is_float() || x.format().is_quantized() ? ToFloat(x) : Cast(x, Element::kInt32);
}

Tensor ToFloatOrQuant8(Tensor x) { return x.format().is_quant8() ? x : ToFloat(x); }

Tensor ToIndices(Tensor x) {
  Require(x.format().is_wide_integer() || x.format().is_small_integer(),
          "indices must be integers, not ", x.type());
  return Cast(x, Element::kInt32);
}

Tensor Convert(Tensor x, const Format& format) {
  if (x.format() == format) return x;
  // A file may leave the quantization off one side of an operator that only moves values.
  if (x.element() == format.element && !(x.format().is_quantized() && format.is_quantized())) {
    return Reinterpret(x, {format, x.shape()});
  }
  if (format.is_quantized()) return Quantize(ToFloat(x), format);
  return Cast(x.format().is_quantized() ? ToFloat(x) : x, format.element);
}

Tensor QuantizeChannels(Tensor real, const Format& format) {
  const Shape shape = AlongAxis(real, format.channel_axis, std::ssize(format.channel_scales));
  const Tensor scales = real.graph().Literal({kFloat32, shape}, format.channel_scales);
  Tensor steps = Unary(NNSL_ROUND, real / scales, kFloat32);
  if (!format.channel_zero_points.empty()) steps = steps + ChannelZeroPoints(real, format);
  return Reinterpret(Cast(steps, format.element), {format, real.shape()});  // Cast saturates.
}

Tensor AsSymmetricInt8(Tensor x) {
  return Reinterpret(x, {{Element::kInt8, x.format().scale}, x.shape()});
}

Tensor AsPairs(Tensor x) {
  Require(x.element() == Element::kComplex64, "expected complex numbers, not ", x.type());
  return Reinterpret(x, {kFloat32, x.shape().Inserting(-1, 2)});
}

Tensor FromPairs(Tensor pairs) {
  return Reinterpret(pairs, {{Element::kComplex64}, pairs.shape().Without(-1)});
}

Tensor Scale(Tensor x, std::span<const float> scales, int64_t axis) {
  const Shape shape = scales.size() == 1 ? Shape() : AlongAxis(x, axis, std::ssize(scales));
  return x * x.graph().Literal({kFloat32, shape}, scales);
}

Tensor TryNarrow(Tensor x) {
  if (x.element() != Element::kInt64) return {};
  if (x->is_constant()) {
    const std::span values(reinterpret_cast<const int64_t*>(x->data.data()), x.count());
    if (!std::ranges::all_of(values, std::in_range<int32_t, int64_t>)) return {};
    return x.graph().Ints({values.begin(), values.end()}, x.shape());
  }
  const Tensor source = x->SourceIf(NNSL_CAST);
  return source && source.element() == Element::kInt32 ? source : Tensor();
}

}  // namespace nnsl::tflite
