// Examples of the operations that only move elements.
#include "hal/ops/examples/example.h"

namespace nnsl::examples {

Examples MovementExamples() {
  const Value six = F32({2, 3}, {1, 2, 3, 4, 5, 6});
  const Value three = F32({3}, {1, 2, 3});
  const Value bytes = U8({2}, {12, 14}, 0.5, 10);
  const Value in_space = F32({1, 2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
  const Value in_depth = F32({1, 8, 1, 1}, {1, 5, 2, 6, 3, 7, 4, 8});  // Of those as NCHW.
  const Value wide = F32({1, 2, 4, 1}, {1, 2, 3, 4, 5, 6, 7, 8});
  const Value deep = F32({1, 1, 2, 4}, {1, 2, 5, 6, 3, 4, 7, 8});
  return {
      {ANEURALNETWORKS_RESHAPE, {six, List({-1, 2})}, {F32({3, 2}, {1, 2, 3, 4, 5, 6})}},
      {ANEURALNETWORKS_RESHAPE, {F32({0, 3}), List({3, -1})}, {F32({3, 0})}},
      {ANEURALNETWORKS_SQUEEZE, {F32({1, 2, 1}, {1, 2}), List({-1})}, {F32({1, 2}, {1, 2})}},
      {ANEURALNETWORKS_SQUEEZE, {F32({1, 1}, {7}), None(Type::kInt32)}, {F32({1}, {7})}},
      {ANEURALNETWORKS_EXPAND_DIMS, {three, 0}, {F32({1, 3}, {1, 2, 3})}},
      {ANEURALNETWORKS_EXPAND_DIMS, {three, -1}, {F32({3, 1}, {1, 2, 3})}},
      {ANEURALNETWORKS_RANK, {six}, {2}},
      {ANEURALNETWORKS_FILL, {List({1, 2}), 2.5}, {F32({1, 2}, {2.5, 2.5})}},
      {ANEURALNETWORKS_FILL, {List({2}), 16777217}, {I32({2}, {16777217, 16777217})}},

      {ANEURALNETWORKS_TRANSPOSE, {six, None(Type::kInt32)}, {F32({3, 2}, {1, 4, 2, 5, 3, 6})}},
      {ANEURALNETWORKS_TRANSPOSE,
       {in_space, List({3, 0, 1, 2})},
       {F32({2, 1, 2, 2}, {1, 3, 5, 7, 2, 4, 6, 8})}},
      {ANEURALNETWORKS_CHANNEL_SHUFFLE,
       {F32({6}, {1, 2, 3, 4, 5, 6}), 2, -1},
       {F32({6}, {1, 4, 2, 5, 3, 6})}},
      {ANEURALNETWORKS_SPACE_TO_DEPTH, {wide, 2}, {deep}},
      {ANEURALNETWORKS_SPACE_TO_DEPTH, {in_space, 2, true}, {in_depth}},
      {ANEURALNETWORKS_DEPTH_TO_SPACE, {deep, 2}, {wide}},
      {ANEURALNETWORKS_DEPTH_TO_SPACE, {in_depth, 2, true}, {in_space}},
      {ANEURALNETWORKS_SPACE_TO_BATCH_ND,
       {wide, List({2, 2}), I32({2, 2})},
       {F32({4, 1, 2, 1}, {1, 3, 2, 4, 5, 7, 6, 8})}},
      {ANEURALNETWORKS_SPACE_TO_BATCH_ND,
       {U8({1, 1, 1, 3}, {1, 2, 3}, 1, 9), List({1, 2}), I32({2, 2}, {0, 0, 1, 0}), true},
       {U8({2, 1, 1, 2}, {9, 2, 1, 3}, 1, 9)}},
      {ANEURALNETWORKS_BATCH_TO_SPACE_ND,
       {F32({4, 1, 2, 1}, {1, 3, 2, 4, 5, 7, 6, 8}), List({2, 2})},
       {wide}},

      {ANEURALNETWORKS_SLICE, {six, List({0, 1}), List({-1, 1})}, {F32({2, 1}, {2, 5})}},
      {ANEURALNETWORKS_SLICE, {three, List({3}), List({0})}, {F32({0})}},
      {ANEURALNETWORKS_STRIDED_SLICE,
       {six, List({1, 9}), List({2, 0}), List({1, -2}), 0, 2, 1},
       {F32({2}, {6, 4})}},
      {ANEURALNETWORKS_STRIDED_SLICE,
       {three, List({2}), List({-1}), List({1}), 1, 0, 0},
       {F32({2}, {1, 2})}},
      {ANEURALNETWORKS_REVERSE, {six, List({1})}, {F32({2, 3}, {3, 2, 1, 6, 5, 4})}},
      {ANEURALNETWORKS_TILE,
       {F32({2, 1}, {1, 2}), List({2, 2})},
       {F32({4, 2}, {1, 1, 2, 2, 1, 1, 2, 2})}},

      {ANEURALNETWORKS_PAD,
       {F32({1, 2}, {1, 2}), I32({2, 2}, {1, 0, 0, 1})},
       {F32({2, 3}, {0, 0, 0, 1, 2, 0})}},
      {ANEURALNETWORKS_PAD, {bytes, I32({1, 2}, {1, 0})}, {U8({3}, {10, 12, 14}, 0.5, 10)}},
      {ANEURALNETWORKS_PAD_V2, {three, I32({1, 2}, {0, 1}), -1.5}, {F32({4}, {1, 2, 3, -1.5})}},
      {ANEURALNETWORKS_PAD_V2,
       {bytes, I32({1, 2}, {1, 0}), 200},
       {U8({3}, {200, 12, 14}, 0.5, 10)}},
      {ANEURALNETWORKS_MIRROR_PAD, {three, I32({1, 2}, {1, 2}), 0}, {F32({6}, {2, 1, 2, 3, 2, 1})}},
      {ANEURALNETWORKS_MIRROR_PAD,
       {three, I32({1, 2}, {1, 3}), 1},
       {F32({7}, {1, 1, 2, 3, 3, 2, 1})}},

      {ANEURALNETWORKS_CONCATENATION,
       {six, F32({2, 0}), F32({2, 1}, {7, 8}), 1},
       {F32({2, 4}, {1, 2, 3, 7, 4, 5, 6, 8})}},
      {ANEURALNETWORKS_CONCATENATION, {bytes, U8({1}, {3}, 1), 0}, {U8({3}, {1, 2, 3}, 1)}},
      {ANEURALNETWORKS_PACK, {1, three, F32({3}, {4, 5, 6})}, {F32({3, 2}, {1, 4, 2, 5, 3, 6})}},
      {ANEURALNETWORKS_SPLIT,
       {six, -1, 3},
       {F32({2, 1}, {1, 4}), F32({2, 1}, {2, 5}), F32({2, 1}, {3, 6})}},

      {ANEURALNETWORKS_GATHER, {six, 1, I32({1, 2}, {2, 0})}, {F32({2, 1, 2}, {3, 1, 6, 4})}},
      {ANEURALNETWORKS_EMBEDDING_LOOKUP, {List({1, 1}), six}, {F32({2, 3}, {4, 5, 6, 4, 5, 6})}},
      {ANEURALNETWORKS_HASHTABLE_LOOKUP,
       {List({20, 15}), List({10, 20}), six},
       {F32({2, 3}, {4, 5, 6}), U8({2}, {1, 0}, 1)}},
      {ANEURALNETWORKS_HASHTABLE_LOOKUP,
       {List({-1}), List({-1}), I32({1, 1}, {8})},
       {I32({1, 1}, {8}), U8({1}, {1}, 1)}},

      {ExtensionCode(NNSL_BITCAST), {F32({1}, {1}), List({1, 1})}, {I32({1, 1}, {0x3f800000})}},
      {ExtensionCode(NNSL_BITCAST), {I64({1}, {-2}), List({2})}, {I32({2}, {-2, -1})}},
      {ExtensionCode(NNSL_GATHER_ND), {six, I32({2, 2}, {1, 0, 0, 2})}, {F32({2}, {4, 3})}},
      {ExtensionCode(NNSL_GATHER_ND), {six, List({1})}, {F32({3}, {4, 5, 6})}},
      {ExtensionCode(NNSL_SCATTER_ND),
       {three, I32({2, 1}, {1, 1}), F32({2}, {10, 20}), NNSL_FUNCTION_ADD},
       {F32({3}, {1, 32, 3})}},
      {ExtensionCode(NNSL_SCATTER_ND),
       {six, I32({1, 1}, {0}), F32({1, 3}, {7, 8, 9}), NNSL_FUNCTION_REPLACE},
       {F32({2, 3}, {7, 8, 9, 4, 5, 6})}},
  };
}

}  // namespace nnsl::examples
