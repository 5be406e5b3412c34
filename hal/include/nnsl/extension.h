/* nnsl's own extension: what ordinary models need and NNAPI lacks.
 *
 * A client names it like any vendor's, through ANeuralNetworksModel_getExtensionOperationType and
 * ANeuralNetworksModel_getExtensionOperandType. In a graph it always has the same prefix, and the
 * host validates its operations and infers their shapes as it does NNAPI's.
 *
 * Unless an operation says otherwise, its tensors have any rank from 1, none is optional, and its
 * one output has the type, quantization and shape of input 0. "Any tensor" leaves out only
 * TENSOR_QUANT8_SYMM_PER_CHANNEL. "Fails" means that the execution ends with an error.
 */
#ifndef NNSL_EXTENSION_H_
#define NNSL_EXTENSION_H_

#define NNSL_EXTENSION_NAME "org.nnsl.operations"
#define NNSL_EXTENSION_PREFIX 1

typedef enum NnslExtensionOperandCode {
  /* Signed 64-bit integers. The scale and the zero point are 0. */
  NNSL_TENSOR_INT64 = 0,
} NnslExtensionOperandCode;

typedef enum NnslExtensionOperationCode {
  /* The same bytes with another shape or type: RESHAPE without its limits.
   *   0: any tensor.
   *   1: TENSOR_INT32 [rank], the output's extents, each at least 1.
   * The output is any tensor with as many bytes as the input. */
  NNSL_BITCAST = 0,

  /* Converts each element. As in NNAPI's CAST, a quantized type stands for its stored integers.
   *   0: any tensor.
   * The output is any tensor of that shape. A boolean reads as 0 or 1, and all but 0 becomes true.
   * A float becomes an integer by rounding towards 0 and saturating; NaN gives 0. An integer that
   * does not fit the output's integer type fails. */
  NNSL_CAST = 1,

  /* x * P(x), where P is the cumulative standard normal distribution.
   *   0: TENSOR_FLOAT32.
   *   1: BOOL. If true, P(x) is taken as (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))) / 2. */
  NNSL_GELU = 2,

  /* The cosine.
   *   0: TENSOR_FLOAT32. */
  NNSL_COS = 3,

  /* The nearest integer, and of two the even one.
   *   0: TENSOR_FLOAT32. */
  NNSL_ROUND = 4,

  /* A function of two tensors, which broadcast as in ADD.
   *   0, 1: TENSOR_FLOAT32, TENSOR_INT32 or NNSL_TENSOR_INT64, both the same.
   *   2: INT32, an NnslFunction that takes that type.
   * The output has the broadcast shape. */
  NNSL_BINARY = 5,

  /* Running sums along an axis.
   *   0: TENSOR_FLOAT32, TENSOR_INT32 or NNSL_TENSOR_INT64.
   *   1: INT32, the axis, in [-rank, rank).
   *   2: BOOL. If true, a sum leaves out the element at its own position.
   *   3: BOOL. If true, the sums run from the end of the axis to its beginning.
   * An integer sum that does not fit fails. */
  NNSL_CUMSUM = 6,

  /* Picks slices by their coordinates: output[i..., s...] = data[coordinates[i..., :], s...].
   *   0: data, any tensor.
   *   1: coordinates, TENSOR_INT32 [i..., k], where 1 <= k <= the rank of the data.
   * The output's shape is i... followed by the data's extents from axis k on, or [1] if that leaves
   * none. A coordinate outside [0, extent) fails. */
  NNSL_GATHER_ND = 7,

  /* The reverse of NNSL_GATHER_ND: a copy of the data in which, for each i in order, the slice at
   * coordinates[i, :] becomes function(that slice, updates[i, s...]).
   *   0: data, TENSOR_FLOAT32, TENSOR_INT32, NNSL_TENSOR_INT64 or, to replace, asymmetric bytes.
   *   1: coordinates, TENSOR_INT32 [n, k], where 1 <= k <= the rank of the data.
   *   2: updates, encoded as the data. Their shape is n and then the data's extents from axis k on.
   *   3: INT32, an NnslFunction that takes that type.
   * A coordinate outside [0, extent) fails. */
  NNSL_SCATTER_ND = 8,

  /* Rounds each row (all that shares an index on axis 0) to an 8-bit grid that spans it. When the
   * result feeds a FULLY_CONNECTED or a convolution whose weights are DEQUANTIZE of a constant, a
   * driver can compute the three with 8-bit dot products.
   *   0: TENSOR_FLOAT32.
   *   1: BOOL, whether the grid is asymmetric.
   * With low = min(0, the row's least) and high = max(0, its greatest):
   *   symmetric    scale = max(-low, high) / 127,  zero = 0
   *   asymmetric   scale = (high - low) / 255,     zero = round(-128 - low / scale)
   *   output = (clamp(round(zero + x / scale), -128, 127) - zero) * scale
   * A row of zeros stays as it is. A tie may round either way. */
  NNSL_DYNAMIC_QUANTIZATION = 9,

  /* An LSTM layer on 8-bit values, over a whole sequence. Gates come in the order input, forget,
   * cell, output.
   *   0: x, TENSOR_QUANT8_ASYMM_SIGNED [batch, time, features].
   *   1-4: W of each gate, TENSOR_QUANT8_SYMM [units, features].
   *   5-8: R of each gate, TENSOR_QUANT8_SYMM [units, units].
   *   9-12: b of each gate, TENSOR_INT32 [units], in units of the scale of x times that of the
   *         gate's W. Its own scale is not read.
   *   13: h, the hidden state, TENSOR_QUANT8_ASYMM_SIGNED [batch, units].
   *   14: c, the cell state, TENSOR_QUANT16_SYMM [batch, units].
   *   15: FLOAT32, the limit on the magnitude of c, or 0 for none.
   *   16: BOOL. If true, time is axis 0 of x and of output 0, and the batch is axis 1.
   * Each step computes, on the real numbers that the tensors stand for:
   *   gate = clamp(clamp(W x + b, -8, 8) + R h, -8, 8)
   *   c = limit(sigmoid(forget) * c + sigmoid(input) * tanh(cell)), quantized as input 14
   *   h = sigmoid(output) * tanh(c), quantized as input 13
   * Outputs:
   *   0: h after each step, [batch, time, units], with the type and quantization of input 13.
   *   1, 2: the last h and c, like inputs 13 and 14. */
  NNSL_QUANTIZED_SEQUENCE_LSTM = 10,

  /* Greedy non-maximum suppression. It repeatedly selects the box with the highest score above the
   * threshold (of equals, the first). Each other box whose intersection over union, u, with that
   * one is at least the overlap limit is dropped; with sigma > 0, the scores of the rest are
   * multiplied by exp(-u^2 / (2 * sigma)). A box with no area has u = 0.
   *   0: boxes, TENSOR_FLOAT32 [n, 4]: two opposite corners, as y, x, y, x.
   *   1: scores, TENSOR_FLOAT32 [n].
   *   2: INT32, m >= 1, the most boxes to select.
   *   3, 4, 5: FLOAT32, the overlap limit, the score threshold and sigma.
   * Outputs, of which the first two are filled up with zeros:
   *   0: TENSOR_INT32 [m], the index of each selected box.
   *   1: TENSOR_FLOAT32 [m], its score when it was selected.
   *   2: TENSOR_INT32 [1], how many were selected. */
  NNSL_NON_MAX_SUPPRESSION = 11,

  /* REDUCE_SUM, REDUCE_PROD, REDUCE_MIN or REDUCE_MAX, for integers.
   *   0: TENSOR_INT32 or NNSL_TENSOR_INT64, not empty.
   *   1, 2: the axes and keep_dims, which also give the output's shape, as in REDUCE_SUM.
   *   3: INT32, NNSL_FUNCTION_ADD, _MULTIPLY, _MINIMUM or _MAXIMUM.
   * An int32 result is taken modulo 2^32, as ADD's is. An int64 one that does not fit fails, and
   * so may one for which a part of the elements gives a result that does not. */
  NNSL_REDUCE = 12,
} NnslExtensionOperationCode;

