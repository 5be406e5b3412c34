// Kernels that only move elements. Most say where in the input each output element comes from.
#include <optional>

#include "hal/ops/concatenation.h"
#include "hal/ops/padding.h"
#include "hal/ops/reshape.h"
#include "hal/ops/slice.h"
#include "hal/ops/transpose.h"
#include "plugins/reference/index.h"
#include "plugins/reference/kernel.h"

namespace nnsl::reference {
namespace {

void CopyBytes(const Call& call) {
  const Input input = call.input(0);
  call.output().SetBytes(0, input.Bytes(0, input.count()));
}

void Rank(const Call& call) { call.output().SetInteger(0, call.operation().input(0).rank()); }

void Fill(std::span<const std::byte> value, const Call& call) {
  const Output output = call.output();
  for (int64_t i = 0, count = output.count(); i < count; ++i) output.SetBytes(i, value);
}

// With the output seen as `shape`, source(axis, coordinate) is the input's coordinate on that axis.
template <typename Source>
void CopyByAxis(const Call& call, const Shape& shape, const Source& source) {
  const Input input = call.input(0);
  const Shape input_shape = input.shape();
  const Output output = call.output();
  ForEachIndex(shape, [&](int64_t to, Index index) {
    for (int axis = 0; axis < shape.rank; ++axis) index[axis] = source(axis, index[axis]);
    output.Copy(to, input, Offset(input_shape, index));
  });
}

void Slice(const SliceParams& params, const Call& call) {
  Shape counts = call.input(0).shape();
  for (int axis = 0; axis < counts.rank; ++axis) counts[axis] = params.axes[axis].count;
  CopyByAxis(call, counts, [&](int axis, int32_t i) {
    return params.axes[axis].begin + i * params.axes[axis].stride;
  });
}

void Tile(const TileParams& params, const Call& call) {
  const Shape input = call.input(0).shape();
  CopyByAxis(call, params.output, [&](int axis, int32_t i) { return i % input[axis]; });
}

// Calls visit(offset in the output, offset in the input) for each element.
template <typename Visit>
void ForEachTransposed(const TransposeParams& params, const Visit& visit) {
  Shape permuted = params.input;
  for (int axis = 0; axis < permuted.rank; ++axis)
    permuted[axis] = params.input[params.permutation[axis]];
  ForEachIndex(permuted, [&](int64_t to, const Index& index) {
    Index source = {};
    for (int axis = 0; axis < permuted.rank; ++axis) source[params.permutation[axis]] = index[axis];
    visit(to, Offset(params.input, source));
  });
}

void Transpose(const TransposeParams& params, const Call& call) {
  const Input input = call.input(0);
  const Output output = call.output();
  ForEachTransposed(params, [&](int64_t to, int64_t from) { output.Copy(to, input, from); });
}

// The offset in the input of an element of the padded tensor, unless it is a constant.
std::optional<int64_t> Unpad(const PadParams& params, const Shape& input, int64_t offset) {
  Index index = {};
  for (int axis = input.rank - 1; axis >= 0; offset /= params.output[axis--]) {
    int64_t at = offset % params.output[axis] - params.before[axis];
    const int64_t last = input[axis] - 1;
    if (at < 0 || at > last) {
      if (params.mode == PadMode::kConstant) return std::nullopt;
      const int repeat = params.mode == PadMode::kSymmetric ? 1 : 0;
      at = at < 0 ? -at - repeat : 2 * last - at + repeat;
    }
    index[axis] = static_cast<int32_t>(at);
  }
  return Offset(input, index);
}

// output[to] = padded input[from].
void CopyPadded(const PadParams& params, const Input& input, int64_t from, const Output& output,
                int64_t to) {
  if (const std::optional<int64_t> source = Unpad(params, input.shape(), from)) {
    output.Copy(to, input, *source);
  } else {
    output.SetStored(to, params.value);
  }
}

void Pad(const PadParams& params, const Call& call) {
  const Input input = call.input(0);
  const Output output = call.output();
  for (int64_t i = 0, count = output.count(); i < count; ++i)
    CopyPadded(params, input, i, output, i);
}

void SpaceToBatch(const SpaceToBatchParams& params, const Call& call) {
  const Input input = call.input(0);
  const Output output = call.output();
  ForEachTransposed(params.transpose, [&](int64_t to, int64_t from) {
    CopyPadded(params.pad, input, from, output, to);
  });
}

// Seen as matrices of as many rows, the parts lie side by side in the whole.
void Concatenate(const ConcatenationParams& params, const Call& call) {
  const Output whole = call.output();
  const int64_t rows = params.output.Product(0, params.axis);
  const int64_t whole_length = whole.count() / rows;
  int64_t column = 0;
  for (int position = params.first; position < params.first + params.count; ++position) {
    const Input part = call.input(position);
    const int64_t length = part.count() / rows;
    for (int64_t row = 0; row < rows && length > 0; ++row) {
      whole.Copy(row * whole_length + column, part, row * length, length);
    }
    column += length;
  }
}

void Split(const SplitParams& params, const Call& call) {
  const Input whole = call.input(0);
  const int parts = call.operation().output_count();
  const int64_t rows = params.output.Product(0, params.axis);
  const int64_t length = params.output.count() / rows;
  for (int position = 0; position < parts; ++position) {
    const Output part = call.output(position);
    for (int64_t row = 0; row < rows; ++row) {
      part.Copy(row * length, whole, (row * parts + position) * length, length);
    }
  }
}

constexpr Kernel kMovementKernels[] = {
    {ANEURALNETWORKS_RESHAPE, Plain<CopyBytes>},
    {ANEURALNETWORKS_SQUEEZE, Plain<CopyBytes>},
    {ANEURALNETWORKS_EXPAND_DIMS, Plain<CopyBytes>},
    {ExtensionCode(NNSL_BITCAST), Plain<CopyBytes>},
    {ANEURALNETWORKS_RANK, Plain<Rank>},
    {ANEURALNETWORKS_FILL, Decoded<DecodeFillValue, Fill>},
    {ANEURALNETWORKS_SLICE, Decoded<DecodeSlice, Slice>},
    {ANEURALNETWORKS_STRIDED_SLICE, Decoded<DecodeStridedSlice, Slice>},
    {ANEURALNETWORKS_REVERSE, Decoded<DecodeReverse, Slice>},
    {ANEURALNETWORKS_TILE, Decoded<DecodeTile, Tile>},
    {ANEURALNETWORKS_TRANSPOSE, Decoded<DecodeTranspose, Transpose>},
    {ANEURALNETWORKS_CHANNEL_SHUFFLE, Decoded<DecodeChannelShuffle, Transpose>},
    {ANEURALNETWORKS_DEPTH_TO_SPACE, Decoded<DecodeDepthToSpace, Transpose>},
    {ANEURALNETWORKS_SPACE_TO_DEPTH, Decoded<DecodeSpaceToDepth, Transpose>},
    {ANEURALNETWORKS_BATCH_TO_SPACE_ND, Decoded<DecodeBatchToSpace, Transpose>},
    {ANEURALNETWORKS_SPACE_TO_BATCH_ND, Decoded<DecodeSpaceToBatch, SpaceToBatch>},
    {ANEURALNETWORKS_PAD, Decoded<DecodePad, Pad>},
    {ANEURALNETWORKS_PAD_V2, Decoded<DecodePad, Pad>},
    {ANEURALNETWORKS_MIRROR_PAD, Decoded<DecodePad, Pad>},
    {ANEURALNETWORKS_CONCATENATION, Decoded<DecodeConcatenation, Concatenate>},
    {ANEURALNETWORKS_PACK, Decoded<DecodePack, Concatenate>},
    {ANEURALNETWORKS_SPLIT, Decoded<DecodeSplit, Split>},
};

}  // namespace

std::span<const Kernel> MovementKernels() { return kMovementKernels; }

}  // namespace nnsl::reference
