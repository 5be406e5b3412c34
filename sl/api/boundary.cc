#include "sl/api/boundary.h"

#include <array>

#include "absl/strings/str_format.h"
#include "hal/host/log.h"

namespace nnsl::sl {
namespace {

// An array, so that recording an error cannot fail and a thread's end has nothing to destroy.
thread_local std::array<char, 1024> last_error;

int Record(ResultCode code, std::string_view message, std::string_view more = {}) {
  absl::SNPrintF(last_error.data(), last_error.size(), "%s%s", message, more);
  LogLine(NNSL_LOG_INFO, last_error.data());
  return code;
}

}  // namespace

int Fail(const absl::Status& status) noexcept {
  return Record(ToResultCode(status),
                status.message().empty() ? "out of memory" : status.message());
}

int FailForNull(const char* function) noexcept {
  return Record(ANEURALNETWORKS_UNEXPECTED_NULL, function, " got a null pointer");
}

const char* LastError() { return last_error.data(); }

}  // namespace nnsl::sl
