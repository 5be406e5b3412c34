#include "sl/device/extensions.h"

#include <algorithm>
#include <deque>
#include <map>
#include <span>
#include <string>

#include "hal/graph/status.h"
#include "hal/host/fork.h"
#include "nnsl/extension.h"

namespace nnsl::sl {
namespace {

constexpr size_t kMaxExtensions = 1024;

struct ExtensionTable {
  Mutex mutex;
  std::deque<std::string> names = {"", NNSL_EXTENSION_NAME};  // By prefix.
  std::map<int32_t, NnslExtensionType> types;
};
static_assert(NNSL_EXTENSION_PREFIX == 1);

ExtensionTable& TheExtensions() {
  static auto* const table = new ExtensionTable;
  return *table;
}

}  // namespace

absl::StatusOr<uint16_t> PrefixOfExtension(std::string_view name) {
  if (name.empty()) return BadData("the name of an extension is empty");
  ExtensionTable& table = TheExtensions();
  const std::lock_guard lock(table.mutex);
  const size_t prefix = std::ranges::find(table.names, name) - table.names.begin();
  if (prefix > kMaxExtensions) return BadData("more than ", kMaxExtensions, " extensions in use");
  if (prefix == table.names.size()) table.names.emplace_back(name);
  return static_cast<uint16_t>(prefix);
}

const char* NameOfExtension(uint16_t prefix) {
  ExtensionTable& table = TheExtensions();
  const std::lock_guard lock(table.mutex);
  return prefix != 0 && prefix < table.names.size() ? table.names[prefix].c_str() : nullptr;
}

absl::Status RegisterExtension(const NnslExtension& extension) {
  NNSL_ASSIGN_OR_RETURN(const uint16_t prefix, PrefixOfExtension(extension.name));
  ExtensionTable& table = TheExtensions();
  const std::lock_guard lock(table.mutex);
  for (const auto& type : std::span(extension.operand_types, extension.operand_type_count)) {
    if (type.element_bytes == 0) {
      return BadData("operand type ", type.code, " of ", extension.name, " has no size");
    }
    const NnslExtensionType& known =
        table.types.emplace(NNSL_EXTENSION_CODE(prefix, type.code), type).first->second;
    if (known.element_bytes != type.element_bytes || known.is_tensor != type.is_tensor) {
      return BadData("another driver describes operand type ", type.code, " of ", extension.name,
                     " differently");
    }
  }
  return absl::OkStatus();
}

std::optional<NnslExtensionType> FindExtensionType(int32_t code) {
  ExtensionTable& table = TheExtensions();
  const std::lock_guard lock(table.mutex);
  const auto found = table.types.find(code);
  if (found == table.types.end()) return std::nullopt;
  return found->second;
}

}  // namespace nnsl::sl
