package org.nnsl;

/** Where a tensor has its channels. The order is that of NnslLayout in nnsl/session.h. */
public enum Layout {
  /** [batch, ..., channels]: the model's own order, and the default. */
  CHANNELS_LAST,
  /** [batch, channels, ...]. */
  CHANNELS_FIRST
}
