// The `nnsl` command.
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <string>
#include <string_view>

#include "absl/strings/str_replace.h"
#include "clients/cli/command_line.h"
#include "clients/cli/commands.h"

namespace nnsl::cli {
namespace {

constexpr int kUsageError = 2;

int Fail(std::string_view message, int exit_status = EXIT_FAILURE) {
  const std::string line = absl::StrReplaceAll(message, {{"\n", " "}, {"\r", " "}});
  std::fprintf(stderr, "nnsl: %s\n", line.c_str());
  return exit_status;
}

int Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    return Fail(absl::ErrnoToStatus(errno, "cannot write to standard output").message());
  }
  return EXIT_SUCCESS;
}

int Main(int argc, const char* const* argv) {
  const std::array commands = {
      MakeDemoCommand(),   MakeDevicesCommand(), MakeInspectCommand(),
      MakeRunCommand(),    MakeBenchCommand(),   MakeExplainCommand(),
      MakeVerifyCommand(), MakeConformCommand(), MakeNewPluginCommand(),
  };
  const absl::StatusOr<Invocation> invocation = ParseCommandLine(commands, argc, argv);
  if (!invocation.ok()) return Fail(invocation.status().message(), kUsageError);
  if (invocation->command == nullptr) return Print(invocation->help);

  // Through the variable, the choice also reaches any process that the command starts.
  if (const auto& drivers = invocation->drivers) setenv("NNSL_DRIVERS", drivers->c_str(), 1);
  const absl::StatusOr<Report> report = invocation->command->Run();
  if (!report.ok()) return Fail(report.status().message());
  const int printed = Print(invocation->json ? report->json.ToString() + '\n' : report->text);
  return report->verdict.ok() ? printed : Fail(report->verdict.message());
}

}  // namespace
}  // namespace nnsl::cli

int main(int argc, char** argv) {
  try {
    return nnsl::cli::Main(argc, argv);
  } catch (const std::bad_alloc&) {
    return nnsl::cli::Fail("out of memory");
  } catch (const std::exception& exception) {
    return nnsl::cli::Fail(exception.what());
  }
}
