// Whole files, with errors that name them.
#ifndef NNSL_CLIENTS_CLI_FILES_H_
#define NNSL_CLIENTS_CLI_FILES_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace nnsl::cli {

// Reads a file or a pipe of up to 2 GiB.
absl::StatusOr<std::string> ReadFile(const std::string& path);

absl::Status WriteFile(const std::string& path, std::string_view bytes);

// The same error with "`path`: " before its message. An OK status stays as it is.
absl::Status InFile(std::string_view path, const absl::Status& status);

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_FILES_H_
