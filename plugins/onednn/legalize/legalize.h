// Turns a lowered graph into the nodes that this plugin has kernels for, fused as far as they go.
#ifndef NNSL_PLUGINS_ONEDNN_LEGALIZE_LEGALIZE_H_
#define NNSL_PLUGINS_ONEDNN_LEGALIZE_LEGALIZE_H_

#include "hal/sdk/compiler/ir.h"

namespace nnsl::cpu {

// Afterwards, nodes that compute other than elementwise have only float32 or uint8 activations,
// and a kernel may read a vector beyond the uint8 input of a node with weights.
void Legalize(ir::Graph& graph);

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_LEGALIZE_LEGALIZE_H_
