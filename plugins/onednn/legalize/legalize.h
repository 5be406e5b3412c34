// Turns a lowered graph into the nodes that this plugin has kernels for, fused as far as they go.
#ifndef NNSL_PLUGINS_ONEDNN_LEGALIZE_LEGALIZE_H_
#define NNSL_PLUGINS_ONEDNN_LEGALIZE_LEGALIZE_H_

#include "hal/sdk/compiler/ir.h"

namespace nnsl::cpu {

// Afterwards, each node has types that its KernelChoice takes, and any input that its kernel reads
// beyond is in the arena.
void Legalize(ir::Graph& graph);

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_LEGALIZE_LEGALIZE_H_
