#include "sl/device/plugin_files.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace nnsl::sl {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSuffix = ".so";
constexpr std::string_view kLibraryPrefix = "lib";

fs::path FindOwnFolder() {
  Dl_info library = {};
  dladdr(reinterpret_cast<void*>(&FindOwnFolder), &library);
  std::error_code ignored;
  return fs::canonical(library.dli_fname, ignored).parent_path() / "nnsl";
}

// Found while the library loads: its path may be relative, and the process may change directory.
const fs::path& own_folder = *new fs::path(FindOwnFolder());

bool Exists(const std::string& file) {
  std::error_code ignored;
  return fs::exists(file, ignored);
}

std::vector<fs::path> PluginsIn(const std::string& folder) {
  std::vector<fs::path> plain;
  std::vector<fs::path> libraries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.ends_with(kSuffix)) continue;
    (name.starts_with(kLibraryPrefix) ? libraries : plain).push_back(entry->path());
  }
  // Beside a NAME.so, each libNAME.so is taken for a library that the plugin needs.
  return plain.empty() ? libraries : plain;
}

}  // namespace

std::vector<std::string> PluginFolders() {
  const char* setting = secure_getenv("NNSL_PLUGIN_PATH");
  std::vector<std::string> folders =
      absl::StrSplit(absl::NullSafeStringView(setting), ':', absl::SkipEmpty());
  folders.push_back(own_folder);
  return folders;
}

std::optional<std::string> FindInPluginFolders(std::string_view relative_path) {
  for (const std::string& folder : PluginFolders()) {
    if (std::string file = absl::StrCat(folder, "/", relative_path); Exists(file)) return file;
  }
  return std::nullopt;
}

bool IsPluginPath(std::string_view entry) {
  return entry.find('/') != std::string_view::npos || entry.ends_with(kSuffix);
}

std::string DriverName(std::string_view entry) {
  if (!IsPluginPath(entry)) return std::string(entry);
  const std::string file = fs::path(entry).filename();
  return std::string(absl::StripPrefix(absl::StripSuffix(file, kSuffix), kLibraryPrefix));
}

std::optional<std::string> FindPluginFile(std::string_view entry) {
  if (IsPluginPath(entry)) {
    std::string file(entry);
    return Exists(file) ? std::optional(file) : std::nullopt;
  }
  if (auto file = FindInPluginFolders(absl::StrCat(entry, kSuffix))) return file;
  return FindInPluginFolders(absl::StrCat(kLibraryPrefix, entry, kSuffix));
}

std::vector<std::string> ListPluginFiles() {
  std::map<std::string, std::string> by_name;
  for (const std::string& folder : PluginFolders()) {
    for (const fs::path& file : PluginsIn(folder)) by_name.emplace(DriverName(file.string()), file);
  }
  std::vector<std::string> files;
  files.reserve(by_name.size());
  for (auto& [name, file] : by_name) files.push_back(std::move(file));
  return files;
}

}  // namespace nnsl::sl
