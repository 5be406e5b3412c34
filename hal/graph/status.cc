#include "hal/graph/status.h"

#include <array>
#include <cstring>

namespace nnsl {
namespace {

using absl::StatusCode;

// Indexed by ResultCode. No two share a status code, so a result survives the round trip.
constexpr std::array kStatusCodes = {
    StatusCode::kOk,                  // NO_ERROR
    StatusCode::kResourceExhausted,   // OUT_OF_MEMORY
    StatusCode::kUnknown,             // INCOMPLETE
    StatusCode::kUnauthenticated,     // UNEXPECTED_NULL
    StatusCode::kInvalidArgument,     // BAD_DATA
    StatusCode::kInternal,            // OP_FAILED
    StatusCode::kFailedPrecondition,  // BAD_STATE
    StatusCode::kPermissionDenied,    // UNMAPPABLE
    StatusCode::kOutOfRange,          // OUTPUT_INSUFFICIENT_SIZE
    StatusCode::kUnavailable,         // UNAVAILABLE_DEVICE
    StatusCode::kDeadlineExceeded,    // MISSED_DEADLINE_TRANSIENT
    StatusCode::kCancelled,           // MISSED_DEADLINE_PERSISTENT
    StatusCode::kAborted,             // RESOURCE_EXHAUSTED_TRANSIENT
    StatusCode::kAlreadyExists,       // RESOURCE_EXHAUSTED_PERSISTENT
    StatusCode::kDataLoss,            // DEAD_OBJECT
};

}  // namespace

absl::Status MakeError(ResultCode code, std::string_view message) {
  return {kStatusCodes[code], message};
}

absl::Status Annotate(const absl::Status& status, std::string_view context) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

ResultCode ToResultCode(const absl::Status& status) {
  for (size_t code = 0; code < kStatusCodes.size(); ++code) {
    if (kStatusCodes[code] == status.code()) return static_cast<ResultCode>(code);
  }
  return ANEURALNETWORKS_OP_FAILED;
}

absl::Status FromResult(NnslResult result, const NnslMessage& message) {
  if (result == ANEURALNETWORKS_NO_ERROR) return absl::OkStatus();
  const bool known = result > 0 && result < std::ssize(kStatusCodes);
  const std::string_view text(message.text, strnlen(message.text, sizeof message.text));
  return MakeError(known ? static_cast<ResultCode>(result) : ANEURALNETWORKS_OP_FAILED,
                   text.empty() ? absl::StrCat("result code ", result) : text);
}

NnslResult ToResult(const absl::Status& status, NnslMessage* message) {
  if (status.ok()) return ANEURALNETWORKS_NO_ERROR;
  message->text[status.message().copy(message->text, sizeof message->text - 1)] = '\0';
  return ToResultCode(status);
}

}  // namespace nnsl
