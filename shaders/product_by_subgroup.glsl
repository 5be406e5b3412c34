// Part of product.comp: each subgroup keeps a block of sums in a grid of cooperative matrices.

#ifdef EIGHT_BIT
#define Factor int8_t
#else
#define Factor float16_t
#endif
#define LeftMatrix coopmat<Factor, gl_ScopeSubgroup, kMatrixRows, kMatrixDepth, gl_MatrixUseA>
#define RightMatrix coopmat<Factor, gl_ScopeSubgroup, kMatrixDepth, kMatrixColumns, gl_MatrixUseB>
#define SumMatrix \
  coopmat<Sum, gl_ScopeSubgroup, kMatrixRows, kMatrixColumns, gl_MatrixUseAccumulator>

const uint kMatricesDown = kBlockRows / kMatrixRows;
const uint kMatricesAcross = kBlockColumns / kMatrixColumns;

SumMatrix block[kMatricesDown * kMatricesAcross];

uint ColumnInLine(uint line) { return line; }

uint RowOf(Unit unit, uint i) { return unit.row * kBlockRows + i * kMatrixRows; }
uint ColumnOf(Unit unit, uint j) { return unit.column * kBlockColumns + j * kMatrixColumns; }

void ClearBlock() {
  [[unroll]] for (uint i = 0; i < kMatricesDown * kMatricesAcross; ++i) block[i] = SumMatrix(0);
}

void MultiplyTiles() {
  const Unit unit = UnitAt(gl_SubgroupID);
  const uint quads = kMatrixDepth / 4;
  [[unroll]] for (uint step = 0; step < kTileDepth / (kSlices * quads); ++step) {
    const uint depth = (step * kSlices + unit.slice) * quads;
    RightMatrix right[kMatricesAcross];
    [[unroll]] for (uint j = 0; j < kMatricesAcross; ++j) {
      coopMatLoad(right[j], right_tile, ColumnOf(unit, j) * kTileStride + depth, kTileStride,
                  gl_CooperativeMatrixLayoutColumnMajor);
    }
    [[unroll]] for (uint i = 0; i < kMatricesDown; ++i) {
      LeftMatrix left;
      coopMatLoad(left, left_tile, RowOf(unit, i) * kTileStride + depth, kTileStride,
                  gl_CooperativeMatrixLayoutRowMajor);
      [[unroll]] for (uint j = 0; j < kMatricesAcross; ++j) {
        const uint sums = i * kMatricesAcross + j;
        block[sums] = coopMatMulAdd(left, right[j], block[sums]);
      }
    }
  }
}

void ShareBlock() {
  const Unit unit = UnitAt(gl_SubgroupID);
  [[unroll]] for (uint i = 0; i < kMatricesDown; ++i) {
    const uint row = unit.slice * kTileRows + RowOf(unit, i);
    [[unroll]] for (uint j = 0; j < kMatricesAcross; ++j) {
      coopMatStore(block[i * kMatricesAcross + j], tile_sums,
                   row * kTileQuads + ColumnOf(unit, j) / 4, kTileQuads,
                   gl_CooperativeMatrixLayoutRowMajor);
    }
  }
}
