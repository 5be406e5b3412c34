#include "hal/ops/transpose.h"

#include <bitset>
#include <string_view>

#include "absl/strings/str_join.h"
#include "hal/ops/arguments.h"
#include "hal/ops/axis.h"
#include "hal/ops/families.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

// An image cut into blocks has six axes: n and c as ever, h and w which count blocks, and y and x
// within a block. Each way of storing them is an order of those letters, for NHWC and for NCHW.
struct Blocks {
  int32_t n, h, y, w, x, c;
};
constexpr std::string_view kLetters = "nhywxc";
using Order = std::array<std::string_view, 2>;
constexpr Order kInSpace = {"nhywxc", "nchywx"};
constexpr Order kInDepth = {"nhwyxc", "nyxchw"};
constexpr Order kInBatch = {"yxnhwc", "yxnchw"};

TransposeParams MoveBlocks(const Blocks& blocks, const Order& from, const Order& to,
                           const Image& output) {
  const std::array extents = {blocks.n, blocks.h, blocks.y, blocks.w, blocks.x, blocks.c};
  const auto layout = static_cast<int>(output.layout);
  TransposeParams params = {.output = output.shape()};
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    params.input.push_back(extents[kLetters.find(from[layout][axis])]);
    params.permutation[axis] = static_cast<int>(from[layout].find(to[layout][axis]));
  }
  return params;
}

Image InSpace(const Blocks& b, Layout layout) {
  return {b.n, ToExtent(int64_t{b.h} * b.y), ToExtent(int64_t{b.w} * b.x), b.c, layout};
}

// `extent` for each pixel of a block.
int32_t PerBlock(const Blocks& blocks, int32_t extent) {
  return ToExtent(int64_t{ToExtent(int64_t{blocks.y} * blocks.x)} * extent);
}

struct BlockSize {
  int32_t y, x;
  int64_t area() const { return int64_t{y} * x; }
};

absl::StatusOr<BlockSize> DecodeBlockSize(Operation operation) {
  const Arguments arguments(operation);
  if (arguments.Has("block_size")) {
    NNSL_ASSIGN_OR_RETURN(const int32_t size, arguments.IntAtLeast("block_size", 1));
    return BlockSize{size, size};
  }
  NNSL_ASSIGN_OR_RETURN(const auto sizes, arguments.IntsOfShape("block_shape", {2}));
  if (sizes[0] < 1 || sizes[1] < 1)
    return BadData("a block of ", sizes[0], " by ", sizes[1], " is empty");
  return BlockSize{sizes[0], sizes[1]};
}

absl::StatusOr<Blocks> CutIntoBlocks(Operation operation, const Image& image) {
  NNSL_ASSIGN_OR_RETURN(const BlockSize size, DecodeBlockSize(operation));
  if (image.height % size.y != 0 || image.width % size.x != 0) {
    return BadData("an image of ", image.height, " by ", image.width,
                   " does not divide into blocks of ", size.y, " by ", size.x);
  }
  return Blocks{image.batches, image.height / size.y, size.y, image.width / size.x, size.x,
                image.depth};
}

// Each pixel of the image becomes a block, whose elements come out of `source`: n or c.
absl::StatusOr<TransposeParams> SpreadIntoSpace(Operation operation, int32_t Blocks::* source,
                                                std::string_view source_name, const Order& from) {
  const Image input = DecodeImage(operation);
  NNSL_ASSIGN_OR_RETURN(const BlockSize size, DecodeBlockSize(operation));
  Blocks blocks = {input.batches, input.height, size.y, input.width, size.x, input.depth};
  if (blocks.*source % size.area() != 0) {
    return BadData(source_name, " ", blocks.*source, " is not a multiple of the block's ",
                   size.area(), " pixels");
  }
  blocks.*source = static_cast<int32_t>(blocks.*source / size.area());
  return MoveBlocks(blocks, from, kInSpace, InSpace(blocks, input.layout));
}

constexpr std::array kTranspose = {kInputUpTo4, IntList("permutation").Omittable()};
constexpr std::array kShuffle = {kInputUpTo4, Int("groups"), Int("axis")};
constexpr std::array kSquareBlocks = {kImageInput, Int("block_size"), Defaulted(kLayout)};
constexpr std::array kBatchToSpace = {kImageInput, IntList("block_shape"), Defaulted(kLayout)};

