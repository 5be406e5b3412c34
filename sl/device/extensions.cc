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

struct Registry {
  Mutex mutex;
  std::deque<std::string> names = {"", NNSL_EXTENSION_NAME};  // By prefix.
  std::map<int32_t, NnslExtensionType> types;
};
static_assert(NNSL_EXTENSION_PREFIX == 1);

Registry& TheRegistry() {
  static auto* const registry = new Registry;
  return *registry;
}

}  // namespace

absl::StatusOr<uint16_t> PrefixOfExtension(std::string_view name) {
  if (name.empty()) return BadData("the name of an extension is empty");
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  const size_t prefix = std::ranges::find(registry.names, name) - registry.names.begin();
  if (prefix > kMaxExtensions) return BadData("more than ", kMaxExtensions, " extensions in use");
  if (prefix == registry.names.size()) registry.names.emplace_back(name);
  return static_cast<uint16_t>(prefix);
}

const char* NameOfExtension(uint16_t prefix) {
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  return prefix != 0 && prefix < registry.names.size() ? registry.names[prefix].c_str() : nullptr;
}

absl::Status RegisterExtension(const NnslExtension& extension) {
  NNSL_ASSIGN_OR_RETURN(const uint16_t prefix, PrefixOfExtension(extension.name));
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  for (const auto& type : std::span(extension.operand_types, extension.operand_type_count)) {
    if (type.element_bytes == 0) {
      return BadData("operand type ", type.code, " of ", extension.name, " has no size");
    }
    const NnslExtensionType& known =
        registry.types.emplace(NNSL_EXTENSION_CODE(prefix, type.code), type).first->second;
    if (known.element_bytes != type.element_bytes || known.is_tensor != type.is_tensor) {
      return BadData("another driver describes operand type ", type.code, " of ", extension.name,
                     " differently");
    }
  }
  return absl::OkStatus();
}

std::optional<NnslExtensionType> FindExtensionType(int32_t code) {
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  const auto found = registry.types.find(code);
  if (found == registry.types.end()) return std::nullopt;
  return found->second;
}

}  // namespace nnsl::sl
