#include "hal/host/log.h"

#include <array>
#include <cstdio>
#include <cstdlib>

#include "absl/strings/match.h"

namespace nnsl {
namespace {

// Indexed by NnslLogLevel.
constexpr std::array kLevelNames = {"error", "warning", "info", "debug"};

int ReadThreshold() {
  const char* setting = secure_getenv("NNSL_LOG");
  if (setting == nullptr || *setting == '\0') return NNSL_LOG_WARNING;
  if (absl::EqualsIgnoreCase(setting, "off")) return -1;
  for (int level = 0; level < std::ssize(kLevelNames); ++level) {
    if (absl::EqualsIgnoreCase(setting, kLevelNames[level])) return level;
  }
  std::fprintf(stderr, "nnsl: warning: NNSL_LOG=%s is not off, error, warning, info or debug\n",
               setting);
  return NNSL_LOG_WARNING;
}

}  // namespace

bool IsLogged(NnslLogLevel level) {
  static const int threshold = ReadThreshold();
  return static_cast<int>(level) >= 0 && static_cast<int>(level) <= threshold;
}

void LogLine(NnslLogLevel level, const char* text) {
  if (IsLogged(level)) std::fprintf(stderr, "nnsl: %s: %s\n", kLevelNames[level], text);
}

}  // namespace nnsl