template <auto kDecode>
constexpr Definition Permutation(Definition::Id id, FeatureLevelCode since,
                                 std::span<const Slot> inputs) {
  return {id, since, kReals, {inputs, kOutputLikeMain}, {}, InferFrom<kDecode>};
}

constexpr Definition kTransposeDefinitions[] = {
    Permutation<DecodeTranspose>(NNSL_NNAPI_ID(TRANSPOSE), kLevel2, kTranspose),
    Permutation<DecodeChannelShuffle>(NNSL_NNAPI_ID(CHANNEL_SHUFFLE), kLevel3, kShuffle),
    Permutation<DecodeDepthToSpace>(NNSL_NNAPI_ID(DEPTH_TO_SPACE), kLevel1, kSquareBlocks),
    Permutation<DecodeSpaceToDepth>(NNSL_NNAPI_ID(SPACE_TO_DEPTH), kLevel1, kSquareBlocks),
    Permutation<DecodeBatchToSpace>(NNSL_NNAPI_ID(BATCH_TO_SPACE_ND), kLevel2, kBatchToSpace),
};

}  // namespace

absl::StatusOr<TransposeParams> DecodeTranspose(Operation operation) {
  const Arguments arguments(operation);
  TransposeParams params = {.input = operation.input(0).shape()};
  const int rank = params.input.rank;
  std::span<const int32_t> listed;
  if (arguments.Has("permutation")) {
    NNSL_ASSIGN_OR_RETURN(listed, arguments.IntsOfShape("permutation", {rank}));
  }
  std::bitset<kMaxRank> seen;
  for (int axis = 0; axis < rank; ++axis) {
    const int source = listed.empty() ? rank - 1 - axis : listed[axis];
    if (source < 0 || source >= rank || seen[source]) {
      return BadData("[", absl::StrJoin(listed, ", "), "] is not a permutation");
    }
    seen.set(source);
    params.permutation[axis] = source;
    params.output.push_back(params.input[source]);
  }
  return params;
}

absl::StatusOr<TransposeParams> DecodeChannelShuffle(Operation operation) {
  const Arguments arguments(operation);
  const Shape input = operation.input(0).shape();
  NNSL_ASSIGN_OR_RETURN(const int axis, arguments.Axis(input.rank));
  NNSL_ASSIGN_OR_RETURN(const int32_t groups, arguments.IntAtLeast("groups", 1));
  if (input[axis] % groups != 0) {
    return BadData(input[axis], " channels do not divide into ", groups, " groups");
  }
  TransposeParams params = {.input = ReplaceAxis(input, axis, {groups, input[axis] / groups}),
                            .output = input};
  for (int i = 0; i < params.input.rank; ++i) params.permutation[i] = i;
  std::swap(params.permutation[axis], params.permutation[axis + 1]);
  return params;
}

absl::StatusOr<TransposeParams> DecodeDepthToSpace(Operation operation) {
  return SpreadIntoSpace(operation, &Blocks::c, "depth", kInDepth);
}

absl::StatusOr<TransposeParams> DecodeBatchToSpace(Operation operation) {
  return SpreadIntoSpace(operation, &Blocks::n, "batch size", kInBatch);
}

absl::StatusOr<TransposeParams> DecodeSpaceToDepth(Operation operation) {
  const Image input = DecodeImage(operation);
  NNSL_ASSIGN_OR_RETURN(const Blocks b, CutIntoBlocks(operation, input));
  return MoveBlocks(b, kInSpace, kInDepth, {b.n, b.h, b.w, PerBlock(b, b.c), input.layout});
}

absl::StatusOr<TransposeParams> DecodeSpaceToBatchBlocks(Operation operation, const Image& padded) {
  NNSL_ASSIGN_OR_RETURN(const Blocks b, CutIntoBlocks(operation, padded));
  return MoveBlocks(b, kInSpace, kInBatch, {PerBlock(b, b.n), b.h, b.w, b.c, padded.layout});
}

std::span<const Definition> TransposeDefinitions() { return kTransposeDefinitions; }

}  // namespace nnsl
