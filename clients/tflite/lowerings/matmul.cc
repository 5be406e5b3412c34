// Matrix products.
#include "clients/tflite/error.h"
#include "clients/tflite/lowerings/fused_activation.h"
#include "clients/tflite/lowerings/layer.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/arithmetic.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/folding.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

// `x` as rows of `depth` elements.
Tensor AsRows(Tensor x, int64_t depth) {
  Require(depth > 0 && x.count() % depth == 0, x.type(), " has no rows of ", depth);
  return Reshape(x, {x.count() / depth, depth});
}

// The input is [rows, depth], and the weights are [units, depth].
Tensor Multiply(const Layer& layer, FuseCode activation) {
  Graph& graph = layer.input.graph();
  const Shape shape{layer.input.extent(0), layer.weights.extent(0)};
  if (!layer.weights.format().is_per_channel()) {
    return graph.Add(ANEURALNETWORKS_FULLY_CONNECTED,
                     {layer.input, layer.weights, layer.bias, activation}, {layer.result, shape});
  }
  // Only NNAPI's convolutions take weights with a scale for each channel.
  const int64_t depth = layer.weights.extent(1);
  const Layer pixels{Reshape(layer.input, {1, 1, shape[0], depth}),
                     Reinterpret(layer.weights, {layer.weights.format(), {shape[1], 1, 1, depth}}),
                     layer.bias, layer.result};
  const Window y(schema::Padding::SAME, 1, 1, 1);
  const Window x(schema::Padding::SAME, shape[0], 1, 1);
  return Reshape(Convolve(ANEURALNETWORKS_CONV_2D, pixels, y, x, {}, activation), shape);
}

void FullyConnected(const Operator& op) {
  const auto& options = op.options<schema::FullyConnectedOptions>();
  Require(options.weights_format() == 0, "shuffled weights are not supported");
  const Tensor input = op.input(0);
  const Tensor weights = op.input(1, 2);
  Layer layer = ReadLayer(op, {}, 0);
  layer.input = AsRows(layer.input, weights.extent(1));
  if (IsHybrid(input, weights)) {
    layer.input = QuantizeRows(layer.input, options.asymmetric_quantize_inputs());
  }
  const Tensor product = Multiply(layer, FuseCodeOf(options.activation()));
  op.SetOutput(options.keep_num_dims() ? Reshape(product, input.shape().With(-1, weights.extent(0)))
                                       : product);
}

// A product with one constant matrix is a fully connected layer, whose weights drivers pack.
Tensor MultiplyByWeights(Tensor a, Tensor b, const Format& result,
                         const schema::BatchMatMulOptions& options) {
  const bool is_hybrid = IsHybrid(a, b);
  if (options.adj_x()) a = SwapAxes(a, -1, -2);
  b = Reshape(b, {b.extent(-2), b.extent(-1)});
  if (!options.adj_y()) b = SwapAxes(b, 0, 1);
  if (b.format().is_byte()) Fold({b});
  Require(a.extent(-1) == b.extent(1), "rows of ", a.extent(-1), " do not match columns of ",
          b.extent(1));
  a = AsRows(a, b.extent(1));
  if (is_hybrid) a = QuantizeRows(a, options.asymmetric_quantize_inputs());
  Layer layer{a, is_hybrid ? ToFloat(b) : b, {}, result};
  const Format bias =
      result.is_quant8() ? Format{Element::kInt32, a.format().scale * b.format().scale} : kFloat32;
  layer.bias = a.graph().Zeros({bias, {b.extent(0)}});
  return Multiply(layer, ANEURALNETWORKS_FUSED_NONE);
}

// NNAPI's operation neither broadcasts nor goes past rank 4.
Tensor MultiplyBatches(Tensor a, Tensor b, const TensorType& type,
                       const schema::BatchMatMulOptions& options) {
  const int64_t rank = type.shape.rank();
  const Shape batches = type.shape.Part(0, rank - 2);
  const auto folded = [&](const Shape& shape) {
    const Shape matrix = shape.Part(shape.rank() - 2, shape.rank());
    return Join(rank > kNnapiMaxRank ? Shape{batches.count()} : batches, matrix);
  };
  const auto spread = [&](Tensor x) {
    return Reshape(BroadcastTo(x, Join(batches, {x.extent(-2), x.extent(-1)})), folded(x.shape()));
  };
  return a.graph().Add(ANEURALNETWORKS_BATCH_MATMUL,
                       {spread(a), spread(b), options.adj_x(), options.adj_y()},
                       {type.format, folded(type.shape)});
}

void BatchMatMul(const Operator& op) {
  const auto& options = op.options<schema::BatchMatMulOptions>();
  Tensor a = op.input(0);
  Tensor b = op.input(1);
  const Shape matrix{a.extent(options.adj_x() ? -1 : -2), b.extent(options.adj_y() ? -2 : -1)};
  const auto batches = [](Tensor x) { return x.shape().Without(-1).Without(-1); };
  TensorType type{op.output_format(), Join(Broadcast(batches(a), batches(b)), matrix)};
  const bool has_weights = b->is_static && batches(b).count() == 1;

  const auto is_int8 = [](const Format& f) { return f.is_quant8() && f.element == Element::kInt8; };
  const bool is_int32 = type.format == kInt32;
  if (a.count() == 0 && b.count() == 0) return op.SetOutput(op.graph().Zeros(type));
  if (is_int32) {  // Products of bytes may have such a result too, which is their plain sum.
    for (Tensor* x : {&a, &b}) {
      const int64_t zero_point = x->format().zero_point;
      *x = ToIndices(*x);
      if (zero_point != 0) *x = *x - op.graph().Int(zero_point);
    }
  } else if (!(is_int8(a.format()) && is_int8(b.format()) && is_int8(type.format))) {
    a = ToFloat(a);
    if (!has_weights || !IsHybrid(op.input(0), b)) b = ToFloat(b);
    type.format = kFloat32;
  }
  const Tensor product = has_weights && !is_int32 ? MultiplyByWeights(a, b, type.format, options)
                                                  : MultiplyBatches(a, b, type, options);
  op.SetOutput(Reshape(product, type.shape));
}

constexpr Lowering kMatmulLowerings[] = {
    {"BATCH_MATMUL", BatchMatMul},
    {"FULLY_CONNECTED", FullyConnected, "No shuffled weights."},
};

}  // namespace

Family MatmulFamily() { return {"Matrix products", kMatmulLowerings}; }

}  // namespace nnsl::tflite
