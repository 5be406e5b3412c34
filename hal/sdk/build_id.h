#ifndef NNSL_HAL_SDK_BUILD_ID_H_
#define NNSL_HAL_SDK_BUILD_ID_H_

#include <string>

namespace nnsl::sdk {

// Hexadecimal digits that differ between any two builds of the calling plugin. A driver that caches
// puts them in its version, so that it never meets another build's bytes. They come from the
// linker's --build-id, and are empty without it.
std::string BuildId();

}  // namespace nnsl::sdk

#endif  // NNSL_HAL_SDK_BUILD_ID_H_
