// Every matrix product and convolution but the depthwise one, as a tiled product whose left matrix
// is gathered from the image on the way to shared memory.
//
// The depth is counted in quads of channels, and no quad spans two taps. A workgroup fetches the
// next pair of tiles into registers while it multiplies the present one. At the end its sums pass
// through shared memory, where the slices are added up and the epilogue runs on whole quads. A
// depthwise convolution that follows can take them from there: see product_patch.glsl.
//
// Variants: EIGHT_BIT sums in int32, PACKED_DOT does that with the dot product instruction, and
// COOPERATIVE uses cooperative matrices, of float16 unless EIGHT_BIT.
#version 450

#ifdef PACKED_DOT
#extension GL_EXT_integer_dot_product : require
#endif
#ifdef COOPERATIVE
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#endif

#include "expression.glsl"
#include "filter.glsl"
#include "product_quad.glsl"

const uint kTileQuads = kTileColumns / 4;

shared Quad left_tile[kTileRows * kTileStride];
shared Quad right_tile[kTileColumns * kTileStride];
shared Sum4 tile_sums[kSlices * kTileRows * kTileQuads];

// A unit's block, counted in blocks, and its slice.
struct Unit {
  uint row;
  uint column;
  uint slice;
};

Unit UnitAt(uint index) {
  const uint across = kTileColumns / kBlockColumns;
  const uint down = kTileRows / kBlockRows;
  return Unit(index / across % down, index % across, index / (across * down));
}

// Both define ClearBlock, MultiplyTiles, ShareBlock, which fills tile_sums, and ColumnInLine, which
// says what a line of right_tile holds.
#ifdef COOPERATIVE
#include "product_by_subgroup.glsl"
#else
#include "product_by_thread.glsl"
#endif

// Where the workgroup's tile begins.
struct Origin {
  uint batch;
  uint row;
  uint column;
};

#include "product_patch.glsl"
#include "product_fetch.glsl"
#include "product_zero_points.glsl"

// Moves what Fetch got into the tiles.
void Deposit(Origin origin, uint start) {
  [[unroll]] for (uint i = 0; i < kLeftFetches; ++i) {
    const uvec2 cell = LeftCell(i);
    const Source source = LeftSource(origin, i, start);
    const Quad quad = ToQuad(TensorAt(kInputSlot), left_words[i], source.indices, source.count);
    if (InTile(cell, kTileRows)) left_tile[cell.x * kTileStride + cell.y] = quad;
    CountLeft(i, quad);
  }
  [[unroll]] for (uint i = 0; i < kRightFetches; ++i) {
    const uvec2 cell = RightCell(i);
    const Source source = RightSource(origin, i, start);
    const Quad quad = ToQuad(TensorAt(kFilterSlot), right_words[i], source.indices, source.count);
    if (InTile(cell, kTileColumns)) right_tile[cell.x * kTileStride + cell.y] = quad;
    CountRight(i, quad);
  }
}

void SumTile(Origin origin) {
  ClearBlock();
  ClearLineSums();
  Fetch(origin, 0);
  [[dont_unroll]] for (uint start = 0; start < kDepthQuads; start += kTileDepth) {
    if (start != 0) barrier();
    Deposit(origin, start);
    barrier();
    if (start + kTileDepth < kDepthQuads) Fetch(origin, start + kTileDepth);
    MultiplyTiles();
  }
  ShareBlock();
  ShareLineSums();
  barrier();
}

void main() {
  const uint across = (kColumns + kTileColumns - 1) / kTileColumns;
  const uint down = (kRows + kTileRows - 1) / kTileRows;
  const uint tile = GroupIndex();
  const Origin origin = Origin(tile / (across * down), tile / across % down * kTileRows,
                               tile % across * kTileColumns);

  // A thread finishes the same quad of columns in several rows. What it needs for that is asked for
  // first, and arrives while the sums are made.
  const uint quad = gl_LocalInvocationIndex % kTileQuads;
  const bool has_columns = origin.column + 4 * quad < kColumns;
  const uint column = has_columns ? origin.column + 4 * quad : 0;
  const Span columns = Span(column, CountBelow(column, kColumns));
  const uvec4 channels = origin.batch * kColumns + Lanes(columns);
  const Sum4 bias = kHasBias ? LoadSums(TensorAt(kBiasSlot), channels) : Sum4(0);
  const vec4 scale = ScaleOfSums(channels);
  if (kFeedsDepthwise) FetchDepthwiseWeights(origin);

  SumTile(origin);

  for (uint first = 0; first < kTileRows; first += kThreads / kTileQuads) {
    const uint row = first + gl_LocalInvocationIndex / kTileQuads;
    if (!has_columns || row >= kTileRows || origin.row + row >= kRows) break;
    Sum4 sums = bias + ZeroPointTerms(row, 4 * quad);
    for (uint slice = 0; slice < kSlices; ++slice) {
      sums += tile_sums[(slice * kTileRows + row) * kTileQuads + quad];
    }
    const vec4 result = vec4(sums) * scale;
    if (kFeedsDepthwise) {
      tile_sums[row * kTileQuads + quad] = AsSums(Evaluate(0, kFirstInstruction, columns, result));
    } else {
      const uint start = origin.batch * kOutputBatchStride + (origin.row + row) * kOutputRowStride;
      Finish(Span(start + column, columns.count), result);
    }
  }
  if (kFeedsDepthwise) FinishPatch(origin, quad, has_columns);
}
