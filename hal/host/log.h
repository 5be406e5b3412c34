// Messages for the user, on standard error. NNSL_LOG is "off", "error", "warning" (the default),
// "info" or "debug", and is read once.
#ifndef NNSL_HAL_HOST_LOG_H_
#define NNSL_HAL_HOST_LOG_H_

#include "absl/strings/str_cat.h"
#include "nnsl/hal.h"

namespace nnsl {

bool IsLogged(NnslLogLevel level);

// Writes one line, if the level is logged.
void LogLine(NnslLogLevel level, const char* text);

template <typename... Pieces>
void Log(NnslLogLevel level, const Pieces&... pieces) {
  if (IsLogged(level)) LogLine(level, absl::StrCat(pieces...).c_str());
}

}  // namespace nnsl

#endif  // NNSL_HAL_HOST_LOG_H_
