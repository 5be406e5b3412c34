// Starting and ending a child of somebody else's process.
#ifndef NNSL_PLUGINS_ISOLATION_PROXY_SPAWN_H_
#define NNSL_PLUGINS_ISOLATION_PROXY_SPAWN_H_

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace nnsl::isolation {

// Runs the program with `control` as its kControlDescriptor. It gets a process group of its own, so
// that a terminal's interrupt is left to the application, and none of the caller's signal settings.
absl::StatusOr<pid_t> Spawn(const std::string& program, int control);

// Kills the child with its group, and waits for it. If it had ended by itself, this says how, as in
// "exited with status 1". It does nothing if the application has already waited for the child.
// A dying child's sockets close just before it ends, so it may be given that long first.
std::optional<std::string> Kill(pid_t child, std::chrono::milliseconds grace = {});

}  // namespace nnsl::isolation

#endif  // NNSL_PLUGINS_ISOLATION_PROXY_SPAWN_H_
