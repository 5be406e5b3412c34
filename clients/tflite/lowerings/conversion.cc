// Operators that change how numbers are stored.
#include "clients/tflite/tensor/conversion.h"

#include <algorithm>
#include <cmath>

#include "clients/tflite/error.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/arithmetic.h"
#include "clients/tflite/tensor/folding.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

// Setting the output converts it, and reading a constant makes it dense.
void ToOutputFormat(const Operator& op) { op.SetOutput(op.input(0)); }

// A model that was trained for quantization, but converted without it, rounds its weights this way.
void QuantizeElements(const Operator& op) {
  Require(!op.output_format().is_wide_integer(), "a result of ", NameOf(op.output_format().element),
          " is not supported");
  if (!op.output_format().is_per_channel())
    return op.SetOutput(op.input(0).format().is_wide_integer() ? op.real(0) : op.input(0));
  const Tensor rounded = QuantizeChannels(op.real(0), op.output_format());
  if (rounded->is_static) Fold({rounded});
  op.SetOutput(rounded);
}

void CastElements(const Operator& op) {
  const Element element = op.output_format().element;
  Tensor x = op.input(0);
  if (x.element() == Element::kComplex64) {
    op.SetOutput(element == x.element() ? x : Cast(Pick(AsPairs(x), -1, 0), element));
  } else if (element == Element::kComplex64) {
    x = op.real(0);
    op.SetOutput(FromPairs(Stack({x, op.graph().Zeros(x.type())}, -1)));
  } else {
    op.SetOutput(Cast(x, element));
  }
}

void Bitcast(const Operator& op) {
  const Tensor x = op.input(0);
  const int64_t from = x.format().element_size();
  const int64_t to = op.output_format().element_size();
  const Shape shape = from == to  ? x.shape()
                      : from > to ? x.shape().Inserting(-1, from / to)
                                  : x.shape().Without(-1);
  op.SetOutput(Reinterpret(x, {op.output_format(), shape}));
}

// Rounds to a grid from min to max, which is shifted so that 0 lies on it.
void FakeQuant(const Operator& op) {
  const auto& options = op.options<schema::FakeQuantOptions>();
  Require(options.num_bits() >= 2 && options.num_bits() <= 16 && options.min() < options.max(),
          "there is no grid of ", options.num_bits(), " bits from ", options.min(), " to ",
          options.max());
  const auto steps =
      static_cast<float>((1 << options.num_bits()) - (options.narrow_range() ? 2 : 1));
  const float scale = (options.max() - options.min()) / steps;
  const float zero = std::round(std::clamp(-options.min() / scale, 0.0f, steps));
  Graph& graph = op.graph();
  const Tensor low = graph.Float(-zero * scale);
  const Tensor clamped = Minimum(Maximum(op.real(0), low), graph.Float((steps - zero) * scale));
  const Tensor position = (clamped - low) * graph.Float(1 / scale) + graph.Float(0.5f);
  op.SetOutput(Unary(ANEURALNETWORKS_FLOOR, position, kFloat32) * graph.Float(scale) + low);
}

constexpr Lowering kConversionLowerings[] = {
    {"BITCAST", Bitcast},
    {"CAST", CastElements, "An integer that does not fit is an error; a float saturates."},
    {"DENSIFY", ToOutputFormat},
    {"DEQUANTIZE", ToOutputFormat},
    {"FAKE_QUANT", FakeQuant},
    {"QUANTIZE", QuantizeElements},
};

}  // namespace

Family ConversionFamily() { return {"Conversions", kConversionLowerings}; }

}  // namespace nnsl::tflite
