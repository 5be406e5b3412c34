// `nnsl new-plugin NAME`: the C example, with the vendor's name in place of "example".
#include <algorithm>
#include <filesystem>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "clients/cli/commands.h"
#include "clients/cli/files.h"
#include "clients/cli/plugin_template.h"
#include "nnsl/status_macros.h"

namespace nnsl::cli {
namespace {

constexpr size_t kMaxNameLength = 48;

// nnsl's own drivers, and the targets that Meson keeps for itself.
constexpr std::string_view kTakenNames[] = {
    "onednn",   "reference", "vulkan",    "all",        "benchmark", "clean",
    "coverage", "dist",      "distcheck", "install",    "phony",     "reconfigure",
    "test",     "uninstall", "PHONY",     "scan-build",
};
constexpr std::string_view kTakenPrefixes[] = {"clean-", "coverage-", "meson-"};

// The name goes unquoted into C and Meson strings, file names and driver lists.
absl::Status CheckName(std::string_view name) {
  const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-'; };
  if (name.empty() || name.size() > kMaxNameLength || !absl::ascii_isalpha(name.front()) ||
      !std::ranges::all_of(name, allowed)) {
    return absl::InvalidArgumentError(
        absl::StrCat("'", name, "' cannot name a plugin: use up to ", kMaxNameLength,
                     " letters, digits, '_' and '-', beginning with a letter"));
  }
  if (std::ranges::find(kTakenNames, name) != std::end(kTakenNames) ||
      std::ranges::any_of(kTakenPrefixes, [&](auto prefix) { return name.starts_with(prefix); })) {
    return absl::InvalidArgumentError(
        absl::StrCat("'", name, "' cannot name a plugin: nnsl or Meson uses that name itself"));
  }
  return absl::OkStatus();
}

absl::Status CreateFolder(const std::string& name) {
  std::error_code error;
  if (std::filesystem::create_directory(name, error)) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat("cannot create the folder ", name, ": ",
                                                    error ? error.message() : "it exists already"));
}

class NewPluginCommand final : public Command {
 public:
  Syntax Describe() override {
    return {"new-plugin",
            "Write a driver project that builds and conforms",
            {{"NAME", "The driver's name, and the folder to create", &name_}}};
  }

  absl::StatusOr<Report> Run() override {
    NNSL_RETURN_IF_ERROR(CheckName(name_));
    NNSL_RETURN_IF_ERROR(CreateFolder(name_));
    Json::Array paths;
    for (const TemplateFile& file : kPluginTemplate) {
      const std::string path = absl::StrCat(name_, "/", Rename(file.name));
      NNSL_RETURN_IF_ERROR(WriteFile(path, Rename(file.text)));
      paths.emplace_back(path);
    }
    return Report{
        .text = Rename("Wrote the driver example. To build and test it:\n"
                       "  cd example\n"
                       "  meson setup build && meson compile -C build\n"
                       "  nnsl conform --drivers build/example.so\n"),
        .json = Json::Object{{"driver", name_}, {"files", std::move(paths)}},
    };
  }

 private:
  std::string Rename(std::string_view text) const {
    return absl::StrReplaceAll(text, {{"example", name_}});
  }

  std::string name_;
};

}  // namespace

std::unique_ptr<Command> MakeNewPluginCommand() { return std::make_unique<NewPluginCommand>(); }

}  // namespace nnsl::cli
