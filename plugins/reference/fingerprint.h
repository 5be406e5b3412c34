// FarmHash's Fingerprint64, by which Android defines LSH_PROJECTION.
#ifndef NNSL_PLUGINS_REFERENCE_FINGERPRINT_H_
#define NNSL_PLUGINS_REFERENCE_FINGERPRINT_H_

#include <cstddef>
#include <cstdint>
#include <span>

namespace nnsl::reference {

// For at least 4 bytes, since every key that is hashed begins with a float.
uint64_t Fingerprint64(std::span<const std::byte> key);

}  // namespace nnsl::reference

#endif  // NNSL_PLUGINS_REFERENCE_FINGERPRINT_H_
