// From NNAPI's operations to the IR.
#ifndef NNSL_HAL_SDK_COMPILER_LOWERING_H_
#define NNSL_HAL_SDK_COMPILER_LOWERING_H_

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"
#include "hal/sdk/compiler/ir.h"

namespace nnsl::ir {

// What a back end takes beyond the nodes and types that every one must.
struct Capabilities {
  bool recurrent = false;  // The recurrent nodes, and their kInt16 cell states.
  bool hybrid = false;     // DynamicQuantization nodes.
  bool int64 = false;      // kInt64 in moves, in Reduce, and as an integer expression's output.
  bool irregular = false;  // The kinds of node from Retype on, and kUint16 coordinates.
};

// Whether Lower will take the operation, whatever shapes and parameters it turns out to have; if
// not, why. This suits Device::Check, and Lower itself begins with it.
absl::Status CheckLowering(Operation operation, const Capabilities& capabilities);

// Lowers a graph as Device::Prepare receives it. The result borrows that graph's constants. A fused
// activation becomes an Elementwise node. A Reduce, Gather or Pad never has an empty input.
//
// If the data decides how many rows the outputs have, they get room for the most, and the graph
// gets a last output: their number, as an int32.
absl::StatusOr<Graph> Lower(nnsl::Graph graph, const Capabilities& capabilities);

}  // namespace nnsl::ir

#endif  // NNSL_HAL_SDK_COMPILER_LOWERING_H_
