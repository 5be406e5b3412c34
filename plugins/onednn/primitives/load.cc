// The plugin's side of primitives.h.
#include <dlfcn.h>

#include <filesystem>
#include <stdexcept>
#include <string>

#include "absl/strings/str_cat.h"
#include "plugins/onednn/primitives/primitives.h"

namespace nnsl::cpu::onednn {
namespace {

std::string FindLibrary() {
  Dl_info plugin = {};
  dladdr(reinterpret_cast<void*>(&FindLibrary), &plugin);
  std::error_code ignored;
  return std::filesystem::canonical(plugin.dli_fname, ignored)
      .replace_filename("primitives/onednn-primitives.so");
}

// Found while the plugin loads: its path may be relative, and the process may change directory.
const std::string& library_file = *new std::string(FindLibrary());

const Library& Open() {
  void* const handle = dlopen(library_file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = handle == nullptr ? nullptr : dlsym(handle, "nnsl_onednn_library");
  if (entry == nullptr) throw std::runtime_error(absl::StrCat("cannot load oneDNN: ", dlerror()));
  const Library* library = reinterpret_cast<decltype(&nnsl_onednn_library)>(entry)();
  if (library == nullptr) {
    throw std::runtime_error(
        "the oneDNN in this process was not built for an external thread pool");
  }
  return *library;
}

}  // namespace

const Library& Load() {
  static const Library& library = Open();
  return library;
}

}  // namespace nnsl::cpu::onednn
