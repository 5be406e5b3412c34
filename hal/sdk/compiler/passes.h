// Rewrites of the IR that suit every back end. Each keeps the graph's meaning, and takes time in
// proportion to its size. A back end calls Simplify and then Fuse.
#ifndef NNSL_HAL_SDK_COMPILER_PASSES_H_
#define NNSL_HAL_SDK_COMPILER_PASSES_H_

#include <functional>
#include <vector>

#include "hal/sdk/compiler/ir.h"

namespace nnsl::ir {

// Computes conversions and copies of constants, cancels transposes and reshapes, folds padding into
// the windows that read it and conversions into the reductions between them, recognises swish and
// layer normalization, and drops what no output needs.
void Simplify(Graph& graph);

// Whether the back end can run `node` with the epilogue that it now has.
using EpilogueTest = std::function<bool(const Graph& graph, const Node& node)>;

// Joins chains of copies or of Elementwise nodes, and makes the latter epilogues wherever `accepts`
// agrees. It is asked only about nodes that compute and have one output. With an epilogue, the
// output's type may differ from the input's.
void Fuse(Graph& graph, const EpilogueTest& accepts);

// The node's expression, never empty, and followed by the rounding to a quantized output's grid.
// Its value is what a reader of the output would load.
Expression ExpressionAsStored(const Graph& graph, const Node& node);

// A constant's elements, dequantized by its `scale`.
std::vector<float> RealValues(const Tensor& constant);

}  // namespace nnsl::ir

#endif  // NNSL_HAL_SDK_COMPILER_PASSES_H_
