// Finds the operations whose results differ from the reference driver's.
#ifndef NNSL_CLIENTS_CLI_DIVERGENCE_H_
#define NNSL_CLIENTS_CLI_DIVERGENCE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "nnsl/session.h"

namespace nnsl::cli {

struct Divergence {
  uint32_t operation;  // Of the main model.
  bool fused;          // It agrees on its own, and differs only together with those before it.
  size_t element;      // Where its output differs most.
  double actual;
  double expected;
  double tolerance;
};

// Runs one stage of a session's model on the selected drivers and on the reference, and returns the
// first divergence in the order of running.
//
// Rounding errors grow from layer to layer, so the reference computes each operation from the
// drivers' own inputs to it. Exposing those prevents fusion, so a second pass does the same for
// each step that the drivers really take.
absl::StatusOr<std::optional<Divergence>> FindDivergence(const NnslSessionInternals& session,
                                                         bool relaxed);

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_DIVERGENCE_H_
