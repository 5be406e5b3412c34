// Part of product.comp: zero points. The tiles multiply stored values, and
//
//   sum (a - p)(b - q)  =  sum ab  -  q sum a  -  p sum (b - q).
//
// The last term is part of the bias unless kSumColumns. A thread's fetches stay in the same rows
// and columns from tile to tile, so it keeps their sums in registers until the end.

#ifdef EIGHT_BIT

const uint kOnes = 0x01010101;

int row_parts[kLeftFetches];
int column_parts[kRightFetches];
shared int row_sums[kTileRows];
shared int column_sums[kTileColumns];

int SignedZeroPoint(uint slot) {
  return kTensorZeroPoint[slot] - (kTensorFormat[slot] == kUint8 ? 128 : 0);
}

bool SumsRows() { return SignedZeroPoint(kFilterSlot) != 0; }

void ClearLineSums() {
  [[unroll]] for (uint i = 0; i < kLeftFetches; ++i) row_parts[i] = 0;
  [[unroll]] for (uint i = 0; i < kRightFetches; ++i) column_parts[i] = 0;
  const uint thread = gl_LocalInvocationIndex;
  for (uint i = thread; SumsRows() && i < kTileRows; i += kThreads) row_sums[i] = 0;
  for (uint i = thread; kSumColumns && i < kTileColumns; i += kThreads) column_sums[i] = 0;
}

void CountLeft(uint fetch, Quad quad) {
  row_parts[fetch] = AddProducts(row_parts[fetch], quad, kOnes);
}

void CountRight(uint fetch, Quad quad) {
  column_parts[fetch] =
      AddProducts(column_parts[fetch], quad, kOnes) - 4 * SignedZeroPoint(kFilterSlot);
}

void ShareLineSums() {
  [[unroll]] for (uint i = 0; i < kLeftFetches; ++i) {
    const uvec2 cell = LeftCell(i);
    if (SumsRows() && InTile(cell, kTileRows)) atomicAdd(row_sums[cell.x], row_parts[i]);
  }
  [[unroll]] for (uint i = 0; i < kRightFetches; ++i) {
    const uvec2 cell = RightCell(i);
    if (kSumColumns && InTile(cell, kTileColumns)) {
      atomicAdd(column_sums[ColumnInLine(cell.x)], column_parts[i]);
    }
  }
}

// For the quad at this row and column of the tile.
Sum4 ZeroPointTerms(uint row, uint column) {
  ivec4 terms = ivec4(SumsRows() ? -SignedZeroPoint(kFilterSlot) * row_sums[row] : 0);
  [[unroll]] for (uint lane = 0; lane < 4; ++lane) {
    if (kSumColumns) terms[lane] -= SignedZeroPoint(kInputSlot) * column_sums[column + lane];
  }
  return terms;
}

#else

void ClearLineSums() {}
void CountLeft(uint fetch, Quad quad) {}
void CountRight(uint fetch, Quad quad) {}
void ShareLineSums() {}
Sum4 ZeroPointTerms(uint row, uint column) { return vec4(0); }

#endif
