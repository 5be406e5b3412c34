// The operations that only move elements.
#include <array>
#include <bit>
#include <vector>

#include "hal/ops/axis.h"
#include "hal/ops/concatenation.h"
#include "hal/ops/lookup.h"
#include "hal/ops/padding.h"
#include "hal/ops/reshape.h"
#include "hal/ops/slice.h"
#include "hal/sdk/compiler/builder.h"

namespace nnsl::ir {
namespace {

absl::Status LowerReshape(Builder& builder) {
  builder.Emit(Reshape{}, {builder.In()}, builder.Out());
  return absl::OkStatus();
}

// Back ends may hold the other types in another form, whose bits differ.
absl::Status CheckBitcast(Operation operation, const Capabilities& capabilities) {
  const Type from = operation.input(0).type();
  const Type to = operation.output(0).type();
  const auto is_plain = [](Type type) {
    return type == Type::kFloat32 || type == Type::kInt32 || type == Type::kInt64 ||
           type == Type::kInt16 || type == Type::kBool || type == Type::kUint8;
  };
  const bool taken = from == to || (capabilities.irregular && is_plain(from) && is_plain(to));
  return taken ? absl::OkStatus() : OpFailed("no change from ", from, " to ", to);
}

absl::Status LowerBitcast(Builder& builder) {
  const Operation operation = builder.operation();
  if (operation.input(0).type() == operation.output(0).type()) return LowerReshape(builder);
  builder.Emit(Retype{Retype::kBits}, {builder.In()}, builder.Out());
  return absl::OkStatus();
}

template <absl::StatusOr<TransposeParams> (*kDecode)(Operation)>
absl::Status LowerTranspose(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const TransposeParams params, kDecode(builder.operation()));
  builder.Permute(builder.In(), params, builder.Out());
  return absl::OkStatus();
}

void EmitSlice(Builder& builder, const std::array<SliceAxis, kMaxRank>& axes, TensorId output) {
  const Shape input = builder.tensor(builder.In()).shape;
  std::array<int64_t, kMaxRank> strides = DenseStrides(input);
  Shape counts;
  int64_t offset = 0;
  for (int axis = 0; axis < input.rank; ++axis) {
    counts.push_back(axes[axis].count);
    offset += axes[axis].begin * strides[axis];
    strides[axis] *= axes[axis].count == 1 ? 1 : axes[axis].stride;
  }
  builder.Emit(MakeCopy({counts.begin(), counts.end()}, strides, offset), {builder.In()}, output);
}

template <absl::StatusOr<SliceParams> (*kDecode)(Operation)>
absl::Status LowerSlice(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const SliceParams params, kDecode(builder.operation()));
  EmitSlice(builder, params.axes, builder.Out());
  return absl::OkStatus();
}

absl::Status LowerSplit(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const SplitParams params, DecodeSplit(builder.operation()));
  std::array<SliceAxis, kMaxRank> axes;
  for (int axis = 0; axis < params.output.rank; ++axis) axes[axis].count = params.output[axis];
  for (int part = 0; part < builder.operation().output_count(); ++part) {
    axes[params.axis].begin = part * params.output[params.axis];
    EmitSlice(builder, axes, builder.Out(part));
  }
  return absl::OkStatus();
}

// Each repeated axis needs two of a Copy's, so a tiling of high rank takes more than one.
absl::Status LowerTile(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const TileParams params, DecodeTile(builder.operation()));
  constexpr int kAxesAtOnce = (kMaxRank - 2) / 2;
  TensorId tiled = builder.In();
  for (int last = params.output.rank; last > 0; last -= kAxesAtOnce) {
    const int first = std::max(last - kAxesAtOnce, 0);
    Shape shape = builder.tensor(tiled).shape;
    std::vector<int32_t> extents = {static_cast<int32_t>(shape.Product(0, first))};
    std::vector<int64_t> strides = {shape.Product(first, shape.rank)};
    for (int axis = first; axis < last; ++axis) {
      extents.insert(extents.end(), {params.multiples[axis], shape[axis]});
      strides.insert(strides.end(), {0, shape.Product(axis + 1, shape.rank)});
      shape[axis] = params.output[axis];
    }
    extents.push_back(static_cast<int32_t>(shape.Product(last, shape.rank)));
    strides.push_back(1);
    tiled = builder.Emit(MakeCopy(extents, strides, 0), {tiled},
                         first == 0 ? builder.Out() : builder.graph().AddLike(tiled, shape));
  }
  return absl::OkStatus();
}

absl::Status LowerFill(Builder& builder) {
  const Tensor output = builder.tensor(builder.Out());
  const TensorId value = builder.graph().Add(
      {.type = output.type, .shape = {1}, .data = DecodeFillValue(builder.operation()).data()});
  builder.Emit(
      MakeCopy({output.shape.begin(), output.shape.end()}, std::array<int64_t, kMaxRank>{}, 0),
      {value}, builder.Out());
  return absl::OkStatus();
}

uint32_t BitsOf(float stored, Type type) {
  if (type == Type::kFloat32) return std::bit_cast<uint32_t>(stored);
  if (type == Type::kFloat16) return std::bit_cast<uint16_t>(static_cast<Half>(stored));
  const auto bits = static_cast<uint32_t>(static_cast<int32_t>(stored));
  return ElementBytes(type) == 1 ? bits & 0xFF : bits;
}

