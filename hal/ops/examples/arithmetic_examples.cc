// Examples of elementwise operations, conversions and reductions.
#include "hal/ops/examples/example.h"

namespace nnsl::examples {

Examples BinaryExamples() {
  const Value a = F32({2, 2}, {1, -2, 3, 4});
  const Value b = F32({2}, {1, 2});
  const Value wide = F32({4}, {-4, -0.5, 1.5, 7});
  const Value bytes = U8({4}, {120, 127, 131, 142}, 0.5, 128);  // The same numbers.
  const Value p = Bool({4}, {0, 0, 1, 7});
  const Value q = Bool({4}, {0, 1, 0, 1});
  return {
      {ANEURALNETWORKS_ADD, {a, b, 0}, {F32({2, 2}, {2, 0, 4, 6})}},
      {ANEURALNETWORKS_ADD, {F32({2, 1}, {-3, 5}), b, 3}, {F32({2, 2}, {0, 0, 6, 6})}},
      {ANEURALNETWORKS_ADD, {bytes, U8({1}, {4}, 0.25), 1}, {U8({4}, {10, 11, 15, 26}, 0.5, 10)}},
      {ANEURALNETWORKS_ADD,
       {I32({1}, {2147483647}), I32({1}, {1}), 0},
       {I32({1}, {-2147483648.0})}},
      {ANEURALNETWORKS_ADD, {F32({0, 2}), b, 0}, {F32({0, 2})}},
      {ANEURALNETWORKS_SUB, {a, b, 2}, {F32({2, 2}, {0, -1, 1, 1})}},
      {ANEURALNETWORKS_SUB, {I32({2}, {5, 16777217}), I32({1}, {2}), 0}, {I32({2}, {3, 16777215})}},
      {ANEURALNETWORKS_MUL, {a, b, 0}, {F32({2, 2}, {1, -4, 3, 8})}},
      {ANEURALNETWORKS_MUL, {bytes, U8({1}, {80}, 0.5), 0}, {U8({4}, {0, 108, 188, 255}, 1, 128)}},
      {ANEURALNETWORKS_DIV, {a, b, 0}, {F32({2, 2}, {1, -1, 3, 2})}},
      {ANEURALNETWORKS_DIV,
       {I32({4}, {5, -5, 5, 5}), I32({4}, {2, 2, -2, 0}), 0},
       {I32({4}, {2, -3, -3, 0})}},
      {ANEURALNETWORKS_MAXIMUM, {a, b}, {F32({2, 2}, {1, 2, 3, 4})}},
      {ANEURALNETWORKS_MAXIMUM, {bytes, U8({1}, {1}, 1)}, {U8({4}, {4, 4, 6, 28}, 0.25)}},
      {ANEURALNETWORKS_MINIMUM, {a, b}, {F32({2, 2}, {1, -2, 1, 2})}},
      {ANEURALNETWORKS_MINIMUM, {I32({2}, {-1, 9}), I32({1}, {3})}, {I32({2}, {-1, 3})}},
      {ANEURALNETWORKS_POW, {a, b}, {F32({2, 2}, {1, 4, 3, 16})}},
      {ANEURALNETWORKS_POW, {F32({1}, {4}), F32({2}, {0.5, -1})}, {F32({2}, {2, 0.25})}},
      {ANEURALNETWORKS_PRELU, {a, b}, {F32({2, 2}, {1, -4, 3, 4})}},
      {ANEURALNETWORKS_PRELU,
       {bytes, U8({1}, {2}, 0.25)},
       {U8({4}, {92, 99, 106, 128}, 0.25, 100)}},

      {ANEURALNETWORKS_EQUAL, {a, b}, {Bool({2, 2}, {1, 0, 0, 0})}},
      {ANEURALNETWORKS_EQUAL, {p, q}, {Bool({4}, {1, 0, 0, 1})}},
      {ANEURALNETWORKS_NOT_EQUAL, {a, b}, {Bool({2, 2}, {0, 1, 1, 1})}},
      {ANEURALNETWORKS_NOT_EQUAL, {I32({1}, {16777217}), I32({1}, {16777216})}, {Bool({1}, {1})}},
      {ANEURALNETWORKS_LESS, {a, b}, {Bool({2, 2}, {0, 1, 0, 0})}},
      {ANEURALNETWORKS_LESS, {bytes, U8({1}, {6}, 0.25)}, {Bool({4}, {1, 1, 0, 0})}},
      {ANEURALNETWORKS_LESS_EQUAL, {a, b}, {Bool({2, 2}, {1, 1, 0, 0})}},
      {ANEURALNETWORKS_LESS_EQUAL, {bytes, U8({1}, {6}, 0.25)}, {Bool({4}, {1, 1, 1, 0})}},
      {ANEURALNETWORKS_GREATER, {a, b}, {Bool({2, 2}, {0, 0, 1, 1})}},
      {ANEURALNETWORKS_GREATER, {p, q}, {Bool({4}, {0, 0, 1, 0})}},
      {ANEURALNETWORKS_GREATER_EQUAL, {a, b}, {Bool({2, 2}, {1, 0, 1, 1})}},
      {ANEURALNETWORKS_GREATER_EQUAL, {p, q}, {Bool({4}, {1, 0, 1, 1})}},
      {ANEURALNETWORKS_LOGICAL_AND, {p, q}, {Bool({4}, {0, 0, 0, 1})}},
      {ANEURALNETWORKS_LOGICAL_AND, {p, Bool({1}, {1})}, {Bool({4}, {0, 0, 1, 1})}},
      {ANEURALNETWORKS_LOGICAL_OR, {p, q}, {Bool({4}, {0, 1, 1, 1})}},
      {ANEURALNETWORKS_LOGICAL_OR, {p, Bool({1}, {0})}, {Bool({4}, {0, 0, 1, 1})}},
      {ANEURALNETWORKS_LOGICAL_NOT, {p}, {Bool({4}, {1, 1, 0, 0})}},
      {ANEURALNETWORKS_LOGICAL_NOT, {Bool({1, 1, 1, 1, 1})}, {Bool({1, 1, 1, 1, 1}, {1})}},
      {ANEURALNETWORKS_SELECT, {q, wide, F32({4}, {1, 2, 3, 4})}, {F32({4}, {1, -0.5, 3, 7})}},
      {ANEURALNETWORKS_SELECT,
       {q, bytes, U8({4}, {1, 2, 3, 4}, 1)},
       {U8({4}, {4, 1, 8, 16}, 0.5, 2)}},
  };
}

Examples UnaryExamples() {
  const Value wide = F32({4}, {-4, -0.5, 1.5, 7});
  const Value bytes = U8({4}, {120, 127, 131, 142}, 0.5, 128);  // The same numbers.
  return {
      {ANEURALNETWORKS_ABS, {wide}, {F32({4}, {4, 0.5, 1.5, 7})}},
      {ANEURALNETWORKS_ABS, {I32({2}, {-16777217, 2})}, {I32({2}, {16777217, 2})}},
      {ANEURALNETWORKS_NEG, {wide}, {F32({4}, {4, 0.5, -1.5, -7})}},
      {ANEURALNETWORKS_NEG, {I32({2}, {-3, 2})}, {I32({2}, {3, -2})}},
      {ANEURALNETWORKS_FLOOR, {wide}, {F32({4}, {-4, -1, 1, 7})}},
      {ANEURALNETWORKS_EXP, {F32({3}, {0, 1, -1})}, {F32({3}, {1, 2.7182818, 0.3678794})}},
      {ANEURALNETWORKS_LOG, {F32({3}, {1, 2, 0.5})}, {F32({3}, {0, 0.6931472, -0.6931472})}},
      {ANEURALNETWORKS_SIN, {F32({2}, {0, -1})}, {F32({2}, {0, -0.8414710})}},
      {ANEURALNETWORKS_SQRT, {F32({2}, {0, 6.25})}, {F32({2}, {0, 2.5})}},
      {ANEURALNETWORKS_RSQRT, {F32({2}, {4, 0.25})}, {F32({2}, {0.5, 2})}},
      {ANEURALNETWORKS_RSQRT, {U8({3}, {16, 1, 0}, 0.25)}, {U8({3}, {8, 32, 255}, 0.0625)}},
      {ANEURALNETWORKS_RELU, {wide}, {F32({4}, {0, 0, 1.5, 7})}},
      {ANEURALNETWORKS_RELU, {bytes}, {U8({4}, {128, 128, 131, 142}, 0.5, 128)}},
      {ANEURALNETWORKS_RELU1, {wide}, {F32({4}, {-1, -0.5, 1, 1})}},
      {ANEURALNETWORKS_RELU1, {bytes}, {U8({4}, {126, 127, 130, 130}, 0.5, 128)}},
      {ANEURALNETWORKS_RELU6, {wide}, {F32({4}, {0, 0, 1.5, 6})}},
      {ANEURALNETWORKS_RELU6, {bytes}, {U8({4}, {128, 128, 131, 140}, 0.5, 128)}},
      {ANEURALNETWORKS_LOGISTIC, {F32({3}, {0, 1, -1000})}, {F32({3}, {0.5, 0.7310586, 0})}},
      {ANEURALNETWORKS_LOGISTIC, {U8({3}, {0, 1, 200}, 1)}, {U8({3}, {128, 187, 255}, 1.0 / 256)}},
      {ANEURALNETWORKS_TANH, {F32({2}, {0, -1})}, {F32({2}, {0, -0.7615942})}},
      {ANEURALNETWORKS_TANH,
       {U8({3}, {0, 1, 200}, 1, 1)},
       {U8({3}, {31, 128, 255}, 1.0 / 128, 128)}},
      {ANEURALNETWORKS_ELU, {F32({2}, {3, -1}), 2.0}, {F32({2}, {3, -1.2642411})}},
      {ANEURALNETWORKS_HARD_SWISH, {wide}, {F32({4}, {0, -0.2083333, 1.125, 7})}},
      {ANEURALNETWORKS_HARD_SWISH, {bytes}, {U8({4}, {10, 8, 19, 66}, 0.125, 10)}},

      {ANEURALNETWORKS_QUANTIZE,
       {F32({4}, {-99, -0.25, 0.75, 99})},
       {U8({4}, {0, 127, 130, 255}, 0.5, 128)}},
      {ANEURALNETWORKS_QUANTIZE, {wide}, {S8({4}, {-9, -2, 2, 13}, 0.5, -1)}},
      {ANEURALNETWORKS_DEQUANTIZE, {bytes}, {wide}},
      {ANEURALNETWORKS_DEQUANTIZE,
       {PerChannel({2, 2}, {1, 2, -3, 4}, 1, {0.5, 2})},
       {F32({2, 2}, {0.5, 4, -1.5, 8})}},
      {ANEURALNETWORKS_CAST, {wide}, {I32({4}, {-4, 0, 1, 7})}},
      {ANEURALNETWORKS_CAST, {I32({3}, {-1, 9, 300})}, {U8({3}, {0, 9, 255}, 4, 100)}},
      {ANEURALNETWORKS_CAST, {bytes}, {F32({4}, {120, 127, 131, 142})}},
  };
}

Examples ReductionExamples() {
  const Value bytes = U8({4}, {120, 127, 131, 142}, 0.5, 128);  // The same numbers.
  const Value table = F32({2, 3}, {1, 5, 5, -2, 0, -2});
  return {
      {ANEURALNETWORKS_MEAN, {table, List({1}), 0}, {F32({2}, {3.6666667, -1.3333333})}},
      {ANEURALNETWORKS_MEAN, {bytes, List({0}), 1}, {U8({1}, {130}, 0.5, 128)}},
      {ANEURALNETWORKS_REDUCE_SUM, {table, List({0}), true}, {F32({1, 3}, {-1, 5, 3})}},
      {ANEURALNETWORKS_REDUCE_SUM, {table, List({1, 0, -1}), false}, {F32({1}, {7})}},
      {ANEURALNETWORKS_REDUCE_SUM, {F32({0, 2}), List({0}), false}, {F32({2}, {0, 0})}},
      {ANEURALNETWORKS_REDUCE_PROD, {table, List({-1}), false}, {F32({2}, {25, 0})}},
      {ANEURALNETWORKS_REDUCE_MAX, {table, List({1}), true}, {F32({2, 1}, {5, 0})}},
      {ANEURALNETWORKS_REDUCE_MAX, {bytes, List({0}), false}, {U8({1}, {142}, 0.5, 128)}},
      {ANEURALNETWORKS_REDUCE_MIN, {table, List({0}), false}, {F32({3}, {-2, 0, -2})}},
      {ANEURALNETWORKS_REDUCE_MIN, {bytes, List({0}), false}, {U8({1}, {120}, 0.5, 128)}},
      {ANEURALNETWORKS_REDUCE_ALL,
       {Bool({2, 2}, {1, 1, 0, 1}), List({1}), false},
       {Bool({2}, {1, 0})}},
      {ANEURALNETWORKS_REDUCE_ALL, {Bool({0}), List({0}), true}, {Bool({1}, {1})}},
      {ANEURALNETWORKS_REDUCE_ANY,
       {Bool({2, 2}, {0, 1, 0, 0}), List({0}), false},
       {Bool({2}, {0, 1})}},
      {ANEURALNETWORKS_REDUCE_ANY, {Bool({0}), List({0}), true}, {Bool({1}, {0})}},
      {ANEURALNETWORKS_ARGMAX, {table, 1}, {I32({2}, {1, 1})}},
      {ANEURALNETWORKS_ARGMAX, {bytes, -1}, {I32({1}, {3})}},
      {ANEURALNETWORKS_ARGMIN, {table, 1}, {I32({2}, {0, 0})}},
      {ANEURALNETWORKS_ARGMIN, {table, 0}, {I32({3}, {1, 1, 1})}},
      {ANEURALNETWORKS_TOPK_V2,
       {table, 2},
       {F32({2, 2}, {5, 5, 0, -2}), I32({2, 2}, {2, 1, 1, 2})}},
  };
}

Examples FunctionExamples() {
  const Value a = F32({2, 2}, {1, -2, 3, 4});
  const Value b = F32({2}, {1, 2});
  const Value wide = F32({4}, {-4, -0.5, 1.5, 7});
  const Value table = F32({2, 3}, {1, 5, 5, -2, 0, -2});
  const Value p = Bool({4}, {0, 0, 1, 7});
  const Value m = I64({4}, {7, -7, 7, 0x1p40});
  const Value n = I64({4}, {2, 2, -2, 2});
  return {
      {ExtensionCode(NNSL_CAST),
       {F32({4}, {-1.5, 0.9, 1e10, -1e10})},
       {I32({4}, {-1, 0, 2147483647, -2147483648.0})}},
      {ExtensionCode(NNSL_CAST), {m}, {Bool({4}, {1, 1, 1, 1})}},
      {ExtensionCode(NNSL_CAST), {p}, {I64({4}, {0, 0, 1, 1})}},
      {ExtensionCode(NNSL_GELU), {F32({2}, {1, -1}), false}, {F32({2}, {0.8413447, -0.1586553})}},
      {ExtensionCode(NNSL_GELU), {F32({2}, {1, -1}), true}, {F32({2}, {0.8411920, -0.1588080})}},
      {ExtensionCode(NNSL_COS), {F32({2}, {0, 1})}, {F32({2}, {1, 0.5403023})}},
      {ExtensionCode(NNSL_COS), {F32({1}, {3.1415927})}, {F32({1}, {-1})}},
      {ExtensionCode(NNSL_ROUND), {F32({4}, {0.5, 1.5, 2.5, -3.5})}, {F32({4}, {0, 2, 2, -4})}},
      {ExtensionCode(NNSL_ROUND), {F32({2}, {0.51, -2.49})}, {F32({2}, {1, -2})}},
      {ExtensionCode(NNSL_DYNAMIC_QUANTIZATION),
       {F32({2, 2}, {254, 2.9}), false},
       {F32({2, 2}, {254, 2})}},
      {ExtensionCode(NNSL_DYNAMIC_QUANTIZATION),
       {F32({1, 3}, {-5, 250, 0.7}), true},
       {F32({1, 3}, {-5, 250, 1})}},
      {ExtensionCode(NNSL_BINARY), {m, n, NNSL_FUNCTION_ADD}, {I64({4}, {9, -5, 5, 0x1p40 + 2})}},
      {ExtensionCode(NNSL_BINARY),
       {m, n, NNSL_FUNCTION_SUBTRACT},
       {I64({4}, {5, -9, 9, 0x1p40 - 2})}},
      {ExtensionCode(NNSL_BINARY),
       {m, n, NNSL_FUNCTION_MULTIPLY},
       {I64({4}, {14, -14, -14, 0x1p41})}},
      {ExtensionCode(NNSL_BINARY), {m, n, NNSL_FUNCTION_DIVIDE}, {I64({4}, {3, -3, -3, 0x1p39})}},
      {ExtensionCode(NNSL_BINARY),
       {m, n, NNSL_FUNCTION_FLOOR_DIVIDE},
       {I64({4}, {3, -4, -4, 0x1p39})}},
      {ExtensionCode(NNSL_BINARY), {m, n, NNSL_FUNCTION_FLOOR_MODULO}, {I64({4}, {1, 1, -1, 0})}},
      {ExtensionCode(NNSL_BINARY), {m, n, NNSL_FUNCTION_MINIMUM}, {I64({4}, {2, -7, -2, 2})}},
      {ExtensionCode(NNSL_BINARY), {m, n, NNSL_FUNCTION_XOR}, {I64({4}, {5, -5, -7, 0x1p40 + 2})}},
      {ExtensionCode(NNSL_BINARY),
       {m, n, NNSL_FUNCTION_SHIFT_RIGHT},
       {I64({4}, {1, -2, 7, 0x1p38})}},
      {ExtensionCode(NNSL_BINARY), {a, b, NNSL_FUNCTION_COMPARE}, {F32({2, 2}, {0, -1, 1, 1})}},
      {ExtensionCode(NNSL_BINARY),
       {wide, F32({1}, {2}), NNSL_FUNCTION_FLOOR_MODULO},
       {F32({4}, {0, 1.5, 1.5, 1})}},
      {ExtensionCode(NNSL_BINARY),
       {b, F32({1}, {0}), NNSL_FUNCTION_ATAN2},
       {F32({2}, {1.5707963, 1.5707963})}},
      {ExtensionCode(NNSL_CUMSUM), {table, 1, false, false}, {F32({2, 3}, {1, 6, 11, -2, -2, -4})}},
      {ExtensionCode(NNSL_CUMSUM), {table, 0, true, false}, {F32({2, 3}, {0, 0, 0, 1, 5, 5})}},
      {ExtensionCode(NNSL_CUMSUM), {n, -1, true, true}, {I64({4}, {2, 0, 2, 0})}},
      {ExtensionCode(NNSL_REDUCE),
       {n, List({0}), false, NNSL_FUNCTION_MULTIPLY},
       {I64({1}, {-16})}},
      {ExtensionCode(NNSL_REDUCE),
       {I32({2, 2}, {INT32_MAX, 1, 3, -5}), List({-1}), true, NNSL_FUNCTION_ADD},
       {I32({2, 1}, {INT32_MIN, -2})}},
  };
}

}  // namespace nnsl::examples
