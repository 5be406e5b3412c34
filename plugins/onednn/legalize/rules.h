// The steps of Legalize. All but the first are rules for ir::Rewrite.
#ifndef NNSL_PLUGINS_ONEDNN_LEGALIZE_RULES_H_
#define NNSL_PLUGINS_ONEDNN_LEGALIZE_RULES_H_

#include "hal/sdk/compiler/editor.h"

namespace nnsl::cpu {

// ---- representation.cc --------------------------------------------------------------------------

// Gives every temporary of type `from` the type `to`, with conversions at the graph's edges. It
// does nothing if all that use `from` take it as it is, as Elementwise nodes and moves take any
// type.
void ChangeRepresentation(ir::Graph& graph, Type from, Type to);
// A product of dynamically quantized activations and dequantized weights keeps both as bytes.
bool KeepHybridProductsInBytes(ir::Editor& editor, const ir::Node& node);
// A node that no kernel takes in its types computes in float32, between conversions.
bool ComputeInFloat(ir::Editor& editor, const ir::Node& node);

// ---- decomposition.cc ---------------------------------------------------------------------------

// With a constant filter, a transposed convolution is a plain one that computes every phase of its
// stride as more channels. If those are many, phases have convolutions of their own.
bool SplitIntoPhases(ir::Editor& editor, const ir::Node& node);
// With a constant filter, a grouped convolution is a plain one for each few groups.
bool SplitIntoGroups(ir::Editor& editor, const ir::Node& node);

// ---- windows.cc ---------------------------------------------------------------------------------

// A filter that is wider than its image loses the taps that only ever meet padding.
bool DropIdleTaps(ir::Editor& editor, const ir::Node& node);
// A depthwise convolution that multiplies its channels first repeats each of them.
bool RepeatChannels(ir::Editor& editor, const ir::Node& node);
// With a stride of 1 a vector of bytes spans pixels. If they are narrow, that outweighs computing
// the columns that a longer stride skips.
bool SkipColumnsAfterwards(ir::Editor& editor, const ir::Node& node);
// A convolution with one output channel fills at most four lanes. Depthwise it fills one for each
// of its input's channels, which then only need adding up.
bool SpreadOverChannels(ir::Editor& editor, const ir::Node& node);
// Pools, resizes and depthwise kernels work along rows, so a tall and narrow image is transposed.
bool TurnNarrowImages(ir::Editor& editor, const ir::Node& node);
// L2 pooling is the root of the average of the squares.
bool ExpandL2Pool(ir::Editor& editor, const ir::Node& node);
// A residual that was only padded with channels of zeros is read as it was.
bool SkipResidualPadding(ir::Editor& editor, const ir::Node& node);

// ---- axes.cc ------------------------------------------------------------------------------------

// If all batches have copies of one right matrix, their rows make one product.
bool JoinBatches(ir::Editor& editor, const ir::Node& node);
// Copies make the transpositions that a product's kernel does not.
bool TransposeMatrices(ir::Editor& editor, const ir::Node& node);
// Threads share an image by its rows. If they shared its mean by channels, each would fetch from
// the others' caches, so they first take the means of their own bands.
bool AverageInBands(ir::Editor& editor, const ir::Node& node);
// A softmax or a normalization is transposed so that its axes are the last.
bool MoveAxesLast(ir::Editor& editor, const ir::Node& node);

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_LEGALIZE_RULES_H_
