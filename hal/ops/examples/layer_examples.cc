// Examples of convolutions, products, pooling, resizing and normalizations.
#include "hal/ops/examples/example.h"

namespace nnsl::examples {

Examples ProductExamples() {
  constexpr int kSame = ANEURALNETWORKS_PADDING_SAME;
  constexpr int kValid = ANEURALNETWORKS_PADDING_VALID;
  const Value nine = F32({1, 3, 3, 1}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  const Value pair = F32({1, 1, 2, 2}, {1, 2, 3, 4});               // Two pixels of two channels.
  const Value bytes = U8({1, 1, 2, 2}, {12, 14, 16, 18}, 0.5, 10);  // The same numbers.
  const Value diagonal = F32({1, 2, 2, 1}, {1, 0, 0, 1});
  const Value matrix = F32({2, 2}, {1, 2, 3, 4});
  return {
      {ANEURALNETWORKS_CONV_2D,
       {nine, diagonal, F32({1}, {0.5}), kValid, 1, 1, 0},
       {F32({1, 2, 2, 1}, {6.5, 8.5, 12.5, 14.5})}},
      {ANEURALNETWORKS_CONV_2D,
       {nine, diagonal, F32({1}), kSame, 2, 2, 0},
       {F32({1, 2, 2, 1}, {6, 3, 7, 9})}},
      {ANEURALNETWORKS_CONV_2D,
       {nine, diagonal, F32({1}), 1, 0, 0, 0, 1, 1, 0, false, 2, 2},
       {F32({1, 1, 2, 1}, {8, 10})}},
      {ANEURALNETWORKS_CONV_2D,
       {F32({1, 2, 1, 2}, {1, 2, 3, 4}), F32({1, 1, 1, 2}, {1, 10}), F32({1}), kValid, 1, 1, 0,
        true},
       {F32({1, 1, 1, 2}, {31, 42})}},
      {ANEURALNETWORKS_CONV_2D,
       {bytes, PerChannel({2, 1, 1, 2}, {1, 1, 2, -2}, 0, {1, 0.5}), I32({2}, {2, 8}), kValid, 1, 1,
        0},
       {U8({1, 1, 2, 2}, {4, 1, 8, 1}, 1)}},
      {ANEURALNETWORKS_DEPTHWISE_CONV_2D,
       {pair, F32({1, 1, 2, 4}, {1, 0, 1, 0, 1, 2, 1, -1}), F32({4}), kValid, 1, 1, 2, 0},
       {F32({1, 1, 1, 4}, {4, 6, 6, -4})}},
      {ANEURALNETWORKS_DEPTHWISE_CONV_2D,
       {bytes, U8({1, 1, 1, 2}, {5, 1}, 1, 2), I32({2}, {0, 6}, 0.5), 0, 0, 0, 0, 1, 1, 1, 1},
       {U8({1, 1, 2, 2}, {3, 1, 9, 0}, 1)}},
      {ANEURALNETWORKS_GROUPED_CONV_2D,
       {F32({1, 1, 1, 4}, {1, 2, 3, 4}), F32({2, 1, 1, 2}, {1, 1, 1, -1}), F32({2}, {0, 5}), kSame,
        1, 1, 2, 0, false},
       {F32({1, 1, 1, 2}, {3, 4})}},
      {ANEURALNETWORKS_TRANSPOSE_CONV_2D,
       {F32({1, 1, 2, 1}, {1, 10}), F32({1, 1, 3, 1}, {1, 2, 3}), F32({1}), 1, 0, 0, 0, 2, 1, 0,
        false},
       {F32({1, 1, 4, 1}, {2, 13, 20, 30})}},
      {ANEURALNETWORKS_TRANSPOSE_CONV_2D,
       {F32({1, 1, 2, 1}, {1, 10}), F32({1, 1, 1, 1}, {2}), F32({1}, {1}), List({1, 1, 4, 1}),
        kSame, 2, 1, 0, false},
       {F32({1, 1, 4, 1}, {3, 1, 21, 1})}},

      {ANEURALNETWORKS_FULLY_CONNECTED,
       {pair, F32({2, 2}, {1, 1, 1, -1}), F32({2}, {0, 0.5}), 1},
       {F32({2, 2}, {3, 0, 7, 0})}},
      {ANEURALNETWORKS_FULLY_CONNECTED,
       {bytes, U8({1, 4}, {3, 3, 3, 1}, 2, 2), I32({1}, {5}, 1), 0},
       {U8({1, 1}, {21}, 0.5, 3)}},
      {ANEURALNETWORKS_BATCH_MATMUL,
       {matrix, matrix, false, false},
       {F32({2, 2}, {7, 10, 15, 22})}},
      {ANEURALNETWORKS_BATCH_MATMUL,
       {matrix, matrix, true, false},
       {F32({2, 2}, {10, 14, 14, 20})}},
      {ANEURALNETWORKS_BATCH_MATMUL,
       {I32({2, 1, 2}, {1, 2, 3, 4}), I32({2, 1, 2}, {5, 6, 7, 8}), false, true},
       {I32({2, 1, 1}, {17, 53})}},
  };
}

Examples LayerExamples() {
  constexpr int kSame = ANEURALNETWORKS_PADDING_SAME;
  constexpr int kValid = ANEURALNETWORKS_PADDING_VALID;
  const Value nine = F32({1, 3, 3, 1}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  const Value four = F32({1, 2, 2, 1}, {1, 2, 3, 4});
  const Value pair = F32({1, 1, 2, 2}, {1, 2, 3, 4});               // Two pixels of two channels.
  const Value bytes = U8({1, 1, 2, 2}, {12, 14, 16, 18}, 0.5, 10);  // The same numbers.
  const Value row = F32({1, 1, 2, 1}, {0, 4});
  return {
      {ANEURALNETWORKS_AVERAGE_POOL_2D,
       {nine, kSame, 2, 2, 2, 2, 0},
       {F32({1, 2, 2, 1}, {3, 4.5, 7.5, 9})}},
      {ANEURALNETWORKS_AVERAGE_POOL_2D,
       {bytes, 0, 0, 0, 0, 1, 1, 2, 1, 0},
       {U8({1, 1, 1, 2}, {14, 16}, 0.5, 10)}},
      {ANEURALNETWORKS_L2_POOL_2D,
       {F32({1, 1, 2, 1}, {1, -7}), kValid, 1, 1, 2, 1, 0},
       {F32({1, 1, 1, 1}, {5})}},
      {ANEURALNETWORKS_MAX_POOL_2D,
       {nine, kValid, 1, 1, 2, 2, 3},
       {F32({1, 2, 2, 1}, {5, 6, 6, 6})}},
      {ANEURALNETWORKS_MAX_POOL_2D,
       {F32({1, 1, 1, 2}, {-3, -5}), 1, 1, 0, 0, 1, 1, 2, 1, 0, true},
       {F32({1, 1, 1, 3}, {-3, -3, -5})}},
      {ANEURALNETWORKS_RESIZE_BILINEAR, {row, 4, 1}, {F32({1, 1, 4, 1}, {0, 2, 4, 4})}},
      {ANEURALNETWORKS_RESIZE_BILINEAR,
       {row, 2.0, 1.0, false, false, true},
       {F32({1, 1, 4, 1}, {0, 1, 3, 4})}},
      {ANEURALNETWORKS_RESIZE_BILINEAR,
       {four, 3, 3, false, true},
       {F32({1, 3, 3, 1}, {1, 1.5, 2, 2, 2.5, 3, 3, 3.5, 4})}},
      {ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR, {row, 3, 1, false}, {F32({1, 1, 3, 1}, {0, 0, 4})}},
      {ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR,
       {row, 3, 1, false, true, false},
       {F32({1, 1, 3, 1}, {0, 4, 4})}},
      {ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR,
       {nine, 0.5, 0.5, false, false, true},
       {F32({1, 1, 1, 1}, {5})}},

      {ANEURALNETWORKS_SOFTMAX,
       {F32({2, 2}, {1000, 1000, 0, 0.5}), 2.0},
       {F32({2, 2}, {0.5, 0.5, 0.2689414, 0.7310586})}},
      {ANEURALNETWORKS_SOFTMAX,
       {U8({2, 1}, {0, 2}, 0.5), 1.0, 0},
       {U8({2, 1}, {69, 187}, 1.0 / 256)}},
      {ANEURALNETWORKS_LOG_SOFTMAX,
       {F32({2}, {3, 4}), 1.0, 0},
       {F32({2}, {-1.3132617, -0.3132617})}},
      {ANEURALNETWORKS_L2_NORMALIZATION,
       {F32({2, 2}, {3, -4, 0, 0})},
       {F32({2, 2}, {0.6, -0.8, 0, 0})}},
      {ANEURALNETWORKS_L2_NORMALIZATION,
       {U8({2, 1}, {13, 6}, 1, 10), 0},
       {U8({2, 1}, {205, 26}, 1.0 / 128, 128)}},
      {ANEURALNETWORKS_LOCAL_RESPONSE_NORMALIZATION,
       {F32({3}, {1, 2, 2}), 1, 4.0, 1.0, 0.5},
       {F32({3}, {0.3333333, 0.5547002, 0.5773503})}},
      {ANEURALNETWORKS_INSTANCE_NORMALIZATION,
       {pair, 4.0, 1.0, 3.0, false},
       {F32({1, 1, 2, 2}, {-1, -1, 3, 3})}},
      {ANEURALNETWORKS_INSTANCE_NORMALIZATION,
       {F32({1, 2, 1, 2}, {1, 3, 8, 4}), 1.0, 0.0, 0.0, true},
       {F32({1, 2, 1, 2}, {-1, 1, 1, -1})}},

      // The signs of FarmHash's fingerprints of (seed, 5), for the seeds 1 to 4, give 0, 0, 1, 0.
      {ANEURALNETWORKS_LSH_PROJECTION,
       {F32({2, 2}, {1, 2, 3, 4}), I32({1}, {5}), None(), 3},
       {I32({2}, {0, 6})}},
      {ANEURALNETWORKS_LSH_PROJECTION,
       {F32({2, 2}, {1, 2, 3, 4}), I32({1}, {5}), F32({1}, {-1}), 2},
       {I32({4}, {1, 1, 0, 1})}},
      {ANEURALNETWORKS_RANDOM_MULTINOMIAL,
       {F32({2, 3}, {-99, 0, -99, -99, -99, 0}), 2, List({1, 2})},
       {I32({2, 2}, {1, 1, 2, 2})}},
  };
}

}  // namespace nnsl::examples
