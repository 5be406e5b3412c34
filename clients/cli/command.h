// What a subcommand of `nnsl` is. To add one, write NAME_command.cc, then list it in commands.h,
// main.cc and meson.build.
#ifndef NNSL_CLIENTS_CLI_COMMAND_H_
#define NNSL_CLIENTS_CLI_COMMAND_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "clients/cli/json.h"

namespace nnsl::cli {

// One argument of a command. `target` keeps its value unless the argument is given.
struct Argument {
  // "--labels FILE" takes a value, "--profile" is a switch, "MODEL" is a required positional
  // argument and "[CASES_DIR]" an optional one.
  std::string_view usage;
  std::string_view help;
  // An int must be positive. A vector collects an option that is repeated, or numbers with commas
  // between them.
  std::variant<bool*, int*, uint64_t*, std::optional<double>*, std::string*,
               std::vector<std::string>*, std::vector<double>*>
      target;
};

struct Syntax {
  std::string_view name;
  std::string_view summary;
  std::vector<Argument> arguments;  // Besides --drivers and --json, which every command takes.
};

// What a command found out, in both forms. One of them goes to standard output.
struct Report {
  std::string text;
  Json json;
  // An error here fails the command after the report has been printed.
  absl::Status verdict;
};

class Command {
 public:
  virtual ~Command() = default;

  // The arguments' targets point into this object.
  virtual Syntax Describe() = 0;

  // Runs once the arguments are stored and --drivers has been copied to NNSL_DRIVERS. Progress may
  // go to standard error. An error's message is printed as one line, so it must name the cause.
  // That holds for the exceptions of nnsl::Session too, which may pass through.
  virtual absl::StatusOr<Report> Run() = 0;
};

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_COMMAND_H_
