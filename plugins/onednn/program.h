// A compiled graph, and its executions.
#ifndef NNSL_PLUGINS_ONEDNN_PROGRAM_H_
#define NNSL_PLUGINS_ONEDNN_PROGRAM_H_

#include <memory>
#include <span>

#include "hal/sdk/compiler/lowering.h"
#include "hal/sdk/driver.h"

namespace nnsl::cpu {

inline constexpr ir::Capabilities kCapabilities = {
    .recurrent = true, .hybrid = true, .int64 = true, .irregular = true};

// `cached` is empty, or the two blobs that an equal graph's program saved: its plan and its packed
// weights. Kernels hold code addresses, so they are made afresh, and must come out as the saved
// plan says. The weights, whose packing is most of a compilation, are then used where they lie.
absl::StatusOr<std::unique_ptr<sdk::Program>> Compile(Graph graph,
                                                      std::span<const NnslBlob> cached);

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_PROGRAM_H_
