package org.nnsl;

/** The type of a tensor's elements. The order is that of NnslElementType in nnsl/session.h. */
public enum ElementType {
  /** Such as strings. A model with one cannot run. */
  OTHER(1),
  FLOAT32(4),
  FLOAT16(2),
  INT8(1),
  UINT8(1),
  INT16(2),
  INT32(4),
  INT64(8),
  /** One byte, 0 or 1. */
  BOOL(1);

  private final int byteSize;

  ElementType(int byteSize) {
    this.byteSize = byteSize;
  }

  public int byteSize() {
    return byteSize;
  }
}
