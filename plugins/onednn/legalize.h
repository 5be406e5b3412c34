// Turns a lowered graph into the nodes that this plugin has kernels for, fused as far as they go.
#ifndef NNSL_PLUGINS_ONEDNN_LEGALIZE_H_
#define NNSL_PLUGINS_ONEDNN_LEGALIZE_H_

#include "hal/sdk/compiler/editor.h"
#include "hal/sdk/compiler/ir.h"

namespace nnsl::cpu {

// Afterwards, nodes that compute other than elementwise have only float32 or uint8 activations,
// and a kernel may read a vector beyond the uint8 input of a node with weights.
void Legalize(ir::Graph& graph);

// Gives every temporary of type `from` the type `to`, with conversions at the graph's edges. It
// does nothing if all that use `from` take it as it is, as Elementwise nodes and moves take any
// type.
void ChangeRepresentation(ir::Graph& graph, Type from, Type to);

// Rules for ir::Rewrite.

// A product of dynamically quantized activations and dequantized weights keeps both as bytes.
bool KeepHybridProductsInBytes(ir::Editor& editor, const ir::Node& node);
// With a constant filter, a transposed convolution is a plain one that computes every phase of its
// stride as more channels. If those are many, phases have convolutions of their own.
bool SplitIntoPhases(ir::Editor& editor, const ir::Node& node);
// With a constant filter, a grouped convolution is a plain one for each few groups.
bool SplitIntoGroups(ir::Editor& editor, const ir::Node& node);
// A node that no kernel takes in its types computes in float32, between conversions.
bool ComputeInFloat(ir::Editor& editor, const ir::Node& node);

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_LEGALIZE_H_
