// Which device takes each operation of a session.
#ifndef NNSL_CLIENTS_CLI_PLACEMENTS_H_
#define NNSL_CLIENTS_CLI_PLACEMENTS_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/cli/command.h"
#include "clients/cli/library.h"

namespace nnsl::cli {

// "12" in the main model, and "1:12" in the next: a body of an IF or a WHILE, or a later stage.
std::string FormatOperationIndex(uint32_t model, uint32_t operation);

// Those of a stage and of all that follow it, whose models are numbered on.
absl::StatusOr<std::vector<NnslPlacement>> GetPlacements(const NnslSessionInternals& first);

// The number that each of those stages' main model gets.
absl::StatusOr<std::vector<uint32_t>> NumberStages(const NnslSessionInternals& first);

// How many of the operations each device takes.
Report ReportShares(std::span<const NnslPlacement> placements);

// Whether any is on another device than the reference.
bool UsesOtherDevice(std::span<const NnslPlacement> placements);

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_PLACEMENTS_H_
