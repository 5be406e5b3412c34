package org.nnsl;

/** A failure that nnsl reported. The message names the cause. */
public final class NnslException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int code;

  NnslException(int code, String message) {
    super(message);
    this.code = code;
  }

  /** One of NNAPI's result codes, such as 4 for ANEURALNETWORKS_BAD_DATA. */
  public int code() {
    return code;
  }
}
