// Part of product.comp: each subgroup keeps a block of sums in a column of cooperative matrices.

#ifdef EIGHT_BIT
#define Factor int8_t
#else
#define Factor float16_t
#endif
#define LeftMatrix coopmat<Factor, gl_ScopeSubgroup, kMatrixRows, kMatrixDepth, gl_MatrixUseA>
#define RightMatrix coopmat<Factor, gl_ScopeSubgroup, kMatrixDepth, kMatrixColumns, gl_MatrixUseB>
#define SumMatrix \
  coopmat<Sum, gl_ScopeSubgroup, kMatrixRows, kMatrixColumns, gl_MatrixUseAccumulator>

const uint kMatricesPerBlock = kBlockRows / kMatrixRows;

SumMatrix block[kMatricesPerBlock];

void ClearBlock() {
  [[unroll]] for (uint i = 0; i < kMatricesPerBlock; ++i) block[i] = SumMatrix(0);
}

void MultiplyTiles() {
  const Unit unit = UnitAt(gl_SubgroupID);
  const uint quads = kMatrixDepth / 4;
  for (uint step = 0; step < kTileDepth / (kSlices * quads); ++step) {
    const uint quad = (step * kSlices + unit.slice) * quads;
    RightMatrix right;
    coopMatLoad(right, right_tile, unit.column * kBlockColumns * kTileStride + quad, kTileStride,
                gl_CooperativeMatrixLayoutColumnMajor);
    [[unroll]] for (uint i = 0; i < kMatricesPerBlock; ++i) {
      const uint row = unit.row * kBlockRows + i * kMatrixRows;
      LeftMatrix left;
      coopMatLoad(left, left_tile, row * kTileStride + quad, kTileStride,
                  gl_CooperativeMatrixLayoutRowMajor);
      block[i] = coopMatMulAdd(left, right, block[i]);
    }
  }
}

void ShareBlock() {
  const Unit unit = UnitAt(gl_SubgroupID);
  [[unroll]] for (uint i = 0; i < kMatricesPerBlock; ++i) {
    const uint row = unit.slice * kTileRows + unit.row * kBlockRows + i * kMatrixRows;
    coopMatStore(block[i], tile_sums, row * kTileColumns + unit.column * kBlockColumns,
                 kTileColumns, gl_CooperativeMatrixLayoutRowMajor);
  }
}
