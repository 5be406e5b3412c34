// Part of product.comp: a depthwise convolution of the product, which never leaves shared memory.
// Each tile of rows is one patch of an image, and neighbouring patches compute their overlap twice.
// The columns are a multiple of four, and there is one batch.

const uint kPatchesDown = (kOutputHeight + kPatchOutputHeight - 1) / kPatchOutputHeight;
const uint kPatchesAcross = (kOutputWidth + kPatchOutputWidth - 1) / kPatchOutputWidth;
const uint kDepthwiseTaps = kFeedsDepthwise ? kWindowHeight * kWindowWidth : 0;
const uint kDepthwiseQuads = kFeedsDepthwise ? (kDepthwiseTaps + 1) * kTileQuads : 1;
const uint kDepthwiseFetches = (kDepthwiseQuads + kThreads - 1) / kThreads;

vec4 depthwise_fetched[kDepthwiseFetches];
shared vec4 depthwise_weights[kDepthwiseQuads];

// Corners are (x, y).
struct Patch {
  uint image;
  uvec2 input_corner;
  uvec2 output_corner;
};

Patch PatchAt(Origin origin) {
  const uint number = origin.row / kTileRows;
  const uint band = number / kPatchesAcross;
  const uvec2 corner = uvec2(number % kPatchesAcross * kPatchOutputWidth,
                             band % kPatchesDown * kPatchOutputHeight);
  // The input patch is moved inside the image, since padding needs no computing.
  const ivec2 first = ivec2(corner * uvec2(kStrideX, kStrideY) - uvec2(kPaddingX, kPaddingY));
  const ivec2 room = ivec2(kInputWidth - kPatchInputWidth, kInputHeight - kPatchInputHeight);
  return Patch(band / kPatchesDown, uvec2(clamp(first, ivec2(0), room)), corner);
}

// The input pixel in a row of the tile.
uint PixelOfPatch(Origin origin, uint row) {
  const Patch here = PatchAt(origin);
  const uint y = here.input_corner.y + min(row / kPatchInputWidth, kPatchInputHeight - 1);
  return (here.image * kInputHeight + y) * kInputWidth + here.input_corner.x +
         row % kPatchInputWidth;
}

void FetchDepthwiseWeights(Origin origin) {
  [[unroll]] for (uint i = 0; i < kDepthwiseFetches; ++i) {
    const uint cell = min(i * kThreads + gl_LocalInvocationIndex, kDepthwiseQuads - 1);
    const uint column = min(origin.column + cell % kTileQuads * 4, kColumns - 4);
    depthwise_fetched[i] =
        LoadUnscaled(TensorAt(kDepthwiseSlot), cell / kTileQuads * kColumns + column + kLane);
  }
}

// Computes and stores the output patch, once tile_sums holds real values. Every thread must call it.
void FinishPatch(Origin origin, uint quad, bool has_columns) {
  [[unroll]] for (uint i = 0; i < kDepthwiseFetches; ++i) {
    const uint cell = i * kThreads + gl_LocalInvocationIndex;
    if (cell < kDepthwiseQuads) depthwise_weights[cell] = depthwise_fetched[i];
  }
  barrier();
  const Patch here = PatchAt(origin);
  const uint pixels = has_columns ? kPatchOutputHeight * kPatchOutputWidth : 0;
  for (uint i = gl_LocalInvocationIndex / kTileQuads; i < pixels; i += kThreads / kTileQuads) {
    const uvec2 at = here.output_corner + uvec2(i % kPatchOutputWidth, i / kPatchOutputWidth);
    if (at.x >= kOutputWidth || at.y >= kOutputHeight) continue;
    vec4 sums = depthwise_weights[kDepthwiseTaps * kTileQuads + quad];
    [[unroll]] for (uint tap = 0; tap < kDepthwiseTaps; ++tap) {
      const uint y = at.y * kStrideY + tap / kWindowWidth * kDilationY - kPaddingY;
      const uint x = at.x * kStrideX + tap % kWindowWidth * kDilationX - kPaddingX;
      const uint row = (y - here.input_corner.y) * kPatchInputWidth + x - here.input_corner.x;
      const vec4 value = y < kInputHeight && x < kInputWidth
                             ? AsReals(tile_sums[row * kTileQuads + quad])
                             : vec4(0);
      sums = fma(value, depthwise_weights[tap * kTileQuads + quad], sums);
    }
    const uint pixel = (here.image * kOutputHeight + at.y) * kOutputWidth + at.x;
    Finish(Span(pixel * kColumns + origin.column + 4 * quad, 4), sums);
  }
}
