// Every matrix product and convolution but the depthwise one, as a tiled product whose left matrix
// is gathered from the image on the way to shared memory.
//
// The depth is counted in quads of channels, and no quad spans two taps. A workgroup fetches the
// next pair of tiles into registers while it multiplies the present one. At the end its sums pass
// through shared memory, where the slices are added up and the epilogue runs on whole quads.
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

shared Quad left_tile[kTileRows * kTileStride];
shared Quad right_tile[kTileColumns * kTileStride];
shared Sum tile_sums[kSlices * kTileRows * kTileColumns];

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

// Both define ClearBlock, MultiplyTiles, and ShareBlock, which fills tile_sums.
#ifdef COOPERATIVE
#include "product_by_subgroup.glsl"
#else
#include "product_by_thread.glsl"
#endif

const uint kQuadsPerTap = (kInputChannels + 3) / 4;
const uint kDepthQuads = kWindowHeight * kWindowWidth * kQuadsPerTap;
const uint kLeftFetches = (kTileRows * kTileDepth + kThreads - 1) / kThreads;
const uint kRightFetches = (kTileColumns * kTileDepth + kThreads - 1) / kThreads;

// Where the workgroup's tile begins.
struct Origin {
  uint batch;
  uint row;
  uint column;
};

// The input position that a tap reads along one axis. For padding, it is past the extent.
uint Source(uint position, uint tap, uint stride, uint dilation, uint padding) {
  if (!kTransposedWindow) return position * stride + tap * dilation - padding;
  const uint scaled = position + padding - tap * dilation;
  return int(scaled) >= 0 && scaled % stride == 0 ? scaled / stride : ~0u;
}

Quad FetchLeft(uint batch, uint row, uint quad) {
  const uint tap = quad / kQuadsPerTap;
  const uint channel = quad % kQuadsPerTap * 4;
  const uint line = row / kOutputWidth;
  const uint y = Source(line % kOutputHeight, tap / kWindowWidth, kStrideY, kDilationY, kPaddingY);
  const uint x = Source(row % kOutputWidth, tap % kWindowWidth, kStrideX, kDilationX, kPaddingX);
  const Tensor tensor = TensorAt(kInputSlot);
  if (row >= kRows || quad >= kDepthQuads || y >= kInputHeight || x >= kInputWidth) {
    return ZeroQuad(tensor);
  }
  const uint pixel = (line / kOutputHeight * kInputHeight + y) * kInputWidth + x;
  const uint first =
      batch * kLeftBatchStride + pixel * kLeftPixelStride + channel * kLeftChannelStride;
  return LoadQuad(tensor, first, kLeftChannelStride, CountBelow(channel, kInputChannels));
}

Quad FetchRight(uint batch, uint column, uint quad) {
  const Tensor tensor = TensorAt(kFilterSlot);
  if (column >= kColumns || quad >= kDepthQuads) return ZeroQuad(tensor);
  const uint channel = quad % kQuadsPerTap * 4;
  const uint depth = quad / kQuadsPerTap * kInputChannels + channel;
  const uint matrix = kColumns * kWindowHeight * kWindowWidth * kInputChannels;
  const uint first =
      kRightPacked ? ((batch * kDepthQuads + quad) * kColumns + column) * 4
                   : batch * matrix + column * kRightColumnStride + depth * kRightChannelStride;
  return LoadQuad(tensor, first, kRightPacked ? 1 : kRightChannelStride,
                  kRightPacked ? 4 : CountBelow(channel, kInputChannels));
}

// The row (or column) and the quad of a tile that this thread's fetch number `fetch` is for.
// Neighbouring threads take what is adjacent in memory.
uvec2 Cell(uint fetch, uint lines, bool along_depth) {
  const uint index = fetch * kThreads + gl_LocalInvocationIndex;
  return along_depth ? uvec2(index / kTileDepth, index % kTileDepth)
                     : uvec2(index % lines, index / lines);
}
uvec2 LeftCell(uint fetch) { return Cell(fetch, kTileRows, kLeftChannelStride == 1); }
uvec2 RightCell(uint fetch) {
  return Cell(fetch, kTileColumns, !kRightPacked && kRightChannelStride == 1);
}

// False for the spare fetches of a tile that has fewer cells than the workgroup has threads.
bool InTile(uvec2 cell, uint lines) {
  return lines * kTileDepth >= kThreads || (cell.x < lines && cell.y < kTileDepth);
}

#include "product_zero_points.glsl"

void SumTile(Origin origin) {
  ClearBlock();
  ClearLineSums();
  for (uint start = 0;; start += kTileDepth) {
    Quad left[kLeftFetches];
    Quad right[kRightFetches];
    [[unroll]] for (uint i = 0; i < kLeftFetches; ++i) {
      left[i] = FetchLeft(origin.batch, origin.row + LeftCell(i).x, start + LeftCell(i).y);
    }
    [[unroll]] for (uint i = 0; i < kRightFetches; ++i) {
      right[i] = FetchRight(origin.batch, origin.column + RightCell(i).x, start + RightCell(i).y);
    }
    if (start != 0) MultiplyTiles();
    if (start >= kDepthQuads) break;
    barrier();
    [[unroll]] for (uint i = 0; i < kLeftFetches; ++i) {
      const uvec2 cell = LeftCell(i);
      if (InTile(cell, kTileRows)) left_tile[cell.x * kTileStride + cell.y] = left[i];
      CountLeft(i, left[i]);
    }
    [[unroll]] for (uint i = 0; i < kRightFetches; ++i) {
      const uvec2 cell = RightCell(i);
      if (InTile(cell, kTileColumns)) right_tile[cell.x * kTileStride + cell.y] = right[i];
      CountRight(i, right[i]);
    }
    barrier();
  }
  ShareBlock();
  ShareLineSums();
  barrier();
}

void StoreTile(Origin origin) {
  [[dont_unroll]] for (uint cell = 4 * gl_LocalInvocationIndex; cell < kTileRows * kTileColumns;
                       cell += 4 * kThreads) {
    const uint row = origin.row + cell / kTileColumns;
    const uint column = origin.column + cell % kTileColumns;
    if (row >= kRows || column >= kColumns) continue;
    Sum4 sums = ZeroPointTerms(cell / kTileColumns, cell % kTileColumns);
    for (uint slice = 0; slice < kSlices; ++slice) {
      const uint first = slice * kTileRows * kTileColumns + cell;
      [[unroll]] for (uint lane = 0; lane < 4; ++lane) sums[lane] += tile_sums[first + lane];
    }
    const uint count = CountBelow(column, kColumns);
    const uvec4 channels = Lanes(Span(origin.batch * kColumns + column, count));
    if (kHasBias) sums += LoadSums(TensorAt(kBiasSlot), channels);
    Finish(Span(origin.batch * kOutputBatchStride + row * kOutputRowStride + column, count),
           vec4(sums) * ScaleOfSums(channels));
  }
}

void main() {
  const uint across = (kColumns + kTileColumns - 1) / kTileColumns;
  const uint down = (kRows + kTileRows - 1) / kTileRows;
  const uint tile = GroupIndex();
  const Origin origin = Origin(tile / (across * down), tile / across % down * kTileRows,
                               tile % across * kTileColumns);
  SumTile(origin);
  StoreTile(origin);
}
