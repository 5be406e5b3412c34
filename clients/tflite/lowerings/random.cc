// Operators that draw random numbers. The numbers are further inputs, so drivers need no generator.
#include <cmath>
#include <limits>

#include "clients/tflite/error.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/arithmetic.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/movement.h"
#include "clients/tflite/tensor/sequential.h"

namespace nnsl::tflite {
namespace {

Tensor DrawFor(const Operator& op, Noise::Kind kind, const Shape& shape, int64_t stride = 0) {
  const auto& options = op.options<schema::RandomOptions>();
  const Noise noise{kind, op.graph().origin(), options.seed(), options.seed2(), stride};
  return op.translator().variables().AddDraw(noise, op.graph(), shape);
}

template <Noise::Kind kKind>
void RandomNumbers(const Operator& op) {
  op.SetOutput(DrawFor(op, kKind, op.integers(0)));
}

// A sample's class is the number of classes whose running sum of weights its point has reached.
void Multinomial(const Operator& op) {
  Graph& graph = op.graph();
  Tensor logits = ToFloat(op.input(0, 2));
  const Shape shape{logits.extent(0), op.integer(1)};
  Require(logits.extent(1) > 0, logits.type(), " has no class to draw");
  const Tensor is_finite = Compare(
      ANEURALNETWORKS_LESS, Unary(ANEURALNETWORKS_ABS, logits, kFloat32), graph.Float(INFINITY));
  logits = Select(is_finite, logits, graph.Float(std::numeric_limits<float>::lowest()));
  const Tensor top = Reduce(ANEURALNETWORKS_REDUCE_MAX, logits, {1}, true);
  const Tensor sums = RunningSum(Unary(ANEURALNETWORKS_EXP, logits - top, kFloat32), 1);

  // TensorFlow Lite moves its generator on by this many blocks for each four samples of a row.
  constexpr int64_t kBlocksPerFour = 2048;
  const int64_t stride = Shape{shape[0], (shape[1] + 3) / 4}.count() * kBlocksPerFour;
  const Tensor points = DrawFor(op, Noise::Kind::kFineUniform, shape, stride) *
                        Slice(sums, 1, {sums.extent(1) - 1, 1});
  const Tensor reached =
      Compare(ANEURALNETWORKS_LESS_EQUAL, ExpandAxis(sums, 1), ExpandAxis(points, 2));
  op.SetOutput(Reduce(ANEURALNETWORKS_REDUCE_SUM, Cast(reached, Element::kInt32), {2}, false));
}

constexpr Lowering kRandomLowerings[] = {
    {"MULTINOMIAL", Multinomial},
    {"RANDOM_STANDARD_NORMAL", RandomNumbers<Noise::Kind::kNormal>},
    {"RANDOM_UNIFORM", RandomNumbers<Noise::Kind::kUniform>},
};

}  // namespace

Family RandomFamily() { return {"Random numbers", kRandomLowerings}; }

}  // namespace nnsl::tflite
