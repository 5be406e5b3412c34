// Part of product.comp: each thread keeps a block of sums in registers. A block's rows and columns
// are spread evenly over the tile, so that neighbouring threads use different banks.

Sum block[kBlockRows * kBlockColumns];

uint RowOf(Unit unit, uint i) { return unit.row + i * (kTileRows / kBlockRows); }
uint ColumnOf(Unit unit, uint j) { return unit.column + j * (kTileColumns / kBlockColumns); }

void ClearBlock() {
  [[unroll]] for (uint i = 0; i < kBlockRows * kBlockColumns; ++i) block[i] = Sum(0);
}

void MultiplyTiles() {
  const Unit unit = UnitAt(gl_LocalInvocationIndex);
  for (uint step = 0; step < kTileDepth / kSlices; ++step) {
    const uint quad = step * kSlices + unit.slice;
    Quad right[kBlockColumns];
    [[unroll]] for (uint j = 0; j < kBlockColumns; ++j) {
      right[j] = right_tile[ColumnOf(unit, j) * kTileStride + quad];
    }
    [[unroll]] for (uint i = 0; i < kBlockRows; ++i) {
      const Quad left = left_tile[RowOf(unit, i) * kTileStride + quad];
      [[unroll]] for (uint j = 0; j < kBlockColumns; ++j) {
        block[i * kBlockColumns + j] = AddProducts(block[i * kBlockColumns + j], left, right[j]);
      }
    }
  }
}

void ShareBlock() {
  const Unit unit = UnitAt(gl_LocalInvocationIndex);
  [[unroll]] for (uint i = 0; i < kBlockRows; ++i) {
    const uint row = unit.slice * kTileRows + RowOf(unit, i);
    [[unroll]] for (uint j = 0; j < kBlockColumns; ++j) {
      tile_sums[row * kTileColumns + ColumnOf(unit, j)] = block[i * kBlockColumns + j];
    }
  }
}
