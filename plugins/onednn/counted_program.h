// A program whose data decides how many rows its outputs have.
#ifndef NNSL_PLUGINS_ONEDNN_COUNTED_PROGRAM_H_
#define NNSL_PLUGINS_ONEDNN_COUNTED_PROGRAM_H_

#include <memory>

#include "hal/sdk/compiler/ir.h"
#include "hal/sdk/driver.h"

namespace nnsl::cpu {

// `roomy` runs `lowered`, whose outputs have room for the most rows and end with their number. The
// result runs `graph`: it reports the shapes, and hands over only the rows that there are.
std::unique_ptr<sdk::Program> MakeCountedProgram(Graph graph, const ir::Graph& lowered,
                                                 std::unique_ptr<sdk::Program> roomy);

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_COUNTED_PROGRAM_H_
