// The subcommands of `nnsl`. Each is defined in the file named after it.
#ifndef NNSL_CLIENTS_CLI_COMMANDS_H_
#define NNSL_CLIENTS_CLI_COMMANDS_H_

#include <memory>

#include "clients/cli/command.h"

namespace nnsl::cli {

std::unique_ptr<Command> MakeDemoCommand();
std::unique_ptr<Command> MakeDevicesCommand();
std::unique_ptr<Command> MakeInspectCommand();
std::unique_ptr<Command> MakeRunCommand();
std::unique_ptr<Command> MakeBenchCommand();
std::unique_ptr<Command> MakeExplainCommand();
std::unique_ptr<Command> MakeVerifyCommand();
std::unique_ptr<Command> MakeConformCommand();
std::unique_ptr<Command> MakeNewPluginCommand();

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_COMMANDS_H_
