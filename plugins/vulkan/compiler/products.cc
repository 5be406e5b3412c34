// Nodes that are matrix products. See shaders/product.comp.
#include <algorithm>
#include <cstring>
#include <optional>

#include "plugins/vulkan/compiler/nodes.h"
#include "plugins/vulkan/compiler/tiling.h"

namespace nnsl::vulkan {
namespace {

using shader::Variant;

// The right factor: `batches` matrices, one after another, of [taps * channels, columns].
struct RightLayout {
  int64_t batches = 1;
  int64_t columns = 1;
  int64_t taps = 1;
  int64_t channels = 1;
  bool by_column = true;  // Whether each column is contiguous, as in a filter.

  int64_t depth() const { return taps * channels; }
  int64_t quads() const { return taps * DivideUp(channels, 4); }
  int64_t column_stride() const { return by_column ? depth() : 1; }
  int64_t channel_stride() const { return by_column ? 1 : columns; }
  int64_t Index(int64_t batch, int64_t column, int64_t position) const {
    return batch * columns * depth() + column * column_stride() + position * channel_stride();
  }
};

// Strides count elements.
struct Product {
  RightLayout right;
  int64_t rows = 1;
  int64_t left_batch_stride = 0;
  int64_t left_pixel_stride = 0;
  int64_t left_channel_stride = 1;
  int64_t output_batch_stride = 0;
  int64_t output_row_stride = 0;
};

// Lays the right factor out so that a tile's fetches are whole quads, side by side in memory.
template <typename To, typename From>
void PackQuads(const RightLayout& layout, const From* from, To zero, std::byte* entry) {
  auto* to = reinterpret_cast<To*>(entry);
  const int64_t quads_per_tap = DivideUp(layout.channels, 4);
  for (int64_t batch = 0; batch < layout.batches; ++batch) {
    for (int64_t quad = 0; quad < layout.quads(); ++quad) {
      const int64_t channel = quad % quads_per_tap * 4;
      const int64_t position = quad / quads_per_tap * layout.channels + channel;
      for (int64_t column = 0; column < layout.columns; ++column) {
        for (int64_t lane = 0; lane < 4; ++lane) {
          *to++ = channel + lane < layout.channels
                      ? static_cast<To>(from[layout.Index(batch, column, position + lane)])
                      : zero;
        }
      }
    }
  }
}

void ReadPackedRight(DispatchBuilder& dispatch, const RightLayout& layout, bool as_half) {
  const ir::Tensor& right = dispatch.input(1);
  ir::Tensor format = right;
  if (as_half) format.type = Type::kFloat16;
  const auto pack = [&right, layout, as_half](std::byte* entry) {
    if (right.type == Type::kFloat16) {
      PackQuads<uint16_t>(layout, right.as<uint16_t>(), 0, entry);
    } else if (right.type != Type::kFloat32) {
      PackQuads(layout, right.as<uint8_t>(), static_cast<uint8_t>(right.zero_point), entry);
    } else if (as_half) {
      PackQuads<Half>(layout, right.as<float>(), 0, entry);
    } else {
      PackQuads<float>(layout, right.as<float>(), 0, entry);
    }
  };
  const size_t bytes =
      layout.batches * layout.quads() * layout.columns * 4 * ElementBytes(format.type);
  dispatch.ReadPacked({{as_half ? Packing::kHalfQuads : Packing::kQuads, dispatch.node().inputs[1],
                        layout.batches, layout.columns, layout.taps, layout.by_column},
                       bytes,
                       pack},
                      format, true);
}

// As in shaders/product_zero_points.glsl.
int32_t SignedZeroPoint(const ir::Tensor& tensor) {
  return tensor.zero_point - (tensor.type == Type::kUint8 ? 128 : 0);
}

// Binds a bias that includes the term for the left factor's zero point.
void ReadFoldedBias(DispatchBuilder& dispatch, const RightLayout& layout, bool aligned) {
  const bool has_bias = dispatch.node().has_filter();
  const int32_t* bias = has_bias ? dispatch.input(2).as<int32_t>() : nullptr;
  const ir::Tensor& right = dispatch.input(1);
  const int64_t zero_point = SignedZeroPoint(dispatch.input());
  const int64_t count = layout.batches * layout.columns;
  const auto pack = [=, &right](std::byte* entry) {
    for (int64_t i = 0; i < count; ++i) {
      int64_t sum = -layout.depth() * right.zero_point;
      for (int64_t position = 0; position < layout.depth(); ++position) {
        const int64_t index = layout.Index(i / layout.columns, i % layout.columns, position);
        sum += right.type == Type::kUint8 ? right.as<uint8_t>()[index] : right.as<int8_t>()[index];
      }
      // It wraps around as the shader's sums do, and the total comes out right.
      reinterpret_cast<int32_t*>(entry)[i] =
          static_cast<int32_t>((bias != nullptr ? bias[i] : 0) - zero_point * sum);
    }
  };
  const std::vector<ir::TensorId>& inputs = dispatch.node().inputs;
  dispatch.ReadPacked({{Packing::kFoldedBias, inputs[1], has_bias ? inputs[2] : -1, zero_point,
                        layout.batches, layout.columns, layout.by_column},
                       count * sizeof(int32_t),
                       pack},
                      {.type = Type::kInt32}, aligned);
}

void ReadBias(DispatchBuilder& dispatch, const RightLayout& layout, bool aligned) {
  const bool has_bias = dispatch.node().has_filter();
  const bool needs_term = SignedZeroPoint(dispatch.input()) != 0;
  const bool folds = needs_term && dispatch.input(1).is_constant() &&
                     (!has_bias || dispatch.input(2).is_constant());
  if (folds) {
    ReadFoldedBias(dispatch, layout, aligned);
  } else if (has_bias) {
    dispatch.Read(2, aligned);
  }
  dispatch.Set(shader::kHasBias, has_bias || folds);
  dispatch.Set(shader::kSumColumns, needs_term && !folds);
}

struct Arithmetic {
  Variant variant;
  int64_t quad_bytes;
  std::optional<MatrixShape> matrix;
};

Arithmetic ChooseArithmetic(const DispatchBuilder& dispatch, const ProductSize& size) {
  const Capabilities& device = dispatch.device();
  const auto fills = [&](const std::optional<MatrixShape>& matrix) {
    return matrix && size.rows >= matrix->rows && size.columns >= matrix->columns &&
           size.quads * 4 >= matrix->depth;
  };
  const Type type = dispatch.input().type;
  if (IsQuantized(type)) {
    if (fills(device.int8_matrix)) return {Variant::kProductInt8Matrix, 4, device.int8_matrix};
    return {device.packed_dot_product ? Variant::kProductInt8Dot : Variant::kProductInt8, 4};
  }
  if ((type == Type::kFloat16 || dispatch.relaxed()) && fills(device.half_matrix)) {
    return {Variant::kProductHalfMatrix, 8, device.half_matrix};
  }
  return {Variant::kProductFloat, 16};
}

void BindFactors(DispatchBuilder& dispatch, const Product& product, bool as_half) {
  const RightLayout& right = product.right;
  dispatch.Set(shader::kRows, product.rows);
  dispatch.Set(shader::kColumns, right.columns);
  dispatch.Set(shader::kInputChannels, right.channels);

  dispatch.Set(shader::kLeftBatchStride, product.left_batch_stride);
  dispatch.Set(shader::kLeftPixelStride, product.left_pixel_stride);
  dispatch.Set(shader::kLeftChannelStride, product.left_channel_stride);
  dispatch.Read(0, right.channels % 4 == 0 && product.left_channel_stride == 1);

  const bool packed = dispatch.input(1).is_constant();
  dispatch.Set(shader::kRightPacked, packed);
  dispatch.Set(shader::kRightColumnStride, right.column_stride());
  dispatch.Set(shader::kRightChannelStride, right.channel_stride());
  if (packed) {
    ReadPackedRight(dispatch, right, as_half);
  } else {
    dispatch.Read(1, right.channels % 4 == 0 && right.channel_stride() == 1);
  }

  const bool aligned = right.columns % 4 == 0;
  ReadBias(dispatch, right, aligned);
  ReadChannelScales(dispatch, aligned);
  dispatch.Set(shader::kOutputBatchStride, product.output_batch_stride);
  dispatch.Set(shader::kOutputRowStride, product.output_row_stride);
  dispatch.Write(aligned);
}

absl::Status Launch(DispatchBuilder& dispatch, const Product& product) {
  const ProductSize size = {product.right.batches, product.rows, product.right.columns,
                            product.right.quads()};
  const auto [variant, quad_bytes, matrix] = ChooseArithmetic(dispatch, size);
  BindFactors(dispatch, product, variant == Variant::kProductHalfMatrix);

  const Tiling tiling = ChooseTiling(size, quad_bytes, matrix, dispatch.device());
  dispatch.Set(shader::kTileRows, tiling.rows);
  dispatch.Set(shader::kTileColumns, tiling.columns);
  dispatch.Set(shader::kTileDepth, tiling.depth);
  dispatch.Set(shader::kTileStride, tiling.stride);
  dispatch.Set(shader::kBlockRows, tiling.block_rows);
  dispatch.Set(shader::kBlockColumns, tiling.block_columns);
  dispatch.Set(shader::kSlices, tiling.slices);
  if (matrix) {
    dispatch.Set(shader::kMatrixRows, matrix->rows);
    dispatch.Set(shader::kMatrixColumns, matrix->columns);
    dispatch.Set(shader::kMatrixDepth, matrix->depth);
    dispatch.RequireSubgroupSize(dispatch.device().subgroup_size);
  }
  return dispatch.LaunchGroups(
      variant, tiling.Groups(size), tiling.threads,
      DivideUp(tiling.rows * tiling.columns * size.quads * 4, tiling.threads));
}

// A plain matrix is an image of one row, under a window of one tap.
absl::Status LaunchMatrices(DispatchBuilder& dispatch, const RightLayout& right, bool transposed) {
  const int64_t rows = dispatch.output().shape.count() / (right.batches * right.columns);
  dispatch.Set(shader::kInputWidth, rows);
  dispatch.Set(shader::kOutputWidth, rows);
  return Launch(dispatch, {.right = right,
                           .rows = rows,
                           .left_batch_stride = rows * right.channels,
                           .left_pixel_stride = transposed ? 1 : right.channels,
                           .left_channel_stride = transposed ? rows : 1,
                           .output_batch_stride = rows * right.columns,
                           .output_row_stride = right.columns});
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
                           .output_row_stride = filter[0]});
}

}  // namespace

