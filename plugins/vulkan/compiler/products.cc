// Nodes that are matrix products. See shaders/product.comp.
#include <algorithm>
#include <limits>
#include <optional>

#include "hal/sdk/compiler/passes.h"
#include "plugins/vulkan/compiler/factors.h"
#include "plugins/vulkan/compiler/nodes.h"
#include "plugins/vulkan/compiler/patches.h"
#include "plugins/vulkan/compiler/tiling.h"

namespace nnsl::vulkan {
namespace {

using shader::Variant;

// Strides count elements.
struct Product {
  RightLayout right;
  int64_t rows = 1;
  int64_t left_batch_stride = 0;
  int64_t left_pixel_stride = 0;
  int64_t left_channel_stride = 1;
  int64_t output_batch_stride = 0;
  int64_t output_row_stride = 0;
  bool has_window = false;

  ProductSize size() const {
    return {right.batches, rows, right.columns, right.quads(), has_window};
  }
};

struct Arithmetic {
  Variant variant;
  Multiplier multiplier;
};

Arithmetic ChooseArithmetic(Type type, bool relaxed, const ProductSize& size,
                            const Capabilities& device) {
  const auto fills = [&](const std::optional<MatrixShape>& matrix) {
    return matrix && size.rows >= matrix->rows && size.columns >= matrix->columns &&
           size.quads * 4 >= matrix->depth;
  };
  if (IsQuantized(type)) {
    if (fills(device.int8_matrix)) return {Variant::kProductInt8Matrix, {4, device.int8_matrix}};
    return {device.packed_dot_product ? Variant::kProductInt8Dot : Variant::kProductInt8, {4}};
  }
  if ((type == Type::kFloat16 || relaxed) && fills(device.half_matrix)) {
    return {Variant::kProductHalfMatrix, {8, device.half_matrix}};
  }
  return {Variant::kProductFloat, {16}};
}

void BindFactors(DispatchBuilder& dispatch, const Product& product, Variant variant) {
  const RightLayout& right = product.right;
  dispatch.Set(shader::kHasWindow, product.has_window);
  dispatch.Set(shader::kColumns, right.columns);
  dispatch.Set(shader::kInputChannels, right.channels);

  dispatch.Set(shader::kLeftBatchStride, product.left_batch_stride);
  dispatch.Set(shader::kLeftPixelStride, product.left_pixel_stride);
  dispatch.Set(shader::kLeftChannelStride, product.left_channel_stride);
  dispatch.Read(0, right.channels % 4 == 0 && product.left_channel_stride == 1);

  ReadRight(dispatch, right, variant == Variant::kProductHalfMatrix);
  ReadBias(dispatch, right, right.columns % 4 == 0);
  ReadChannelScales(dispatch, right.columns % 4 == 0);
}

absl::Status LaunchTiles(DispatchBuilder& dispatch, const ProductSize& size,
                         const Arithmetic& arithmetic, const Tiling& tiling) {
  dispatch.Set(shader::kRows, size.rows);
  dispatch.Set(shader::kTileRows, tiling.rows);
  dispatch.Set(shader::kTileColumns, tiling.columns);
  dispatch.Set(shader::kTileDepth, tiling.depth);
  dispatch.Set(shader::kTileStride, tiling.stride);
  dispatch.Set(shader::kBlockRows, tiling.block_rows);
  dispatch.Set(shader::kBlockColumns, tiling.block_columns);
  dispatch.Set(shader::kSlices, tiling.slices);
  if (const std::optional<MatrixShape>& matrix = arithmetic.multiplier.matrix) {
    dispatch.Set(shader::kMatrixRows, matrix->rows);
    dispatch.Set(shader::kMatrixColumns, matrix->columns);
    dispatch.Set(shader::kMatrixDepth, matrix->depth);
    dispatch.RequireSubgroupSize(dispatch.device().subgroup_size);
  }
  return dispatch.LaunchGroups(
      arithmetic.variant, tiling.Groups(size), tiling.threads,
      CeilDivide(tiling.rows * tiling.columns * size.quads * 4, tiling.threads));
}

absl::Status Launch(DispatchBuilder& dispatch, const Product& product) {
  const ProductSize size = product.size();
  const Arithmetic arithmetic =
      ChooseArithmetic(dispatch.input().type, dispatch.relaxed(), size, dispatch.device());
  BindFactors(dispatch, product, arithmetic.variant);
  dispatch.Set(shader::kOutputBatchStride, product.output_batch_stride);
  dispatch.Set(shader::kOutputRowStride, product.output_row_stride);
  dispatch.Write(size.columns % 4 == 0);
  return LaunchTiles(dispatch, size, arithmetic,
                     ChooseTiling(size, arithmetic.multiplier, dispatch.device()));
}

Product ProductOfMatrices(const RightLayout& right, const Shape& output, bool transposed) {
  const int64_t rows = output.count() / (right.batches * right.columns);
  return {.right = right,
          .rows = rows,
          .left_batch_stride = rows * right.channels,
          .left_pixel_stride = transposed ? 1 : right.channels,
          .left_channel_stride = transposed ? rows : 1,
          .output_batch_stride = rows * right.columns,
          .output_row_stride = right.columns};
}

Product ProductOfDense(const ir::Graph& graph, const ir::Node& dense) {
  const Shape& filter = graph.input(dense, 1).shape;
  return ProductOfMatrices({.columns = filter[0], .channels = filter.count() / filter[0]},
                           graph.output(dense).shape, /*transposed=*/false);
}

// Each group is one batch of the product.
absl::Status LaunchConvolution(DispatchBuilder& dispatch, const ir::Window& window, int groups) {
  const Shape& filter = dispatch.input(1).shape;
  const RightLayout right = {groups, filter[0] / groups, filter.Product(1, 3), filter[3]};
  SetGeometry(dispatch, window);
  return Launch(dispatch, {.right = right,
                           .rows = dispatch.output().shape.Product(0, 3),
                           .left_batch_stride = right.channels,
                           .left_pixel_stride = right.channels * groups,
                           .output_batch_stride = right.columns,
                           .output_row_stride = filter[0],
                           .has_window = true});
}

// Whether shaders/product_patch.glsl can take this Depthwise node's input from this Dense node.
bool CanPair(const ir::Graph& graph, const ir::Node& dense, const ir::Node& depthwise) {
  constexpr int kLargestWindow = 7;  // Its taps are unrolled.
  const auto is_plain = [](const ir::WindowAxis& axis) {
    return axis.size <= kLargestWindow && axis.dilation < kMaxTileRows &&
           axis.stride <= axis.span() && axis.padding >= 0 && axis.padding < axis.span();
  };
  const ir::Window& window = depthwise.as<ir::Depthwise>()->window;
  const int64_t channels = graph.output(depthwise).shape.back();
  const size_t instructions =
      ir::ExpressionAsStored(graph, dense).code.size() + depthwise.expression.code.size();
  return is_plain(window.y) && is_plain(window.x) && channels % 4 == 0 &&
         channels == graph.input(dense, 1).shape[0] &&
         channels == graph.input(depthwise).shape.back() &&
         graph.input(depthwise, 1).is_constant() && graph.input(depthwise, 2).is_constant() &&
         dense.inputs.size() == 3 && depthwise.inputs.size() <= 4 &&
         instructions <= shader::kTableSize &&
         std::ranges::count(dense.expression.code, ir::Opcode::kLoad, &ir::Instruction::opcode) ==
             0;
}

struct Pairing {
  Arithmetic arithmetic;
  Patches patches;
  ProductSize size;
  Tiling tiling;
};

// The fastest way to do both nodes in one dispatch, or nothing if two dispatches are faster.
std::optional<Pairing> ChoosePairing(const ir::Graph& graph, const ir::Node& dense,
                                     const ir::Node& depthwise, bool relaxed,
                                     const Capabilities& device) {
  const ir::Tensor& image = graph.input(depthwise);
  const ir::Tensor& output = graph.output(depthwise);
  const ir::Window& window = depthwise.as<ir::Depthwise>()->window;
  ProductSize size = ProductOfDense(graph, dense).size();
  const Arithmetic arithmetic = ChooseArithmetic(graph.input(dense).type, relaxed, size, device);
  double least =
      ChooseTiling(size, arithmetic.multiplier, device).nanoseconds +
      EstimateTimeToMove(static_cast<int64_t>(2 * image.bytes() + output.bytes()), device);
  size.depthwise_taps = int64_t{window.y.size} * window.x.size;
  std::optional<Pairing> best;
  for (int64_t rows = 16; rows <= kMaxTileRows; rows *= 2) {
    const std::optional<Patches> patches = ChoosePatches(window, image.shape, output.shape, rows);
    if (!patches) continue;
    size.rows = image.shape[0] * patches->count() * rows;
    if (size.rows > std::numeric_limits<int32_t>::max()) continue;
    const auto tiling = ChooseTilingOfRows(rows, size, arithmetic.multiplier, device);
    if (!tiling || tiling->nanoseconds >= least) continue;
    least = tiling->nanoseconds;
    best = {arithmetic, *patches, size, *tiling};
  }
  return best;
}

}  // namespace

bool GainsByPairing(const ir::Graph& graph, const ir::Node& dense, const ir::Node& depthwise,
                    bool relaxed, const Capabilities& device) {
  return CanPair(graph, dense, depthwise) &&
         ChoosePairing(graph, dense, depthwise, relaxed, device).has_value();
}

absl::Status PlanPair(DispatchBuilder dispatch, const ir::Node& depthwise) {
  const auto [arithmetic, patches, size, tiling] =
      ChoosePairing(dispatch.graph(), dispatch.node(), depthwise, dispatch.relaxed(),
                    dispatch.device())
          .value();
  const Product product = ProductOfDense(dispatch.graph(), dispatch.node());
  BindFactors(dispatch, product, arithmetic.variant);

  dispatch.PassTo(depthwise);
  SetGeometry(dispatch, depthwise.as<ir::Depthwise>()->window);
  dispatch.Set(shader::kInputChannels, product.right.channels);
  dispatch.Set(shader::kFeedsDepthwise, true);
  dispatch.Set(shader::kPatchInputHeight, patches.y.inputs);
  dispatch.Set(shader::kPatchInputWidth, patches.x.inputs);
  dispatch.Set(shader::kPatchOutputHeight, patches.y.outputs);
  dispatch.Set(shader::kPatchOutputWidth, patches.x.outputs);
  ReadRealDepthwise(dispatch);
  dispatch.Write(/*aligned=*/true);
  return LaunchTiles(dispatch, size, arithmetic, tiling);
}

absl::Status PlanNode(const ir::Dense&, DispatchBuilder dispatch) {
  return Launch(dispatch, ProductOfDense(dispatch.graph(), dispatch.node()));
}

absl::Status PlanNode(const ir::MatMul& product, DispatchBuilder dispatch) {
  const Shape& output = dispatch.output().shape;
  const int64_t batches = output.Product(0, output.rank - 2);
  const RightLayout right = {
      .batches = batches,
      .columns = output.back(),
      .channels = dispatch.input(1).shape.count() / (batches * output.back()),
      .by_column = product.transpose_b,
  };
  return Launch(dispatch, ProductOfMatrices(right, output, product.transpose_a));
}

absl::Status PlanNode(const ir::Convolution& convolution, DispatchBuilder dispatch) {
  return LaunchConvolution(dispatch, convolution.window, convolution.groups);
}

absl::Status PlanNode(const ir::TransposedConvolution& convolution, DispatchBuilder dispatch) {
  dispatch.Set(shader::kTransposedWindow, true);
  return LaunchConvolution(dispatch, convolution.window, 1);
}

}  // namespace nnsl::vulkan
