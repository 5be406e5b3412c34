// The Support Library, for what a session does not cover.
#ifndef NNSL_CLIENTS_CLI_LIBRARY_H_
#define NNSL_CLIENTS_CLI_LIBRARY_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "clients/cli/command.h"
#include "nnsl/client.h"
#include "nnsl/session.h"

namespace nnsl::cli {

inline const client::Library& Library() { return linkedNnApiSupportLibrary(); }

// The result of the calling thread's latest call into the library, with its cause.
absl::Status Check(int result);

// The error of a driver that was asked for by name and cannot be used, if there is one.
absl::Status CheckRequestedDrivers(const client::DeviceList& list);

// Loads the selected drivers, all of which must be usable.
absl::StatusOr<client::DeviceList> LoadDrivers();

// "runtime" for a null device: the library runs IF and WHILE itself.
std::string DeviceName(const ANeuralNetworksDevice* device);

// "12" in the main model, and "1:12" in the next: a body of an IF or a WHILE, or a later stage.
std::string FormatOperationIndex(uint32_t model, uint32_t operation);

// Those of a stage and of all that follow it, whose models are numbered on.
absl::StatusOr<std::vector<NnslPlacement>> GetPlacements(const NnslSessionInternals& first);

// The number that each of those stages' main model gets.
absl::StatusOr<std::vector<uint32_t>> NumberStages(const NnslSessionInternals& first);

// How many of the operations each device takes.
Report ReportShares(std::span<const NnslPlacement> placements);

// Finishes the compilation, and makes a reusable execution of it on these buffers.
absl::StatusOr<client::Execution> MakeExecution(client::Compilation& compilation,
                                                std::span<const NnslSessionBuffer> inputs,
                                                std::span<const NnslSessionBuffer> outputs);

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_LIBRARY_H_