void ReadChannelScales(DispatchBuilder& dispatch, bool aligned) {
  const std::span<const float> scales = dispatch.input(1).channel_scales;
  if (scales.empty()) return;
  const auto pack = [=](std::byte* entry) {
    std::memcpy(entry, scales.data(), scales.size_bytes());
  };
  dispatch.Set(shader::kHasChannelScales, true);
  dispatch.ReadPacked(
      {{Packing::kChannelScales, dispatch.node().inputs[1]}, scales.size_bytes(), pack},
      {.type = Type::kFloat32}, aligned);
}

absl::Status PlanNode(const ir::Dense&, DispatchBuilder dispatch) {
  const Shape& filter = dispatch.input(1).shape;
  return LaunchMatrices(dispatch, {.columns = filter[0], .channels = filter.count() / filter[0]},
                        /*transposed=*/false);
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
  return LaunchMatrices(dispatch, right, product.transpose_a);
}

absl::Status PlanNode(const ir::Convolution& convolution, DispatchBuilder dispatch) {
  return LaunchConvolution(dispatch, convolution.window, convolution.groups);
}

absl::Status PlanNode(const ir::TransposedConvolution& convolution, DispatchBuilder dispatch) {
  dispatch.Set(shader::kTransposedWindow, true);
  return LaunchConvolution(dispatch, convolution.window, 1);
}

}  // namespace nnsl::vulkan
