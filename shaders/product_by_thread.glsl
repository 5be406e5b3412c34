// Part of product.comp: each thread keeps a block of sums in registers. A block's rows and quads of
// columns are spread evenly over the tile, so that neighbouring threads use different banks.

const uint kBlockQuads = kBlockColumns / 4;

Sum4 block[kBlockRows * kBlockQuads];

// right_tile holds the first column of every quad, then the second, and so on.
uint ColumnInLine(uint line) { return line % kTileQuads * 4 + line / kTileQuads; }

uint RowOf(Unit unit, uint i) { return unit.row + i * (kTileRows / kBlockRows); }
uint QuadOf(Unit unit, uint j) { return unit.column + j * (kTileQuads / kBlockQuads); }

void ClearBlock() {
  [[unroll]] for (uint i = 0; i < kBlockRows * kBlockQuads; ++i) block[i] = Sum4(0);
}

void MultiplyTiles() {
  const Unit unit = UnitAt(gl_LocalInvocationIndex);
  for (uint step = 0; step < kTileDepth / kSlices; ++step) {
    const uint depth = step * kSlices + unit.slice;
    Quad right[kBlockColumns];
    [[unroll]] for (uint j = 0; j < kBlockColumns; ++j) {
      right[j] = right_tile[(j % 4 * kTileQuads + QuadOf(unit, j / 4)) * kTileStride + depth];
    }
    [[unroll]] for (uint i = 0; i < kBlockRows; ++i) {
      const Quad left = left_tile[RowOf(unit, i) * kTileStride + depth];
      [[unroll]] for (uint j = 0; j < kBlockColumns; ++j) {
        const uint sums = i * kBlockQuads + j / 4;
        block[sums][j % 4] = AddProducts(block[sums][j % 4], left, right[j]);
      }
    }
  }
}

void ShareBlock() {
  const Unit unit = UnitAt(gl_LocalInvocationIndex);
  [[unroll]] for (uint i = 0; i < kBlockRows; ++i) {
    const uint row = unit.slice * kTileRows + RowOf(unit, i);
    [[unroll]] for (uint j = 0; j < kBlockQuads; ++j) {
      tile_sums[row * kTileQuads + QuadOf(unit, j)] = block[i * kBlockQuads + j];
    }
  }
}
