// Part of product.comp: which quads of the two factors each thread fetches. No load is behind a
// branch or used at once, so all of a tile's are under way together.

const uint kTaps = kHasWindow ? kWindowHeight * kWindowWidth : 1;
const uint kQuadsPerTap = (kInputChannels + 3) / 4;
const uint kDepthQuads = kTaps * kQuadsPerTap;
const uint kLeftFetches = (kTileRows * kTileDepth + kThreads - 1) / kThreads;
const uint kRightFetches = (kTileColumns * kTileDepth + kThreads - 1) / kThreads;

uvec4 left_words[kLeftFetches];
uvec4 right_words[kRightFetches];

// The line and the depth in a tile that this thread's fetch number `fetch` is for. Neighbouring
// threads take what is adjacent in memory.
uvec2 Cell(uint fetch, uint lines, bool along_depth) {
  const uint thread = gl_LocalInvocationIndex;
  const uint first = fetch * kThreads;
  const uint run = along_depth ? kTileDepth : lines;
  // All are powers of two, so the two parts never carry. Apart, the second is a constant.
  const uvec2 cell = uvec2(thread % run + first % run, thread / run + first / run);
  return along_depth ? cell.yx : cell;
}
uvec2 LeftCell(uint fetch) { return Cell(fetch, kTileRows, kLeftChannelStride == 1); }
uvec2 RightCell(uint fetch) {
  return Cell(fetch, kTileColumns, !kRightPacked && kRightChannelStride == 1);
}

// False for the spare fetches of a tile that has fewer cells than the workgroup has threads.
bool InTile(uvec2 cell, uint lines) {
  return lines * kTileDepth >= kThreads || (cell.x < lines && cell.y < kTileDepth);
}

// Elements that are safe to load, of which the first `count` are wanted.
struct Source {
  uvec4 indices;
  uint count;
};

Source SourceAt(bool wanted, uint first, uint stride, uint count) {
  return Source((wanted ? first + stride * Lanes(Span(0, count)) : uvec4(0)), wanted ? count : 0);
}

bool InDepth(uvec2 cell, uint lines, uint quad) {
  return InTile(cell, lines) && (kDepthQuads % kTileDepth == 0 || quad < kDepthQuads);
}

// The input position that a tap reads along one axis. For padding, it is past the extent.
uint Tapped(uint position, uint tap, uint stride, uint dilation, uint padding) {
  if (!kTransposedWindow) return position * stride + tap * dilation - padding;
  const uint scaled = position + padding - tap * dilation;
  return position + padding >= tap * dilation && scaled % stride == 0 ? scaled / stride : ~0u;
}

// Rows and columns past the end repeat the last, and their sums are dropped.
Source LeftSource(Origin origin, uint fetch, uint start) {
  const uvec2 cell = LeftCell(fetch);
  const uint quad = start + cell.y;
  const uint tap = kTaps == 1 ? 0 : quad / kQuadsPerTap;
  const uint channel = (quad - tap * kQuadsPerTap) * 4;
  const uint row = min(origin.row + cell.x, kRows - 1);
  bool wanted = InDepth(cell, kTileRows, quad);
  uint pixel = kFeedsDepthwise ? PixelOfPatch(origin, cell.x) : row;
  if (kHasWindow) {
    const uint line = row / kOutputWidth;
    const uint y = Tapped(line % kOutputHeight, tap / kWindowWidth, kStrideY, kDilationY, kPaddingY);
    const uint x = Tapped(row % kOutputWidth, tap % kWindowWidth, kStrideX, kDilationX, kPaddingX);
    wanted = wanted && y < kInputHeight && x < kInputWidth;
    pixel = (line / kOutputHeight * kInputHeight + y) * kInputWidth + x;
  }
  const uint first =
      origin.batch * kLeftBatchStride + pixel * kLeftPixelStride + channel * kLeftChannelStride;
  return SourceAt(wanted, first, kLeftChannelStride, CountBelow(channel, kInputChannels));
}

Source RightSource(Origin origin, uint fetch, uint start) {
  const uvec2 cell = RightCell(fetch);
  const uint quad = start + cell.y;
  const uint column = min(origin.column + ColumnInLine(cell.x), kColumns - 1);
  const bool wanted = InDepth(cell, kTileColumns, quad);
  if (kRightPacked) {
    return SourceAt(wanted, ((origin.batch * kDepthQuads + quad) * kColumns + column) * 4, 1, 4);
  }
  const uint channel = quad % kQuadsPerTap * 4;
  const uint depth = quad / kQuadsPerTap * kInputChannels + channel;
  const uint first = origin.batch * kColumns * kTaps * kInputChannels +
                     column * kRightColumnStride + depth * kRightChannelStride;
  return SourceAt(wanted, first, kRightChannelStride, CountBelow(channel, kInputChannels));
}

// Asks for the pair of tiles that begin at this depth.
void Fetch(Origin origin, uint start) {
  [[unroll]] for (uint i = 0; i < kLeftFetches; ++i) {
    left_words[i] = LoadWords(TensorAt(kInputSlot), LeftSource(origin, i, start).indices);
  }
  [[unroll]] for (uint i = 0; i < kRightFetches; ++i) {
    right_words[i] = LoadWords(TensorAt(kFilterSlot), RightSource(origin, i, start).indices);
  }
}
