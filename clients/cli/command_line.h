// Parses the command line. It keeps CLI11, which is slow to compile, in one file.
#ifndef NNSL_CLIENTS_CLI_COMMAND_LINE_H_
#define NNSL_CLIENTS_CLI_COMMAND_LINE_H_

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "clients/cli/command.h"

namespace nnsl::cli {

struct Invocation {
  Command* command = nullptr;  // Null when the user asked for help or the version.
  std::string help;            // What to print in that case.
  std::optional<std::string> drivers;
  bool json = false;
};

// Picks one of `commands` and stores its arguments.
absl::StatusOr<Invocation> ParseCommandLine(std::span<const std::unique_ptr<Command>> commands,
                                            int argc, const char* const* argv);

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_COMMAND_LINE_H_
