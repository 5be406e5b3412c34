// Where plugins are: the folders of NNSL_PLUGIN_PATH, then nnsl/ beside the library itself.
#ifndef NNSL_SL_DEVICE_PLUGIN_FILES_H_
#define NNSL_SL_DEVICE_PLUGIN_FILES_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nnsl::sl {

std::vector<std::string> PluginFolders();

// The first file with this relative path under a plugin folder.
std::optional<std::string> FindInPluginFolders(std::string_view relative_path);

// Whether an entry of a driver list is a path rather than a name.
bool IsPluginPath(std::string_view entry);

// "acme" for "acme", for "build/acme.so" and for "libacme.so".
std::string DriverName(std::string_view entry);

// The file that an entry of a driver list stands for.
std::optional<std::string> FindPluginFile(std::string_view entry);

// Every plugin file, in order of driver name. Of two with one name, the earlier folder's counts.
std::vector<std::string> ListPluginFiles();

}  // namespace nnsl::sl

#endif  // NNSL_SL_DEVICE_PLUGIN_FILES_H_
