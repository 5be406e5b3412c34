#include "plugins/vulkan/compiler/factors.h"

#include <bit>
#include <cstring>
#include <span>
#include <vector>

#include "hal/sdk/compiler/passes.h"

namespace nnsl::vulkan {
namespace {

// Lays the right factor out so that a tile's fetches are whole quads, side by side in memory.
template <typename To, typename From>
void PackQuads(const RightLayout& layout, const From* from, To zero, std::byte* entry) {
  auto* to = reinterpret_cast<To*>(entry);
  const int64_t quads_per_tap = CeilDivide(layout.channels, 4);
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

}  // namespace

void ReadRight(DispatchBuilder& dispatch, const RightLayout& right, bool as_half) {
  const bool packed = dispatch.input(1).is_constant();
  dispatch.Set(shader::kRightPacked, packed);
  dispatch.Set(shader::kRightColumnStride, right.column_stride());
  dispatch.Set(shader::kRightChannelStride, right.channel_stride());
  if (packed) {
    ReadPackedRight(dispatch, right, as_half);
  } else {
    dispatch.Read(1, right.channels % 4 == 0 && right.channel_stride() == 1);
  }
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

void ReadRealDepthwise(DispatchBuilder& dispatch) {
  const ir::Tensor& filter = dispatch.input(1);
  const ir::Tensor& bias = dispatch.input(2);
  const float input_scale = dispatch.input().scale;
  const auto pack = [&filter, &bias, input_scale](std::byte* entry) {
    auto* to = reinterpret_cast<float*>(entry);
    const auto append = [&](ir::Tensor constant, float factor) {
      constant.scale = 1;
      int64_t index = 0;
      for (const float value : ir::RealValues(constant)) {
        *to++ = value * (factor * filter.ScaleOf(static_cast<int>(index++ % filter.shape.back())));
      }
    };
    append(filter, 1);
    append(bias, input_scale);
  };
  const std::vector<ir::TensorId>& inputs = dispatch.node().inputs;
  dispatch.Set(shader::kDepthwiseSlot, dispatch.next_slot());
  dispatch.ReadPacked(
      {{Packing::kRealDepthwise, inputs[1], inputs[2], std::bit_cast<int32_t>(input_scale)},
       (filter.shape.count() + bias.shape.count()) * sizeof(float),
       pack},
      {.type = Type::kFloat32}, true);
}

}  // namespace nnsl::vulkan