/* Functions of a and b, for floats and integers unless marked. An integer result that does not fit
 * its type fails, and so does an integer division by zero. */
typedef enum NnslFunction {
  NNSL_FUNCTION_ADD = 0,
  NNSL_FUNCTION_SUBTRACT = 1,
  NNSL_FUNCTION_MULTIPLY = 2,
  NNSL_FUNCTION_DIVIDE = 3,       /* An integer quotient is rounded towards 0. */
  NNSL_FUNCTION_FLOOR_DIVIDE = 4, /* floor(a / b). */
  NNSL_FUNCTION_FLOOR_MODULO = 5, /* a - b * floor(a / b), which has the sign of b. */
  NNSL_FUNCTION_MINIMUM = 6,
  NNSL_FUNCTION_MAXIMUM = 7,
  NNSL_FUNCTION_COMPARE = 8,      /* -1 if a < b, 1 if a > b, and otherwise 0. */
  NNSL_FUNCTION_REPLACE = 9,      /* b. */
  NNSL_FUNCTION_ATAN2 = 10,       /* Floats: the angle of the point (x, y) = (b, a). */
  NNSL_FUNCTION_XOR = 11,         /* Integers: bit by bit. */
  NNSL_FUNCTION_SHIFT_RIGHT = 12, /* Integers: keeps the sign; b is clamped to [0, bits - 1]. */
} NnslFunction;

#endif /* NNSL_EXTENSION_H_ */
