// Rules for Rewrite. Simplify applies all but the last two.
#ifndef NNSL_HAL_SDK_COMPILER_RULES_H_
#define NNSL_HAL_SDK_COMPILER_RULES_H_

#include "hal/sdk/compiler/editor.h"

namespace nnsl::ir {

// A Reshape, Copy or float Elementwise node of constants becomes a constant.
bool FoldConstants(Editor& editor, const Node& node);

// An Elementwise node's constant input whose elements are all equal becomes a kConstant.
bool InlineUniformConstants(Editor& editor, const Node& node);

// A transpose moves behind the Elementwise node that reads it, and cancels against its inverse.
// Together these keep a network of NCHW operations in NHWC from end to end.
bool SinkTransposes(Editor& editor, const Node& node);

// A Reshape disappears into a neighbour that does not care about the shape.
bool AbsorbReshapes(Editor& editor, const Node& node);

// A Pad becomes the padding of the window that reads it.
bool AbsorbPadding(Editor& editor, const Node& node);

// A sum or a mean reads the bytes that its input is dequantized from, and quantizes its own result.
bool AbsorbConversions(Editor& editor, const Node& node);

// A float32 Dense node that narrows an enlarged image comes first, since both are linear.
bool NarrowBeforeEnlarging(Editor& editor, const Node& node);

// x * logistic(x) becomes kSwish.
bool RecogniseSwish(Editor& editor, const Node& node);

// The means, differences and products of a layer normalization become a Normalize node.
bool RecogniseLayerNormalization(Editor& editor, const Node& node);

// A Copy of a Copy becomes one. Fuse applies it, since it would hide transposes from other rules.
bool JoinCopies(Editor& editor, const Node& node);

// Two products around a softmax, with the transposes before and after them, become an Attention
// node. This is for a back end that has such a kernel.
bool RecogniseAttention(Editor& editor, const Node& node);

}  // namespace nnsl::ir

#endif  // NNSL_HAL_SDK_COMPILER_RULES_H_
