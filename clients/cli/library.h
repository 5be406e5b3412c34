// The Support Library, for what a session does not cover.
#ifndef NNSL_CLIENTS_CLI_LIBRARY_H_
#define NNSL_CLIENTS_CLI_LIBRARY_H_

#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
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

// Finishes the compilation, and makes a reusable execution of it on these buffers.
absl::StatusOr<client::Execution> MakeExecution(client::Compilation& compilation,
                                                std::span<const NnslSessionBuffer> inputs,
                                                std::span<const NnslSessionBuffer> outputs);

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_LIBRARY_H_
