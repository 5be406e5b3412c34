// The extensions that the process has heard of, from clients and from drivers. Each keeps its
// prefix for the life of the process. Any thread may call these functions.
#ifndef NNSL_SL_DEVICE_EXTENSIONS_H_
#define NNSL_SL_DEVICE_EXTENSIONS_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "nnsl/hal.h"

namespace nnsl::sl {

// The prefix for a name, whether or not any driver has the extension.
absl::StatusOr<uint16_t> PrefixOfExtension(std::string_view name);

// Null for a prefix that was never given out. The name lives as long as the process.
const char* NameOfExtension(uint16_t prefix);

// Records a driver's extension. It fails if another driver has described a type differently.
absl::Status RegisterExtension(const NnslExtension& extension);

// One of a vendor's operand types, by its code with the prefix.
std::optional<NnslExtensionType> FindExtensionType(int32_t code);

}  // namespace nnsl::sl

#endif  // NNSL_SL_DEVICE_EXTENSIONS_H_
