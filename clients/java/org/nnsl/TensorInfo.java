package org.nnsl;

import java.util.Arrays;

/** What an input or an output was like when it was asked for. It is dense and row-major. */
public final class TensorInfo {
  private final String name;
  private final String alias;
  private final ElementType type;
  private final Layout layout;
  private final int[] shape;
  private final int[] dynamicShape;
  private final long byteSize;
  private final float scale;
  private final int zeroPoint;
  private final boolean shapeVaries;

  // Called from native.c.
  private TensorInfo(byte[] name, byte[] alias, int type, int layout, int[] shape,
      int[] dynamicShape, long byteSize, float scale, int zeroPoint, boolean shapeVaries) {
    this.name = Native.decode(name);
    this.alias = Native.decode(alias);
    this.type = ElementType.values()[type];
    this.layout = Layout.values()[layout];
    this.shape = shape;
    this.dynamicShape = dynamicShape;
    this.byteSize = byteSize;
    this.scale = scale;
    this.zeroPoint = zeroPoint;
    this.shapeVaries = shapeVaries;
  }

  /** Its name in the file. */
  public String name() {
    return name;
  }

  /** Its name in the selected signature, or "". */
  public String alias() {
    return alias;
  }

  public ElementType type() {
    return type;
  }

  /** The order of both shapes. */
  public Layout layout() {
    return layout;
  }

  /** Until the session is prepared, an output has the file's shape. */
  public int[] shape() {
    return shape.clone();
  }

  /** The shape that the file declares, with -1 where it expects a resize. */
  public int[] dynamicShape() {
    return dynamicShape.clone();
  }

  /** Whether each run sets this output's shape. That is known once the session is prepared. */
  public boolean shapeVaries() {
    return shapeVaries;
  }

  public long byteSize() {
    return byteSize;
  }

  /** An element stands for (stored - zeroPoint) * scale. The scale is 0 if it is not quantized. */
  public float scale() {
    return scale;
  }

  public int zeroPoint() {
    return zeroPoint;
  }

  @Override
  public String toString() {
    return name + " " + type + " " + Arrays.toString(shape);
  }
}
