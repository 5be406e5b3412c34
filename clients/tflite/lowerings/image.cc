// Pools, resizing, and moves between space, depth and batch.
#include "clients/tflite/error.h"
#include "clients/tflite/lowerings/fused_activation.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/lowerings/window.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

template <OperationCode kCode>
void Pool(const Operator& op) {
  const auto& options = op.options<schema::Pool2DOptions>();
  Tensor input = ToFloatOrQuant8(op.input(0, 4));
  if (kCode == ANEURALNETWORKS_L2_POOL_2D || input.format() != op.output_format()) {
    input = ToFloat(input);
  }
  const Window y(options.padding(), input.extent(1), options.filter_height(), options.stride_h());
  const Window x(options.padding(), input.extent(2), options.filter_width(), options.stride_w());
  op.SetOutput(op.graph().Add(kCode,
                              {input, x.before, x.after, y.before, y.after, x.stride, y.stride,
                               x.span, y.span, FuseCodeOf(options.activation())},
                              {input.format(), input.shape().With(1, y.output).With(2, x.output)}));
}

template <typename Options>
Tensor Resize(OperationCode code, Tensor x, const Integers& size, const Options& options) {
  Require(size.size() == 2, "the size must be a height and a width, not ", Shape(size));
  return x.graph().Add(
      code, {x, size[1], size[0], false, options.align_corners(), options.half_pixel_centers()},
      {x.format(), x.shape().With(1, size[0]).With(2, size[1])});
}

void ResizeBilinear(const Operator& op) {
  op.SetOutput(Resize(ANEURALNETWORKS_RESIZE_BILINEAR, ToFloatOrQuant8(op.input(0, 4)),
                      op.integers(1), op.options<schema::ResizeBilinearOptions>()));
}

void ResizeNearestNeighbor(const Operator& op) {
  op.SetOutput(MoveRows(op.input(0, 4), [&](Tensor x) {
    return Resize(ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR, x, op.integers(1),
                  op.options<schema::ResizeNearestNeighborOptions>());
  }));
}

// The number of blocks in an extent.
int64_t Blocks(int64_t extent, int64_t block) {
  Require(block > 0 && extent % block == 0, "blocks of ", block, " do not divide ", extent);
  return extent / block;
}

void SpaceToDepth(const Operator& op) {
  const int64_t block = op.options<schema::SpaceToDepthOptions>().block_size();
  op.SetOutput(MoveRows(op.input(0, 4), [&](Tensor x) {
    const Shape shape{x.extent(0), Blocks(x.extent(1), block), Blocks(x.extent(2), block),
                      Shape{x.extent(3), block, block}.count()};
    return op.graph().Add(ANEURALNETWORKS_SPACE_TO_DEPTH, {x, block}, {x.format(), shape});
  }));
}

void DepthToSpace(const Operator& op) {
  const int64_t block = op.options<schema::DepthToSpaceOptions>().block_size();
  op.SetOutput(MoveRows(op.input(0, 4), [&](Tensor x) {
    const Shape shape{x.extent(0), x.extent(1) * block, x.extent(2) * block,
                      Blocks(x.extent(3), block * block)};
    return op.graph().Add(ANEURALNETWORKS_DEPTH_TO_SPACE, {x, block}, {x.format(), shape});
  }));
}

// The operands of SPACE_TO_BATCH_ND or its reverse. A sequence counts as an image of width 1.
struct Blocking {
  explicit Blocking(const Operator& op)
      : is_sequence(op.input(0).rank() == 3),
        image(is_sequence ? ExpandAxis(op.input(0), 2) : op.input(0, 4)),
        block(op.integers(1)),
        margins(op.integers(2)) {
    const size_t axes = is_sequence ? 1 : 2;
    Require(block.size() == axes && margins.size() == 2 * axes, "the block ", Shape(block),
            " and the margins ", Shape(margins), " do not suit ", op.input(0).type());
    block.resize(2, 1);
    margins.resize(4, 0);
  }

  Tensor Result(Tensor x) const { return is_sequence ? DropAxis(x, 2) : x; }

  bool is_sequence;
  Tensor image;
  Integers block;
  Integers margins;  // Top, bottom, left and right.
};

void SpaceToBatch(const Operator& op) {
  const Blocking blocking(op);
  const Integers& block = blocking.block;
  const Integers& pad = blocking.margins;
  op.SetOutput(blocking.Result(MoveRows(blocking.image, [&](Tensor x) {
    const Shape shape{Shape{x.extent(0), block[0], block[1]}.count(),
                      Blocks(x.extent(1) + pad[0] + pad[1], block[0]),
                      Blocks(x.extent(2) + pad[2] + pad[3], block[1]), x.extent(3)};
    return op.graph().Add(ANEURALNETWORKS_SPACE_TO_BATCH_ND,
                          {x, op.graph().Ints(block), op.graph().Ints(pad, {2, 2})},
                          {x.format(), shape});
  })));
}

void BatchToSpace(const Operator& op) {
  const Blocking blocking(op);
  const Integers& block = blocking.block;
  const Integers& crop = blocking.margins;
  const Tensor whole = MoveRows(blocking.image, [&](Tensor x) {
    const Shape shape{Blocks(x.extent(0), block[0] * block[1]), x.extent(1) * block[0],
                      x.extent(2) * block[1], x.extent(3)};
    return op.graph().Add(ANEURALNETWORKS_BATCH_TO_SPACE_ND, {x, op.graph().Ints(block)},
                          {x.format(), shape});
  });
  op.SetOutput(blocking.Result(Slice(whole, {{0, whole.extent(0)},
                                             {crop[0], whole.extent(1) - crop[0] - crop[1]},
                                             {crop[2], whole.extent(2) - crop[2] - crop[3]},
                                             {0, whole.extent(3)}})));
}

constexpr Lowering kImageLowerings[] = {
    {"AVERAGE_POOL_2D", Pool<ANEURALNETWORKS_AVERAGE_POOL_2D>},
    {"BATCH_TO_SPACE_ND", BatchToSpace},
    {"DEPTH_TO_SPACE", DepthToSpace},
    {"L2_POOL_2D", Pool<ANEURALNETWORKS_L2_POOL_2D>},
    {"MAX_POOL_2D", Pool<ANEURALNETWORKS_MAX_POOL_2D>},
    {"RESIZE_BILINEAR", ResizeBilinear},
    {"RESIZE_NEAREST_NEIGHBOR", ResizeNearestNeighbor},
    {"SPACE_TO_BATCH_ND", SpaceToBatch},
    {"SPACE_TO_DEPTH", SpaceToDepth},
};

}  // namespace

Family ImageFamily() { return {"Pooling and resampling", kImageLowerings}; }

}  // namespace nnsl::tflite
