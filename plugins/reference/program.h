// A graph, run one operation after another on the caller's thread.
#ifndef NNSL_PLUGINS_REFERENCE_PROGRAM_H_
#define NNSL_PLUGINS_REFERENCE_PROGRAM_H_

#include <memory>

#include "absl/status/statusor.h"
#include "hal/graph/graph.h"
#include "hal/sdk/driver.h"

namespace nnsl::reference {

// For a graph as hal.h's prepare gets it, whose every operation has a kernel.
absl::StatusOr<std::unique_ptr<sdk::Program>> MakeProgram(Graph graph);

}  // namespace nnsl::reference

#endif  // NNSL_PLUGINS_REFERENCE_PROGRAM_H_
