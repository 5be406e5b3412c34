#include "clients/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <limits>
#include <sstream>
#include <type_traits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace nnsl::cli {
namespace {

template <typename Value>
void AddArgument(const Argument& argument, Value& target, CLI::App& parser) {
  const std::string help(argument.help);
  const auto [name, value_name] =
      std::pair<std::string, std::string>(absl::StrSplit(argument.usage, ' '));
  if constexpr (std::is_same_v<Value, bool>) {
    parser.add_flag(name, target, help);
  } else {
    const bool bracketed = name.starts_with('[');
    CLI::Option* option =
        parser.add_option(bracketed ? name.substr(1, name.size() - 2) : name, target, help);
    option->required(!bracketed && !name.starts_with('-'))->type_name(value_name);
    option->allow_extra_args(false);  // Or a repeated option would swallow what follows it.
    if constexpr (std::is_same_v<Value, std::vector<double>>) option->delimiter(',');
    if constexpr (std::is_same_v<Value, int>) {
      option->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""));
    }
  }
}

void AddArguments(const Syntax& syntax, Invocation& invocation, CLI::App& parser) {
  for (const Argument& argument : syntax.arguments) {
    std::visit([&](auto* target) { AddArgument(argument, *target, parser); }, argument.target);
  }
  parser
      .add_option("--drivers", invocation.drivers,
                  "Driver names or plugin files, comma-separated, in order of preference")
      ->type_name("LIST");
  parser.add_flag("--json", invocation.json, "Print the report as JSON");
}

// Adding every command's arguments would take a tenth of a small model's whole run.
void AddCommand(Command& command, Invocation& invocation, CLI::App& app) {
  const Syntax syntax = command.Describe();
  CLI::App& parser = *app.add_subcommand(std::string(syntax.name), std::string(syntax.summary));
  parser.preparse_callback([&, syntax](size_t /*remaining*/) {
    invocation.command = &command;
    AddArguments(syntax, invocation, parser);
  });
}

}  // namespace

absl::StatusOr<Invocation> ParseCommandLine(std::span<const std::unique_ptr<Command>> commands,
                                            int argc, const char* const* argv) {
  Invocation invocation;
  CLI::App app("Runs neural networks through NNAPI on Linux.", "nnsl");
  app.set_version_flag("--version", "nnsl " NNSL_VERSION);
  app.require_subcommand(0, 1);
  for (const std::unique_ptr<Command>& command : commands) AddCommand(*command, invocation, app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream help;
    app.exit(request, help);
    return Invocation{.help = help.str()};
  } catch (const CLI::ParseError& error) {
    return absl::InvalidArgumentError(
        absl::StrCat(absl::StripPrefix(error.what(), "nnsl: "), " (see --help)"));
  }
  if (invocation.command == nullptr) {
    return absl::InvalidArgumentError("name a command (see --help)");
  }
  return invocation;
}

}  // namespace nnsl::cli