TensorId EmitPad(Builder& builder, const PadParams& params, TensorId output) {
  const Tensor input = builder.tensor(builder.In());
  if (input.shape.count() == 0) {
    return builder.Fill((params.value - static_cast<float>(input.zero_point)) * input.scale,
                        output);
  }
  if (input.shape == params.output) return builder.Emit(Reshape{}, {builder.In()}, output);
  const Pad::Kind kind = params.mode == PadMode::kConstant  ? Pad::kConstant
                         : params.mode == PadMode::kReflect ? Pad::kReflect
                                                            : Pad::kSymmetric;
  return builder.Emit(Pad{kind, params.before, BitsOf(params.value, input.type)}, {builder.In()},
                      output);
}

absl::Status LowerPad(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const PadParams params, DecodePad(builder.operation()));
  EmitPad(builder, params, builder.Out());
  return absl::OkStatus();
}

absl::Status LowerSpaceToBatch(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const SpaceToBatchParams params, DecodeSpaceToBatch(builder.operation()));
  const TensorId padded = builder.graph().AddLike(builder.In(), params.pad.output);
  builder.Permute(EmitPad(builder, params.pad, padded), params.transpose, builder.Out());
  return absl::OkStatus();
}

template <absl::StatusOr<ConcatenationParams> (*kDecode)(Operation)>
absl::Status LowerConcatenation(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const ConcatenationParams params, kDecode(builder.operation()));
  std::vector<TensorId> parts;
  for (int position = params.first; position < params.first + params.count; ++position) {
    TensorId part = builder.In(position);
    const Shape shape = builder.tensor(part).shape;
    if (shape.count() == 0) continue;
    if (!builder.tensor(part).SameEncoding(builder.tensor(builder.Out()))) {
      part = builder.Emit(MakeConversion(part, builder.graph().AddLike(builder.Out(), shape)));
    }
    if (shape.rank < params.output.rank) {
      part = builder.Emit(Reshape{}, {part},
                          builder.graph().AddLike(part, InsertAxis(shape, params.axis, 1)));
    }
    parts.push_back(part);
  }
  builder.Emit(Concatenate{params.axis}, std::move(parts), builder.Out());
  return absl::OkStatus();
}

absl::Status LowerGather(Builder& builder) {
  NNSL_ASSIGN_OR_RETURN(const GatherParams params, DecodeGather(builder.operation()));
  builder.Emit(Gather{{params.table.axis, params.table.axis + 1}},
               {builder.In(params.table_input), builder.In(params.indices_input)}, builder.Out());
  return absl::OkStatus();
}

absl::Status LowerGatherNd(Builder& builder) {
  builder.Emit(Gather{{0, builder.tensor(builder.In(1)).shape.back()}},
               {builder.In(0), builder.In(1)}, builder.Out());
  return absl::OkStatus();
}

constexpr Lowering kMovementLowerings[] = {
    {ANEURALNETWORKS_RESHAPE, LowerReshape},
    {ANEURALNETWORKS_SQUEEZE, LowerReshape},
    {ANEURALNETWORKS_EXPAND_DIMS, LowerReshape},
    {ExtensionCode(NNSL_BITCAST), LowerBitcast, CheckBitcast},
    {ANEURALNETWORKS_TRANSPOSE, LowerTranspose<DecodeTranspose>},
    {ANEURALNETWORKS_CHANNEL_SHUFFLE, LowerTranspose<DecodeChannelShuffle>},
    {ANEURALNETWORKS_DEPTH_TO_SPACE, LowerTranspose<DecodeDepthToSpace>},
    {ANEURALNETWORKS_SPACE_TO_DEPTH, LowerTranspose<DecodeSpaceToDepth>},
    {ANEURALNETWORKS_BATCH_TO_SPACE_ND, LowerTranspose<DecodeBatchToSpace>},
    {ANEURALNETWORKS_SLICE, LowerSlice<DecodeSlice>},
    {ANEURALNETWORKS_STRIDED_SLICE, LowerSlice<DecodeStridedSlice>},
    {ANEURALNETWORKS_REVERSE, LowerSlice<DecodeReverse>},
    {ANEURALNETWORKS_SPLIT, LowerSplit},
    {ANEURALNETWORKS_TILE, LowerTile},
    {ANEURALNETWORKS_FILL, LowerFill},
    {ANEURALNETWORKS_PAD, LowerPad, nullptr, true},
    {ANEURALNETWORKS_PAD_V2, LowerPad, nullptr, true},
    {ANEURALNETWORKS_MIRROR_PAD, LowerPad},
    {ANEURALNETWORKS_SPACE_TO_BATCH_ND, LowerSpaceToBatch, nullptr, true},
    {ANEURALNETWORKS_CONCATENATION, LowerConcatenation<DecodeConcatenation>, nullptr, true},
    {ANEURALNETWORKS_PACK, LowerConcatenation<DecodePack>},
    {ANEURALNETWORKS_GATHER, LowerGather},
    {ANEURALNETWORKS_EMBEDDING_LOOKUP, LowerGather},
    {ExtensionCode(NNSL_GATHER_ND), LowerGatherNd},
};

}  // namespace

std::span<const Lowering> MovementLowerings() { return kMovementLowerings; }

}  // namespace nnsl::ir
